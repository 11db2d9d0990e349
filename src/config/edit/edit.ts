import { TareError } from '../../core/errors.ts';
import { asObject, canonicalJson, isObject, type Json, valueAt } from '../../core/json.ts';
import { jsonc } from './jsonc.ts';
import type { Key, Syntax } from './syntax.ts';
import { toml } from './toml.ts';
import { yaml } from './yaml.ts';

/** `text` is prose. It holds no keys, and changes by `replacements` alone. */
export type Format = 'json' | 'toml' | 'yaml' | 'text';

/** `append` and `drop` work on an item of the list at `keys`. An edit that is already so changes nothing. */
export type Edit =
  { op: 'set' | 'append' | 'drop'; keys: readonly string[]; value: Json } | { op: 'remove'; keys: readonly string[] };

export interface FileRef {
  path: string;
  format: Format;
}

/** A passage of a text, and what takes its place. An empty `from` stands for the whole of a new file. */
export interface Replacement {
  from: string;
  to: string;
}

/** What to do to one file. */
export interface FileEdits extends FileRef {
  edits: readonly Edit[];
  replacements?: readonly Replacement[];
  /** The text that a new file starts from. */
  heading?: string;
  /** A new file is for its owner's eyes only. */
  private?: boolean;
  /** A new file holds one person's choices or paths, so it stays out of git. */
  personal?: boolean;
}

export interface ConfigText {
  path: string;
  format: Format;
  text: string;
}

const prose: Syntax = { parse: () => ({}), put: (text) => text, remove: (text) => text };

const SYNTAXES: Record<Format, Syntax> = { json: jsonc, toml, yaml, text: prose };

export const parseSource = ({ path, format, text }: ConfigText): Json => SYNTAXES[format].parse(text, path);

export const sameJson = (a: Json | undefined, b: Json | undefined): boolean =>
  a === undefined || b === undefined || typeof a === 'string' ? a === b : canonicalJson(a) === canonicalJson(b);

/** No table or list, or one that holds only such. TOML and YAML cannot always tell an emptied one from none. */
export const isHollow = (value: Json | undefined): boolean =>
  value === undefined || value === null || (typeof value === 'object' && Object.values(value).every(isHollow));

function withValue(
  root: Json | undefined,
  [key, ...rest]: readonly string[],
  value: Json | undefined,
): Json | undefined {
  if (key === undefined) return value;
  const table = asObject(root);

  return { ...table, [key]: withValue(valueAt(table, [key]), rest, value) };
}

/** What an edit makes of the value at its keys, and the one key at which the text must change. */
function outcomeOf(edit: Edit, old: Json | undefined): { value: Json | undefined; at: readonly Key[]; put?: Json } {
  if (edit.op === 'remove') return { value: undefined, at: edit.keys };
  if (edit.op === 'set') return { value: edit.value, at: edit.keys, put: edit.value };
  const list = Array.isArray(old) ? old : undefined;
  const index = list?.findIndex((item) => sameJson(item, edit.value)) ?? -1;
  if ((edit.op === 'drop') === (index === -1)) return { value: old, at: edit.keys };
  if (!list) return { value: [edit.value], at: edit.keys, put: [edit.value] };
  if (edit.op === 'drop') return { value: list.toSpliced(index, 1), at: [...edit.keys, index] };
  return { value: [...list, edit.value], at: [...edit.keys, list.length], put: edit.value };
}

/** Hollow tables and lists on the way to `keys` read as absent. */
function withoutHollows(root: Json | undefined, keys: readonly string[]): Json | undefined {
  const depth = keys.findIndex((_, i) => isHollow(valueAt(root, keys.slice(0, i + 1))));
  return depth === -1 ? root : withValue(root, keys.slice(0, depth + 1), undefined);
}

function readsAs(source: ConfigText, expected: Json | undefined, keys: readonly string[]): boolean {
  try {
    return sameJson(withoutHollows(parseSource(source), keys), withoutHollows(expected, keys));
  } catch {
    return false;
  }
}

/** Whether the edit would put a table or a list where the file has another kind of value. */
function overwrites(root: Json, { op, keys }: Edit): boolean {
  const above = keys.map((_, i) => valueAt(root, keys.slice(0, i)) ?? {});
  return !above.every(isObject) || (op === 'append' && !Array.isArray(valueAt(root, keys) ?? []));
}

/** The text after one edit. It is read back, and refused with `conflict` unless just that value has changed. */
export function applyEdit(source: ConfigText, edit: Edit): string {
  const root = parseSource(source);
  const old = valueAt(root, edit.keys);
  const { value, at, put } = outcomeOf(edit, old);
  if (sameJson(old, value)) return source.text;
  if (!overwrites(root, edit)) {
    const syntax = SYNTAXES[source.format];
    const text = put === undefined ? syntax.remove(source.text, at) : syntax.put(source.text, at, put);
    if (readsAs({ ...source, text }, withValue(root, edit.keys, value), edit.keys)) return text;
  }
  const reason = `${edit.keys.join('.')} is written in a way that tare cannot change without touching something else`;
  throw new TareError('conflict', reason, { path: source.path });
}

/** The one stretch of `before` that differs, and what `after` has in its place. */
function differenceOf(before: string, after: string): { start: number; end: number; insert: string } {
  const shorter = Math.min(before.length, after.length);
  let start = 0;
  while (start < shorter && before.charCodeAt(start) === after.charCodeAt(start)) start++;
  let kept = 0;
  const fromEnd = (text: string) => text.charCodeAt(text.length - 1 - kept);
  while (kept < shorter - start && fromEnd(before) === fromEnd(after)) kept++;
  return { start, end: before.length - kept, insert: after.slice(start, after.length - kept) };
}

/**
 * Makes each edit to the same text, joins what they changed, and reads the result back once. Undefined where the edits
 * depend on each other.
 */
function applySideBySide(source: ConfigText, edits: readonly Edit[]): string | undefined {
  const root = parseSource(source);
  const targets = edits.map((edit) => canonicalJson([[...edit.keys], edit.op === 'append' ? edit.value : null]));
  if (new Set(targets).size < edits.length) return undefined;
  let expected: Json | undefined = root;
  const differences = [];
  for (const edit of edits) {
    const old = valueAt(root, edit.keys);
    const { value, at, put } = outcomeOf(edit, old);
    if (put === undefined || overwrites(root, edit)) return undefined;
    if (!sameJson(old, value))
      differences.push(differenceOf(source.text, SYNTAXES[source.format].put(source.text, at, put)));
    expected = withValue(expected, edit.keys, outcomeOf(edit, valueAt(expected, edit.keys)).value);
  }
  let text = '';
  let copied = 0;
  for (const { start, end, insert } of differences.sort((a, b) => a.start - b.start)) {
    if (start < copied) return undefined;
    text += source.text.slice(copied, start) + insert;
    copied = end;
  }
  text += source.text.slice(copied);
  return readsAs({ ...source, text }, expected, []) ? text : undefined;
}

/** Up to this many edits are made one by one, each of which reads the whole text twice. */
const FEW_EDITS = 12;

export function applyEdits(source: ConfigText, edits: readonly Edit[]): string {
  if (edits.length <= FEW_EDITS) return edits.reduce((text, edit) => applyEdit({ ...source, text }, edit), source.text);
  // The first edits make the list or the table that the others add to.
  const started = { ...source, text: applyEdits(source, edits.slice(0, 2)) };
  const half = Math.ceil(edits.length / 2);
  return (
    applySideBySide(started, edits.slice(2)) ??
    applyEdits({ ...source, text: applyEdits(started, edits.slice(2, half)) }, edits.slice(half))
  );
}

/** The text after one replacement. It is refused with `conflict` unless the passage stands in the text exactly once. */
export function applyReplacement({ path, text }: ConfigText, { from, to }: Replacement): string {
  const at = text.indexOf(from);
  if (at === -1 || at !== text.lastIndexOf(from)) {
    throw new TareError('conflict', 'does not hold the passage to replace exactly once', { path });
  }
  return text.slice(0, at) + to + text.slice(at + from.length);
}
