// Rewrites what a host's protocol version has no place for into something that it can take, so that nothing is lost.
import { isObject, type Json, type JsonObject, stringifyJson, tryParseJson } from '../../core/json.ts';
import type { ToolDefinition } from '../../core/tools.ts';
import { MODERN_VERSION } from '../wire/protocol.ts';

const AUDIO_SINCE = '2025-03-26';
/** Resource links and `structuredContent`. */
const STRUCTURE_SINCE = '2025-06-18';

function blockFor(version: string, block: JsonObject): JsonObject {
  const { type, uri, name, description, mimeType, data, annotations } = block;
  if (type === 'audio' && version < AUDIO_SINCE) {
    return { type: 'resource', resource: { uri: 'tare:audio', mimeType, blob: data }, annotations };
  }
  if (type !== 'resource_link') return block;
  const details = [name, mimeType, description].filter(Boolean).join('; ');
  return { type: 'text', text: `Resource ${uri} (${details})`, annotations };
}

const fitBlock = (version: string, block: Json | undefined) =>
  version < STRUCTURE_SINCE && isObject(block) ? blockFor(version, block) : block;

export function toolResultFor(version: string, result: JsonObject): JsonObject {
  const { content, structuredContent } = result;
  const unreadable =
    structuredContent !== undefined &&
    (version < STRUCTURE_SINCE || (version < MODERN_VERSION && !isObject(structuredContent)));
  if (!Array.isArray(content) || (version >= STRUCTURE_SINCE && !unreadable)) return result;
  const blocks = content.map((block) => fitBlock(version, block) ?? null);
  if (!unreadable) return { ...result, content: blocks };
  const hasText = content.some((block) => isObject(block) && block.type === 'text');
  if (!hasText) blocks.push({ type: 'text', text: stringifyJson(structuredContent) });
  return { ...result, content: blocks, structuredContent: undefined };
}

/**
 * These copy a first text block that is JSON into a missing `structuredContent`, and then reject the result unless it
 * is an object. They show the model `content` alone. Seen on Gemini CLI 0.72.
 */
const READ_TEXT_AS_STRUCTURE: ReadonlySet<unknown> = new Set(['gemini-cli-mcp-client']);

export function withoutMisreading(client: string | undefined, result: JsonObject): JsonObject {
  if (!READ_TEXT_AS_STRUCTURE.has(client) || result.structuredContent !== undefined) return result;
  const [first] = [result.content].flat();
  const parsed = isObject(first) && typeof first.text === 'string' ? tryParseJson(first.text) : undefined;
  return parsed === undefined || isObject(parsed) ? result : { ...result, structuredContent: {} };
}

export function promptFor(version: string, result: JsonObject, fitLinks: (block: Json) => Json): JsonObject {
  if (!Array.isArray(result.messages)) return result;
  const fit = (message: Json) =>
    isObject(message) ? { ...message, content: fitBlock(version, fitLinks(message.content ?? null)) } : message;
  return { ...result, messages: result.messages.map(fit) };
}

/** Before 2026-07-28 an output schema must describe an object, and a host fails the whole list over one that does not. */
export const toolsFor = (version: string, tools: readonly ToolDefinition[]): ToolDefinition[] =>
  tools.map((tool) =>
    version < MODERN_VERSION && tool.outputSchema && tool.outputSchema.type !== 'object'
      ? { ...tool, outputSchema: undefined }
      : tool,
  );
