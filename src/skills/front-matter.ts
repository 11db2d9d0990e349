import { parseDocument } from 'yaml';
import { tooDeepAt } from '../config/yaml-depth.ts';
import { lineAt } from '../core/files.ts';
import { isObject, type Json, type JsonObject } from '../core/json.ts';

/** One top-level key. `start` and `end` span its value as written, less the spaces around it. */
export interface FrontMatterEntry {
  key: string;
  line: number;
  start: number;
  end: number;
  /** YAML rejects the value, so it was taken as plain text. */
  loose: boolean;
}

export interface FrontMatter {
  state: 'closed' | 'unclosed' | 'missing';
  fields: JsonObject;
  /** The two fields that hosts list, trimmed; undefined where they are absent, empty or not text. */
  name?: string;
  description?: string;
  entries: FrontMatterEntry[];
  /** The offset of the opening `---`. Blank lines may stand before it, though not for every host. */
  start: number;
  /** The offset after the closing line; 0 where there is no front matter. */
  bodyStart: number;
  /** Why a strict YAML parser rejects it. */
  problem?: { line: number; message: string };
}

const OPENING = /^\uFEFF?\s*?^---[ \t]*(?:\r\n?|\n)/my;
const CLOSING = /^(?:---|\.\.\.)[ \t]*(?:\r\n?|\n|$)/gm;
const KEY = /^["']?([\p{L}_][\p{L}\p{N}_. -]*?)["']?[ \t]*:(?!\/\/)[ \t]*/gmu;

type Parsed = { fields: JsonObject } | { offset: number; message: string };

function parseStrictly(yaml: string): Parsed {
  if (tooDeepAt(yaml) !== undefined) return { offset: 0, message: 'It nests too deep' };
  try {
    const document = parseDocument(yaml.replace(/\r(?!\n)/g, '\n'), { prettyErrors: false, logLevel: 'error' });
    const [error] = document.errors;
    if (error) return { offset: error.pos[0], message: error.message.replace(/: .*/s, '') };
    // The round trip refuses an alias that holds itself.
    const value: Json = JSON.parse(JSON.stringify(document.toJS() ?? {}));
    return isObject(value) ? { fields: value } : { offset: 0, message: 'Expected keys and values' };
  } catch {
    return { offset: 0, message: 'An alias is unknown or circular' };
  }
}

const plainText = (written: string): string => written.replace(/\s+/g, ' ').replace(/^(["'])(.*)\1$/, '$2');

function textField(value: Json | undefined): string | undefined {
  return typeof value === 'string' || typeof value === 'number' ? String(value).trim() || undefined : undefined;
}

/** Reads each top-level key by itself, so that one bad value spoils no other. */
function readEntries(text: string, from: number, to: number, valid: JsonObject | undefined) {
  const keys = [...text.slice(from, to).matchAll(KEY)];
  const values = new Map<string, Json | undefined>();
  let [line, counted] = [1, 0];
  const entries = keys.map((match, i): FrontMatterEntry => {
    const [key, at] = [match[1] ?? '', from + match.index];
    const next = from + (keys[i + 1]?.index ?? to - from);
    const start = at + match[0].length;
    const written = text.slice(start, next).trimEnd();
    const alone = valid ? { fields: valid } : parseStrictly(text.slice(at, next));
    values.set(key, 'fields' in alone ? alone.fields[key] : plainText(written.trim()));
    [line, counted] = [line + lineAt(text.slice(counted, at), at) - 1, at];
    return { key, line, start, end: start + written.length, loose: !('fields' in alone) };
  });
  return { entries, fields: valid ?? Object.fromEntries(values) };
}

/** Reads the YAML at the top of a Markdown file as leniently as the most lenient host. It never throws. */
export function parseFrontMatter(text: string): FrontMatter {
  OPENING.lastIndex = 0;
  const opening = OPENING.exec(text)?.[0];
  const absent = { fields: {}, entries: [], start: 0, bodyStart: 0 };
  if (opening === undefined) return { state: 'missing', ...absent };
  CLOSING.lastIndex = opening.length;
  const closing = CLOSING.exec(text);
  if (!closing) return { state: 'unclosed', ...absent };
  const whole = parseStrictly(text.slice(opening.length, closing.index));
  const valid = 'fields' in whole ? whole.fields : undefined;
  const { entries, fields } = readEntries(text, opening.length, closing.index, valid);
  return {
    state: 'closed',
    fields,
    name: textField(fields.name),
    description: textField(fields.description),
    entries,
    start: opening.indexOf('---'),
    bodyStart: closing.index + closing[0].length,
    ...('offset' in whole && {
      problem: { line: lineAt(text, opening.length + whole.offset), message: whole.message },
    }),
  };
}

export const NAME_LENGTH = 64;
export const DESCRIPTION_LENGTH = 1024;

/** The specification's rule: lower-case letters of any script, digits and single hyphens. */
export const isSkillName = (name: string): boolean =>
  /^[\p{Ll}\p{Lo}\p{Lm}\p{M}\p{N}]+(?:-[\p{Ll}\p{Lo}\p{Lm}\p{M}\p{N}]+)*$/u.test(name) &&
  [...name].length <= NAME_LENGTH;
