import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import { NEW, OLD, serveStdio, textOf } from '../../support/client.js';
import { ROOT } from '../../support/scratch.js';
import { fixtureServer } from '../../support/servers/index.js';
import { eventually, isAlive, project } from './set-up.js';

const names = async (host) => (await host.list()).map(({ name }) => name);
const line = (message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`;
const parsed = (stdout) =>
  stdout
    .trimEnd()
    .split('\n')
    .map((text) => JSON.parse(text));

test('requests piped in are answered, bad ones with their error, and stdout has nothing else', async () => {
  const world = project({ expose: 'static' });
  const input = [
    'not json\n\n',
    '[]\n',
    line({ id: 1, method: 7 }),
    line({ id: 2, method: 'no/such' }),
    line({ id: 3, method: 'tools/call', params: {} }),
    line({
      id: 4,
      method: 'tools/list',
      params: { _meta: { 'io.modelcontextprotocol/protocolVersion': '1999-01-01' } },
    }),
    line({ method: 'notifications/cancelled', params: { requestId: 99 } }),
    line({ id: 98, result: {} }),
    `[${line({ id: 5, method: 'ping' }).trim()},${line({ method: 'notifications/initialized' }).trim()}]\r\n`,
    line({ id: 6, method: 'tools/call', params: { name: 'old__echo', arguments: { a: 1 } } }).trim(),
  ];
  const { code, stdout } = await world.tare(['serve', '--trust'], { input: input.join('') });
  const answers = parsed(stdout);
  const errors = answers.filter(({ error }) => error).map(({ id, error }) => `${id} ${error.code}`);
  expect(errors.sort()).toEqual(['1 -32600', '2 -32601', '3 -32602', '4 -32022', 'null -32600', 'null -32700']);
  expect(answers.find(Array.isArray)).toEqual([{ jsonrpc: '2.0', id: 5, result: {} }]);
  expect(textOf(answers.find(({ id }) => id === 6).result)).toBe('{"a":1}');
  expect([code, answers.length]).toEqual([0, 8]);
});

test('lists come from the cache and start no server, unless --refresh is given', async () => {
  const world = project();
  const lists = async (args) => {
    const host = await serveStdio(world, { args });
    const methods = ['tools/list', 'prompts/list', 'resources/list', 'resources/templates/list'];
    const results = await Promise.all(methods.map((method) => host.request(method)));
    await host.close();
    return JSON.stringify([host.hello, results]);
  };
  const first = await lists();
  const started = world.recorded('pid').length;
  expect(await lists()).toBe(first);
  expect(world.recorded('pid')).toHaveLength(started);
  expect(await lists(['--refresh'])).toBe(first);
  expect(world.recorded('pid').length).toBeGreaterThan(started);
});

test('a server that hung the last time is not waited for again, and joins when it lists', async () => {
  const world = project();
  const late = fixtureServer(world, { hang: true });
  const configure = (startTimeout) =>
    world.configure({ servers: { late: { ...late.entry, startTimeout } }, expose: 'static', resultBudget: 'off' });
  configure('100ms');
  expect(await (await serveStdio(world)).close()).toBe(0);
  // As if it had missed an hour, which this test could not wait out.
  const cache = readdirSync(world.home, { recursive: true }).find((file) => /catalogs.+jsonl$/.test(file));
  world.write(`~/${cache}`, world.read(`~/${cache}`).replace('"missedMs":100,', '"missedMs":3600000,'));
  configure('1h');

  const second = await serveStdio(world);
  expect(textOf(await second.call('late__echo'))).toMatch(/it is still starting/);
  await eventually(() => late.pids().filter(isAlive)).not.toEqual([]);
  late.rescript({ tools: ['echo'] });
  for (const pid of late.pids().filter(isAlive)) process.kill(pid, 'SIGKILL');
  await eventually(() => names(second)).toEqual(['late__echo']);
});

test('a role reaches the prompts and resources of its own servers only, and a broken server hides none', async () => {
  const world = project();
  const servers = { old: world.server('old'), new: world.server('new'), gone: { command: 'no-such-command' } };
  world.configure({ servers, roles: { some: ['old.echo', 'gone.*'], none: ['gone.*'] } });
  const host = await serveStdio(world, { args: ['--role', 'some'] });
  expect((await host.request('prompts/list')).prompts.map(({ name }) => name)).toEqual([
    'old__welcome',
    'old__personal',
  ]);
  await expect(host.request('prompts/get', { name: 'new__welcome' })).rejects.toMatchObject({ code: -32602 });
  for (const uri of ['note://new', 'tare://new/note://new']) {
    await expect(host.request('resources/read', { uri })).rejects.toMatchObject({ code: -32002 });
  }
  const { hello } = await serveStdio(world, { args: ['--role', 'none'] });
  expect(Object.keys(hello.capabilities)).toEqual(['tools', 'logging']);
});

test.each([OLD, NEW])("a host of %s hears of a list's change only when its own list has changed", async (version) => {
  const world = project({ expose: 'static', roles: { some: ['old.announce', 'old.mine', 'new.announce'] } });
  const host = await serveStdio(world, { version, args: ['--role', 'some'] });
  const heard = () => ['tools', 'prompts', 'resources'].map((list) => host.heard(`${list}/list_changed`).length);
  await host.listen();
  await host.call('old__announce');
  await host.call('new__announce', { add: 'theirs' });
  await eventually(heard).toEqual([0, 1, 1]);
  await host.call('old__announce', { add: 'mine' });
  await eventually(heard).toEqual([1, 2, 2]);
  expect(await names(host)).toContain('old__mine');
});

test.each([OLD, NEW])('the filesystem server has the roots of a host of %s', async (version) => {
  const program = join(ROOT, 'node_modules/@modelcontextprotocol/server-filesystem/dist/index.js');
  const world = project({ servers: { files: { command: process.execPath, args: [program] } }, expose: 'static' });
  let root = world.dir;
  const host = await serveStdio(world, { version, answer: () => ({ roots: [{ uri: pathToFileURL(root).href }] }) });
  const allowed = async () => textOf(await host.call('files__list_allowed_directories'));
  await eventually(allowed).toContain(world.dir);
  if (version === NEW) return;
  root = world.home;
  host.send({ method: 'notifications/roots/list_changed' });
  await eventually(allowed).toContain(world.home);
});

describe('an edited config', () => {
  const withTools = (...tools) => ({ expose: 'static', resultBudget: 'off', roles: { mine: tools } });

  test('takes hold on SIGHUP, and a broken one keeps the last good config', async () => {
    const world = project(withTools('old.echo'));
    const host = await serveStdio(world, { args: ['--role', 'mine'] });
    world.configure(withTools('old.fail'));
    host.child.kill('SIGHUP');
    await eventually(() => host.heard('tools/list_changed')).toHaveLength(1);
    expect(await names(host)).toEqual(['old__fail']);
    expect((await host.call('old__echo')).isError).toBe(true);

    for (const [text, said] of [
      ['roles:\n  mine: [old.echo]\nexposee: static\n', /kept the last good config: .*tare.yaml:3/],
      ['roles: {}\n', /kept the last good config: there is no role "mine"/],
    ]) {
      world.write('tare.yaml', text);
      host.child.kill('SIGHUP');
      await eventually(() => host.stderr).toMatch(said);
      expect(await names(host)).toEqual(['old__fail']);
    }
  });

  test('that adds a hanging server holds up no other server, and no role', async () => {
    const world = project(withTools('old.echo'));
    const host = await serveStdio(world, { args: ['--role', 'mine'] });
    const hung = { ...fixtureServer(world, { hang: true }).entry, startTimeout: '1h' };
    world.configure({ ...withTools('old.echo', 'old.fail'), servers: { old: world.server('old'), hung } });
    host.child.kill('SIGHUP');
    await eventually(() => host.heard('tools/list_changed')).toHaveLength(1);
    expect(await names(host)).toEqual(['old__echo', 'old__fail']);
    expect(textOf(await host.call('old__echo'))).toBe('{}');
    expect((await host.request('prompts/list')).prompts).toHaveLength(2);
  });

  test('takes hold under --watch', async () => {
    const world = project(withTools('old.echo'));
    const host = await serveStdio(world, { args: ['--role', 'mine', '--watch'] });
    world.configure(withTools('old.echo', 'new.echo'));
    await eventually(() => names(host)).toEqual(['new__echo', 'old__echo']);
    expect(await host.close()).toBe(0);
  });
});

test.each(['SIGTERM', 'SIGINT'])(
  '%s answers and logs the call under way, ends the servers, and exits 0',
  async (signal) => {
    const world = project({ expose: 'static' });
    const host = await serveStdio(world);
    const waiting = host.call('old__wait', { ms: 60_000, tag: 'cut' });
    await eventually(() => world.recorded('waits')).toEqual(['cut']);
    host.child.kill(signal);
    expect((await waiting).isError).toBe(true);
    expect(await host.exited).toBe(0);
    expect(world.log()).toMatchObject([{ tool: 'old.wait' }]);
    await eventually(() => world.recorded('pid').filter(isAlive)).toEqual([]);
  },
);

test('a question is taken back when its server gives up on it, or dies', async () => {
  const world = project();
  world.configure({ servers: { old: world.server('old') }, expose: 'static' });
  const host = await serveStdio(world, { answer: () => new Promise(() => {}) });
  expect(textOf(await host.call('old__impatient'))).toBe('gave up');
  const lost = host.call('old__greet');
  await eventually(() => host.questions).toHaveLength(2);
  process.kill(world.recorded('pid')[0], 'SIGKILL');
  expect((await lost).isError).toBe(true);
  const asked = host.lines.map((text) => JSON.parse(text)).filter(({ method }) => method === 'elicitation/create');
  expect(host.heard('cancelled').map(({ requestId }) => requestId)).toEqual(asked.map(({ id }) => id));
});

test('a question that the host leaves open does not keep the gateway after the end of input', async () => {
  const world = project({ expose: 'static' });
  const host = await serveStdio(world, { answer: () => new Promise(() => {}) });
  host.call('old__greet').catch(() => {});
  await eventually(() => host.questions).toHaveLength(1);
  expect(await host.close()).toBe(0);
});

test('a scope that no tool has is warned of', async () => {
  const world = project({ servers: {}, tools: { 'pay.*': { scope: 'pay' } } });
  const { stderr } = await world.tare(['serve', '--trust', '--scopes', 'pay,raed']);
  expect(stderr).toBe('tare: no tool has the scope raed. Scopes: read, write, pay.\n');
});

test.each([
  [['--role', 'nobody'], 'there is no role "nobody"'],
  [['--http', '99999'], 'Expected PORT or HOST:PORT'],
  [['--http', 'http://localhost:80'], 'Expected PORT or HOST:PORT'],
])('%j is refused with its cause', async (args, cause) => {
  const { code, stdout, stderr } = await project().tare(['serve', '--trust', ...args]);
  expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
  expect(stderr).toContain(cause);
});
