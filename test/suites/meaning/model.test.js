// The default model, from the Hugging Face hub. Only the first test has the settings that reach it.
import { afterAll, expect, test } from 'vitest';
import { definition, object, string } from '../../catalog/fixtures.js';
import { serveStdio, textOf } from '../../support/client.js';
import { scratch } from '../../support/scratch.js';
import { eventually, fixtureServer } from '../../support/servers/index.js';

const world = scratch(afterAll);
const hubSettings = Object.entries(process.env).filter(([name]) =>
  /^HF_|^NODE_EXTRA_CA_CERTS$|^SSL_CERT|_PROXY$/i.test(name),
);
const tools = [
  definition('forecast', 'Rain, wind and temperature for a town.'),
  definition('refund', 'Return the payment for a purchase.'),
  definition('recipes', 'Dishes that can be cooked from given ingredients.'),
  definition('take_screenshot', 'Take a screenshot of the page.'),
];
world.write('s.json', tools);
const best = async (query, ...flags) =>
  (await world.json(['search', '--from', 's.json', query, ...flags])).results[0].tools[0]?.name;

test('the model is downloaded when it is asked for, with a word on that', async () => {
  const args = ['search', '--from', 's.json', 'umbrella', '--embeddings', 'default'];
  const { stdout, stderr } = await world.tare(args, { env: Object.fromEntries(hubSettings) });
  expect(stderr).toMatch(/downloading .*: \d+ (of \d+ )?MB/);
  expect(stdout).toContain('s.forecast(');
});

test.each([
  ['will I need an umbrella tomorrow', 'forecast'],
  ['customer wants her money back', 'refund'],
  ['hungry, dinner ideas', 'recipes'],
])('"%s" finds %s, which keywords miss', async (query, name) => {
  expect(await best(query)).not.toBe(name);
  expect(await best(query, '--embeddings', 'default')).toBe(name);
});

test('a script that the model cannot read goes by keywords', async () => {
  expect(await best('截圖', '--embeddings', 'default')).toBe('take_screenshot');
});

test('the gateway finds by meaning once the vectors are made', async () => {
  const servers = { s: fixtureServer(world, { tools }).entry };
  const config = world.write('gateway.yaml', { servers, expose: 'search', embeddings: 'default' });
  const client = await serveStdio(world, { args: ['--config', config] });
  const search = async () => textOf(await client.call('search_tools', { query: 'hungry, dinner ideas' }));
  await eventually(async () => (await search()).includes('s.recipes('));
  expect(await client.close()).toBe(0);
});

test('lint finds twins that are worded differently, and leaves siblings', async () => {
  const takes = (name) => object({ [name]: string }, { required: [name] });
  world.write('notes.json', [
    definition('memory_search', 'Search stored memories for a phrase.', takes('query')),
    definition('search_memory', 'Look through what the assistant has remembered.', takes('text')),
    definition('memory_find', 'Retrieve saved memory entries that match.', takes('q')),
    definition('memory_add', 'Store a new memory.', takes('text')),
    definition('memory_delete', 'Delete a stored memory.', takes('id')),
    definition('查询天气', '查询某个城市今天的天气', takes('city')),
    definition('天气查询', '获取指定地点当前的气象情况', takes('place')),
  ]);
  const twins = async (...flags) =>
    (await world.json(['lint', '--from', 'notes.json', ...flags])).findings
      .filter(({ rule }) => rule === 'duplicate-tools')
      .map(({ message }) => message.match(/memory_\w+|search_memory|查询天气|天气查询/g));
  expect(await twins()).toEqual([]);
  expect((await twins('--embeddings', 'default')).map((names) => new Set(names))).toEqual([
    new Set(['memory_search', 'search_memory', 'memory_find']),
    new Set(['查询天气', '天气查询']),
  ]);
});
