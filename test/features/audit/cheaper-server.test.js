import { existsSync, mkdirSync } from 'node:fs';
import { Validator } from '@cfworker/json-schema';
import { Client } from '@modelcontextprotocol/client';
import { InMemoryTransport, McpServer } from '@modelcontextprotocol/server';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { withLeanTools } from '../../../src/api/lean-server.ts';
import { skillFiles } from '../../../src/features/setup/skill-text.ts';
import { loadCounter } from '../../../src/tokens/counter.ts';
import { filler } from '../../skills/samples.js';
import { scratch } from '../../support/scratch.js';
import { fixtureServer } from '../../support/servers/index.js';

const FIELDS = ['street', 'city', 'region', 'country', 'postcode', 'floor', 'door', 'building'];
const address = {
  type: 'object',
  properties: Object.fromEntries(FIELDS.map((name) => [name, { type: 'string', maxLength: 9 }])),
};
const SHARED = 'Give the id of the shop as a number or as its path.';
const small = (name) => ({
  name,
  description: `Does ${name}. ${SHARED}`,
  inputSchema: { type: 'object', properties: {} },
});
const TOOLS = [
  ...['list_orders', 'get_order', 'cancel_order', 'weigh_parcel'].map(small),
  {
    name: 'ship',
    description: 'Send a parcel.',
    inputSchema: {
      type: 'object',
      properties: { from: address, to: address, back: address, note: { type: 'string', description: filler(50) } },
      $defs: { unused: { description: filler(20) } },
    },
  },
];

test('an author is told what loses nothing, apart from wording, and the export saves just that', async () => {
  const world = scratch();
  world.write('shop.json', { tools: TOOLS });
  const [{ tokens, leanTokens, lossless, wording, repeats }] = (await world.json(['audit', '--from', 'shop.json']))
    .source;
  expect(lossless.map(({ name, parts }) => [name, parts[0].name])).toEqual([['ship', '(shared $defs)']]);
  expect([wording[0].name, wording[0].parts[0].name]).toEqual(['ship', 'note']);
  expect(repeats).toMatchObject([{ sentence: SHARED, tools: 4 }]);

  const exported = await world.json(['export', '--tools', 'lean.json', '--from', 'shop.json']);
  expect(exported.tokens).toEqual({ before: tokens, after: leanTokens });
  const { tools } = JSON.parse(world.read('lean.json'));
  expect(tools.slice(0, 4)).toEqual(TOOLS.slice(0, 4));
  const validator = new Validator(tools[4].inputSchema, '2020-12');
  expect(['Bern', 'Saint Petersburg'].map((city) => validator.validate({ back: { city } }).valid)).toEqual([
    true,
    false,
  ]);

  world.write('package.json', { name: 'mine' });
  expect((await world.tare(['export', '--tools', 'package.json', '--from', 'shop.json'])).code).toBe(2);
  expect(JSON.parse(world.read('package.json'))).toEqual({ name: 'mine' });
});

test('one call makes a server on the official SDK list that form, and it still checks its arguments', async () => {
  async function connected(wrap) {
    const server = wrap(new McpServer({ name: 'shop', version: '1' }));
    const place = () =>
      z.object(Object.fromEntries(FIELDS.map((name) => [name, z.string().max(9).optional()]))).optional();
    const inputSchema = z.object({ from: place(), to: place(), back: place() });
    server.registerTool('ship', { inputSchema }, ({ to }) => ({ content: [{ type: 'text', text: to.city }] }));
    const client = new Client({ name: 'test', version: '1' });
    const [near, far] = InMemoryTransport.createLinkedPair();
    await Promise.all([server.connect(far), client.connect(near)]);
    return client;
  }
  const [plain, lean] = [await connected((server) => server), await connected(withLeanTools)];
  const sizeOf = async (client) => JSON.stringify((await client.listTools()).tools).length;
  expect(await sizeOf(lean)).toBeLessThan((await sizeOf(plain)) * 0.6);
  const ship = (city) => lean.callTool({ name: 'ship', arguments: { to: { city } } });
  expect([(await ship('Bern')).content[0].text, (await ship('Saint Petersburg')).isError]).toEqual(['Bern', true]);
  await Promise.all([plain.close(), lean.close()]);
});

test('a role is judged by what the gateway lists for it, on any host', async () => {
  const world = scratch();
  const heavy = Array.from({ length: 40 }, (_, i) => ({ ...small(`heavy_${i}`), description: filler(60) }));
  world.write('shop.json', { tools: [...TOOLS, ...heavy] });
  world.write('tare.yaml', { roles: { clerk: ['shop.get_order'] } });
  const audit = (...flags) => world.tare(['audit', '--from', 'shop.json', '--window', '24k', '--json', ...flags]);
  const runs = await Promise.all([audit(), audit('--role', 'clerk'), audit('--role', 'clerk', '--host', 'codex')]);
  const bills = runs.map(({ stdout }) => JSON.parse(stdout));
  expect(bills.map(({ hosts }) => hosts[0].fits)).toEqual([false, true, true]);
  expect(bills[1].hosts[0].everyTurn).toBe(bills[1].gateways[0].roles.find(({ role }) => role === 'clerk').tokens);
  expect((await audit('--role', 'cook')).stderr).toContain('clerk');
});

test('a role is weighed with what it preselects, wherever a program or a plugin would choose', async () => {
  const world = scratch();
  const tools = Array.from({ length: 20 }, (_, i) => ({ ...small(`heavy_${i}`), description: filler(10) }));
  world.write('shop.json', { tools });
  const roles = { finds: { onDemand: ['*'] }, picks: { onDemand: ['*'], preselect: 8 } };
  world.write('tare.yaml', { expose: 'search', roles });
  const audit = (role, host) => world.json(['audit', '--from', 'shop.json', '--role', role, '--host', host]);
  async function added(host) {
    const [finds, picks] = await Promise.all([audit('finds', host), audit('picks', host)]);
    return [picks.hosts[0].everyTurn - finds.hosts[0].everyTurn, picks.gateways[0].roles.at(-1).preselected];
  }
  const [onGeneric, stated] = await added('generic');
  expect([onGeneric, stated > 8 * 50]).toEqual([stated, true]);
  expect((await added('opencode'))[0]).toBeGreaterThan(8 * 50);
  expect((await added('codex'))[0]).toBe(0);
});

test("an exported skill says what each tool is for, and names its config from the project's root", async () => {
  const world = scratch();
  const server = `import { createInterface } from 'node:readline';
    for await (const line of createInterface({ input: process.stdin })) {
      const { id, method, params } = JSON.parse(line);
      const hello = { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 's', version: '1' } };
      const result = { initialize: hello, 'tools/list': { tools: ${JSON.stringify(TOOLS)} } }[method];
      if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...(result ? { result } : { error: { code: -32601, message: 'no' } }) }));
    }`;
  world.write('conf/tare.yaml', {
    servers: { shop: { command: process.execPath, args: [world.write('s.mjs', server)] } },
  });
  const { files, portable } = await world.json(['export', '--skill', 'skills/shop', '--config', 'conf/tare.yaml']);
  const text = world.read('skills/shop/SKILL.md');
  expect([portable, text.includes(world.dir), text.includes('--config conf/tare.yaml')]).toEqual([true, false, true]);
  expect(text).toContain('| ship: Send a parcel; weigh_parcel: Does weigh_parcel | references/shop-parcel-ship.md |');
  expect(files.every((file) => existsSync(world.path(`skills/shop/${file}`)))).toBe(true);
});

test.for(['~/tare.yaml', '~/conf/tare.yaml'])('a skill in a repository names %s from the home folder', async (path) => {
  const world = scratch();
  mkdirSync(world.path('~/shop/.git'), { recursive: true });
  const config = world.write(path, { servers: { shop: fixtureServer(world).entry } });
  const { portable } = await world.json(['export', '--skill', world.path('~/shop/skills/shop'), '--config', config]);
  const text = world.read('~/shop/skills/shop/SKILL.md');
  expect([portable, text.includes(`--config ${path}`), text.includes(world.root)]).toEqual([false, true, false]);
});

test.for([20, 200, 500])(
  'an exported skill of %i tools gives the purpose of each, within the budget',
  async (count) => {
    const tools = Array.from({ length: count }, (_, i) => ({
      id: `shop.shelf_${i}`,
      server: 'shop',
      description: `Weigh the plums of row ${i} today.`,
      definition: { name: `shelf_${i}`, inputSchema: { type: 'object' } },
    }));
    const counter = await loadCounter();
    const files = skillFiles({ tools, servers: [], calls: new Map(), flags: '', counter });
    const table = files.get('references/index.md') ?? files.get('SKILL.md');
    expect([table.match(/row \d+ today/g).length, files.has('references/index.md')]).toEqual([count, count > 200]);
    expect(counter.count(files.get('SKILL.md'))).toBeLessThan(3000);
  },
);
