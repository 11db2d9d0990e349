import { expect, test } from 'vitest';
import { textOf } from '../support/client.js';
import { fixtureServer } from '../support/servers/index.js';
import { project } from './setup.js';

const ORDER = '{"order":"A","paid":true}';

const SLIPS = [
  ['return await tools.p__lookup({ order: "A" })', ORDER],
  ['return await tools["p.lookup"]({ order: "A" })', ORDER],
  ['return await tools.myShop.lookUp({ order: "A" })', ORDER],
  ['return await tools.my_shop.orders.list()', 'ran orders.list'],
  ['async ({ tools }) => tools.p.lookup({ order: "A" })', ORDER],
  ['async (tools) => tools.p.lookup({ order: "A" })', ORDER],
  ['return ["A"].map(async (order) => ({ found: tools.p.lookup({ order }) }))', `[{"found":${ORDER}}]`],
  [
    'return JSON.stringify(await tools.p.big_id())',
    /^\{"id":8123456789012345679\}\n.*text that its value lacks.*raw: true/,
  ],
  ['return (await tools.p.media({}, { raw: true })).content.at(3).resource.text', 'a note'],
  ['return await tools.p.media()', /^a dot\n.*not text.*raw: true/],
  ['return tools.p.refund', 'tools.p.refund'],
  ['return await tools.p.lookup({ order: "A" }).paid', /Await it first/],
  ['return await tools.p.add_note({ title: tools.p.echo({ text: "x" }) })', /hold a promise/],
  ['return await shop.lookup({ order: "A" })', /tools\["my-shop"\]\.NAME/],
  ['return await tools.search_tools({ query: "x" })', /not for programs/],
  ['return Object.keys(tools)', /search_tools/],
  ['await fetch("x")', /through `tools`/],
  [
    'const found = await tools.p.rows({ count: 2 });\nreturn found.map((row) => row.id)',
    /near `return found\.map.*line 2.*\np\.rows gave \{rows: \[\{id: number, label: string\}\]\}/,
  ],
  ['[1].forEach(async () => { await tools.p.fail() }); return "done"', /^done\n.*p\.fail failed.*no such ledger/s],
  ['tools.p.fail(); await tools.p.slow({ ms: 200 }); return "done"', /^done\n.*p\.fail failed.*no such ledger/s],
  ['try { await tools.p.fail() } catch {} return "done"', 'done'],
];

test('a slip in a program is mended, or answered with what mends it', async () => {
  const world = project();
  const shop = fixtureServer(world, { tools: ['lookup', { name: 'orders.list', inputSchema: { type: 'object' } }] });
  world.write('tare.yaml', { servers: { p: world.server.entry, 'my-shop': shop.entry } });
  const tare = await world.open();
  const answers = await Promise.all(SLIPS.map(async ([code]) => [code, textOf(await tare.run(code))]));
  expect(answers).toEqual(
    SLIPS.map(([code, says]) => [code, typeof says === 'string' ? says : expect.stringMatching(says)]),
  );
  expect([world.server.calls('refund'), world.server.calls('add_note')]).toEqual([[], []]);
});

test("a secret in a program's text is masked in the log, as it is in the call", async () => {
  const world = project();
  const tare = await world.open();
  await tare.run(`const apiKey = 'open-sesame';
    await tools.p.add_note({ title: '{"password": "open-sesame"}', token: "open-sesame", apiKey })`);
  expect(world.read('calls.jsonl')).not.toContain('sesame');
  expect(world.log().at(-1).args.code).toContain(`{ title: '{"password": "***"}', token: "***", apiKey }`);
  expect(world.server.calls('add_note')).toMatchObject([{ apiKey: 'open-sesame' }]);
});

test('a program that waits for many approvals says so in a few lines', async () => {
  const tare = await project({ tools: { 'p.refund': { ask: true } } }).open();
  const paused = await tare.run(
    'await Promise.all([...Array(40).keys()].map((amount) => tools.p.refund({ order: "A", amount })))',
  );
  expect(textOf(paused).split('\n')).toHaveLength(5);
  expect(textOf(paused)).toContain('37 more calls wait');
});

test.skipIf(process.platform === 'win32')("a program's calls start only so many commands at once", async () => {
  const before = ['sh', '-c', 'echo in >> turns; sleep 0.2; echo out >> turns'];
  const world = project({ tools: { 'p.echo': { before } } });
  const tare = await world.open();
  const code = 'return (await Promise.all(Array.from({ length: 40 }, () => tools.p.echo({ text: "x" })))).length';
  expect(textOf(await tare.run(code))).toBe('40');
  let running = 0;
  const counts = world
    .read('turns')
    .trim()
    .split('\n')
    .map((turn) => (turn === 'in' ? ++running : --running));
  expect([counts.length, Math.max(...counts) <= 16]).toEqual([80, true]);
});
