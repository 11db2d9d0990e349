import { randomHex, sha256 } from './crypto.ts';

export type Json = null | boolean | number | string | ExactNumber | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json | undefined;
}

// Node 20 has no JSON.rawJSON, so exact numbers cross the native parser as strings that no input can forge.
let drawn: string | undefined;
function mark(): string {
  drawn ??= `exact-${randomHex(12)}:`;
  return drawn;
}
let marking: { used: boolean } | undefined;

/** A JSON number that a double would change, such as a 64-bit id, kept as it was written. */
export class ExactNumber {
  readonly digits: string;

  constructor(digits: string) {
    this.digits = digits;
  }

  toString(): string {
    return this.digits;
  }

  /** Exact under `stringifyJson`; the nearest double under plain `JSON.stringify`. */
  toJSON(): string | number {
    if (!marking) return Number(this.digits);
    marking.used = true;
    return mark() + this.digits;
  }
}

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof ExactNumber);

// For other programs' JSON, in which a field of the wrong type reads as absent.
export const asObject = (value: unknown): JsonObject => (isObject(value) ? value : {});
export const asObjects = (value: unknown): JsonObject[] => (Array.isArray(value) ? value.filter(isObject) : []);
export const asText = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);
export const asNumber = (value: unknown): number | undefined => (typeof value === 'number' ? value : undefined);
/** The texts of a list, or one text as a list. */
export const asTexts = (value: unknown): string[] => [value].flat().filter((item) => typeof item === 'string');

const MAY_BE_INEXACT = /\d(?:[\d.]{15}|[eE][+-]?\d{3})/;
const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;

function isInexact(literal: string): boolean {
  const value = Number(literal);
  if (/^-?\d+$/.test(literal)) return !Number.isSafeInteger(value);
  const significant = (text: string) => text.replace(/e.*|[-.]/gi, '').replace(/^0+|0+$/g, '');
  return !Number.isFinite(value) || significant(literal) !== significant(String(value));
}

/** The offset after the string that opens at `start`. */
function stringEnd(text: string, start: number): number {
  for (let at = text.indexOf('"', start + 1); at !== -1; at = text.indexOf('"', at + 1)) {
    let slashes = 0;
    while (text.charCodeAt(at - 1 - slashes) === 0x5c) slashes++;
    if (slashes % 2 === 0) return at + 1;
  }
  return text.length;
}

/** `text` must be valid JSON. Gives undefined when a double holds each of its numbers. */
function markInexact(text: string): string | undefined {
  let marked = '';
  let copied = 0;
  for (let at = 0; at < text.length; ) {
    const code = text.charCodeAt(at);
    if (code === 0x22) at = stringEnd(text, at);
    else if (code === 0x2d || (code >= 0x30 && code <= 0x39)) {
      NUMBER.lastIndex = at;
      const literal = NUMBER.exec(text)?.[0] ?? '0';
      if (MAY_BE_INEXACT.test(literal) && isInexact(literal)) {
        marked += `${text.slice(copied, at)}"${mark()}${literal}"`;
        copied = at + literal.length;
      }
      at += literal.length;
    } else at++;
  }
  return copied === 0 ? undefined : marked + text.slice(copied);
}

/** `JSON.parse`, but a number that a double would change becomes an `ExactNumber`. Throws `SyntaxError`. */
export function parseJson(text: string): Json {
  const value: Json = JSON.parse(text);
  // Long texts are mostly strings, which the scan leaps over faster than the pattern can read them.
  const marked = text.length > 4096 || MAY_BE_INEXACT.test(text) ? markInexact(text) : undefined;
  if (marked === undefined) return value;
  return JSON.parse(marked, (_key, item: unknown) =>
    typeof item === 'string' && item.startsWith(mark()) ? new ExactNumber(item.slice(mark().length)) : item,
  );
}

/** The value of a JSON text, or undefined where it is not JSON. */
export function tryParseJson(text: string): Json | undefined {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

/** `JSON.stringify` that writes each `ExactNumber` with its own digits. */
export function stringifyJson(value: unknown, indent?: number): string {
  const state = { used: false };
  marking = state;
  try {
    const text = JSON.stringify(value, undefined, indent) ?? 'null';
    return state.used ? text.replace(new RegExp(`"${mark()}([^"]+)"`, 'g'), '$1') : text;
  } finally {
    marking = undefined;
  }
}

function sortKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(sortKeys);
  if (!isObject(value)) return value;
  const keys = Object.keys(value).sort();
  return Object.fromEntries(keys.map((key) => [key, sortKeys(value[key])]));
}

/** One spelling for equal values, whatever the order of their keys. */
export const canonicalJson = (value: unknown): string => stringifyJson(sortKeys(value));

/** SHA-256 of a value's canonical JSON, in hex. */
export const hashJson = (value: unknown): string => sha256(canonicalJson(value));

/** Whether arrays and objects nest deeper than `limit`. It never recurses past the limit itself. */
export function nestsDeeperThan(value: unknown, limit: number): boolean {
  if (typeof value !== 'object' || value === null || value instanceof ExactNumber) return false;
  return limit === 0 || Object.values(value).some((child) => nestsDeeperThan(child, limit - 1));
}

/** The value under a path of keys. */
export const valueAt = (value: Json | undefined, keys: readonly string[]): Json | undefined =>
  keys.reduce((inner, key) => (isObject(inner) && Object.hasOwn(inner, key) ? inner[key] : undefined), value);
