import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { tune, undo } from '../../../src/index.ts';
import { replayServer } from '../../suites/hosts/crowd.js';
import { DRIVERS } from '../../suites/hosts/drivers.js';
import { manyTools, project } from '../audit/setups.js';
import { writeHistory } from '../usage/transcripts.js';

const HOSTS = [
  { host: 'claude-code', folder: '~/.claude', settings: { env: { ENABLE_TOOL_SEARCH: 'false' } } },
  { host: 'codex', folder: '~/.codex', settings: { model: 'local-27b' } },
  { host: 'opencode', folder: '~/.config/opencode' },
];
const ORDERS = {
  'by name': (ids) => ids.toSorted(),
  'backwards by name': (ids) => ids.toSorted().reverse(),
};

/** The hosts' files, without what tare keeps for itself. */
function filesOf(world) {
  const files = [world.dir, world.path('~/')]
    .flatMap((folder) => readdirSync(folder, { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((path) => !/[\\/]\.?tare[\\/]|\.jsonl$|\.db/.test(path.slice(world.root.length)));
  return Object.fromEntries(files.map((path) => [path, readFileSync(path, 'utf8')]));
}

test.for(HOSTS.flatMap((each) => Object.keys(ORDERS).map((order) => ({ ...each, order }))))(
  '$host: the changes of two tunes are taken back one at a time, $order, and stay back',
  { timeout: 120_000 },
  async ({ host, folder, settings = {}, order }) => {
    const world = project();
    const servers = Object.fromEntries(
      ['idle', 'busy'].map((name) => [name, replayServer(world, name, { tools: manyTools(6, 300) })]),
    );
    for (const [file, content] of Object.entries(DRIVERS[host].files(servers, settings, world.dir)))
      world.write(file, content);
    for (const name of ['jam', 'tea'])
      world.write(
        `${folder}/skills/${name}/SKILL.md`,
        `---\nname: ${name}\ndescription: ${'Use it for the jars on the shelves. '.repeat(9)}\n---\n`,
      );
    writeHistory(world, host, [{ server: 'busy', tool: 'list_thing1' }]);
    const before = filesOf(world);
    const where = { dir: world.dir, env: world.env, agree: () => true };
    const run = async (more) => (await tune({ ...where, hosts: [host], trust: true, ...more })).hosts[0];
    const appliedBy = async (more) => (await run(more)).changes.flatMap(({ id, applied }) => (applied ? id : []));

    const made = [...(await appliedBy({ skip: ['skill:tea'] })), ...(await appliedBy({ apply: ['*'] }))];
    expect(made.length).toBeGreaterThan(3);
    // Each undo throws where an earlier one has taken its change along.
    for (const id of ORDERS[order](made)) await undo({ ...where, ids: [id] });
    expect(filesOf(world)).toEqual(before);
    const { active, changes } = await run({ agree: undefined });
    expect([active, changes.filter(({ id, chosen }) => chosen && made.includes(id))]).toEqual([[], []]);
  },
);

test.for([
  { host: 'claude-code', skills: '.claude/skills', madeIn: 'sub', seenIn: '.' },
  { host: 'claude-code', skills: '.claude/skills', madeIn: '.', seenIn: '../tree' },
  { host: 'claude-code', skills: '.claude/skills', madeIn: '../tree', seenIn: '.' },
  { host: 'opencode', skills: '.opencode/skills', madeIn: 'sub', seenIn: '.' },
])(
  '$host: a change made in $madeIn is in force in $seenIn, which reads the same file, and stays back in both',
  async ({ host, skills, madeIn, seenIn }) => {
    const world = project();
    const git = (...args) =>
      execFileSync('git', ['-c', 'user.name=A', '-c', 'user.email=a@example.com', ...args], {
        cwd: world.dir,
        env: world.env,
      });
    const skill = `${skills}/jam/SKILL.md`;
    world.write(skill, `---\nname: jam\ndescription: ${'Use it for the jars on the shelves. '.repeat(9)}\n---\n`);
    world.write('sub/notes.txt', '');
    world.write('~/.config/opencode/opencode.json', {});
    git('init', '-q');
    git('add', '.');
    git('commit', '-qm', 'Start');
    git('worktree', 'add', '-q', '../tree');
    utimesSync(world.path(`../tree/${skill}`), 0, 0);
    writeHistory(world, host, [{ tool: 'bash' }]);
    const at = (folder) => ({ dir: world.path(folder), env: world.env, agree: () => true });
    const planIn = async (folder, more) => (await tune({ ...at(folder), hosts: [host], ...more })).hosts[0];
    const lineIn = async (...args) => (await planIn(...args)).changes.find(({ id }) => id === 'skill:jam');

    expect(await lineIn(madeIn)).toMatchObject({ applied: true });
    expect((await planIn(seenIn)).active.map(({ id }) => id)).toContain('skill:jam');
    await undo({ ...at(seenIn), ids: ['skill:jam'] });
    for (const folder of [madeIn, seenIn])
      expect(await lineIn(folder)).toMatchObject({ applied: false, evidence: expect.stringMatching(/took it back/) });
    expect(await lineIn(seenIn, { apply: ['skill:jam'] })).toMatchObject({ applied: true });
  },
);
