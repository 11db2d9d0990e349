import fc from 'fast-check';
import { expect, test } from 'vitest';
import { hashJson, stringifyJson } from '../../src/core/json.ts';
import { catalogCache } from '../../src/mcp/upstream/pool/cache.ts';
import { ROOT, scratch } from '../support/scratch.js';

const FILE = `catalogs/${hashJson('notes').slice(0, 16)}.jsonl`;

function withSample(edit = (text) => text) {
  const place = scratch();
  place.write(FILE, edit(place.read(`${ROOT}/test/formats/samples/server-catalog-v1.jsonl`)));
  return { place, open: (secrets) => catalogCache(place.dir, 'notes', 'the launch', secrets) };
}

test('a cached catalog of version 1 opens, with its secret filled in', () => {
  const { open } = withSample();
  const { listed, ...rest } = open(['open-sesame']).read();
  expect(rest).toEqual({ era: 'legacy', seenAsWrite: ['add'] });
  expect(listed).toMatchObject({ tools: [{ description: 'Signs with open-sesame.' }], prompts: [{ name: 'greet' }] });
  expect(stringifyJson(listed.tools)).toContain('9223372036854775807');
  expect(open([]).read().listed).toBeUndefined();
});

test('damage to a schema is found at once, though schemas are parsed later', () => {
  const { open } = withSample((text) => text.replace('"maximum":', '"maximum"'));
  expect(open(['open-sesame']).read()).toEqual({ era: 'legacy', seenAsWrite: ['add'] });
});

test('any lists come back with the same bytes, key order included', () => {
  const schema = fc.dictionary(fc.string(), fc.jsonValue({ stringUnit: 'binary' }));
  const fields = { inputSchema: schema, name: fc.string(), outputSchema: fc.option(schema), _meta: schema };
  const tools = fc.array(fc.record(fields, { requiredKeys: ['inputSchema', 'name'] }), { maxLength: 4 });
  const cache = catalogCache(scratch().dir, 'notes', 'the launch', ['inputSchema']);
  const property = fc.property(tools, fc.array(schema, { maxLength: 2 }), (tools, prompts) => {
    const listed = { tools, prompts, resources: [], resourceTemplates: [] };
    cache.write({ listed, seenAsWrite: [] });
    expect(stringifyJson(cache.read().listed)).toBe(stringifyJson(listed));
  });
  fc.assert(property, { seed: 9, numRuns: 100 });
});

test('a newer one is neither used nor overwritten', () => {
  const { place, open } = withSample((text) => text.replace('"version":1', '"version":2'));
  const [before, cache] = [place.read(FILE), open(['open-sesame'])];
  expect(cache.read()).toEqual({ seenAsWrite: [] });
  cache.write({ seenAsWrite: [] });
  expect(place.read(FILE)).toBe(before);
});
