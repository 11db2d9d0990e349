import { isObject, type Json, tryParseJson } from '../../core/json.ts';

/** In JSON Lines, and in text blocks that each hold a value, indented or not, only a new value starts a line so. */
const NEXT_VALUE = /\n(?=[[{])/;

function valuesIn(text: string): Json[] | undefined {
  const values: Json[] = [];
  for (const part of text.split(NEXT_VALUE)) {
    const value = tryParseJson(part);
    if (value === undefined) return undefined;
    values.push(value);
  }
  return values;
}

/** The value of a text that is a JSON object or array. Several of them, one after another, are a list. */
export function jsonIn(text: string): Json | undefined {
  const bare = text.trim();
  return /^[[{]/.test(bare) ? (tryParseJson(bare) ?? valuesIn(bare)) : undefined;
}

/** Structured content had to be an object until 2026-07-28, so servers wrap a list or a text in one, under one key. */
export function wrappingKey(structured: Json | undefined): string | undefined {
  const keys = isObject(structured) ? Object.keys(structured) : [];
  return keys.length === 1 ? keys[0] : undefined;
}

/** Whether structured content is only the result's text over again. */
export const wrapsText = (structured: Json | undefined, text: string): boolean =>
  isObject(structured) && wrappingKey(structured) !== undefined && Object.values(structured)[0] === text;
