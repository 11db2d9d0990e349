import { existsSync, readdirSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { undo } from '../../../src/features/setup/undo.ts';
import { project } from '../audit/setups.js';
import { writeHistory } from '../usage/transcripts.js';

const MEMORY = `# Notes\n\n## Releasing\n\n${'Tag the build, then upload it.\n'.repeat(90)}`;
const SKILL = '.claude/skills/releasing/SKILL.md';

/** Kills the process that loads it, just before a file whose path matches KILL_AT would take its place. */
const KILLER = `
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
const rename = fs.renameSync;
fs.renameSync = (from, to) => (RegExp(process.env.KILL_AT).test(to) ? process.kill(process.pid, 'SIGKILL') : rename(from, to));
syncBuiltinESMExports();`;

const TUNE = ['tune', '--host', 'claude-code', '--yes', '--apply', 'memory:*', '--apply', 'minimal'];

async function killedBefore(KILL_AT) {
  const world = project();
  world.write('~/.claude/settings.json', {});
  world.write('CLAUDE.md', MEMORY);
  writeHistory(world, 'claude-code', [{ tool: 'Bash' }]);
  const env = { KILL_AT, NODE_OPTIONS: `--import ${pathToFileURL(world.write('~/killer.mjs', KILLER))}` };
  const { code, stderr } = await world.tare(TUNE, { env });
  expect(code, stderr).toBe(null);
  return world;
}

async function expectUndone(world) {
  await undo({ dir: world.dir, env: world.env, agree: () => true });
  expect([world.read('CLAUDE.md'), existsSync(world.path(SKILL))]).toEqual([MEMORY, false]);
  expect(JSON.parse(world.read('~/.claude/settings.json'))).toEqual({});
  expect(readdirSync(world.dir)).toEqual(['CLAUDE.md']);
}

test.for(['SKILL.md$', 'CLAUDE.md$', 'backups/[\\w-]+\\.json$'])(
  'a tune that is killed before %s loses no text, and undo takes it back',
  async (place) => {
    const world = await killedBefore(place);
    const hasMoved = world.read('CLAUDE.md') !== MEMORY;
    expect(world.read(hasMoved ? SKILL : 'CLAUDE.md')).toContain('Tag the build');
    await expectUndone(world);
  },
);

test.for(['SKILL.md$', 'settings.json$', 'CLAUDE.md$'])(
  'what a kill before %s left half written is not in force, and the same command makes it whole',
  async (place) => {
    const world = await killedBefore(place);
    const { hosts } = await world.json(['tune', '--dry-run']);
    expect(hosts[0].active.map(({ id }) => id)).not.toContain('memory:releasing');
    await world.tare(TUNE);
    expect(readdirSync(world.path('.claude/skills'), { recursive: true })).toEqual(['releasing', 'releasing/SKILL.md']);
    expect(world.read('CLAUDE.md')).toContain(SKILL);
    expect(world.read('~/.claude/settings.json')).toContain('Agent(minimal)');
    await expectUndone(world);
  },
);
