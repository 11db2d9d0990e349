import fc from 'fast-check';
import { expect, test } from 'vitest';
import { nearestTools } from '../../src/catalog/catalog.ts';
import { firstSentence } from '../../src/catalog/prose.ts';
import { OWN_TOOLS } from '../../src/core/tools.ts';
import { catalogOf, definition, object, READ_ONLY } from './fixtures.js';

const LEGAL = /^[A-Za-z_][A-Za-z0-9_-]{0,49}$/;
const bare = { command: 'x', prefix: false };
const tools = (...names) => names.map((name) => definition(name));
const wireNames = (catalog) => catalog.tools.map(({ wireName }) => wireName);
const ids = (found) => found.map(({ id }) => id);

test('any names become legal, short and unique, in whatever order they come', () => {
  const part = fc.constantFrom('a', 'b', '_', '__', '.', '9', '-', ' ', '倉', 'é', 'call_tool', 'x'.repeat(30));
  const name = fc.array(part, { minLength: 1, maxLength: 4 }).map((parts) => parts.join(''));
  const server = fc.tuple(name, fc.uniqueArray(name, { maxLength: 6 }), fc.boolean());
  fc.assert(
    fc.property(fc.uniqueArray(server, { selector: ([name]) => name, maxLength: 6 }), (servers) => {
      const settings = {
        servers: Object.fromEntries(servers.map(([name, , prefix]) => [name, { command: 'x', prefix }])),
      };
      const build = (order) =>
        catalogOf(Object.fromEntries(order(servers).map(([name, its]) => [name, tools(...order(its))])), settings);
      const names = wireNames(build((list) => list));
      for (const wireName of names) expect(wireName).toMatch(LEGAL);
      expect(new Set([...names, ...OWN_TOOLS]).size).toBe(names.length + OWN_TOOLS.length);
      expect(wireNames(build((list) => list.toReversed()))).toEqual(names);
    }),
    { seed: 4, numRuns: 300 },
  );
});

test('a name does not depend on which other servers are up', () => {
  const servers = ['a.b', 'a_b', '倉庫', '9-warehouse-reporting-production-europe-west-primary'];
  const together = catalogOf(Object.fromEntries(servers.map((server) => [server, tools('find')])));
  expect(wireNames(together).map((name) => name.replace(/[\da-f]{6}$/, 'HASH'))).toEqual([
    '_9-warehouse-reporting-production-eur__find_HASH',
    'a_b__find_HASH',
    'a_b__find',
    '___find_HASH',
  ]);
  for (const { server, wireName } of together.tools)
    expect(wireNames(catalogOf({ [server]: tools('find') }))).toEqual([wireName]);
});

test("with prefix: false a name is bare, unless it is another server's or the gateway's", () => {
  const catalog = catalogOf(
    { a: tools('find', 'open', 'search_tools'), b: tools('find') },
    { servers: { a: bare, b: bare } },
  );
  expect(wireNames(catalog)).toEqual(['a__find', 'open', 'a__search_tools', 'b__find']);
});

test('a tool is found by id, then wire name, then bare name', () => {
  const catalog = catalogOf({ a: tools('find', 'b.c'), 'a.b': tools('c', 'find') });
  expect(ids(catalog.named('a.find'))).toEqual(['a.find']);
  expect(ids(catalog.named('a__find'))).toEqual(['a.find']);
  expect(ids(catalog.named('find'))).toEqual(['a.find', 'a.b.find']);
  expect(catalog.named('constructor')).toEqual([]);
  const twins = catalog.named('a.b.c');
  expect(twins.map(({ server }) => server)).toEqual(['a', 'a.b']);
  for (const tool of twins) expect(catalog.named(tool.wireName)).toEqual([tool]);
});

test.each([
  ['p.add_noet', ['p.add_note', 'q.add_note']],
  ['q__AddNote', ['q.add_note', 'p.add_note']],
  ['notes.refund', ['p.refund_order']],
  ['p.something_else', []],
])('%s is near %j', (typed, nearest) => {
  const catalog = catalogOf({ p: tools('add_note', 'refund_order', 'echo'), q: tools('add_note') });
  expect(ids(nearestTools(typed, catalog.tools))).toEqual(nearest);
});

test('effect, scope, wording and manual follow the hints, the past and the config', () => {
  const reads = (name) => definition(name, 'Looks. Then more.', object(), READ_ONLY);
  const server = { tools: [reads('a'), reads('b'), reads('c'), definition('d', 'Pays.')], seenAsWrite: ['b', 'c'] };
  const settings = {
    's.*': { detail: 'brief' },
    's.c': { effect: 'read', detail: 'full' },
    's.d': { effect: 'irreversible', scope: 'pay', manual: true, description: 'Ours. All of it.' },
  };
  const rows = catalogOf({ s: server }, { tools: settings }).tools.map((t) => [
    t.effect,
    t.scope,
    t.description,
    t.manual,
  ]);
  expect(rows).toEqual([
    ['read', 'read', 'Looks.', false],
    ['write', 'write', 'Looks.', false],
    ['read', 'read', 'Looks. Then more.', false],
    ['irreversible', 'pay', 'Ours. All of it.', true],
  ]);
});

test.each([
  ['Read a file, e.g. notes.txt, from\n  disk. More.', 'Read a file, e.g. notes.txt, from disk.'],
  ['查询天气。支持城市。', '查询天气。'],
  ['\n  List rows\n\n  All of them.', 'List rows'],
  ['List rows\nArgs:\n  n: how many.', 'List rows'],
  ['Give the top 10. Sorted by name.', 'Give the top 10.'],
  ['Purpose:\n  1. Lists rows. Fast.', 'Purpose: 1. Lists rows.'],
  ['# Rows\nLists rows. Fast.', '# Rows Lists rows.'],
])('the first sentence of %j', (text, sentence) => {
  expect(firstSentence(text)).toBe(sentence);
});
