import { mkdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { loadConfig } from '../../src/config/load.ts';
import { storeLocation } from '../../src/config/state.ts';
import { openApprovals } from '../../src/runtime/approvals.ts';
import { openStore } from '../../src/store/open.ts';
import { httpClient, NEW, serveHttp, serveStdio, textOf } from '../support/client.js';
import { command, project } from './setup.js';

const TOKEN = 't'.repeat(40);
const CALLER = { role: 'clerk', scopes: ['read', 'write'] };
const FLAGS = ['--role', 'clerk', '--scopes', 'read,write'];
const SETTINGS = {
  code: true,
  roles: { clerk: ['p.*', '!p.media'], designer: ['p.media'] },
  callers: { ann: { token: TOKEN, ...CALLER } },
  tools: {
    'p.rows': { scope: 'admin' },
    'p.refund': { require: 'args.amount <= 500', once: { per: 'args.order', within: '24h' }, ask: 'args.amount > 100' },
    'p.add_note': {
      before: command(`if (call.args.title === 'vip') { console.error('not for VIPs'); process.exit(3) }
        console.log(JSON.stringify({ args: { title: call.args.title.toUpperCase() } }))`),
    },
    'p.echo': {
      after: command(`if (call.args.text === 'leak') process.exit(1); console.log('{"result":"redacted"}')`),
    },
  },
};

/** In order: later cases lean on earlier ones. `reaches` is what the server gets, where the call gets that far. */
const CASES = [
  { tool: 'media', args: {}, says: /role "designer"/, logged: 'denied role' },
  { tool: 'rows', args: { count: 1 }, says: /scope "admin"/, logged: 'denied scope' },
  { tool: 'refund', args: { order: 'A' }, says: /amount/, logged: 'denied arguments' },
  { tool: 'refund', args: { order: 'A', amount: 501 }, says: /require: args.amount <= 500/, logged: 'denied require' },
  { tool: 'refund', args: { order: 'A', amount: 5 }, says: /^refunded/, logged: 'ok', reaches: true },
  { tool: 'refund', args: { order: 'A', amount: 6 }, says: /`once`.*same args.order within 1d/, logged: 'denied once' },
  { tool: 'refund', args: { order: 'B', amount: 200 }, says: /tare approve \w+/, logged: 'denied ask', answer: true },
  { tool: 'refund', args: { order: 'B', amount: 201 }, says: /tare approve \w+/, logged: 'denied ask', answer: false },
  { tool: 'refund', args: { order: 'B', amount: 201 }, says: /not approved/, logged: 'denied ask' },
  { tool: 'refund', args: { order: 'B', amount: 200 }, says: /^refunded/, logged: 'ok', reaches: true },
  { tool: 'add_note', args: { title: 'vip' }, says: /`before`.*not for VIPs/, logged: 'denied before' },
  { tool: 'add_note', args: { title: 'hi' }, says: /HI/, logged: 'ok', reaches: { title: 'HI' } },
  { tool: 'echo', args: { text: 'x' }, says: /^redacted/, logged: 'ok', reaches: true },
  { tool: 'echo', args: { text: 'leak' }, says: /ran, but its `after`/, logged: 'ok after', reaches: true },
  { tool: 'fail', args: {}, says: /no such ledger/, logged: 'error', reaches: true },
  { tool: 'crash', args: {}, says: /outcome of p.crash is unknown/, logged: 'unknown', reaches: true },
];

const program = (tool, args) => `return await tools.p.${tool}(${JSON.stringify(args)})`;
const stdio = (use, version) => async (world) => use(await serveStdio(world, { args: FLAGS, version }));
const shell = (use) => async (world) => (tool, args) =>
  world.json([...use(tool, args), ...FLAGS], { input: program(tool, args) });

/** The fixture's tools as a program's own. Each passes its call on, so that the server's journal shows what reached it. */
const ownTools = (use) => async (world) => {
  mkdirSync(world.path('behind'));
  const behind = await world.open({}, { config: { servers: { p: world.server.entry } }, dir: world.path('behind') });
  const tools = (await behind.list()).tools.filter(({ name }) => name.startsWith('p__'));
  const own = tools.map(({ name, description, inputSchema, annotations }) => {
    const execute = async (args) => {
      const result = await behind.call(name, args);
      return name === 'p__crash' ? new Promise(() => {}) : result;
    };
    return [name.slice(3), { description, inputSchema, execute, effect: annotations?.readOnlyHint ? 'read' : 'write' }];
  });
  world.write('tare.yaml', {
    ...SETTINGS,
    log: 'calls.jsonl',
    tools: { ...SETTINGS.tools, 'p.crash': { timeout: '2s' } },
  });
  return use(await world.open(CALLER, { tools: { p: Object.fromEntries(own) } }));
};

const PATHS = [
  ['a direct call', 'mcp', stdio((host) => (tool, args) => host.call(`p__${tool}`, args))],
  ['call_tool', 'mcp', stdio((host) => (tool, args) => host.use(`p.${tool}`, args), NEW)],
  ['run_code', 'code', stdio((host) => (tool, args) => host.call('run_code', { code: program(tool, args) }))],
  [
    'HTTP',
    'mcp',
    async (world) => {
      const host = await httpClient((await serveHttp(world)).url, { token: TOKEN, version: NEW });
      return (tool, args) => host.use(`p.${tool}`, args);
    },
  ],
  ['tare call', 'cli', shell((tool, args) => ['call', `p.${tool}`, JSON.stringify(args)])],
  ['tare run', 'code', shell(() => ['run', '-'])],
  [
    'the library',
    'library',
    async (world) => {
      const tare = await world.open(CALLER);
      return (tool, args) => tare.call(`p.${tool}`, args);
    },
  ],
  ['own tools', 'library', ownTools((tare) => (tool, args) => tare.call(`p.${tool}`, args))],
  ['own tools in a program', 'code', ownTools((tare) => (tool, args) => tare.run(program(tool, args)))],
];

async function answerAsPerson({ config, env }, id, approve) {
  const store = openStore(storeLocation(loadConfig(config), env));
  expect(await openApprovals(store, 0).answer(id, approve)).toBe(true);
  await store.close();
}

test.each(PATHS)('roles, scopes, rules, commands, approvals and the log hold for %s', async (_, via, connect) => {
  const world = project(SETTINGS);
  const call = await connect(world);
  for (const { tool, args, says, logged, answer } of CASES) {
    const result = await call(tool, args);
    expect([textOf(result), Boolean(result.isError)]).toEqual([expect.stringMatching(says), logged !== 'ok']);
    if (answer !== undefined) await answerAsPerson(world, result._meta['tare/approval'], answer);
  }
  expect(world.server.received('tools/call').map(({ params }) => [params.name, params.arguments])).toEqual(
    CASES.filter(({ reaches }) => reaches).map(({ tool, args, reaches }) => [tool, reaches === true ? args : reaches]),
  );
  const lines = world.log().filter(({ tool }) => tool !== 'run_code');
  expect(lines.map((line) => [line.tool, line.via, line.role, `${line.outcome} ${line.rule ?? ''}`.trim()])).toEqual(
    CASES.map(({ tool, logged }) => [`p.${tool}`, via, 'clerk', logged]),
  );
});

test('the library screens a batch by the same rules, and runs, claims and logs nothing', async () => {
  const world = project(SETTINGS);
  const tare = await world.open(CALLER);
  await tare.call('p.refund', { order: 'done', amount: 1 });
  const batch = [...CASES.slice(0, 7), { tool: 'refund', args: { order: 'done', amount: 1 } }];
  const decisions = await tare.check(batch.map(({ tool, args }) => ({ tool: `p.${tool}`, args })));
  expect(decisions.map(({ kind, rule }) => rule ?? kind).join(' ')).toBe(
    'role scope arguments require allow once ask once',
  );
  expect(world.log()).toHaveLength(1);
  expect((await tare.call('p.refund', { order: 'A', amount: 5 })).isError).toBeUndefined();
});

test('screening denies a tool that a call would not find, and takes an id that only the rules know', async () => {
  const tools = { 'p.*': { require: 'true' }, 'p.echo': { manual: true }, 'lead.qualify': { require: 'args.n > 1' } };
  const tare = await project({ tools }).open();
  const batch = ['p.refnd', 'p.echo', 'lead.qualfy', 'lead.qualify'].map((tool) => ({ tool, args: { n: 2 } }));
  const decisions = await tare.check(batch);
  expect(decisions.map(({ kind, rule }) => rule ?? kind).join(' ')).toBe(
    'unknown-tool unknown-tool unknown-tool allow',
  );
});
