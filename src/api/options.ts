// Types stop a wrong option in TypeScript. From JavaScript it would give a wrong answer, or a fault far from its cause.
import { parseToolDefinition } from '../catalog/definitions.ts';
import { TareError } from '../core/errors.ts';
import { isObject } from '../core/json.ts';
import type { ServerCatalog } from '../core/tools.ts';

type Kind = readonly [expected: string, fits: (value: unknown) => boolean];

const isText = (value: unknown) => typeof value === 'string';
const TEXT: Kind = ['a string', isText];
const TEXTS: Kind = ['an array of strings', (value) => Array.isArray(value) && value.every(isText)];
const SWITCH: Kind = ['true or false', (value) => typeof value === 'boolean'];
const AMOUNT: Kind = ['a number above zero', (value) => typeof value === 'number' && value > 0];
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
  ...['dir', 'host', 'id', 'role', 'tokenizer', 'model', 'section', 'name', 'description', 'project'].map((name) => [
    name,
    TEXT,
  ]),
  ...['hosts', 'from', 'paths', 'scopes', 'turns'].map((name) => [name, TEXTS]),
  ...['trust', 'fix', 'write', 'refresh', 'whatIf'].map((name) => [name, SWITCH]),
  ...['window', 'budget', 'maxTokens', 'timeoutMs'].map((name) => [name, AMOUNT]),
  ['since', DATE],
  ['until', DATE],
]);

/** Throws `usage` for the first option of a wrong kind. `own` has the kinds that only this function knows. */
export function checkOptions(options: object, own: Record<string, Kind> = {}): void {
  if (!isObject(options)) throw new TareError('usage', 'the options must be an object');
  for (const [name, [expected, fits]] of [...Object.entries(KINDS), ...Object.entries(own)]) {
    if (options[name] !== undefined && !fits(options[name]))
      throw new TareError('usage', `\`${name}\` must be ${expected}`);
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
