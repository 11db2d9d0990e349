// Types stop a wrong option in TypeScript. From JavaScript it would give a wrong answer, or a fault far from its cause.
import * as z from 'zod';
import { parseToolDefinition } from '../catalog/definitions.ts';
import { formatKeyPath, mistakesOf, wordIssue } from '../config/issues.ts';
import { TareError } from '../core/errors.ts';
import { isObject } from '../core/json.ts';
import { nearestNames } from '../core/nearest.ts';
import type { ServerCatalog } from '../core/tools.ts';

export type Warn = (message: string) => void;

const warned = new Set<string>();

/** For a program that gave no `warn`. Each message comes once. */
export const warnOnce: Warn = (message) => {
  if (!warned.has(message)) process.emitWarning(message, 'TareWarning');
  warned.add(message);
};

/** The kinds of value that many options have. Each may be left out. */
export const option = {
  text: z.string().optional(),
  texts: z.array(z.string()).optional(),
  flag: z.boolean().optional(),
  amount: z.number().positive('expected a number above zero').optional(),
  date: z.date('expected a valid Date').optional(),
  signal: z.instanceof(AbortSignal, { error: 'expected an AbortSignal' }).optional(),
  callback: z.custom((value) => typeof value === 'function', 'expected a function').optional(),
  object: z.custom(isObject, 'expected an object').optional(),
  config: z.custom((value) => typeof value === 'string' || isObject(value), 'expected a path or an object').optional(),
};

function unknownOption(name: string, known: readonly string[]): string {
  const [meant] = nearestNames(name, known);
  return `there is no option \`${name}\`. ${meant ? `Did you mean \`${meant}\`?` : `Options here: ${known.join(', ')}`}`;
}

/**
 * Gives a function that throws `usage` for an option that is unknown or of a wrong kind. An option that was ignored
 * could be one that was to limit something. The compiler holds the names against the type.
 */
export function optionsCheck<Options>(shape: Record<keyof Options, z.ZodType>): (options: unknown) => void {
  const schema = z.strictObject(shape, {
    error: ({ code }) => (code === 'invalid_type' ? 'expected an object' : undefined),
  });
  return (options) => {
    const [issue] = schema.safeParse(options, { error: wordIssue }).error?.issues ?? [];
    if (!issue) return;
    if (issue.code === 'unrecognized_keys' && issue.path.length === 0)
      throw new TareError('usage', unknownOption(String(issue.keys[0]), Object.keys(shape)));
    const mistakes = mistakesOf(issue).map(
      ({ path, message }) => `${path.length > 0 ? `\`${formatKeyPath(path)}\`` : 'the options'}: ${message}`,
    );
    throw new TareError('usage', mistakes.join('; '));
  };
}

const CATALOGS = z.array(z.looseObject({ server: z.string(), tools: z.array(z.unknown()) }));

/** Catalogs that a program made, read as a server's own list would be. */
export function checkedCatalogs(catalogs: readonly ServerCatalog[]): ServerCatalog[] {
  if (!CATALOGS.safeParse(catalogs).success)
    throw new TareError('usage', 'catalogs must be an array of { server, tools }');
  return catalogs.map((catalog) => ({
    ...catalog,
    tools: catalog.tools.map((given) => {
      const parsed = parseToolDefinition(given);
      if ('problem' in parsed) throw new TareError('usage', `in the catalog of ${catalog.server}, ${parsed.problem}`);
      return parsed.tool;
    }),
  }));
}
