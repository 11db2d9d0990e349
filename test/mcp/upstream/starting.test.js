import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { describe, expect, test } from 'vitest';
import { listServer } from '../../../src/mcp/upstream/list-server.ts';
import { scratch } from '../../support/scratch.js';
import { FIXTURE, fixtureServer, isAlive } from '../../support/servers/index.js';
import { onePool, poolOf, said } from './pool.js';

function list(place, entry, options) {
  const launch = { transport: 'stdio', args: [], env: {}, cwd: place.dir, ...entry };
  return listServer('s', launch, { env: place.env, timeoutMs: 30_000, ...options });
}

async function listed(script, options) {
  const place = scratch();
  const server = fixtureServer(place, script);
  const catalog = await list(place, server.entry, options).catch((error) => error);
  expect(server.pids().filter(isAlive)).toEqual([]);
  return { catalog, server, names: catalog.tools?.map(({ name }) => name) };
}

describe('finding the era', () => {
  test.each([
    [{ unknownMethod: 'die' }, ['initialize']],
    [{ unknownMethod: 'ignore', version: '2024-11-05' }, ['initialize']],
    [{ era: 'modern' }, ['initialize', 'server/discover']],
  ])('%o is started once', async (script, opening) => {
    const { names, server } = await listed({ ...script, tools: ['echo'] });
    expect(names).toEqual(['echo']);
    expect(server.starts()).toBe(1);
    expect(server.received().flatMap(({ method }) => (/^init|discover/.test(method) ? method : []))).toEqual(opening);
  });

  test('the era is remembered, and found again when the server has changed', async () => {
    const { place, server, entry, pool } = await onePool({ era: 'modern' });
    await pool.close();
    expect(said(await poolOf(place, { s: entry }).use('echo', { text: 'new' }))).toBe('new');
    expect(server.received('initialize')).toHaveLength(1);
    server.rescript({ era: 'legacy' });
    expect(said(await poolOf(place, { s: entry }).use('echo', { text: 'old' }))).toBe('old');
    expect(server.starts()).toBe(3);
  });

  test('`protocol` chooses for a server that speaks both', async () => {
    const { server } = await onePool({ era: 'both' }, { protocol: 'modern' });
    expect(server.received('initialize')).toEqual([]);
  });
});

describe('listing', () => {
  test.each([
    [{ pageSize: 1 }, []],
    [{ cursors: 'stuck' }, ['its pages of tools repeat a cursor']],
    [{ cursors: 'endless' }, ['its pages of tools go on without anything new']],
  ])('pages %o give each tool once', async (script, problems) => {
    const { names, catalog } = await listed({ ...script, tools: ['echo', 'fail', 'echo', 'rows'] });
    expect(names).toEqual(['echo', 'fail', 'rows']);
    expect(catalog.problems).toEqual(problems);
  });

  test('a malformed tool is left out alone', async () => {
    const { names, catalog } = await listed({ tools: [7, { name: 'odd', inputSchema: 'none' }, 'echo'] });
    expect(names).toEqual(['echo']);
    expect(catalog.problems).toEqual([expect.stringContaining('not a JSON object'), expect.stringContaining('"odd"')]);
  });

  test('more tools than the limit are refused', async () => {
    const { catalog } = await listed({ tools: Array.from({ length: 50_001 }, (_, i) => ({ name: `t${i}` })) });
    expect(catalog).toMatchObject({ code: 'server-failed', message: 'it lists more than the limit of 50000 tools' });
  });

  test.each(['warming up\n{"level":"info","id":1}\n', 'warming up'])(
    'noise %j is skipped and reported',
    async (noise) => {
      const { names, catalog } = await listed({ noise, tools: ['echo'] });
      expect(names).toEqual(['echo']);
      expect(catalog.problems).toContain('skipped output that is not MCP: warming up');
    },
  );

  test('a server that hangs is given up and ended, even if it is stubborn', async () => {
    const { catalog } = await listed({ hang: true, stubborn: true }, { timeoutMs: 500 });
    expect(catalog.message).toBe('it did not list its tools within 500ms');
  });
});

describe('launching', () => {
  test('what is missing is named', async () => {
    const place = scratch();
    const fails = (entry) => expect(list(place, entry)).rejects;
    await fails({ command: 'no-such-command' }).toThrow('the command no-such-command was not found on PATH');
    await fails({ command: 'npx -y thing' }).toThrow('move them to `args`');
    await fails({ command: 'node', cwd: place.path('gone') }).toThrow(/its cwd .*gone cannot be used: no such file/);
    await fails({ command: place.write('plain.txt', '') }).toThrow('cannot be run: permission denied');
    await fails({ command: 'a\0b' }).toThrow('cannot be run');
  });

  test('an early exit gives its code and the end of stderr, without secrets or escapes', async () => {
    const place = scratch();
    const stderr = `${'chatter\n'.repeat(9000)}\x1b[31mbad key hunter2-hunter2 or swordfish\x1b[0m\n    at main (x.js:1)\n`;
    const { command, args } = fixtureServer(place, { exit: 3, stderr }).entry;
    const entry = { command, args: [...args, '--', '--password', 'swordfish'], env: { API_KEY: 'hunter2-hunter2' } };
    await expect(list(place, entry)).rejects.toThrow(
      /^it exited with code 3\. Its stderr ends: .*bad key \*\*\* or \*\*\*$/,
    );
  });

  test('a relative script runs in its cwd, on a bare PATH, with only a safe environment', async () => {
    const place = scratch();
    place.write('my servers/start.mjs', `await import(${JSON.stringify(FIXTURE)})`);
    const s = { command: 'node', args: ['start.mjs'], cwd: 'my servers', env: { OWN: '${GIVEN}' } };
    const env = { PATH: '/nowhere', GIVEN: 'mine', CLOUD_SECRET: 'not for it', TARE_OTHER_KEY: 'nor this' };
    const seen = JSON.parse(said(await poolOf(place, { s }, { env }).use('where')));
    expect(seen.cwd).toBe(place.path('my servers'));
    expect(seen.env).toEqual({ HOME: place.home, OWN: 'mine', PATH: `/nowhere:${dirname(process.execPath)}` });

    const inheriting = { ...s, command: process.execPath, inheritEnv: true, env: { FROM: '${TARE_CWD}' } };
    const all = JSON.parse(said(await poolOf(place, { s: inheriting }, { env }).use('where'))).env;
    expect(all).toMatchObject({ CLOUD_SECRET: 'not for it', FROM: process.cwd() });
    expect(all).not.toHaveProperty('TARE_OTHER_KEY');
  });

  test('no shell reads the arguments', async () => {
    const place = scratch();
    const { command, args } = fixtureServer(place).entry;
    await list(place, { command, args: [...args, '; touch made', '$(touch made)'] });
    expect(existsSync(place.path('made'))).toBe(false);
  });
});
