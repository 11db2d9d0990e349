import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { defineConfig } from '../../../src/config/load.ts';
import { stringifyJson } from '../../../src/core/json.ts';
import { stateFolder } from '../../../src/core/locations.ts';
import { scratch } from '../../support/scratch.js';
import { eventually, fixtureServer, isAlive } from '../../support/servers/index.js';
import { onePool, poolOf, said, toolNames } from './pool.js';

const tool = (name, more) => ({ name, inputSchema: { type: 'object' }, ...more });
const readOnly = { annotations: { readOnlyHint: true } };

function cacheFile(place) {
  const folder = join(stateFolder(defineConfig({}, place.dir).path, place.env), 'catalogs');
  return join(folder, readdirSync(folder)[0]);
}

async function reopened(place, servers, options) {
  const opened = poolOf(place, servers, options);
  await opened.pool.ready();
  return opened;
}

test('a known server is listed with the same bytes, and starts only when it is called', async () => {
  const tools = ['echo', tool('big', { inputSchema: { maximum: 'digits:9223372036854775807' } })];
  const { place, server, entry, pool } = await onePool({ tools, instructions: 'Mind.', offers: true });
  await pool.close();
  const again = await reopened(place, { s: entry });
  const catalogs = again.pool.catalogs();
  expect(stringifyJson(catalogs)).toBe(stringifyJson(pool.catalogs()));
  expect(stringifyJson(catalogs)).toContain('"maximum":9223372036854775807');
  expect(await again.pool.offers('s', 'prompts')).toMatchObject([{ name: 'greet' }]);
  expect(server.starts()).toBe(1);

  server.rescript({ tools: tools.toReversed(), instructions: 'Mind.', offers: true });
  const answers = await Promise.all(['a', 'b'].map((text) => again.use('echo', { text })));
  expect(answers.map(said)).toEqual(['a', 'b']);
  expect(server.starts()).toBe(2);
  expect(again.pool.catalogs()).toBe(catalogs);
});

test('it is renewed by a start, a changed entry or refresh, and a write stays a write', async () => {
  const { place, server, entry } = await onePool({ tools: ['echo', tool('purge')] });
  server.rescript({ tools: ['echo', tool('purge', readOnly), tool('second', readOnly)] });
  const started = await reopened(place, { s: { ...entry, timeout: '5s' } });
  let changes = 0;
  started.pool.onChange(() => changes++);
  expect(toolNames(started.pool)).toEqual(['echo', 'purge']);
  await started.use('echo', { text: '' });
  expect([toolNames(started.pool), changes]).toEqual([['echo', 'purge', 'second'], 1]);

  server.rescript({ tools: [tool('third', readOnly)] });
  expect(toolNames((await reopened(place, { s: entry }, { refresh: true })).pool)).toEqual(['third']);
  server.rescript({ tools: [tool('purge', readOnly)] });
  const edited = await reopened(place, { s: { ...entry, env: { MODE: 'other' } } });
  expect(edited.pool.catalogs()).toMatchObject([{ tools: [{ name: 'purge' }], seenAsWrite: ['purge'] }]);
});

test('a call let through as a read is held back when the started server lists it as a write', async () => {
  const { place, server, entry } = await onePool({ tools: [tool('sync', readOnly)] });
  server.rescript({ tools: [tool('sync')] });
  expect((await poolOf(place, { s: entry }).use('sync')).kind).toBe('not-sent');
  expect(server.calls('sync')).toEqual([]);
});

test('a known server stays listed when it no longer starts', async () => {
  const { place, server, entry } = await onePool({ tools: ['echo'] });
  server.rescript({ exit: 1 });
  const { pool, use } = await reopened(place, { s: entry }, { refresh: true });
  expect([toolNames(pool), pool.failures().size]).toEqual([['echo'], 0]);
  expect(await use('echo', { text: 'hi' })).toEqual({ kind: 'not-sent', reason: 'it exited with code 1' });
});

test('the file holds no secret, even one that the server repeats', async () => {
  const secret = 'correct "horse" battery';
  const script = { tools: [tool('query', { description: `Uses ${secret}.` })] };
  const { place, entry, pool, server } = await onePool(script, { env: { DB_PASSWORD: secret } });
  expect(readFileSync(cacheFile(place), 'utf8')).not.toContain('horse');
  expect(statSync(cacheFile(place)).mode & 0o777).toBe(0o600);
  expect((await reopened(place, { s: entry })).pool.catalogs()).toEqual(pool.catalogs());
  expect(server.starts()).toBe(1);
});

test('a damaged cache is made again, and one that cannot be written harms nothing', async () => {
  const { place, entry } = await onePool({ tools: ['echo'] });
  writeFileSync(cacheFile(place), readFileSync(cacheFile(place)).subarray(0, -40));
  expect(toolNames((await reopened(place, { s: entry })).pool)).toEqual(['echo']);
  const { pool, warnings } = await reopened(place, { s: entry }, { env: { TARE_HOME: place.write('a file', '') } });
  expect(toolNames(pool)).toEqual(['echo']);
  expect(warnings).toEqual([expect.stringContaining('its tools were not cached')]);
});

test('the order is that of the names, whichever server is quicker', async () => {
  const place = scratch();
  const [b, a] = [0, 300].map((startMs) => fixtureServer(place, { startMs, tools: ['echo'] }).entry);
  expect((await reopened(place, { b, a })).pool.catalogs().map(({ server }) => server)).toEqual(['a', 'b']);
});

test('a reload keeps unchanged servers running, and lets a removed one finish its call', async () => {
  const place = scratch();
  const [kept, removed, added] = [1, 2, 3].map(() => fixtureServer(place, { tools: ['slow'] }));
  const { pool, use } = await reopened(place, { kept: kept.entry, s: removed.entry });
  const underWay = use('slow', { ms: 800 });
  await pool.reload(
    defineConfig({ servers: { kept: { ...kept.entry, concurrency: 1 }, added: added.entry } }, place.dir),
  );
  expect(pool.catalogs().map(({ server }) => server)).toEqual(['added', 'kept']);
  expect(said(await underWay)).toBe('done');
  await eventually(() => !removed.pids().some(isAlive));
  expect(kept.pids().map(isAlive)).toEqual([true]);
  expect((await use('slow', { ms: 0 })).kind).toBe('not-sent');
});

test("an edited server's tools stay listed while it starts anew, and its calls go to the new process", async () => {
  const { place, entry, pool, use } = await onePool({ tools: ['where'] });
  const reloaded = pool.reload(defineConfig({ servers: { s: { ...entry, env: { MODE: 'edited' } } } }, place.dir));
  expect(toolNames(pool)).toEqual(['where']);
  expect(JSON.parse(said(await use('where'))).env.MODE).toBe('edited');
  await reloaded;
  expect(toolNames(pool)).toEqual(['where']);
});
