import type { Json } from '../../core/json.ts';

export type Key = string | number;

/** Changes to the text of one format that leave every other character as it was. */
export interface Syntax {
  parse(text: string, path: string): Json;
  /** Replaces a value or adds it, with the tables above it. The index after a list's last adds an item. */
  put(text: string, keys: readonly Key[], value: Json): string;
  /** Removes a value that is there. Comments stay. */
  remove(text: string, keys: readonly Key[]): string;
}

export type Span = readonly [start: number, end: number];

export const splice = (text: string, [start, end]: Span, insert = ''): string =>
  text.slice(0, start) + insert + text.slice(end);

export const lineEndOf = (text: string): string => /\r?\n/.exec(text)?.[0] ?? '\n';

export const lineStart = (text: string, at: number): number => (at === 0 ? 0 : text.lastIndexOf('\n', at - 1) + 1);

/** The offset of the line break at or after `at`, else of the text's end. */
export function lineEnd(text: string, at: number): number {
  const found = text.indexOf('\n', at);
  return found === -1 ? text.length : found - Number(text[found - 1] === '\r' && found > at);
}

export const indentAt = (text: string, at: number): string =>
  /^[ \t]*/.exec(text.slice(lineStart(text, at), at))?.[0] ?? '';

/** Gives new lines the file's line ends, and each but the first an indent. */
export const fitted = (text: string, lines: string, indent = ''): string =>
  lines.replaceAll('\n', lineEndOf(text) + indent);

/** Adds lines below the line that holds `at`. */
export function insertBelow(text: string, at: number, lines: string, indent = ''): string {
  const end = lineEnd(text, at);
  return splice(text, [end, end], fitted(text, `\n${lines}`, indent));
}

/** Removes a span but for the comments in it, and its line too where nothing else is left on it. */
export function cut(text: string, span: Span, comments: readonly Span[]): string {
  const indent = indentAt(text, span[0]);
  const kept = comments.filter(([start, end]) => start >= span[0] && end <= span[1]);
  const rest = splice(text, span, kept.map((comment) => text.slice(...comment) + lineEndOf(text) + indent).join(''));
  const at = span[1] + rest.length - text.length;
  const [start, end] = [lineStart(rest, at), lineEnd(rest, at)];
  if (rest.slice(start, end).trim() !== '') return rest;
  const next = rest.indexOf('\n', end) + 1;
  if (next > 0) return splice(rest, [start, next]);
  return rest.slice(0, start).replace(/\r?\n$/, '');
}

/** A value under these keys, as one value. */
export const nested = (keys: readonly Key[], value: Json): Json =>
  keys.reduceRight<Json>((inner, key) => (typeof key === 'number' ? [inner] : { [key]: inner }), value);
