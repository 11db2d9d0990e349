import fc from 'fast-check';
import { expect, test } from 'vitest';
import { eachSchema } from '../../src/catalog/schema/walk.ts';
import { signature, signatureWithin } from '../../src/catalog/signature.ts';
import { inputSchemas } from './arbitrary-schemas.js';
import { catalogOf, definition, number, object, READ_ONLY, string, toolWith } from './fixtures.js';

const schema = object(
  {
    path: { ...string, description: 'Where it lies. Absolute.', minLength: 1 },
    'max-rows': { type: 'integer', default: 10, maximum: Number.MAX_SAFE_INTEGER },
    sort: { type: 'array', items: object({ by: string, order: { enum: ['asc', 'desc'] } }, { required: ['by'] }) },
    tags: { anyOf: [{ type: 'object', additionalProperties: string }, { type: 'null' }] },
  },
  { required: ['path'] },
);
const rest = { ...READ_ONLY, outputSchema: object({ rows: { type: 'array', items: number } }, { required: ['rows'] }) };
const table = { 'my-db': [definition('read', 'Reads rows. Slowly.', schema, rest)] };
const [tool] = catalogOf(table).tools;

test('a full signature has every description and constraint', () => {
  expect(signature(tool).split('\n')).toEqual([
    '// [read] Reads rows. Slowly.',
    'my-db.read({',
    '  path: string, // Where it lies. Absolute. (minLength 1)',
    '  "max-rows"?: integer, // (default 10)',
    '  sort?: {by: string, order?: "asc" | "desc"}[],',
    '  tags?: {[key: string]: string} | null,',
    '})',
  ]);
});

test('for code it is a call to paste, with the id, and the return type unless it is brief', () => {
  expect(signature(tool, { code: true, seenResult: 'string' })).toMatch(/\}\): \{rows: number\[\]\}$/);
  expect(signature(tool, { code: true, detail: 'brief' }).split('\n')).toEqual([
    '// my-db.read: [read] Reads rows.',
    'await tools["my-db"].read({path: string, "max-rows"?: integer, sort?: {…}[], tags?: {[key: string]: string} | null})',
  ]);
});

test('a brief signature folds no required parameter, at any depth', () => {
  const needs = (name, schema) => ({ type: 'object', properties: { [name]: schema }, required: [name] });
  const [deep] = catalogOf({ s: [definition('t', '', needs('a', needs('b', needs('c', { type: 'string' }))))] }).tools;
  expect(signature(deep, { detail: 'brief' })).toBe('s.t({a: {b: {c: string}}})');
});

test('what detail: brief cuts stays reachable, and what the config replaces does not', () => {
  const under = (settings) => catalogOf(table, { tools: { '*': settings } }).tools[0];
  expect(signature(under({ detail: 'brief' }))).not.toMatch(/Slowly|Absolute/);
  expect(signature(under({ detail: 'brief' }), { detail: 'full' })).toMatch(/Slowly.*Absolute/s);
  expect(signature(under({ detail: 'brief', description: 'Ours.' }), { detail: 'full' })).not.toContain('Slowly');
});

test('recursion becomes a named type', () => {
  const Dir = object({ dirs: { type: 'array', items: { $ref: '#/$defs/Dir' } } });
  const tree = toolWith(object({ root: { $ref: '#/$defs/Dir' } }, { $defs: { Dir } }));
  expect(signature(tree)).toBe('s.t({root?: Dir})\ntype Dir = {dirs?: Dir[]}');
  expect(signature(tree, { detail: 'brief' })).toBe('s.t({root?: {…}})');
});

test('a union at the root, a tuple, and keywords that have no type are shown', () => {
  const pair = { type: 'array', prefixItems: [number, string] };
  const either = {
    type: 'object',
    oneOf: [object({ id: number }, { required: ['id'] }), object({ pair })],
    not: { required: ['x'] },
  };
  expect(signature(toolWith(either))).toBe(
    '// (not {"required":["x"]})\ns.t({id: number} | {pair?: [number, string]})',
  );
});

test('wording of several lines stays word for word, and never leaves its comment', () => {
  expect(signature(toolWith(object(), { description: 'One\n  two' }))).toBe('/* One\n  two */\ns.t({})');
  expect(signature(toolWith(object(), { description: 'Takes **/*.ts\nx()' }))).toBe(
    '// Takes **/*.ts\n// x()\ns.t({})',
  );
});

test('a signature that must be shortened keeps every required parameter', () => {
  const properties = Object.fromEntries(
    Array.from({ length: 200 }, (_, i) => [`p${i}`, { ...string, description: 'Long words. '.repeat(30) }]),
  );
  const { text, whole } = signatureWithin(toolWith(object(properties, { required: ['p150', 'p199'] })), 2000);
  expect([whole, text.length <= 2000]).toEqual([false, true]);
  expect(text).toMatch(/p150: string.*p199: string.*…\d+ more/s);
});

test('any schema has a signature, and the full one holds the wording of each parameter', () => {
  fc.assert(
    fc.property(inputSchemas, (any) => {
      const full = signature(toolWith(any), { detail: 'full', code: true });
      eachSchema(any, (part, at) => {
        if (at?.keyword === 'properties' && part.description) expect(full).toContain(part.description.trim());
        return !at || (at.keyword === 'properties' && !('enum' in part || 'const' in part || 'type' in part));
      });
      expect(signature(toolWith(any), { detail: 'brief' })).toMatch(/^s\.t\(.*\)$/);
    }),
    { seed: 8, numRuns: 200 },
  );
});
