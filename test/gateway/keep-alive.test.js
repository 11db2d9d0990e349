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

test("an edit of a server's script starts it anew", async () => {
  const { world, who } = keptWith({});
  await who('a');
  world.write('server.cjs', SERVER.replace('process.env.ACCOUNT', '"edited"'));
  expect((await who('a'))[0]).toBe('edited');
});

test('an edit of a module, or of a file that it imports, is in force at once, and other servers keep running', async () => {
  const world = scratch();
  const tools = (name) => `import { word } from './lib/index.mjs';
    let calls = 0;
    export default { ${name}: { description: 'Say it.', inputSchema: { type: 'object' }, execute: () => word + ++calls } };`;
  world.write('tools.mjs', tools('say'));
  world.write('lib/index.mjs', "export * from './word.mjs';");
  world.write('lib/word.mjs', "export const word = 'old';");
  const s = { command: process.execPath, args: [world.write('server.cjs', SERVER)] };
  const config = world.write('tare.yaml', { servers: { s, m: { module: './tools.mjs' } } });
  const call = async (id) => (await world.tare(['call', id, '--config', config, '--keep-alive', '10s'])).stdout.trim();
  const other = await call('s.who');
  expect([await call('m.say'), await call('m.say')]).toEqual(['old1', 'old2']);
  world.write('lib/word.mjs', "export const word = 'new';");
  expect(await call('m.say')).toBe('new1');
  world.write('tools.mjs', 'export default {');
  expect(await call('m.say')).toBe('');
  world.write('tools.mjs', tools('tell'));
  expect([await call('m.tell'), await call('s.who')]).toEqual(['new1', other]);
});
