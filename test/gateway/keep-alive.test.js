import { mkdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { scratch } from '../support/scratch.js';

const SERVER = `
  const answers = {
    initialize: { protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo: { name: 's', version: '1' } },
    'tools/list': { tools: [{ name: 'who', inputSchema: { type: 'object' }, annotations: { readOnlyHint: true } }] },
    'tools/call': { content: [{ type: 'text', text: JSON.stringify([process.env.ACCOUNT, process.cwd(), process.pid]) }] },
  };
  require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
    const { id, method } = JSON.parse(line);
    const reply = answers[method] ? { result: answers[method] } : { error: { code: -32601, message: 'unknown' } };
    if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...reply }));
  });`;

function keptWith(entry, more) {
  const world = scratch();
  const s = { command: process.execPath, args: [world.write('server.cjs', SERVER)], ...entry };
  const config = world.write('tare.yaml', { servers: { s }, ...more });
  function call(folder, env) {
    mkdirSync(world.path(folder), { recursive: true });
    return world.tare(['call', 's.who', '{}', '--config', config, '--keep-alive', '5s'], {
      cwd: world.path(folder),
      env,
    });
  }
  return { world, call, who: async (...where) => JSON.parse((await call(...where)).stdout) };
}

test.for([
  ['names', { env: { ACCOUNT: '${ACCOUNT}' } }],
  ['inherits', { inheritEnv: true }],
])("a call has its own command's folder, and the variables that a server %s", async ([, entry]) => {
  const { world, who } = keptWith({ ...entry, cwd: '${TARE_CWD}' });
  const places = [
    ['a', 'production'],
    ['a', 'staging'],
    ['b', 'staging'],
  ];
  for (const [folder, ACCOUNT] of places) {
    expect(await who(folder, { ACCOUNT })).toEqual([ACCOUNT, world.path(folder), expect.any(Number)]);
  }
});

test("a rule's command has the variables of the call", async () => {
  const before = [process.execPath, '-e', 'process.exit(process.env.ACCOUNT === "production" ? 1 : 0)'];
  const { call } = keptWith({}, { tools: { 's.who': { before } } });
  expect((await call('a', { ACCOUNT: 'staging' })).code).toBe(0);
  expect((await call('a', { ACCOUNT: 'production' })).code).toBe(1);
});

test('a folder or variable that the config cannot see leaves the server its state', async () => {
  const { who } = keptWith({});
  expect(await who('a', { ACCOUNT: 'one' })).toEqual(await who('b', { ACCOUNT: 'two' }));
});
