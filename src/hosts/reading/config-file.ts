import { visit } from 'jsonc-parser';
import { parse as parseToml, TomlError } from 'smol-toml';
import { TareError } from '../../core/errors.ts';
import { isObject, type Json, type JsonObject, nestsDeeperThan, valueAt } from '../../core/json.ts';
import { parseJsonFile } from '../../core/json-file.ts';
import { LIMITS } from '../../core/limits.ts';
import type { ConfigFile, ConfigLocation, HooksOff, Setting } from '../setup.ts';

function parseTomlFile(text: string, path: string): Json {
  try {
    const value = parseToml(text, { maxDepth: LIMITS.nesting, integersAsBigInt: 'asNeeded' });
    if (nestsDeeperThan(value, LIMITS.nesting)) throw new RangeError();
    // Dates and 64-bit integers become text.
    return JSON.parse(JSON.stringify(value, (_key, item) => (typeof item === 'bigint' ? String(item) : item)));
  } catch (error) {
    if (!(error instanceof TomlError)) {
      throw new TareError('bad-input', `nests deeper than the limit of ${LIMITS.nesting} levels`, { path });
    }
    // The rest of the message quotes the file, which may hold a secret.
    const [cause] = error.message.replace('Invalid TOML document: ', '').split('\n');
    throw new TareError('bad-input', `not valid TOML: ${cause}`, { path, line: error.line });
  }
}

const holdsOnlyComments = (text: string) => text.split(/[\r\n]/).every((line) => /^\s*(?:\/\/|$)/.test(line));

/** Throws `bad-input` with the line. A file with nothing in it has no settings. */
export function parseSettings(text: string, { path, format }: ConfigLocation): JsonObject {
  if (format === 'json' && holdsOnlyComments(text)) return {};
  const value = format === 'json' ? parseJsonFile(text, path) : parseTomlFile(text, path);
  if (!isObject(value)) throw new TareError('bad-input', 'expected a JSON object', { path, line: 1 });
  return value;
}

/** The line of each key, by its path. It is made once for a file, which may have thousands. */
type KeyLines = Map<string, number>;

const keyLines = new WeakMap<ConfigFile, KeyLines>();

function jsonKeyLines(text: string): KeyLines {
  const lines: KeyLines = new Map();
  visit(
    text,
    {
      onObjectProperty(key, _offset, _length, line, _column, pathOf) {
        const path = JSON.stringify([...pathOf(), key].map(String));
        if (!lines.has(path)) lines.set(path, line + 1);
      },
    },
    { allowTrailingComma: true },
  );
  return lines;
}

const dotted = (written: string) => written.replace(/["'\s]/g, '');

/** The first table header or assignment at or under each key. A key inside an inline table is not found. */
function tomlKeyLines(text: string): KeyLines {
  const lines: KeyLines = new Map();
  let table: string[] = [];
  for (const [index, line] of text.split(/\r\n?|\n/).entries()) {
    const [, header, key] = /^\s*(?:\[+([^\]]+)\]|([^#=]+)=)/.exec(line) ?? [];
    if (header) table = dotted(header).split('.');
    const steps = [...table, ...(key ? dotted(key).split('.') : [])].slice(0, LIMITS.nesting);
    for (let path = steps.join('.'); steps.pop() !== undefined && !lines.has(path); path = steps.join('.'))
      lines.set(path, index + 1);
  }
  return lines;
}

function lineOf(file: ConfigFile, keys: readonly string[]): number | undefined {
  const isJson = file.format === 'json';
  const lines = keyLines.get(file) ?? (isJson ? jsonKeyLines : tomlKeyLines)(file.text);
  keyLines.set(file, lines);
  return lines.get(isJson ? JSON.stringify(keys) : dotted(keys.join('.')));
}

/** Where a key stands in a file. */
export const settingAt = (file: ConfigFile, keys: readonly string[]): Setting & { path: string } => ({
  path: file.path,
  line: lineOf(file, keys),
  keys,
});

export interface SetValue {
  value: Json;
  at: Setting;
}

/** The value of a key in each file that has it, weakest first. */
export const valuesOf = (files: readonly ConfigFile[], ...keys: string[]): SetValue[] =>
  files.flatMap((file) => {
    const value = valueAt(file.value, keys);
    return value === undefined ? [] : [{ value, at: settingAt(file, keys) }];
  });

/** The hooks of these events, but for tare's own, which add text only within a flow. */
export const hooksOf = (files: readonly ConfigFile[], ...events: string[]): Setting[] =>
  events
    .flatMap((event) => valuesOf(files, 'hooks', event))
    .filter(({ value }) => [value].flat().some((group) => !/\btare\b.*\bhook\b.*--host/.test(JSON.stringify(group))))
    .map(({ at }) => at);

/** The value of a key in the strongest file that has it. */
export const strongest = (files: readonly ConfigFile[], ...keys: string[]): SetValue | undefined =>
  valuesOf(files, ...keys).at(-1);

/** A setting that stops hooks, in words. An administrator's is not the user's to change. */
export function hooksOffBy({ value, at: { path, line, keys } }: SetValue, isManaged = false): HooksOff {
  const name = keys.join('.');
  const own = path === undefined ? `Unset ${name}.` : 'Remove that setting.';
  const reason = `${name} is ${JSON.stringify(value)}`;
  return { path, line, reason, fix: isManaged ? 'Only an administrator can change that.' : own };
}
