import { isObject, type JsonObject, stringifyJson } from '../../core/json.ts';
import type { ToolResult } from '../../core/tools.ts';

const IMAGE_TYPES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'] as const;
export type ImageType = (typeof IMAGE_TYPES)[number];

export type ResultPart = { type: 'text'; text: string } | { type: 'image'; mediaType: ImageType; data: string };

export const notTaken = (what: string): string => `[${what}: this API cannot take it from a tool]`;

function partOf(block: JsonObject, takesImages: boolean): ResultPart {
  const { text, data, blob, mimeType, uri } = isObject(block.resource) ? block.resource : block;
  if (typeof text === 'string') return { type: 'text', text };
  const bytes = data ?? blob;
  const mediaType = IMAGE_TYPES.find((type) => type === mimeType);
  if (takesImages && mediaType && typeof bytes === 'string') return { type: 'image', mediaType, data: bytes };
  if (bytes === undefined) return { type: 'text', text: stringifyJson(block) };
  return { type: 'text', text: notTaken([mimeType, uri].filter(Boolean).join(' at ')) };
}

/** A result as the text and images that models' APIs take. Whatever else it holds is named, never dropped in silence. */
export function partsOf({ content, structuredContent }: ToolResult, { takesImages = true } = {}): ResultPart[] {
  const parts = content
    .map((block) => partOf(block, takesImages))
    .filter((part) => part.type !== 'text' || part.text !== '');
  const hasText = content.some(({ type, text }) => type === 'text' && text);
  if (hasText || structuredContent === undefined)
    return parts.length > 0 ? parts : [{ type: 'text', text: '(no output)' }];
  return [{ type: 'text', text: stringifyJson(structuredContent) }, ...parts];
}

/** For an API whose results have no flag for an error. */
export function plainText(result: ToolResult): string {
  const text = partsOf(result, { takesImages: false }).flatMap((part) => (part.type === 'text' ? part.text : []));
  return (result.isError ? 'Error: ' : '') + text.join('\n');
}
