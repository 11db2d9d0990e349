import { messageOf } from '../../core/errors.ts';
import { isObject, type Json, type JsonObject, stringifyJson } from '../../core/json.ts';
import { errorResult, type ToolResult, textResult } from '../../core/tools.ts';
import { type Bytes, bytesOf, isError, isResponse, jsonValueOf, textIn } from './json-value.ts';

const RESULT_KEYS = new Set(['content', 'structuredContent', 'isError', '_meta', 'resultType']);
const BLOCK_TYPES = new Set<Json | undefined>(['text', 'image', 'audio', 'resource', 'resource_link']);

/** A record that merely has a `content` list, such as a chat message, is no MCP result. */
function isMcpResult(value: unknown): value is ToolResult {
  if (!isObject(value) || !Array.isArray(value.content)) return false;
  const hasBlocks = value.content.every((block) => isObject(block) && BLOCK_TYPES.has(block.type));
  return hasBlocks && (value.isError === true || Object.keys(value).every((key) => RESULT_KEYS.has(key)));
}

const textFor = (value: Json | undefined): string => (typeof value === 'string' ? value : stringifyJson(value));

/** Only a generator has `throw`, also one that a compiler has rewritten. */
const yieldsProgress = (value: unknown): value is AsyncIterable<unknown> =>
  Symbol.asyncIterator in Object(value) && typeof Object(value).throw === 'function';

/** A tool may yield its progress, as in the AI SDK, and the last value is its result. A stream or a cursor is all of its items. */
export async function lastYielded(returned: unknown): Promise<unknown> {
  if (!yieldsProgress(returned)) return returned;
  let last: unknown;
  for await (const value of returned) last = value;
  return last;
}

export const reportsError = (value: unknown): boolean =>
  isError(value) || (isResponse(value) && !value.ok) || (isObject(value) && value.isError === true);

function mediaBlock(data: string, mimeType = 'application/octet-stream'): JsonObject {
  const type = ['image', 'audio'].find((kind) => mimeType.startsWith(`${kind}/`));
  return type ? { type, data, mimeType } : { type: 'resource', resource: { uri: 'tool:output', blob: data, mimeType } };
}

function blockOfBytes(held: Bytes): JsonObject {
  const text = textIn(held);
  return text === undefined ? mediaBlock(held.bytes.toString('base64'), held.mediaType) : { type: 'text', text };
}

async function shown(value: unknown): Promise<ToolResult> {
  if (isError(value)) return errorResult(value.message || textFor(await jsonValueOf(value)));
  const held = await bytesOf(value);
  if (!held) {
    const json = await jsonValueOf(value);
    return isMcpResult(json) ? json : textResult(textFor(json));
  }
  // A body that came well stands alone, so that a program can read it as JSON.
  const needsStatus = isResponse(value) && (!value.ok || held.bytes.length === 0);
  const status = needsStatus ? [{ type: 'text', text: `HTTP ${value.status} ${value.statusText}`.trim() }] : [];
  return { content: needsStatus && held.bytes.length === 0 ? status : [...status, blockOfBytes(held)] };
}

/** What an own tool returned, as a server would have sent it. */
export async function resultOf(value: unknown): Promise<ToolResult> {
  try {
    return { ...(await shown(value)), ...(reportsError(value) && { isError: true }) };
  } catch (error) {
    const notice = `The tool ran, but what it returned could not be read: ${messageOf(error)}. Check before you repeat it.`;
    // An error would give its `once` keys back, though it has had its effect.
    return reportsError(value) ? errorResult(notice) : textResult(notice);
  }
}

/** A client may throw a plain object or a `Response`. Beside a message, other fields often hold the request's credentials. */
export async function resultOfThrown(thrown: unknown): Promise<ToolResult> {
  const hasMessage = isObject(thrown) && typeof thrown.message === 'string' && thrown.message !== '';
  return { ...(await resultOf(hasMessage ? thrown.message : thrown)), isError: true };
}

/** A part in the form of AI SDK 6, or of 7, where a file's `data` is `{ type: 'data', data }` or a text or a link. */
async function blockOfPart(part: JsonObject): Promise<JsonObject> {
  if (part.type === 'text') return part;
  const { data, text } = isObject(part.data) && 'type' in part.data ? part.data : part;
  if (typeof text === 'string') return { type: 'text', text };
  const base64 = typeof data === 'string' ? data : (await bytesOf(data))?.bytes.toString('base64');
  if (base64 === undefined) return { type: 'text', text: textFor(await jsonValueOf(part)) };
  const mediaType = typeof part.mediaType === 'string' ? part.mediaType : undefined;
  return mediaBlock(base64, mediaType?.match(/^image(\/\*)?$/) ? imageTypeOf(base64) : mediaType);
}

/** How each kind of image begins, in base64. */
const IMAGE_STARTS = { iVBOR: 'image/png', '/9j/': 'image/jpeg', R0lGO: 'image/gif', UklGR: 'image/webp' };

const imageTypeOf = (base64: string) => Object.entries(IMAGE_STARTS).find(([start]) => base64.startsWith(start))?.[1];

/** What an AI SDK tool's `toModelOutput` gave. */
export async function resultOfModelOutput({ type, value, reason }: JsonObject): Promise<ToolResult> {
  if (type === 'content' && Array.isArray(value))
    return { content: await Promise.all(value.filter(isObject).map(blockOfPart)) };
  const failed = type !== 'text' && type !== 'json';
  return { ...textResult(textFor(await jsonValueOf(value ?? reason))), ...(failed && { isError: true }) };
}
