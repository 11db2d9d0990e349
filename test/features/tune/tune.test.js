import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, existsSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { usage } from '../../../src/features/report/usage-report.ts';
import { undo } from '../../../src/features/setup/undo.ts';
import { tune } from '../../../src/features/tune/tune.ts';
import { replayServer } from '../../suites/hosts/crowd.js';
import { TARE } from '../../support/scratch.js';
import { manyTools, project, skillText } from '../audit/setups.js';
import { WRITERS, writeHistory } from '../usage/transcripts.js';

const SETTINGS = '~/.claude/settings.json';
const BASH = [{ tool: 'Bash' }];

function claudeUser(settings = {}) {
  const world = project();
  world.write(SETTINGS, settings);
  const plan = async (options) =>
    (await tune({ dir: world.dir, env: world.env, hosts: ['claude-code'], trust: true, ...options })).hosts[0];
  const kinds = async (options) => Object.fromEntries((await plan(options)).changes.map(({ id, kind }) => [id, kind]));
  return { ...world, plan, kinds, apply: (options) => plan({ agree: () => true, ...options }) };
}

function installPlugin(world, name, files) {
  const installPath = world.path(`~/.claude/plugins/cache/${name}`);
  for (const [path, content] of Object.entries(files)) world.write(`${installPath}/${path}`, content);
  return [`${name}@market`, [{ installPath }]];
}

describe('what counts as unused', () => {
  test('it takes 14 days and 200 turns', async () => {
    for (const [days, turns, kind] of [
      [15, 14, 'unused'],
      [13, 20, 'tradeoff'],
      [20, 9, 'tradeoff'],
    ]) {
      const world = claudeUser();
      writeHistory(world, 'claude-code', BASH, { days, turns });
      expect((await world.kinds())['tool:Workflow'], `${days} days of ${turns}`).toBe(kind);
    }
  });

  test("use in another project keeps a user's skill, and a project's needs history of its own", async () => {
    const world = claudeUser();
    for (const name of ['jam', 'tea'])
      world.write(`~/.claude/skills/${name}/SKILL.md`, skillText(`${name} with a long description`));
    world.write('.claude/skills/pie/SKILL.md', skillText('pie with a long description'));
    writeHistory(world, 'claude-code', [{ tool: 'Skill', args: { skill: 'jam' } }, { tool: 'Workflow' }], {
      cwd: '/elsewhere',
    });
    const offered = Object.keys(await world.kinds());
    expect(['skill:jam', 'skill:tea', 'skill:pie', 'tool:Workflow'].filter((id) => offered.includes(id))).toEqual([
      'skill:tea',
    ]);
  });

  test('a plugin with hooks stays, and so does a skill that memory names', async () => {
    const world = claudeUser({ enabledPlugins: { 'idle@market': true, 'guard@market': true } });
    const skill = { 'skills/work/SKILL.md': skillText('work with a long description') };
    const plugins = [
      installPlugin(world, 'idle', skill),
      installPlugin(world, 'guard', { ...skill, 'hooks/hooks.json': {} }),
    ];
    world.write('~/.claude/plugins/installed_plugins.json', { plugins: Object.fromEntries(plugins) });
    world.write('~/.claude/skills/rollback/SKILL.md', skillText('rollback with a long description'));
    world.write('CLAUDE.md', 'In an outage, use the `rollback` skill.');
    writeHistory(world, 'claude-code', BASH);
    const offered = Object.entries(await world.kinds({ apply: ['plugin:*'] }));
    // The person could no longer type its skill.
    expect(offered.filter(([id]) => /^plugin:|rollback/.test(id))).toEqual([['plugin:idle@market', 'tradeoff']]);
  });

  test('no change switches off the shell, reading, writing, editing, searching or skill loading', async () => {
    const world = claudeUser({ env: { ENABLE_TOOL_SEARCH: 'false' } });
    writeHistory(world, 'claude-code', [{ tool: 'TaskStop' }]);
    await world.apply({ apply: ['*'] });
    const kept = ['Bash', 'Read', 'Write', 'Edit', 'Glob', 'Grep', 'Skill', 'ToolSearch', 'WebSearch', 'WebFetch'];
    expect(JSON.parse(world.read(SETTINGS)).permissions.deny.filter((rule) => kept.includes(rule))).toEqual([]);
  });
});

describe('the plan', () => {
  test('the savings add up to what the audit says afterwards, and a second run has nothing to do', async () => {
    const world = claudeUser({ env: { ENABLE_TOOL_SEARCH: 'false' } });
    for (let i = 0; i < 30; i++) world.write(`~/.claude/skills/s${i}/SKILL.md`, skillText(`s${i}`));
    writeHistory(world, 'claude-code', BASH);
    const { before, after, changes } = await world.apply({ apply: ['auto-memory'], skip: ['skill:s1*'] });
    const applied = changes.filter((change) => change.applied);
    expect(applied.reduce((sum, { saves }) => sum + saves, 0)).toBe(before - after);
    expect(applied.filter(({ id }) => id.startsWith('skill:s1'))).toEqual([]);
    expect(applied.every(({ dollars }) => dollars > 0)).toBe(true);
    expect((await world.audit({ hosts: ['claude-code'] })).hosts[0].everyTurn).toBe(after);
    expect((await world.plan({ skip: ['skill:s1*'] })).files).toEqual([]);
  });

  test('a switch that backfires is left out', async () => {
    const world = claudeUser();
    writeHistory(world, 'claude-code', [{ tool: 'Workflow' }]);
    const offered = await world.kinds();
    expect([offered['skill:dataviz'], offered['skill:workflow-authoring']]).toEqual(['unused', undefined]);
  });

  test('a mistyped id changes nothing', async () => {
    const world = claudeUser();
    await expect(world.apply({ skip: ['tool:Workflw'] })).rejects.toThrow('Did you mean tool:Workflow?');
  });

  test("the audit's advice is the plan's", async () => {
    const world = claudeUser();
    writeHistory(world, 'claude-code', BASH);
    const { findings } = await world.audit({ hosts: ['claude-code'] });
    const { changes } = await world.plan();
    const advised = findings
      .filter(({ change }) => change)
      .map(({ change, saves, dollars }) => [change, saves, dollars]);
    const rowsOf = (some) => some.map(({ id, saves, dollars }) => [id, saves, dollars]);
    expect(rowsOf(changes)).toEqual(expect.arrayContaining(advised));
    expect(advised).toEqual(expect.arrayContaining(rowsOf(changes.filter(({ chosen }) => chosen))));
    expect(advised.length).toBeGreaterThan(3);
  });

  test('a status line is offered, and never put over another', async () => {
    expect((await claudeUser().kinds()).statusline).toBe('tradeoff');
    expect((await claudeUser({ statusLine: { type: 'command', command: 'mine' } }).kinds()).statusline).toBeUndefined();
  });

  test('a context that grew too large makes earlier compaction a trade-off, until it is set', async () => {
    const world = claudeUser();
    const steps = Array.from({ length: 220 }, (_, i) => ({
      id: `m${i}`,
      usage: { read: 20_000 + 1500 * i, write: 1500, output: 50 },
    }));
    WRITERS['claude-code'](world, steps);
    const { changes } = await world.apply({ apply: ['compact-150k'] });
    expect(changes[0]).toMatchObject({
      id: 'compact-150k',
      kind: 'tradeoff',
      basis: 'simulated',
      applied: true,
    });
    expect(JSON.parse(world.read(SETTINGS)).autoCompactWindow).toBe(183_000);
    expect((await world.kinds())['compact-150k']).toBeUndefined();
  });
});

describe('a section of memory', () => {
  const lines = (line) => `${line}\n`.repeat(90);
  const MEMORY = [
    `# Notes\n\n## Releasing\n\n### Tags\n\n${lines('Tag the build, then upload it.')}`,
    `## Database\n\n${lines('The table has a column for it.')}Never drop a table.\n`,
    `## Code style\n\n${lines('Names are plain and short.')}`,
    `## Review\n\n${lines('Always ask for a second reader.')}`,
  ].join('\n');

  test('it is offered in a project that has no history of its own', async () => {
    const world = claudeUser();
    world.write('CLAUDE.md', MEMORY);
    writeHistory(world, 'claude-code', BASH, { cwd: '/elsewhere' });
    expect((await world.kinds())['memory:releasing']).toBe('tradeoff');
  });

  test('it moves into a skill that says when to load it, unless it holds rules, and undo keeps later edits', async () => {
    const world = claudeUser();
    world.write('CLAUDE.md', MEMORY);
    const { changes } = await world.apply({ apply: ['memory:*'] });
    expect(changes.filter(({ id }) => id.startsWith('memory:')).map(({ id }) => id)).toEqual(['memory:releasing']);
    expect(world.read('.claude/skills/releasing/SKILL.md')).toMatch(
      /Load it before any task that concerns \\"Releasing\\"\. It covers: Tags/,
    );
    expect(world.read('CLAUDE.md')).not.toContain('Tag the build');

    world.write('CLAUDE.md', `${world.read('CLAUDE.md')}One more line.\n`);
    await undo({ dir: world.dir, env: world.env, agree: () => true });
    expect([world.read('CLAUDE.md'), existsSync(world.path('.claude'))]).toEqual([`${MEMORY}One more line.\n`, false]);
  });
});

test('usage shows what a tune really saved, from the conversations before and after it', async () => {
  const world = claudeUser();
  writeHistory(world, 'claude-code', BASH);
  await world.apply();
  const outcome = async () => (await usage({ env: world.env, dir: world.dir })).tuned[0];
  expect((await outcome()).saved).toBeUndefined();
  const later = { session: 'later', start: Date.now() + 1000, cwd: world.dir };
  WRITERS['claude-code'](world, [{ prompt: 'Go on.' }, { id: 'later', usage: { input: 14_000 } }], later);
  const { saved, before, after, changes } = await outcome();
  expect([saved, before, after]).toEqual([6000, 15, 1]);
  expect(changes.reduce((sum, change) => sum + change.saved, 0)).toBeCloseTo(6000, -2);
});

test('bare tare fits one screen, leaves out hosts that are not installed, and says what to run', async () => {
  const world = claudeUser({ hooks: { SessionStart: [{ hooks: [{ type: 'command', command: 'cat notes' }] }] } });
  world.write('AGENTS.md', 'Be brief.');
  writeHistory(world, 'claude-code', BASH);
  const { stdout } = await world.tare([]);
  expect(stdout.trimEnd().split('\n').length).toBeLessThanOrEqual(24);
  expect(stdout).toMatch(
    /^Claude Code costs about \$[\d.]+ a month.*% of the bill.*sends [\d,]+ .*SessionStart hook.*--probe.*The best changes.*Run `tare tune`/s,
  );
  expect(stdout).not.toContain('Codex');
});

test('with nothing ticked, tune --yes says that it changed nothing', async () => {
  const world = claudeUser();
  const { stdout } = await world.tare(['tune', '--host', 'claude-code', '--yes']);
  expect(stdout).toContain('Claude Code is left as it is.\nWhat is not ticked is made only with --apply ID.');
  expect(JSON.parse(world.read(SETTINGS))).toEqual({});
  const applied = await world.tare(['tune', '--host', 'claude-code', '--yes', '--apply', 'auto-memory']);
  expect(applied.stdout).not.toContain('left as it is');
});

test("a small window in the host's settings is judged unasked", async () => {
  const world = project();
  const provider = { local: { models: { tiny: { limit: { context: 4096, output: 512 } } } } };
  world.write('opencode.json', { model: 'local/tiny', provider });
  expect((await world.tare([])).stdout).toContain('It does not fit a window of 4,096');
});

describe('a team', () => {
  function team() {
    const world = project();
    const { command, args } = replayServer(world, 'big', { tools: manyTools(40, 300) });
    for (const [i, name] of ['server.mjs', 'tools.json'].entries()) cpSync(args[i], world.path(name));
    world.write('opencode.json', {
      mcp: { big: { type: 'local', command: [command, world.path('server.mjs'), 'tools.json'] } },
    });
    chmodSync(world.write('~/bin/tare', `#!/bin/sh\nexec "${process.execPath}" "${TARE}" "$@"\n`), 0o755);
    world.env.PATH = `${world.path('~/bin')}:${world.env.PATH}`;
    execFileSync('git', ['init', '--quiet'], { cwd: world.dir, env: world.env });
    return world;
  }

  test.skipIf(process.platform === 'win32')(
    'a shared entry works from a subfolder and, once trusted, in another clone',
    async () => {
      const world = team();
      expect((await world.tare(['init', '--host', 'opencode', '--trust', '--yes', '--shared'])).code).toBe(0);
      expect(JSON.parse(world.read('opencode.json')).mcp.tare.command).toEqual(['tare', 'serve', '--role', 'opencode']);
      expect(world.read('tare.yaml')).not.toMatch(new RegExp(`${world.root}|${process.execPath}`));

      cpSync(world.dir, world.path('~/clone'), { recursive: true });
      const inClone = { cwd: world.write('~/clone/src/file', '').slice(0, -'/file'.length) };
      const findings = async () =>
        (await world.json(['audit', '--host', 'opencode'], inClone)).findings.filter(({ saves }) => !saves);
      expect((await findings())[0].fix).toContain('`tare trust`');
      expect((await world.tare(['serve', '--role', 'opencode'], inClone)).stderr).toContain('`tare trust`');
      expect((await world.tare(['trust'], inClone)).stdout).toContain('big: node ./server.mjs tools.json');
      expect(await findings()).toEqual([]);
      expect((await world.tare(['search', 'thing7', '--role', 'opencode'], inClone)).stdout).toContain('list_thing7');
    },
  );

  test('audit names an entry and a hook whose install has moved, and init mends both', async () => {
    const world = project();
    const gone = [process.execPath, '/gone/dist/tare.js'];
    const config = world.write('tare.yaml', { roles: { 'claude-code': ['*'] } });
    const [command, ...args] = [...gone, 'serve', '--config', config, '--role', 'claude-code'];
    world.write('.mcp.json', { mcpServers: { tare: { command, args } } });
    const hook = { type: 'command', command: `${gone.join(' ')} hook --host claude-code` };
    world.write('.claude/settings.local.json', { hooks: { PreToolUse: [{ hooks: [hook] }] } });
    const moved = async () =>
      (await world.audit({ hosts: ['claude-code'], trust: true })).findings.filter(
        ({ rule }) => rule === 'install-moved',
      );
    expect((await moved()).map(({ fix }) => fix)).toEqual(
      Array(2).fill('Run `tare init --host claude-code` to mend it.'),
    );
    await world.tare(['init', '--host', 'claude-code', '--trust', '--yes']);
    expect(await moved()).toEqual([]);
  });
});
