// `JSON.stringify` writes `{}` or `null` for much of what a program returns. This reads such values for what they hold.
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { types } from 'node:util';
import { ExactNumber, type Json } from '../../core/json.ts';
import { LIMITS } from '../../core/limits.ts';

/** An iterator may never end. */
const MOST_ITEMS = 1_000_000;

/** Bytes, with their media type where it is known. */
export interface Bytes {
  bytes: Buffer;
  mediaType?: string;
}

const isIterable = (value: object): value is Iterable<unknown> => Symbol.iterator in value;
const isAsyncIterable = (value: object): value is AsyncIterable<unknown> => Symbol.asyncIterator in value;
const isThenable = (value: object): value is PromiseLike<unknown> =>
  'then' in value && typeof value.then === 'function';

/** `instanceof` misses an error of another realm, as under Jest, and the `Response` of undici or node-fetch. */
export const isError = (value: unknown): value is Error => value instanceof Error || types.isNativeError(value);
export const isResponse = (value: unknown): value is Response =>
  Object.prototype.toString.call(value) === '[object Response]';

/** The bytes of a buffer, a `Blob`, a `Response`'s body or a stream of bytes. Undefined for any other value. */
export async function bytesOf(value: unknown): Promise<Bytes | undefined> {
  if (value instanceof ArrayBuffer) return { bytes: Buffer.from(value) };
  if (value instanceof Uint8Array || value instanceof DataView)
    return { bytes: Buffer.from(value.buffer, value.byteOffset, value.byteLength) };
  if (value instanceof Readable && !value.readableObjectMode) return { bytes: await buffer(value) };
  if (!(value instanceof Blob || isResponse(value))) return undefined;
  const type = value instanceof Blob ? value.type : value.headers.get('content-type');
  return { bytes: Buffer.from(await value.arrayBuffer()), mediaType: type?.split(';')[0]?.trim() || undefined };
}

/** Undefined where the bytes are no UTF-8 text. */
export function textIn({ bytes }: Bytes): string | undefined {
  const text = bytes.toString();
  return text.includes('\0') || !bytes.equals(Buffer.from(text)) ? undefined : text;
}

async function itemsOf(values: Iterable<unknown> | AsyncIterable<unknown>): Promise<unknown[]> {
  const items: unknown[] = [];
  for await (const item of values) {
    if (items.length === MOST_ITEMS) return [...items, `[cut after ${MOST_ITEMS} items]`];
    items.push(item);
  }
  return items;
}

/** The value in its place, where this one's own fields do not say what it holds. Else the value itself. */
async function contentOf(value: object): Promise<unknown> {
  if (isThenable(value)) return await value;
  if (isError(value)) {
    const { name, message, cause } = value;
    // Its other fields often hold the whole request, with its credentials.
    return { name, message, code: Reflect.get(value, 'code'), errors: Reflect.get(value, 'errors'), cause };
  }
  const held = await bytesOf(value);
  if (held) {
    const body = textIn(held) ?? { mediaType: held.mediaType, base64: held.bytes.toString('base64') };
    return isResponse(value) ? { status: value.status, body } : body;
  }
  if ('toJSON' in value && typeof value.toJSON === 'function') return value.toJSON();
  if (value instanceof RegExp) return String(value);
  if (value instanceof String || value instanceof Number || value instanceof Boolean) return value.valueOf();
  if (!isIterable(value) && !isAsyncIterable(value)) return value;
  if (
    value instanceof Map ||
    value instanceof Headers ||
    value instanceof URLSearchParams ||
    value instanceof FormData
  ) {
    const entries: [unknown, unknown][] = [...value];
    const names = new Set(entries.map(([key]) => key).filter((key) => typeof key === 'string'));
    return names.size === entries.length ? Object.fromEntries(entries) : entries;
  }
  const items = await itemsOf(value);
  const isBytes = items.length > 0 && items.every((item) => item instanceof Uint8Array);
  if (isBytes && value instanceof ReadableStream) return Buffer.concat(items);
  return items;
}

function scalarOf(value: unknown): Json | undefined {
  if (value === undefined || value === null || typeof value === 'string' || typeof value === 'boolean') return value;
  if (typeof value === 'number') return Number.isFinite(value) ? value : String(value);
  if (typeof value === 'bigint') return new ExactNumber(String(value));
  return typeof value === 'function' ? '[function]' : String(value);
}

const isScalar = (value: unknown) => typeof value !== 'object' || value === null;
const isPlain = (value: object) => (Object.getPrototypeOf(value) ?? Object.prototype) === Object.prototype;

/** A class may keep its data in private fields, behind getters. */
function fieldsOf(value: object): [string, unknown][] {
  const own = Object.entries(value).filter(([, field]) => typeof field !== 'function');
  if (own.length > 0 || isPlain(value)) return own;
  let described: PropertyDescriptorMap = {};
  for (let kind = Object.getPrototypeOf(value); kind; kind = Object.getPrototypeOf(kind))
    described = { ...Object.getOwnPropertyDescriptors(kind), ...described };
  return Object.entries(described).flatMap(([name, { get }]) =>
    get && name !== '__proto__' ? [[name, get.call(value)]] : [],
  );
}

/** Most results are plain data, which needs no copy. One that is deep may be a circle, and is left to the full walk. */
function isPlainJson(value: unknown, depth = 6): value is Json {
  if (typeof value !== 'object')
    return typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value);
  if (value === null) return true;
  if (depth === 0) return false;
  if (Array.isArray(value)) return value.every((item) => isPlainJson(item, depth - 1));
  if (!isPlain(value) || isIterable(value) || isAsyncIterable(value)) return false;
  return Object.values(value).every((field) => field === undefined || isPlainJson(field, depth - 1));
}

/** Any value as JSON. What cannot be read is named in its place, and never left empty. */
export async function jsonValueOf(value: unknown, above: readonly object[] = []): Promise<Json | undefined> {
  if (typeof value !== 'object' || value === null) return scalarOf(value);
  if (value instanceof ExactNumber || isPlainJson(value)) return value;
  if (above.includes(value)) return '[circular]';
  if (above.length > LIMITS.resultNesting) return '[nested too deep]';
  const path = [...above, value];
  if (Array.isArray(value)) {
    const items: Json[] = [];
    for (const item of value) items.push((isScalar(item) ? scalarOf(item) : await jsonValueOf(item, path)) ?? null);
    return items;
  }
  const isData = isPlain(value) && !('toJSON' in value || isIterable(value) || isAsyncIterable(value));
  const content = isData ? value : await contentOf(value);
  if (content !== value) return jsonValueOf(content, path);
  const fields = fieldsOf(value);
  if (fields.length === 0 && !isPlain(value)) return `[a ${value.constructor?.name}, whose content cannot be read]`;
  const entries: [string, Json | undefined][] = [];
  for (const [name, field] of fields)
    entries.push([name, isScalar(field) ? scalarOf(field) : await jsonValueOf(field, path)]);
  return Object.fromEntries(entries);
}
