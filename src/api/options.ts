// Types stop a wrong option in TypeScript. From JavaScript it would give a wrong answer, or a fault far from its cause.
import { parseToolDefinition } from '../catalog/definitions.ts';
import { TareError } from '../core/errors.ts';
import { isObject } from '../core/json.ts';
import { editDistance } from '../core/nearest.ts';
import type { ServerCatalog } from '../core/tools.ts';

type Kind = readonly [expected: string, fits: (value: unknown) => boolean];

const isText = (value: unknown) => typeof value === 'string';
export const TEXT: Kind = ['a string', isText];
const TEXTS: Kind = ['an array of strings', (value) => Array.isArray(value) && value.every(isText)];
const SWITCH: Kind = ['true or false', (value) => typeof value === 'boolean'];
const AMOUNT: Kind = ['a number above zero', (value) => typeof value === 'number' && value > 0];
const FUNCTION: Kind = ['a function', (value) => !value || typeof value === 'function'];
const DATE: Kind = ['a valid Date', (value) => value instanceof Date && !Number.isNaN(value.getTime())];

export const oneOf = (known: readonly unknown[]): Kind => [
  `one of ${known.join(', ')}`,
  (value) => known.includes(value),
];

export const among = (known: readonly unknown[]): Kind => [
  `among ${known.join(', ')}`,
  (value) => Array.isArray(value) && value.every((item) => known.includes(item)),
];

/** A name means one kind of value in all of the library. */
const KINDS: Record<string, Kind> = Object.fromEntries([
  ...[
    'dir',
    'host',
    'id',
    'role',
    'tokenizer',
    'model',
    'section',
    'name',
    'description',
    'project',
    'session',
    'task',
  ].map((name) => [name, TEXT]),
  ...['hosts', 'from', 'paths', 'scopes', 'turns'].map((name) => [name, TEXTS]),
  ...['trust', 'fix', 'write', 'refresh', 'whatIf'].map((name) => [name, SWITCH]),
  ...['window', 'budget', 'maxTokens', 'timeoutMs'].map((name) => [name, AMOUNT]),
  ['approve', FUNCTION],
  ['since', DATE],
  ['until', DATE],
]);

export type Warn = (message: string) => void;

const warned = new Set<string>();

/** For a program that gave no `warn`. Options are checked on every call, so each message comes once. */
export const warnOnce: Warn = (message) => {
  if (!warned.has(message)) process.emitWarning(message, 'TareWarning');
  warned.add(message);
};

/** The name that an unknown one is a slip of: in its case or underscores, by one letter, or by two of a long one. */
function nearMiss(typed: string, names: readonly string[]): string | undefined {
  const plain = (name: string) => name.toLowerCase().replace(/[_-]/g, '');
  const slips = typed.length >= 8 ? 2 : 1;
  return names.find((name) => editDistance(plain(typed), plain(name), slips) <= slips);
}

export interface OptionRules {
  /** The kinds that only this function knows. */
  kinds?: Record<string, Kind>;
  /** Where `role` and `scopes` belong, for a function that would grant everything if they were ignored. */
  callerGoesIn?: string;
  warn?: Warn;
}

/**
 * Throws `usage` for an option of a wrong kind, and for an unknown one that is a near miss of a real one that was not
 * given. Any other unknown option gets a warning, since released programs may pass it.
 */
export function checkOptions(options: object, known: readonly string[], rules: OptionRules = {}): void {
  if (!isObject(options)) throw new TareError('usage', 'the options must be an object');
  const { kinds, callerGoesIn, warn = warnOnce } = rules;
  for (const name of known) {
    const [expected, fits] = kinds?.[name] ?? KINDS[name] ?? [];
    if (fits && options[name] !== undefined && !fits(options[name]))
      throw new TareError('usage', `\`${name}\` must be ${expected}`);
  }
  const absent = known.filter((name) => options[name] === undefined);
  for (const name of Object.keys(options)) {
    if (known.includes(name) || options[name] === undefined) continue;
    const meant = nearMiss(name, absent);
    if (meant) throw new TareError('usage', `there is no option \`${name}\`. Did you mean \`${meant}\`?`);
    if (callerGoesIn && nearMiss(name, ['role', 'scopes']))
      throw new TareError('usage', `\`${name}\` would limit nothing here. It goes in ${callerGoesIn}`);
    warn(`the option \`${name}\` is unknown, and was ignored. Options here: ${known.join(', ')}`);
  }
}

/** Catalogs that a program made, read as a server's own list would be. */
export function checkedCatalogs(catalogs: readonly ServerCatalog[]): ServerCatalog[] {
  const isCatalog = (each: unknown) => isObject(each) && isText(each.server) && Array.isArray(each.tools);
  if (!(Array.isArray(catalogs) && catalogs.every(isCatalog)))
    throw new TareError('usage', 'catalogs must be an array of { server, tools }');
  return catalogs.map((catalog: ServerCatalog) => ({
    ...catalog,
    tools: catalog.tools.map((given) => {
      const parsed = parseToolDefinition(given);
      if ('problem' in parsed) throw new TareError('usage', `in the catalog of ${catalog.server}, ${parsed.problem}`);
      return parsed.tool;
    }),
  }));
}
