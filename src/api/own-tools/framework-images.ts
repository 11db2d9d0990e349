// Images in what a tool of OpenAI's Agents SDK or LangChain returns. As JSON they would reach the model as a long text.
import type { JsonObject } from '../../core/json.ts';

const DATA_URL = /^data:(image\/[\w+.-]+);base64,/;

/** Undefined for any other part, and for an image that is only linked. */
function blockOf(part: unknown): JsonObject | undefined {
  const { type, text, image, image_url, source, ...rest } = Object(part);
  if (type === 'text' && typeof text === 'string') return { type, text };
  if (type !== 'image' && type !== 'image_url') return undefined;
  const inner = image ?? image_url ?? source;
  const fields = { ...rest, ...(typeof inner === 'string' ? { data: inner } : inner) };
  const given = fields.data ?? fields.url;
  const data = given instanceof Uint8Array ? Buffer.from(given).toString('base64') : given;
  if (typeof data !== 'string') return undefined;
  const [head = '', named] = DATA_URL.exec(data) ?? [];
  const mimeType = named ?? fields.mediaType ?? fields.mimeType ?? fields.mime_type ?? fields.media_type;
  const isLink = !head && data.includes(':');
  return isLink || typeof mimeType !== 'string'
    ? undefined
    : { type: 'image', data: data.slice(head.length), mimeType };
}

/** A result of blocks where the output is images, with or without texts. Any other output stays as it is. */
export function withImages(output: unknown): unknown {
  const content = [output].flat().map(blockOf);
  return content.every(Boolean) && content.some((block) => block?.type === 'image') ? { content } : output;
}
