import { execFileSync, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readBackups, writeWithBackup } from '../../../src/features/setup/backups.ts';
import { changeStatus, forgetTakenBack } from '../../../src/features/setup/change-status.ts';
import { inSafeOrder, planEdits } from '../../../src/features/setup/changes.ts';
import { takeBackAtOnce, undo } from '../../../src/features/setup/undo.ts';
import { scratch, TARE } from '../../support/scratch.js';

const SETTINGS = '~/.claude/settings.json';
const OWN_SETTINGS = '{\n  // mine\n  "permissions": { "deny": ["Mine"], "skill": "ask" }\n}\n';
const MEMORY = '# Notes\n\n## Jars\nLong.\n\n## Lids\nLonger.\n';

/** A project with some changes to choose from, which are applied as tune applies them. */
function place() {
  const world = scratch();
  world.write(SETTINGS, OWN_SETTINGS);
  world.write('CLAUDE.md', MEMORY);
  const json = (path, ...edits) => ({ path: world.path(path), format: 'json', edits });
  const text = (path, from, to) => ({
    path: world.path(path),
    format: 'text',
    edits: [],
    replacements: [{ from, to }],
  });
  const deny = (value) => ({ op: 'append', keys: ['permissions', 'deny'], value });
  const set = (keys, value) => ({ op: 'set', keys: keys.split('.'), value });
  const section = (name, body) => [
    text(`.claude/skills/${name}/SKILL.md`, '', body),
    text('CLAUDE.md', body, `See ${name}.\n`),
  ];
  const CHANGES = {
    'tool:A': ['user', json(SETTINGS, deny('A'), deny('Mine'))],
    'tool:B': ['user', json(SETTINGS, deny('B'))],
    'skill:a': ['user', json(SETTINGS, set('permissions.skill', { '*': 'ask' }), set('permissions.skill.a', 'deny'))],
    'skill:b': ['user', json(SETTINGS, set('permissions.skill.b', 'deny'))],
    'compact-150k': ['user', json(SETTINGS, set('window', 150))],
    'compact-200k': ['user', json(SETTINGS, set('window', 200))],
    'server:s': ['project', json('.claude/settings.local.json', set('off', true))],
    'memory:jars': ['project', ...section('jars', 'Long.\n')],
    'memory:lids': ['project', ...section('lids', 'Longer.\n')],
    mod: [
      'user',
      text('~/mods/a/hooks/one.js', '', '1'),
      text('~/mods/a/two.json', '', '2'),
      json(SETTINGS, set('mods.a', true)),
    ],
  };
  const planOf = (ids) => planEdits(ids.flatMap((id) => CHANGES[id].slice(1)));
  function apply(...ids) {
    const tuned = ids.map((id) => ({
      id,
      message: `Make ${id}`,
      saves: 1,
      scope: CHANGES[id][0],
      files: CHANGES[id].slice(1),
    }));
    const backup = writeWithBackup(
      { host: 'claude-code', dir: world.dir, gateways: [], tuned },
      planOf(ids),
      world.env,
    );
    forgetTakenBack('claude-code', ids, world);
    return backup;
  }
  function status(dir = world.dir) {
    const { inForce, takenBack } = changeStatus('claude-code', { dir, env: world.env });
    return { inForce: inForce.map(({ id }) => id), takenBack };
  }
  const tree = () =>
    fs
      .readdirSync(world.root, { recursive: true })
      .filter((name) => !/^(?:home\/\.local|path-)/.test(name))
      .sort()
      .map((name) => [name, fs.statSync(join(world.root, name)).isFile() && world.read(join(world.root, name))]);
  const back = (ids, dir = world.dir) => undo({ ids, dir, env: world.env, agree: () => true });
  return { ...world, apply, planOf, status, tree, back };
}

test('changes go back one by one in any order, and the last leaves every byte as it was', async () => {
  const ids = [
    'tool:A',
    'tool:B',
    'skill:a',
    'skill:b',
    'compact-150k',
    'server:s',
    'memory:jars',
    'memory:lids',
    'mod',
  ];
  const property = fc.asyncProperty(fc.shuffledSubarray(ids, { minLength: ids.length }), async (order) => {
    const here = place();
    const before = here.tree();
    here.apply(...ids);
    for (const [i, id] of order.entries()) {
      await here.back([id]);
      const gone = order.slice(0, i + 1);
      expect(here.status()).toEqual({ inForce: ids.filter((each) => !gone.includes(each)), takenBack: gone });
      expect(here.read(SETTINGS)).toContain('"Mine"');
    }
    expect([here.tree(), readBackups(here.env)]).toEqual([before, []]);
  });
  await fc.assert(property, { seed: 23, numRuns: 8 });
});

test('what a person took back stays back, through an undo of all, until it is asked for again', async () => {
  const here = place();
  here.apply('tool:A', 'tool:B', 'compact-150k', 'server:s');
  here.write(SETTINGS, here.read(SETTINGS).replace(/,\s*"B"/, ''));
  await here.back(['server:*']);
  expect(here.status()).toEqual({ inForce: ['tool:A', 'compact-150k'], takenBack: ['server:s', 'tool:B'] });
  await here.back([]);
  expect(here.status()).toEqual({ inForce: [], takenBack: ['server:s', 'tool:B'] });
  expect(here.status(here.home).takenBack).toEqual(['tool:B']);
  here.apply('tool:B');
  expect(here.status()).toEqual({ inForce: ['tool:B'], takenBack: ['server:s'] });
});

test('a change that tare replaced, that the host rejected or that a kill cut short is not one that a person took back', async () => {
  const here = place();
  here.apply('compact-150k');
  takeBackAtOnce(here.apply('compact-200k', 'tool:A'), ['tool:A'], here.env);
  const killed = here.apply('server:s');
  fs.renameSync(killed, killed.replace('.json', '.unfinished.json'));
  fs.rmSync(here.path('.claude/settings.local.json'));
  expect(here.status()).toEqual({ inForce: ['compact-200k'], takenBack: [] });
  await here.back(['compact-200k']);
  expect(here.status().inForce).toEqual(['compact-150k']);
});

test('an id that is not in force changes nothing, and the command names the nearest', async () => {
  const here = place();
  here.apply('tool:A', 'mod');
  const wrong = await here.tare(['undo', 'tool:A', 'mods', '--yes']);
  expect([wrong.code, wrong.stderr]).toEqual([2, expect.stringContaining('Did you mean mod?')]);
  expect((await here.tare(['undo', 'mod', '--yes'])).stdout).toContain('  mod: Make mod');
  expect([here.status().inForce, fs.existsSync(here.path('~/mods'))]).toEqual([['tool:A'], false]);
});

test("the user's files are restored once the project is gone, even from a shell that still stands in it", () => {
  const here = place();
  here.apply('tool:A', 'memory:jars');
  const script = 'rm -r "$PWD" && exec "$0" "$1" undo --yes';
  const { stderr } = spawnSync('sh', ['-c', script, process.execPath, TARE], {
    cwd: here.dir,
    env: here.env,
    encoding: 'utf8',
  });
  expect([stderr, here.read(SETTINGS), fs.existsSync(here.dir)]).toEqual(['', OWN_SETTINGS, false]);
});

test('a project that only moved keeps its way back', async () => {
  const here = place();
  here.apply('tool:A', 'memory:jars');
  const moved = join(here.root, 'moved');
  fs.renameSync(here.dir, moved);
  await here.back([], here.home);
  await here.back(['memory:jars'], moved);
  expect([fs.readdirSync(moved), here.read(join(moved, 'CLAUDE.md'))]).toEqual([['CLAUDE.md'], MEMORY]);
});

test.for(['a checkout', 'a worktree'])('a personal file stays out of git in %s', async (kind) => {
  const here = place();
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=a', '-c', 'user.email=a@b', ...args], {
      cwd: here.dir,
      env: here.env,
      encoding: 'utf8',
    });
  const main = kind === 'a checkout' ? here.dir : join(here.root, 'main');
  git('init', '-q', main);
  if (main !== here.dir) {
    git('-C', main, 'commit', '-qm', 'a', '--allow-empty');
    fs.rmSync(here.path('CLAUDE.md'));
    git('-C', main, 'worktree', 'add', '-qb', 'other', here.dir);
  }
  // A list in Latin-1 with no last line break.
  fs.writeFileSync(join(main, '.git/info/exclude'), 'caf\xe9', 'latin1');
  const state = () => [git('status', '--short'), fs.readFileSync(join(main, '.git/info/exclude'))];
  const before = state();
  here.apply('server:s');
  expect(state()[0]).toBe(before[0]);
  await here.back([]);
  expect(state()).toEqual(before);
});

test('every skill is written before the memory file that points at it, and removed after it', () => {
  const planned = place().planOf(['memory:jars', 'memory:lids']);
  const names = (changes) => inSafeOrder(changes).map(({ path }) => path.split('/').at(-1));
  expect(names(planned)).toEqual(['SKILL.md', 'SKILL.md', 'CLAUDE.md']);
  const reversed = planned.map((file) => ({ ...file, before: file.after, after: file.before }));
  expect(names(reversed)).toEqual(['CLAUDE.md', 'SKILL.md', 'SKILL.md']);
});

test('a read-only file stops the whole change before anything is written', () => {
  const here = place();
  fs.chmodSync(here.path(SETTINGS), 0o444);
  const before = here.tree();
  expect(() => here.apply('memory:jars', 'tool:A')).toThrow(/settings\.json: is read-only/);
  expect([here.tree(), readBackups(here.env)]).toEqual([before, []]);
});
