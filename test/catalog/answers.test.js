// What the gateway's search tells one caller, so that one answer is enough.

import { expect, test } from 'vitest';
import { loadCounter } from '../../src/index.ts';
import { project } from '../runtime/setup.js';
import { serveStdio, textOf } from '../support/client.js';
import { definition, object, string } from './fixtures.js';

const tools = [
  definition('take_screenshot', 'Take a screenshot of the page.'),
  definition('list_reminders', '列出所有提醒事项'),
  definition('get_order', 'Get an order.'),
];
const results = { get_order: { content: [{ type: 'text', text: '{"id":"A-17","lines":[{"cents":250}]}' }] } };

async function searching(settings = {}, script = {}) {
  const client = await serveStdio(project({ expose: 'search', ...settings }, { tools, results, ...script }));
  return { client, search: async (query) => textOf(await client.call('search_tools', { query })) };
}

test('a weak match says so, and traditional characters find what simplified ones do', async () => {
  const { search } = await searching();
  for (const query of ['截图', '截圖', '截屏', 'take a screenshot'])
    expect(await search(query)).toMatch(/^\/\/ Take a screenshot/);
  expect(await search('提醒事項')).toMatch(/^\/\/ 列出/);
  expect(await search('translate the invoice page into Portuguese')).toMatch(/^Weak match/);
});

test('five large tools come to under 400 tokens, and each is named', async () => {
  const fields = Array.from({ length: 14 }, (_, i) => `axis_setting_${i}`);
  const schema = object(Object.fromEntries(fields.map((name) => [name, string])), { required: fields });
  const kinds = ['area', 'bar', 'line', 'pie', 'radar'];
  const charts = kinds.map((kind) => definition(`${kind}_chart`, `Draw a ${kind} chart from rows of data.`, schema));
  const answer = await (await searching({}, { tools: charts })).search('draw a pie chart');
  expect((await loadCounter()).count(answer)).toBeLessThan(400);
  for (const kind of kinds) expect(answer).toContain(`p.${kind}_chart`);
  expect(answer).toMatch(/p\.pie_chart\(.*axis_setting_13: string/);
});

test('long instructions come once, and are pointed to after that', async () => {
  const { search } = await searching({}, { instructions: 'Orders are kept in cents. '.repeat(30) });
  expect(await search('order')).toContain('Orders are kept in cents.');
  expect(await search('screenshot')).toMatch(/^(?!.*Orders are kept).*p has instructions of its own/s);
});

test("a program is shown the shape of a result, with no value, and another caller's is not", async () => {
  const world = project({ expose: 'search', code: true }, { tools, results });
  const [ann, bob] = [await world.open({ id: 'ann' }), await world.open({ id: 'bob' })];
  const search = async (tare) => textOf(await tare.call('search_tools', { query: 'get order' }));
  await ann.call('call_tool', { name: 'p.get_order', arguments: {} });
  expect(await search(ann)).toContain('{id: string, lines: [{cents: number}]} // as last seen');
  expect(await search(ann)).not.toMatch(/A-17|250/);
  expect(await search(bob)).not.toContain('as last seen');
});

test('call_tool takes a name as a signature for programs shows it', async () => {
  const { client } = await searching({ code: true });
  for (const name of ['tools.p.get_order', 'await tools["p"].get_order'])
    expect(textOf(await client.use(name))).toContain('A-17');
});
