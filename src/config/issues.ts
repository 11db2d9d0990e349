import type * as z from 'zod';

export type KeyPath = readonly PropertyKey[];

/** A mistake in a config, at the key that holds it. It never quotes a value, which might be a secret. */
export interface Mistake {
  path: KeyPath;
  message: string;
}

const KINDS: Record<string, string> = {
  array: 'a list',
  object: 'keys and values',
  record: 'keys and values',
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
};

/** Wording for zod's issues, where a section gives none of its own. */
export function wordIssue(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'invalid_value') return `expected one of ${issue.values.join(', ')}`;
  if (issue.code !== 'invalid_type') return undefined;
  return issue.input === undefined ? 'is missing' : `expected ${KINDS[issue.expected] ?? issue.expected}`;
}

const isOtherKind = (issues: readonly z.core.$ZodIssue[]) =>
  issues.some(({ code, path }) => code === 'invalid_type' && path.length === 0);

export function mistakesOf(issue: z.core.$ZodIssue, above: KeyPath = []): Mistake[] {
  const path = [...above, ...issue.path];
  if (issue.code === 'unrecognized_keys')
    return issue.keys.map((key) => ({ path: [...path, key], message: 'unknown key' }));
  if (issue.code !== 'invalid_union' || issue.message !== 'Invalid input') return [{ path, message: issue.message }];
  const meant = issue.errors.find((issues) => !isOtherKind(issues));
  if (meant) return meant.flatMap((inner) => mistakesOf(inner, path));
  const kinds = new Set(issue.errors.flat().map(({ message }) => message.replace('expected ', '')));
  return [{ path, message: `expected ${[...kinds].join(', or ')}` }];
}

export const formatKeyPath = (path: KeyPath): string =>
  path.map((key, i) => (typeof key === 'number' ? `[${key}]` : `${i === 0 ? '' : '.'}${String(key)}`)).join('');

interface SchemaNode {
  properties?: Record<string, unknown>;
  additionalProperties?: unknown;
  items?: unknown;
  anyOf?: unknown[];
}

/** The keys that a JSON Schema allows at a path. */
export function keysAt(schema: unknown, [key, ...rest]: KeyPath): string[] {
  if (typeof schema !== 'object' || schema === null) return [];
  const node: SchemaNode = schema;
  if (node.anyOf) return node.anyOf.flatMap((choice) => keysAt(choice, key === undefined ? [] : [key, ...rest]));
  if (key === undefined) return Object.keys(node.properties ?? {});
  return keysAt(
    typeof key === 'number' ? node.items : (node.properties?.[String(key)] ?? node.additionalProperties),
    rest,
  );
}
