import * as fs from 'node:fs';
import Database from 'libsql';
import { expect, test } from 'vitest';
import { loadConfig } from '../../src/config/load.ts';
import { storeLocation } from '../../src/config/state.ts';
import { readCallLog } from '../../src/features/usage/read-call-log.ts';
import { serveStdio, textOf } from '../support/client.js';
import { eventually } from '../support/servers/index.js';
import { command, project } from './setup.js';

const outcomes = (world) => world.log().map(({ tool, outcome }) => `${tool} ${outcome}`);
const ONCE = { tools: { 'p.*': { once: { within: '1h' } } } };

test('secrets are masked by their key, their form and their value, and long texts are cut', async () => {
  const world = project({ callers: { ann: { token: '${ANN}' } } });
  world.env.ANN = 'a-value-of-the-config';
  const secrets = ['hunter2', `ghp_${'x'.repeat(36)}`, world.env.ANN, 'in-the-url'];
  const args = {
    text: `${secrets[1]} ${secrets[2]} https://u:${secrets[3]}@h/`,
    login: { password: secrets[0] },
    pageToken: 'p2',
    body: 'y'.repeat(9000),
  };
  await (await world.open()).call('p.echo', args);
  expect(world.server.calls('echo')).toEqual([args]);
  expect(world.log()[0].args).toEqual({
    text: '*** *** https://u:***@h/',
    login: { password: '***' },
    pageToken: 'p2',
    body: expect.stringMatching(/^y{4000}… \(9000 characters\)$/),
  });
});

test('a write that was under way when the gateway was killed is logged as unknown, once, and stays claimed', async () => {
  const world = project(ONCE);
  const host = await serveStdio(world);
  const args = { title: 'x', ms: 60_000 };
  host.use('p.add_note', args).catch(() => {});
  await eventually(() => world.server.calls('add_note').length === 1);
  host.child.kill('SIGKILL');
  await host.exited;
  for (let i = 0; i < 2; i++)
    expect((await world.tare(['call', 'p.add_note', JSON.stringify(args)])).stderr).toMatch(/`once`/);
  expect(outcomes(world).sort()).toEqual(['p.add_note denied', 'p.add_note denied', 'p.add_note unknown']);
});

test('a call that failed gives its once key back', async () => {
  const world = project(ONCE);
  const tare = await world.open();
  for (const tool of ['fail', 'fail', 'crash', 'crash']) await tare.call(`p.${tool}`);
  expect(outcomes(world)).toEqual(['p.fail error', 'p.fail error', 'p.crash unknown', 'p.crash denied']);
});

test.runIf(fs.existsSync('/dev/full'))(
  'on a full disk writes are refused, and reads are logged once there is room',
  async () => {
    const world = project();
    fs.symlinkSync('/dev/full', world.path('calls.jsonl'));
    const warnings = [];
    const tare = await world.open({}, { warn: (message) => warnings.push(message) });
    expect(textOf(await tare.call('p.add_note', { title: 'x' }))).toMatch(/did not run.*calls\.jsonl.*disk is full/);
    expect(textOf(await tare.call('p.echo', { text: 'hi' }))).toBe('hi');
    expect([world.server.calls('add_note'), warnings.length]).toEqual([[], 1]);
    fs.rmSync(world.path('calls.jsonl'));
    await tare.call('p.add_note', { title: 'x' });
    expect(outcomes(world)).toEqual(['p.add_note denied', 'p.echo ok', 'p.add_note ok']);
  },
);

test('with the store locked a write is refused, and a long result comes whole', async () => {
  const world = project();
  const tare = await world.open();
  await tare.call('p.add_note', { title: 'first' });
  const other = new Database(storeLocation(loadConfig(world.config), world.env).file);
  other.exec('BEGIN IMMEDIATE');
  const [write, read] = await Promise.all([
    tare.call('p.add_note', { title: 'x' }),
    tare.call('p.rows', { count: 3000 }),
  ]);
  other.exec('ROLLBACK');
  expect([textOf(write), read.structuredContent.rows.length]).toEqual([
    expect.stringMatching(/did not run.*locked/),
    3000,
  ]);
  expect(world.server.calls('add_note')).toHaveLength(1);
});

test('a torn last line costs only itself', async () => {
  const world = project();
  world.write('calls.jsonl', '{"ts":"2026-');
  await (await world.open()).call('p.echo', { text: 'hi' });
  expect(JSON.parse(world.read('calls.jsonl').split('\n')[1]).tool).toBe('p.echo');
});

test('retention moves old lines aside, where they are still read, and then removes them', async () => {
  const world = project({ retention: { log: '7d' } });
  const daysAgo = (days) => new Date(Date.now() - days * 86_400_000);
  world.write('calls.jsonl', `{"ts":"${daysAgo(2).toISOString()}"}\n`);
  const stale = world.write('calls.jsonl.20200101T000000000Z', '{}\n');
  const usersOwn = world.write('calls.jsonl.backup', '{}\n');
  for (const file of [stale, usersOwn]) fs.utimesSync(file, daysAgo(8), daysAgo(8));
  await (await world.open()).close();
  await (await world.open()).call('p.echo', { text: 'hi' });
  const { files } = readCallLog(loadConfig(world.config), world.env);
  expect([files.length, fs.existsSync(stale), fs.existsSync(usersOwn), outcomes(world)]).toEqual([
    2,
    false,
    true,
    ['p.echo ok'],
  ]);
});

test.each([
  ['is missing', ['no-such-program'], /no-such-program was not found/],
  ['prints broken JSON', command('console.log(\'{"args": \')'), /cannot be read/],
  ['rewrites to invalid arguments', command('console.log(\'{"args": {}}\')'), /title/],
])('a `before` command that %s refuses the call', async (_, before, says) => {
  const world = project({ tools: { 'p.add_note': { before } } });
  expect(textOf(await (await world.open()).call('p.add_note', { title: 'x' }))).toMatch(says);
  expect(world.server.calls('add_note')).toEqual([]);
});
