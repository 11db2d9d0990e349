import { execFileSync } from 'node:child_process';
import { appendFileSync, chmodSync, rmSync, symlinkSync, utimesSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { tune } from '../../../src/features/tune/tune.ts';
import { replayServer } from '../../suites/hosts/crowd.js';
import { DRIVERS } from '../../suites/hosts/drivers.js';
import { manyTools, project } from '../audit/setups.js';
import { claudeLines, jsonLines, WRITERS, writeHistory } from '../usage/transcripts.js';

const DAY = 86_400_000;
const HOSTS = {
  'claude-code': { skills: '~/.claude/skills', shell: 'Bash', read: { tool: 'Read', key: 'file_path' } },
  codex: { skills: '~/.codex/skills', shell: 'exec_command', read: { tool: 'exec_command', key: 'cmd' } },
  opencode: { skills: '~/.config/opencode/skills', shell: 'bash', read: { tool: 'read', key: 'filePath' } },
  'gemini-cli': {
    skills: '~/.gemini/skills',
    shell: 'run_shell_command',
    read: { tool: 'read_file', key: 'file_path' },
  },
};

const listedText = (name, body = '', fields = '') =>
  `---\nname: ${name}\ndescription: ${'Use it when the user asks about the jars on the shelves. '.repeat(3)}\n${fields}---\n${body}\n`;

function user(host = 'claude-code') {
  const world = project();
  // Codex would keep the tools of a newer model behind its search, where they cost next to nothing.
  const settings = host === 'codex' ? { model: 'local-27b' } : {};
  function configure(names, more = {}) {
    const tools = manyTools(4, 200);
    const servers = Object.fromEntries(
      names.map((name, i) => [name, replayServer(world, `s${i}`, { tools, ...more[name] })]),
    );
    for (const [file, content] of Object.entries(DRIVERS[host].files(servers, settings, world.dir)))
      world.write(file, content);
  }
  configure([]);
  const plan = async () =>
    (
      await tune({
        dir: world.dir,
        env: world.env,
        hosts: [host],
        trust: true,
        skip: ['gateway', 'tool-search*'],
        apply: ['skill:*', 'plugin:*'],
      })
    ).hosts[0];
  let sessions = 0;
  return {
    ...world,
    configure,
    plan,
    skill: (name, ...more) => world.write(`${HOSTS[host].skills}/${name}/SKILL.md`, listedText(name, ...more)),
    month: (options) => writeHistory(world, host, [{ tool: HOSTS[host].shell }], options),
    /** One more conversation, of one turn. */
    turn(calls, options, prompt = 'Go.') {
      const id = `more-${++sessions}`;
      const steps = [
        { prompt },
        { id, usage: { input: 20_000 }, calls: calls.map((call, i) => ({ id: `${id}-${i}`, ...call })) },
      ];
      return WRITERS[host](world, steps, { session: id, start: Date.now() - DAY, cwd: world.dir, ...options });
    },
    /** The kinds of the changes with these ids. */
    async kinds(...ids) {
      const { changes } = await plan();
      return ids.map((id) => changes.find((change) => change.id === id)?.kind);
    },
  };
}

describe.for(Object.keys(HOSTS))('%s', (host) => {
  test('a skill is unused only if it was there, was never read, and no other names it', async () => {
    const world = user(host);
    for (const name of ['idle', 'named']) world.skill(name);
    const { tool, key } = HOSTS[host].read;
    const read = world.skill('read', 'Then load the named skill.');
    world.month();
    world.turn([{ tool, args: { [key]: key === 'cmd' ? `rg jars '${read}'` : read } }]);
    world.skill('new');
    // These two cannot hide a skill from the model alone.
    const kind = host === 'codex' || host === 'gemini-cli' ? 'tradeoff' : 'unused';
    expect(await world.kinds('skill:idle', 'skill:read', 'skill:named', 'skill:new')).toEqual([
      kind,
      undefined,
      undefined,
      undefined,
    ]);
  });

  test('a server is unused only if it was there, and not called in the spelling of the host or named', async () => {
    const world = user(host);
    const names = ['idle', 'café', 'named'];
    world.configure(names);
    world.skill('jam', 'Ask the `named` server first.');
    world.month();
    world.turn([{ server: 'caf_', tool: manyTools(1)[0].name }]);
    expect(await world.kinds(...names.map((name) => `server:${name}`))).toEqual(['unused', undefined, undefined]);
    world.configure([...names, 'new']);
    expect(await world.kinds('server:new')).toEqual(['tradeoff']);
  });

  test('a server that has prompts to type loses only its tools, and one that only declares them goes', async () => {
    const world = user(host);
    world.configure(['typed', 'declared'], { typed: { prompts: [{ name: 'review' }] }, declared: { prompts: [] } });
    // Tools that are held back cost too little to lose.
    world.env.ENABLE_TOOL_SEARCH = 'false';
    world.month();
    const kinds = await world.kinds('server:typed', 'allowlist:typed', 'server:declared');
    expect(kinds).toEqual([undefined, 'unused', 'unused']);
  });

  test("what another project's memory or skill names stays, since the switch holds there too", async () => {
    const world = user(host);
    world.configure(['idle', 'remembered', 'needed']);
    const memory = { 'claude-code': 'CLAUDE.md', 'gemini-cli': 'GEMINI.md' }[host] ?? 'AGENTS.md';
    world.write(`../other/${memory}`, 'After a failed release, ask the `remembered` server.');
    const folder = host === 'claude-code' ? '.claude' : '.agents';
    world.write(`../other/${folder}/skills/jam/SKILL.md`, listedText('jam', 'Ask the `needed` server.'));
    world.write('~/.gemini/tmp/p/.project_root', world.path('../other'));
    world.write('~/.gemini/trustedFolders.json', { [world.root]: 'TRUST_FOLDER' });
    world.month({ cwd: world.path('../other') });
    const kinds = await world.kinds('server:idle', 'server:remembered', 'server:needed');
    expect(kinds).toEqual(['unused', undefined, undefined]);
  });
});

test.for([
  { host: 'gemini-cli', brings: 'commands/review.toml', kind: undefined },
  { host: 'gemini-cli', prompts: [{ name: 'review' }], kind: 'tradeoff' },
  { host: 'gemini-cli', kind: 'unused' },
  { host: 'claude-code', brings: 'output-styles/terse.md', kind: undefined },
  { host: 'claude-code', kind: 'unused' },
])('a plugin of $host with an idle server, $brings and $prompts is $kind', async ({ host, brings, prompts, kind }) => {
  const world = user(host);
  const mcpServers = { shelf: replayServer(world, 'shelf', { tools: manyTools(40, 200), prompts }) };
  const root = host === 'gemini-cli' ? '~/.gemini/extensions/jars' : '~/.claude/plugins/cache/jars';
  const id = host === 'gemini-cli' ? 'jars' : 'jars@market';
  if (host === 'gemini-cli') world.write(`${root}/gemini-extension.json`, { name: id, version: '1', mcpServers });
  else {
    world.write(`${root}/.mcp.json`, { mcpServers });
    const plugins = { [id]: [{ scope: 'user', installPath: world.path(root) }] };
    world.write('~/.claude/plugins/installed_plugins.json', { version: 2, plugins });
    world.write('~/.claude/settings.json', { enabledPlugins: { [id]: true } });
  }
  if (brings) world.write(`${root}/${brings}`, '');
  world.month();
  expect(await world.kinds(`plugin:${id}`)).toEqual([kind]);
});

test('a switch in a file above the project goes by the use in its neighbours too', async () => {
  const world = user('opencode');
  const entryOf = (name) => {
    const { command, args } = replayServer(world, name, { tools: manyTools(4, 200) });
    return { type: 'local', command: [command, ...args], codemode: false };
  };
  const file = world.write('../opencode.json', { mcp: { servers: { idle: entryOf('idle'), busy: entryOf('busy') } } });
  utimesSync(file, 0, 0);
  world.write('../neighbour/notes.txt', '');
  world.month();
  world.turn([{ server: 'busy', tool: manyTools(1)[0].name }], { cwd: world.path('../neighbour') });
  // Version 2 has the switch in the server's own entry.
  const bin = world.write('~/bin/opencode', '#!/bin/sh\necho 2.0.0');
  chmodSync(bin, 0o755);
  world.env.PATH += `:${world.path('~/bin')}`;
  expect(await world.kinds('server:idle', 'server:busy')).toEqual(['unused', undefined]);
});

test('it takes days of use, not a span, and recent ones', async () => {
  for (const daysAgo of [[1, 30], Array.from({ length: 20 }, (_, i) => 100 + i)]) {
    const world = user();
    for (const day of daysAgo) {
      const steps = Array.from({ length: 150 }, (_, i) => ({ id: `${day}-${i}`, usage: { input: 20_000 } }));
      WRITERS['claude-code'](world, steps, { session: `day-${day}`, start: Date.now() - day * DAY });
    }
    expect(await world.kinds('tool:Workflow')).toEqual(['tradeoff']);
  }
});

/** Adds lines to the start of each conversation of `month`. */
function withLines(world, lines, days = 15) {
  for (let day = 1; day <= days; day++) {
    const file = `~/.claude/projects/p/${world.dir.length}-day-${day}.jsonl`;
    world.write(file, jsonLines(lines) + world.read(file));
  }
}

const attached = (attachment) => ({ type: 'attachment', attachment });

test("where a transcript lists what was offered, that list decides, whatever the files' age", async () => {
  const world = user();
  world.skill('unlisted');
  world.month();
  world.skill('listed');
  withLines(world, [
    attached({ type: 'skill_listing', content: '- listed: Use it.\n- other' }),
    { type: 'api-request-shape', shape: { tools: [{ name: 'Bash' }, { name: 'Workflow' }] } },
  ]);
  expect(await world.kinds('skill:listed', 'skill:unlisted', 'tool:Workflow', 'tool:ScheduleWakeup')).toEqual([
    'unused',
    undefined,
    'unused',
    'tradeoff',
  ]);
});

test('days on a version that lacked a tool do not count', async () => {
  const world = user();
  world.month();
  withLines(world, [{ type: 'system', version: '2.1.100' }]);
  world.turn([], { version: '2.1.358', start: Date.now() - 1000_000 });
  expect(await world.kinds('tool:Workflow')).toEqual(['tradeoff']);
});

test('a typed command, a resource, the main agent and a front matter each keep their thing', async () => {
  const world = user();
  world.configure(['idle', 'docs', 'attached', 'depot']);
  for (const name of ['idle', 'chief', 'default', 'helper'])
    world.write(`~/.claude/agents/${name}.md`, listedText(name));
  world.write('~/.claude/settings.json', { agent: 'default' });
  world.skill('guide', 'ScheduleWakeup tools are handy.');
  world.skill('forked', '', 'context: fork\nagent: helper\nallowed-tools: mcp__depot__*, Workflow\n');
  world.month();
  world.turn([], {}, 'Read @docs:file://guide.md first.');
  // A forked skill leaves no turn in its own conversation.
  const lines = [
    { type: 'agent-setting', agentSetting: 'chief' },
    attached({ type: 'mcp_resource', server: 'attached' }),
  ];
  world.write('~/.claude/projects/p/typed.jsonl', jsonLines([...lines, ...claudeLines([{ prompt: '/forked now' }])]));
  const { changes } = await world.plan();
  const unused = changes.flatMap(({ id, kind }) =>
    kind === 'unused' && /^(server|agent):|forked|Workflow|Wakeup/.test(id) ? id : [],
  );
  expect(unused.sort()).toEqual(['agent:idle', 'server:idle', 'tool:ScheduleWakeup']);
});

test('no verdict says of a skill that was read that it was not loaded', async () => {
  const world = user();
  world.skill('idle');
  const read = world.skill('read');
  world.month();
  world.turn([{ tool: 'Bash', args: { command: `cat '${read}'` } }]);
  const { stdout } = await world.tare(['usage', '--by', 'skill', '--csv']);
  expect(stdout).toMatch(/^idle,.*,drop,not loaded in/m);
  expect(stdout).toMatch(/^read,.*,keep,`tare tune` leaves it on/m);
});

test("use in a worktree keeps the project's skill, also once the worktree is gone, and use elsewhere does not", async () => {
  const world = user();
  for (const name of ['jam', 'tea', 'pie']) world.write(`.claude/skills/${name}/SKILL.md`, listedText(name));
  world.write('.git/worktrees/tree/HEAD', '');
  world.write('../tree/.git', `gitdir: ${world.path('.git/worktrees/tree')}\n`);
  world.write('../other/.git/HEAD', '');
  world.month();
  for (const [skill, folder] of [
    ['jam', '../tree'],
    ['tea', '../removed'],
    ['pie', '../other'],
  ])
    world.turn([{ tool: 'Skill', args: { skill } }], { cwd: world.path(folder) });
  expect(await world.kinds('skill:jam', 'skill:tea', 'skill:pie')).toEqual([undefined, undefined, 'unused']);
});

test('a torn transcript proves nothing, what its torn line names is kept, and an unreadable one stops all', async () => {
  const world = user();
  world.month({ days: 16 });
  const tear = (day, text) =>
    appendFileSync(world.path(`~/.claude/projects/p/${world.dir.length}-day-${day}.jsonl`), text);
  tear(1, '{"type":"assistant","message":{"content":[{"type":"tool_use","name":"ScheduleWakeup","inp');
  expect(await world.kinds('tool:Workflow', 'tool:ScheduleWakeup')).toEqual(['unused', undefined]);
  const garbled = world.write('~/.claude/projects/p/garbled.jsonl', '\0\0\0\0');
  expect(await world.kinds('tool:Workflow')).toEqual(['tradeoff']);
  rmSync(garbled);
  expect(await world.kinds('tool:Workflow')).toEqual(['unused']);
  for (const day of [2, 3, 4, 5]) tear(day, '{"type":');
  expect(await world.kinds('tool:Workflow')).toEqual(['tradeoff']);
});

test.skipIf(process.platform === 'win32').for([
  { host: 'claude-code', damage: (world) => symlinkSync('loop', world.path('~/.claude/projects/loop')) },
  {
    host: 'opencode',
    damage: (world) => world.write('~/.local/share/opencode/opencode-beta.db', 'no database '.repeat(50)),
  },
])('on $host, a folder or database that cannot be read stops all', async ({ host, damage }) => {
  const world = user(host);
  world.skill('idle');
  world.month();
  expect(await world.kinds('skill:idle')).toEqual(['unused']);
  damage(world);
  const { changes, findings } = await world.plan();
  expect(changes.filter(({ kind }) => kind === 'unused')).toEqual([]);
  expect(findings.map(({ rule }) => rule)).toContain('unreadable-history');
});

describe.skipIf(process.platform === 'win32').for([
  { host: 'claude-code', skills: '.claude/skills' },
  { host: 'opencode', skills: '.opencode/skills' },
])('git, on $host', ({ host, skills }) => {
  test("a project's new settings stay out of it, and what it tracks is not changed unasked", async () => {
    const world = user(host);
    const git = (...args) => execFileSync('git', args, { cwd: world.dir, env: world.env, encoding: 'utf8' });
    git('init', '-q');
    for (const name of ['idle', 'other']) world.write(`${skills}/${name}/SKILL.md`, listedText(name));
    git('add', '.');
    world.month();
    const before = git('status', '--porcelain', '-uall');
    const options = { dir: world.dir, env: world.env, hosts: [host], trust: true, agree: () => true };
    const [{ files }] = (await tune({ ...options, apply: ['skill:idle'], skip: ['skill:other'] })).hosts;
    const made = files.map(({ path }) => path).filter((path) => path.startsWith(world.dir));
    expect([made.length, git('status', '--porcelain', '-uall')]).toEqual([1, before]);
    git('add', '-f', ...made);
    expect((await world.plan()).changes.find(({ id }) => id === 'skill:other')).toMatchObject({
      kind: 'tradeoff',
      givesUp: expect.stringContaining('your team'),
    });
  });
});
