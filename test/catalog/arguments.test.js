import { createServer } from 'node:http';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { checkArguments } from '../../src/catalog/arguments/check.ts';
import { parseJson, stringifyJson } from '../../src/core/json.ts';
import { inputSchemas, oracleFor, someArguments } from './arbitrary-schemas.js';
import { number, object, string, toolWith } from './fixtures.js';

const check = (schema, args) => checkArguments(toolWith(schema), args);
const faults = (schema, args) => /not called: (.*)\. Call it/s.exec(check(schema, args).problem ?? '')?.[1];
const ids = { type: 'array', items: number };
const note = object({ title: string, ids }, { required: ['title'] });

test('what Ajv accepts passes untouched, and what passes at all Ajv accepts', () => {
  let mended = 0;
  fc.assert(
    fc.property(inputSchemas, someArguments, (schema, samples) => {
      const [tool, accepts] = [toolWith(schema), oracleFor(schema)];
      for (const args of samples) {
        const checked = checkArguments(tool, args);
        if (accepts(args)) expect(checked.args).toBe(args);
        else if (checked.args) {
          mended++;
          expect(accepts(checked.args), JSON.stringify(args)).toBe(true);
        } else expect(checked.problem).toMatch(/^s\.t was not called: [^.]/);
      }
    }),
    { seed: 3, numRuns: 150 },
  );
  expect(mended).toBeGreaterThan(0);
});

test('missing fields are named, with the signature', () => {
  expect(check(note, {}).problem).toBe(
    's.t was not called: title is missing. Call it again like this:\ns.t({title: string, ids?: number[]})',
  );
});

test('each fault is named once, by its path, without quoting the value', () => {
  const schema = object(
    { rows: { type: 'array', items: note }, side: { enum: ['l', 'r'] }, size: { ...number, maximum: 5 } },
    { additionalProperties: false },
  );
  expect(faults(schema, { rows: [{ title: 1 }, {}], side: 'hunter2', size: 9, sied: 1 }).split('; ')).toEqual([
    'rows[0].title must be string, not number',
    'rows[1].title is missing',
    'side must be one of ["l","r"]',
    'size: 9 is greater than 5',
    'sied is not a parameter here',
  ]);
  expect(faults(object({ id: { maximum: 2 ** 63 } }), { id: 2 ** 64 })).toBe('id is past its maximum');
});

test('a union is explained by its types, or by the branch that was meant', () => {
  const shape = (kind, size) => object({ kind: { const: kind }, [size]: number }, { required: ['kind', size] });
  const schema = object({
    id: { anyOf: [string, { type: 'null' }] },
    shape: { oneOf: [shape('circle', 'radius'), shape('square', 'side')] },
  });
  expect(faults(schema, { id: 4 })).toBe('id must be string or null, not number');
  expect(faults(schema, { shape: { kind: 'square' } })).toBe('shape.side is missing');
});

test('a top-level oneOf is enforced', () => {
  const schema = { oneOf: [{ required: ['id'] }, { required: ['name'] }] };
  expect(check(schema, { id: 1 })).toEqual({ args: { id: 1 } });
  expect(faults(schema, {})).toBe('id is missing');
  expect(faults(schema, { id: 1, name: 'x' })).toMatch(/exactly one/);
});

test.each([undefined, null, '', '{}'])('%j stands for no arguments', (args) => {
  expect(check(object(), args)).toEqual({ args: {} });
});

test.each([[[1]], [4], ['words'], ['[1]']])('%j is refused as arguments', (args) => {
  expect(faults(object(), args)).toBe('the arguments must be one JSON object');
});

test('a string is decoded only where the schema rules a string out', () => {
  expect(check(note, '{"title":"[4]","ids":"[4]"}')).toEqual({ args: { title: '[4]', ids: [4] } });
  const schema = object(
    { either: { anyOf: [string, ids] }, free: {}, on: { type: 'boolean' }, deep: { $ref: '#/$defs/Note' } },
    { $defs: { Note: { anyOf: [note, { type: 'null' }] } } },
  );
  expect(check(schema, { either: '[4]', free: '1', on: 'true', deep: '{"title":"1","ids":["2"]}' }).args).toEqual({
    either: '[4]',
    free: '1',
    on: true,
    deep: { title: '1', ids: [2] },
  });
  expect(faults(note, { title: 'x', ids: '{"a":1}' })).toBe('ids must be array, not string');
  expect(faults(note, { title: 'x', ids: null })).toBeUndefined();
  expect(faults(note, { title: null })).toBe('title must be string, not null');
});

test('64-bit integers are valid, stay apart, and keep their digits', () => {
  const id = parseJson('{"type":"integer","maximum":9223372036854775807}');
  const schema = object({ id, ids: { type: 'array', items: id, uniqueItems: true }, name: string });
  const text = '{"id":8123456789012345679,"ids":[8123456789012345678,8123456789012345679]}';
  expect(stringifyJson(check(schema, parseJson(text)).args)).toBe(text);
  expect(stringifyJson(check(schema, { id: '8123456789012345679' }).args)).toBe('{"id":8123456789012345679}');
  expect(faults(schema, parseJson('{"name":8123456789012345679}'))).toBe('name must be string, not number');
});

test('formats are annotations, even where they alone tell branches apart', () => {
  const as = (format) => ({ ...string, format });
  const schema = object({
    a: as('email'),
    b: { oneOf: [as('date'), as('uuid')] },
    c: { not: as('uri') },
    format: number,
  });
  expect(check(schema, { a: 'x', b: '2026-01-01', c: 'x' })).toHaveProperty('args');
  expect(faults(schema, { format: true })).toBe('format must be number, not boolean');
});

test("OpenAPI's nullable and draft 4's exclusive bounds are understood", () => {
  const schema = object({ a: { ...string, nullable: true }, b: { ...number, minimum: 5, exclusiveMinimum: true } });
  expect(check(schema, { a: null, b: 6 })).toHaveProperty('args');
  expect(faults(schema, { b: 5 })).toMatch(/^b: 5 is less than/);
});

test.each([
  ['a dangling reference', { $ref: '#/$defs/Gone' }],
  ['a reference to itself', { $ref: '#/properties/x' }],
  ["another language's pattern", { pattern: '(?P<word>\\w+)\\Z' }],
  ['a pattern that backtracks for ever', { pattern: '^(a+)+$' }],
  ['malformed keywords', { type: 'str', required: true, enum: 'a', anyOf: [] }],
])('%s blocks no call, and the rest is still checked', (_, x) => {
  const schema = object({ x, title: string }, { required: ['title'] });
  const args = { x: `${'a'.repeat(60)}!`, title: 't' };
  expect(check(schema, args)).toEqual({ args });
  expect(faults(schema, { x: 'a' })).toBe('title is missing');
});

test('a reference is never fetched', async () => {
  let requests = 0;
  const server = createServer((_, response) => response.end(`${++requests}`));
  await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
  onTestFinished(() => server.close());
  const $ref = `http://127.0.0.1:${server.address().port}/a.json`;
  expect(check(object({ a: { $ref } }), { a: 1 })).toEqual({ args: { a: 1 } });
  expect(await (await fetch($ref)).text()).toBe('1');
});

test('arguments past the nesting limit are refused', () => {
  expect(faults(object(), JSON.parse(`${'{"a":'.repeat(300)}1${'}'.repeat(300)}`))).toMatch(/limit of 200 levels/);
});

test('arguments with very many faults are refused like any others', () => {
  expect(faults(note, { title: 'x', ids: Array(150_000).fill(true) })).toMatch(/^ids\[0\] must be number/);
});
