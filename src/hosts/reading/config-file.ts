import { findNodeAtLocation, type Node, parseTree } from 'jsonc-parser';
import { parse as parseToml, TomlError } from 'smol-toml';
import { TareError } from '../../core/errors.ts';
import { lineAt } from '../../core/files.ts';
import { isObject, type Json, type JsonObject, nestsDeeperThan, valueAt } from '../../core/json.ts';
import { parseJsonFile } from '../../core/json-file.ts';
import { LIMITS } from '../../core/limits.ts';
import type { ConfigFile, ConfigLocation, Setting } from '../setup.ts';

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

const trees = new WeakMap<ConfigFile, Node | undefined>();

function jsonLine(file: ConfigFile, keys: readonly string[]): number | undefined {
  if (!trees.has(file)) trees.set(file, parseTree(file.text, [], { allowTrailingComma: true }));
  const tree = trees.get(file);
  const node = tree && findNodeAtLocation(tree, [...keys]);
  return node && lineAt(file.text, (node.parent ?? node).offset);
}

/** The first table header or assignment at or under the keys. A key inside an inline table is not found. */
function tomlLine({ text }: ConfigFile, keys: readonly string[]): number | undefined {
  const dotted = (written: string) => `${written.replace(/["'\s]/g, '')}.`;
  const wanted = dotted(keys.join('.'));
  let table = '';
  const index = text.split(/\r\n?|\n/).findIndex((line) => {
    const [, header, key] = /^\s*(?:\[+([^\]]+)\]|([^#=]+)=)/.exec(line) ?? [];
    if (header) table = dotted(header);
    return (key ? table + dotted(key) : table).startsWith(wanted);
  });
  return index === -1 ? undefined : index + 1;
}

/** Where a key stands in a file. */
export const settingAt = (file: ConfigFile, keys: readonly string[]): Setting & { path: string } => ({
  path: file.path,
  line: file.format === 'json' ? jsonLine(file, keys) : tomlLine(file, keys),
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
