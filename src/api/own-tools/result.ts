import { inspect } from 'node:util';
import { isObject, type Json, type JsonObject, stringifyJson } from '../../core/json.ts';
import { type ToolResult, textResult } from '../../core/tools.ts';

const RESULT_KEYS = new Set(['content', 'structuredContent', 'isError', '_meta', 'resultType']);
const BLOCK_TYPES = new Set<Json | undefined>(['text', 'image', 'audio', 'resource', 'resource_link']);

/** A record that merely has a `content` list, such as a chat message, is no MCP result. */
function isMcpResult(value: unknown): value is ToolResult {
  if (!isObject(value) || !Array.isArray(value.content)) return false;
  const hasBlocks = value.content.every((block) => isObject(block) && BLOCK_TYPES.has(block.type));
  return hasBlocks && (value.isError === true || Object.keys(value).every((key) => RESULT_KEYS.has(key)));
}

/** The tool has had its effect, so a value that JSON cannot spell must not turn the call into a failure. */
function textFor(value: unknown): string {
  try {
    return typeof value === 'string' ? value : stringifyJson(value);
  } catch {
    return inspect(value, { depth: 8, maxArrayLength: null, maxStringLength: null });
  }
}

export const reportsError = (value: unknown): boolean => isObject(value) && value.isError === true;

/** What an own tool returned, as a server would have sent it. */
export function resultOf(value: unknown): ToolResult {
  if (isMcpResult(value)) return value;
  return { ...textResult(textFor(value)), ...(reportsError(value) && { isError: true }) };
}

function blockOf(part: JsonObject): JsonObject {
  const { type, data, mediaType: mimeType } = part;
  if (type === 'text') return part;
  if (typeof data !== 'string') return { type: 'text', text: textFor(part) };
  return String(mimeType).startsWith('image/')
    ? { type: 'image', data, mimeType }
    : { type: 'resource', resource: { uri: 'tool:output', blob: data, mimeType } };
}

/** What an AI SDK tool's `toModelOutput` gave. */
export function resultOfModelOutput({ type, value, reason }: JsonObject): ToolResult {
  if (type === 'content' && Array.isArray(value)) return { content: value.filter(isObject).map(blockOf) };
  const failed = type !== 'text' && type !== 'json';
  return { ...textResult(textFor(value ?? reason)), ...(failed && { isError: true }) };
}
