import fc from 'fast-check';
import { expect, test } from 'vitest';
import { listedSchema } from '../../src/catalog/schema/listed.ts';
import { reachableReferences, resolve } from '../../src/catalog/schema/references.ts';
import { listOf } from '../../src/catalog/schema/walk.ts';
import { inputSchemas, oracleFor, someArguments } from './arbitrary-schemas.js';
import { number, object, string, toolWith } from './fixtures.js';

const listed = (schema, refs = true) => listedSchema(toolWith(schema), refs);
const address = object(
  Object.fromEntries(
    ['street', 'city', 'country', 'zip'].map((name) => [
      name,
      { ...string, description: `The ${name} of the address.` },
    ]),
  ),
);

test.each([true, false])('with refs %s, a listed schema accepts just what the original does, by Ajv', (refs) => {
  const seen = { accepted: 0, refused: 0, hoisted: 0 };
  fc.assert(
    fc.property(inputSchemas, someArguments, (schema, samples) => {
      const before = JSON.stringify(schema);
      const small = listed(schema, refs);
      expect(JSON.stringify(schema)).toBe(before);
      const [original, minified] = [oracleFor(schema), oracleFor(small)];
      for (const args of samples) {
        expect(minified(args), JSON.stringify(args)).toBe(original(args));
        seen[original(args) ? 'accepted' : 'refused']++;
      }
      if (Object.keys(small.$defs ?? {}).some((name) => name !== 'Used')) seen.hoisted++;
    }),
    { seed: 2, numRuns: 200 },
  );
  expect(Math.min(seen.accepted, seen.refused)).toBeGreaterThan(500);
  expect(seen.hoisted > 20).toBe(refs);
});

test('keywords that say nothing go', () => {
  const schema = object(
    {
      user_id: { ...string, title: 'User Id', minLength: 0, description: '' },
      tags: { type: 'array', items: {}, minItems: 0, uniqueItems: false, title: 'Labels' },
      extra: object({}, { additionalProperties: {}, propertyNames: string, required: [] }),
      side: { anyOf: ['left', 'right'].map((side) => ({ ...string, const: side })) },
    },
    { $schema: 'http://json-schema.org/draft-07/schema#', title: 'tArguments', $defs: { Unused: address } },
  );
  expect(listed(schema)).toEqual(
    object({
      user_id: string,
      tags: { type: 'array', items: {}, title: 'Labels' },
      extra: { type: 'object' },
      side: { ...string, enum: ['left', 'right'] },
    }),
  );
});

test('a property named like a keyword, and keywords within data, stay', () => {
  const data = { description: '', title: 'title', $schema: 'x', $ref: '#/nowhere', required: [] };
  const properties = JSON.parse('{"__proto__": {"type": "string"}}');
  const schema = object(
    { ...properties, title: string, $schema: number, minLength: { default: data, const: data, examples: [data] } },
    { required: ['title'] },
  );
  expect(JSON.stringify(listed(schema))).toBe(JSON.stringify(schema));
});

test('cycles and both kinds of definitions stay resolvable', () => {
  const schema = object(
    { root: { $ref: '#/$defs/Dir' }, odd: { $ref: '#/$defs/a~1b%20c' } },
    {
      $defs: {
        Dir: object({ dirs: { type: 'array', items: { $ref: '#/$defs/Dir' } }, tag: { $ref: '#/definitions/Tag' } }),
        'a/b c': number,
      },
      definitions: { Tag: string },
    },
  );
  expect(listed(schema)).toEqual(schema);
  expect(listed(schema, false)).toEqual(schema);
});

test('a dangling or remote reference and a malformed keyword are left out, and the rest stays', () => {
  const schema = object(
    {
      lost: { $ref: '#/$defs/Gone', description: 'Kept.' },
      far: { $ref: 'https://schemas.invalid/a.json' },
      odd: { type: 'str', required: true, maxLength: 4 },
      none: null,
      any: true,
    },
    { required: ['lost'] },
  );
  expect(listed(schema)).toEqual(
    object(
      { lost: { description: 'Kept.' }, far: {}, odd: { maxLength: 4 }, none: {}, any: {} },
      { required: ['lost'] },
    ),
  );
});

test('the root is always an object', () => {
  const oneOf = [object({ id: number }, { required: ['id'] }), object({ name: string }, { required: ['name'] })];
  expect(listed({ oneOf })).toEqual(object({ id: number, name: string }, { description: 'Give (id) or (name).' }));
  expect(listed({ allOf: oneOf })).toEqual(object({ id: number, name: string }, { required: ['id', 'name'] }));
  const anyOf = [oneOf[0], object({ id: string }, { required: ['id'] })];
  expect(listed({ anyOf })).toEqual(object({ id: { anyOf: [number, string] } }, { required: ['id'] }));
  expect(listed({})).toEqual(object());
  expect(listed({ $ref: '#/$defs/A', $defs: { A: address } })).toEqual(address);
});

test('repeats move to $defs and each use keeps its own description', () => {
  const schema = object({
    from: { ...address, description: 'Sender.' },
    to: { ...address, description: 'Recipient.' },
  });
  expect(listed(schema)).toEqual(
    object(
      {
        from: { $ref: '#/$defs/from', description: 'Sender.' },
        to: { $ref: '#/$defs/from', description: 'Recipient.' },
      },
      { $defs: { from: address } },
    ),
  );
  expect(listed(schema, false)).toEqual(schema);
});

test("without refs, the server's own references are written out too", () => {
  const schema = object(
    { to: { $ref: '#/$defs/A', description: 'Recipient.' } },
    { $defs: { A: { ...address, description: 'An address.' } } },
  );
  expect(listed(schema, false)).toEqual(object({ to: { ...address, description: 'Recipient.\nAn address.' } }));
});

test('references that double at each level are not written out', () => {
  const level = (n) =>
    n === 40 ? string : object({ a: { $ref: `#/$defs/L${n + 1}` }, b: { $ref: `#/$defs/L${n + 1}` } });
  const $defs = Object.fromEntries(Array.from({ length: 41 }, (_, n) => [`L${n}`, level(n)]));
  const small = listed(object({ top: { $ref: '#/$defs/L0' } }, { $defs }), false);
  expect([...reachableReferences(small)].filter((reference) => resolve(small, reference))).toHaveLength(41);
});

test('the keywords of draft 2020-12 are kept, with the $schema that gives them their meaning', () => {
  const schema = object(
    { name: string, address: { $ref: '#/$defs/address' } },
    {
      $schema: 'https://json-schema.org/draft/2020-12/schema',
      $defs: { address: { $anchor: 'addressDef', ...address } },
      allOf: [{ anyOf: [{ required: ['name'] }, { required: ['address'] }] }],
      additionalProperties: false,
    },
  );
  expect(listed(schema)).toEqual(schema);
});

test('additionalProperties: true stays where unevaluatedProperties depends on it', () => {
  const small = listed({ allOf: [{ additionalProperties: true }], unevaluatedProperties: false });
  expect(listOf(small.allOf)).toEqual([{ additionalProperties: true }]);
});

test('a property that is mirrored into a header is never moved', () => {
  const marked = object({ ...address.properties, region: { ...string, 'x-mcp-header': 'Region' } });
  expect(listed(object({ a: marked, b: marked }))).not.toHaveProperty('$defs');
});
