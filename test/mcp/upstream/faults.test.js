import { once } from 'node:events';
import { expect, test } from 'vitest';
import { scratch } from '../../support/scratch.js';
import { eventually, fixtureServer, isAlive } from '../../support/servers/index.js';
import { onePool, poolOf, said, toolNames } from './pool.js';

test('a crash loses the calls under way, repeats none, and the next call works', async () => {
  const { use, server } = await onePool({}, { env: { TOKEN: 'very-secret' } });
  const lost = { kind: 'lost', reason: 'it exited with code 1. Its stderr ends: no access with ***' };
  const calls = [use('add_note', { title: 'a', ms: 60_000 }), use('crash', { stderr: 'no access with very-secret' })];
  expect(await Promise.all(calls)).toEqual([lost, lost]);
  expect(said(await use('echo', { text: 'back' }))).toBe('back');
  expect([server.calls('add_note').length, server.calls('crash').length, server.starts()]).toEqual([1, 1, 2]);
});

test.runIf(process.platform === 'linux')(
  'a call that meets a death not yet noticed goes to the next process',
  async () => {
    const { use, server } = await onePool();
    const [pid] = server.pids();
    process.kill(pid, 'SIGKILL');
    // Without yielding, so that the pool cannot hear of the exit first.
    while (isAlive(pid));
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 200);
    expect(said(await use('add_note', { title: 'once' }))).toBe('{"title":"once"}');
    expect(server.calls('add_note')).toHaveLength(1);
  },
);

test('a slow tool times out alone, and a frozen server is replaced', async () => {
  const { use, server } = await onePool();
  expect(await use('slow', { ms: 60_000 }, {}, 100)).toEqual({
    kind: 'lost',
    reason: 'it gave no answer within 100ms',
  });
  expect(said(await use('echo', { text: 'same' }))).toBe('same');
  expect(server.starts()).toBe(1);
  expect((await use('freeze', {}, {}, 100)).kind).toBe('lost');
  expect(said(await use('echo', { text: 'new' }))).toBe('new');
  await eventually(() => !isAlive(server.pids()[0]));
});

test('bad servers hold up no other, and join when they can', async () => {
  const place = scratch();
  const [s, hung, late, broken] = [{}, { hang: true }, { startMs: 1600 }, { exit: 2 }].map((script) =>
    fixtureServer(place, { ...script, tools: ['echo'] }),
  );
  const { pool, use } = poolOf(place, {
    s: s.entry,
    hung: { ...hung.entry, startTimeout: '300ms' },
    late: { ...late.entry, startTimeout: '1500ms' },
    broken: broken.entry,
    unset: { command: '${NO_SUCH_VARIABLE}' },
  });
  expect(said(await use('echo', { text: 'hi' }))).toBe('hi');
  await pool.ready();
  expect(Object.fromEntries(pool.failures())).toMatchObject({
    hung: expect.stringContaining('did not start and list its tools'),
    broken: 'it exited with code 2',
    unset: 'the variable NO_SUCH_VARIABLE is not set',
  });
  broken.rescript({ tools: ['echo'] });
  await eventually(() => toolNames(pool).length === 3);
  expect([...pool.failures().keys()].sort()).toEqual(['hung', 'unset']);
  await pool.close();
  expect([s, hung, late, broken].flatMap((server) => server.pids()).filter(isAlive)).toEqual([]);
});

test('a server that keeps failing is not started for every call', async () => {
  const { use, server, warnings } = await onePool({ exit: 1 });
  const answers = await Promise.all(Array.from({ length: 30 }, () => use('echo')));
  expect(new Set(answers.map(({ kind }) => kind))).toEqual(new Set(['not-sent']));
  expect(server.starts()).toBeLessThan(8);
  expect(warnings).toEqual(['server s: it exited with code 1']);
});

test.each(['legacy', 'modern'])('a subscription brings a %s server back, and is made again', async (era) => {
  const { pool, use, server } = await onePool({ era, offers: true });
  const updates = [];
  await pool.subscribe('s', 'fixture://note', ({ uri }) => updates.push(uri)).accepted;
  await use('crash');
  await eventually(() => server.received().filter(({ line }) => line.includes('fixture://note')).length === 2);
  await use('touch', { uri: 'fixture://note' });
  expect(updates).toEqual(['fixture://note']);
});

test('callers take turns in the queue, and one that gives up there was not sent', async () => {
  const { use, server } = await onePool({}, { concurrency: 1 });
  const note = (origin, title, more) => use('add_note', { title, ms: 30 }, { origin, ...more });
  const stopping = new AbortController();
  const calls = [note('a', 'a1'), note('a', 'a2'), note('a', 'a3'), note('a', 'a4'), note('b', 'b1'), note('b', 'b2')];
  const [cancelled, late] = [note('c', 'c1', { signal: stopping.signal }), use('add_note', { title: 'd1' }, {}, 1)];
  stopping.abort();
  await Promise.all(calls);
  expect(server.calls('add_note').map(({ title }) => title)).toEqual(['a1', 'a2', 'b1', 'a3', 'b2', 'a4']);
  expect([(await cancelled).kind, (await late).kind]).toEqual(['not-sent', 'not-sent']);
});

test('a 20 MB result arrives whole', async () => {
  const { use } = await onePool();
  expect(said(await use('echo', { text: 'é🦉x\n', times: 2_500_000 })) === 'é🦉x\n'.repeat(2_500_000)).toBe(true);
});

test('an answer that is too large or malformed fails that call alone', async () => {
  const place = scratch();
  const script = place.write(
    'odd.mjs',
    `import { createInterface } from 'node:readline';
    const write = (text) => process.stdout.write(text);
    createInterface({ input: process.stdin }).on('line', (line) => {
      const { id, params } = JSON.parse(line);
      if (id === undefined) return;
      write('{"result":');
      if (params.name === 'huge') {
        write('{"content":"');
        const megabyte = Buffer.alloc(2 ** 20, 'x');
        for (let i = 0; i <= 256; i++) write(megabyte);
        write('"}');
      } else write({ nan: '{"value":NaN}', bare: '7', text: '{"content":"loose"}' }[params.name] ?? '{}');
      write(',"jsonrpc":"2.0","id":' + id + '}\\r\\n');
    });`,
  );
  const { use } = poolOf(place, { s: { command: process.execPath, args: [script] } });
  const answers = await Promise.all(['huge', 'nan', 'bare', 'text', 'empty'].map((name) => use(name)));
  expect(answers).toEqual([
    { kind: 'lost', reason: 'it sent a message past the limit of 256 MB' },
    { kind: 'lost', reason: 'its answer is not valid JSON' },
    { kind: 'lost', reason: expect.stringContaining('malformed') },
    { kind: 'answered', result: { content: [{ type: 'text', text: 'loose' }] } },
    { kind: 'answered', result: { content: [] } },
  ]);
});

const escapes = process.platform === 'linux';
const wrapped = ({ command, args }) => ({ command: 'sh', args: ['-c', '"$@"; true', 'sh', command, ...args] });

test('closing ends a wrapper, its stubborn child and what that has started', async () => {
  const place = scratch();
  const server = fixtureServer(place, { stubborn: true });
  const { pool, use } = poolOf(place, { s: wrapped(server.entry) });
  await use('spawn');
  await use('spawn', { detached: escapes });
  await pool.close();
  expect(server.pids()).toHaveLength(3);
  await eventually(() => !server.pids().some(isAlive));
  expect((await use('echo', { text: 'late' })).kind).toBe('not-sent');
});

test('what a server has started ends with its crash', async () => {
  const { use, server } = await onePool();
  await use('spawn');
  await use('crash');
  await eventually(() => !server.pids().some(isAlive));
});

test('nothing outlives a gateway that is killed outright', async () => {
  const place = scratch();
  const server = fixtureServer(place, { stubborn: true });
  const config = place.write('tare.yaml', { servers: { s: wrapped(server.entry) }, expose: 'static' });
  const gateway = place.start(['serve', '--config', config]);
  const send = (id, method, params) =>
    gateway.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\n`);
  send(1, 'initialize', {
    protocolVersion: '2025-11-25',
    capabilities: {},
    clientInfo: { name: 'test', version: '1' },
  });
  await once(gateway.stdout, 'data');
  send(2, 'tools/call', { name: 's__spawn', arguments: { detached: escapes } });
  await once(gateway.stdout, 'data');
  expect(server.pids().map(isAlive)).toEqual([true, true]);
  gateway.kill('SIGKILL');
  await eventually(() => !server.pids().some(isAlive));
});
