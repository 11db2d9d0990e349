import { expect, test } from 'vitest';
import { buildCatalog } from '../../src/catalog/catalog.ts';
import { listingText, planShownTools } from '../../src/catalog/shown-tools.ts';
import { defineConfig } from '../../src/config/load.ts';
import { visibleTools } from '../../src/policy/access.ts';
import { tokenCounterOf } from '../../src/tokens/budget/budget-counter.ts';
import { loadCounter } from '../../src/tokens/counter.ts';
import { definition, object, READ_ONLY, serversOf, string } from './fixtures.js';

const counter = await loadCounter();
const SEARCH = ['search_tools', 'call_tool', 'call_readonly_tool'];
const many = (count) =>
  Array.from({ length: count }, (_, i) => definition(`t${i}`, `Does thing ${i} to a record.`, object({ id: string })));
const small = {
  pay: {
    tools: [definition('lookup', 'Looks.', object(), READ_ONLY), definition('refund', 'Pays.')],
    instructions: 'Amounts are cents.',
  },
  wiki: { tools: [definition('find', 'Finds.')], instructions: 'Titles are exact.' },
};
const roles = { clerk: { tools: ['pay.lookup'], onDemand: ['wiki.*'] } };

function plan(table, settings, { role, ...rest } = {}) {
  const config = defineConfig(settings);
  const { tools: all, servers } = buildCatalog(serversOf(table), config);
  const tools = visibleTools(config, { id: 'test', role, scopes: 'all' }, all);
  return planShownTools({ config, role, tools, servers, tokenCounter: tokenCounterOf(counter), ...rest });
}

const names = ({ definitions }) => definitions.map(({ name }) => name);
const named = ({ definitions }, name) => definitions.find((each) => each.name === name);
const staysLoaded = ({ _meta }) => _meta?.['anthropic/alwaysLoad'] === true;
const cost = (shownTools) => counter.count(listingText(shownTools));

test.each([
  ['auto', ['read_result', 'pay__lookup', 'wiki__find'], ['read_result']],
  ['static', ['read_result', 'pay__lookup', 'wiki__find'], ['read_result']],
  ['native', ['read_result', 'pay__lookup', 'wiki__find'], ['read_result', 'pay__lookup']],
  ['search', [...SEARCH, 'read_result', 'pay__lookup'], [...SEARCH, 'read_result', 'pay__lookup']],
  ['code', ['search_tools', 'run_code', 'read_result'], ['search_tools', 'run_code', 'read_result']],
])('expose: %s', async (expose, listed, loaded) => {
  const shownTools = await plan(small, { expose, roles }, { role: 'clerk' });
  expect(names(shownTools)).toEqual(listed);
  expect(shownTools.definitions.filter(staysLoaded).map(({ name }) => name)).toEqual(loaded);
  expect([...shownTools.listed, ...shownTools.onDemand].map(({ id }) => id).sort()).toEqual([
    'pay.lookup',
    'wiki.find',
  ]);
});

test('auto turns to search at the very token that passes the budget', async () => {
  const table = { s: many(30) };
  const budget = cost(await plan(table, { expose: 'static' }));
  expect((await plan(table, { budget })).expose).toBe('static');
  expect(names(await plan(table, { budget: budget - 1 }))).toEqual([...SEARCH, 'read_result']);
});

test("what overflows a role's budget goes on demand, and one huge tool does not take the others with it", async () => {
  const table = { s: [...many(200), definition('huge', 'Many words. '.repeat(2000))] };
  const shownTools = await plan(
    table,
    { roles: { r: { tools: ['s.*', 's.huge', 's.t199'], budget: 1000 } } },
    { role: 'r' },
  );
  expect(cost(shownTools)).toBeLessThanOrEqual(1000);
  expect(cost(shownTools)).toBeGreaterThan(950);
  expect(names(shownTools)).toContain('s__t199');
  expect(shownTools.onDemand.map(({ id }) => id)).toContain('s.huge');
});

test('10,000 tools are listed in the same bytes as 700, under 600 tokens, with every server named', async () => {
  const [some, all] = await Promise.all(
    [700, 10_000].map((count) => plan({ ...small, big: many(count) }, { code: true })),
  );
  expect(listingText(all)).toBe(listingText(some));
  expect(cost(all)).toBeLessThan(600);
  expect(named(all, 'search_tools').description).toContain('big, pay (lookup, refund), wiki');
});

test('the bytes do not depend on the order in which servers and tools came', async () => {
  const swapped = { wiki: small.wiki, pay: { ...small.pay, tools: small.pay.tools.toReversed() } };
  const [one, other, fewer] = await Promise.all([small, swapped, { pay: small.pay }].map((table) => plan(table, {})));
  expect([JSON.stringify(other.definitions), other.hash]).toEqual([JSON.stringify(one.definitions), one.hash]);
  expect(fewer.hash).not.toBe(one.hash);
});

test("a server's instructions come with its listed tools", async () => {
  expect((await plan(small, {})).instructions).toMatch(/pay:\nAmounts are cents\.\n\n.*wiki:\nTitles are exact\.$/);
  expect((await plan(small, { expose: 'search', roles }, { role: 'clerk' })).instructions).not.toContain('Titles');
  expect((await plan(small, { expose: 'search' })).instructions).toBeUndefined();
});

test('an output schema is listed only where the result is sure to keep to it', async () => {
  const outputSchema = object({ rows: { type: 'array' } });
  const table = {
    s: [definition('rows', '', object(), { outputSchema }), definition('vague', '', object(), { outputSchema: {} })],
  };
  const schemas = async (settings) =>
    (await plan(table, settings)).definitions.flatMap((each) => each.outputSchema ?? []);
  expect(await schemas({ resultBudget: 'off' })).toEqual([outputSchema]);
  expect(await schemas({})).toEqual([]);
  expect(await schemas({ resultBudget: 'off', tools: { 's.*': { after: ['x'] } } })).toEqual([]);
});

test('hints follow the effect in force, and brief cuts the wording of parameters too', async () => {
  const tool = definition('a', 'One. Two.', object({ id: { ...string, description: 'An id. Any.' } }), READ_ONLY);
  const shownTools = await plan({ s: [tool] }, { tools: { 's.a': { effect: 'irreversible', detail: 'brief' } } });
  expect(named(shownTools, 's__a')).toEqual({
    name: 's__a',
    description: 'One.',
    inputSchema: object({ id: { ...string, description: 'An id.' } }),
    annotations: { readOnlyHint: false, destructiveHint: true },
  });
});

test('flows bring start_flow, run and confirm, and hide gated tools', async () => {
  const flows = { refund: { skill: 'x', steps: [{ id: 'pay', tools: ['pay.refund'] }] } };
  const shownTools = await plan(small, { flows, resultBudget: 'off' }, { gated: new Set(['pay.refund']) });
  expect(names(shownTools)).toEqual(['call_tool', 'start_flow', 'pay__lookup', 'wiki__find']);
  const parameters = (of) => Object.keys(named(of, 'call_tool').inputSchema.properties);
  expect(parameters(shownTools)).toEqual(['name', 'arguments', 'run', 'confirm']);
  expect(parameters(await plan(small, { expose: 'search' }))).toEqual(['name', 'arguments']);
});

test('an own tool speaks only of tools that are listed beside it', async () => {
  for (const settings of [{ code: true, resultBudget: 'off' }, { expose: 'code' }, { expose: 'search' }]) {
    const shownTools = await plan(small, settings);
    const mentioned = listingText(shownTools)
      .replaceAll('readResult', 'read_result')
      .match(/search_tools|call_tool|run_code|read_result|start_flow/g);
    expect(names(shownTools)).toEqual(expect.arrayContaining(mentioned));
  }
});
