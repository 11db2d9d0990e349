// Each file and tool here carries a mark of its own. The audit must bill exactly the marks that the real host sends.
import { mkdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { survey } from '../../../src/features/audit/survey.ts';
import { chargesOf } from '../../../src/features/audit/weigh-host.ts';
import { replayServer } from './crowd.js';
import { realHost } from './harness.js';

const markOf = (name) => `mark0${name.replace(/[^A-Za-z\d]+/g, '0').toLowerCase()}0end`;
const marksIn = (value) => [...new Set(JSON.stringify(value).match(/mark0[a-z\d]+?0end/g))].sort();

/** A real host in a repository, with ways to write marked files. */
function markedHost(id) {
  const host = realHost(id);
  function repository(root) {
    for (const folder of ['objects', 'refs']) mkdirSync(host.path(`${root}/.git/${folder}`), { recursive: true });
    host.write(`${root}/.git/HEAD`, 'ref: refs/heads/main\n');
  }
  repository('.');
  const memory = (path, more = '') => host.write(path, `${markOf(path)}\n\n${more}\n`);
  const described = (path, fields = '') =>
    host.write(path, `---\n${fields}description: ${markOf(path)}\n---\nDo it.\n`);
  const skill = (folder, fields = '') =>
    described(`${folder}/SKILL.md`, `name: ${folder.split('/').at(-1)}\n${fields}`);
  const agent = (path, fields = '') => described(`${path}.md`, `name: ${path.split('/').at(-1)}\n${fields}`);
  const server = (label, names = ['one']) => {
    const tools = names.map((name) => ({
      name,
      description: markOf(`${label} ${name}`),
      inputSchema: { type: 'object' },
    }));
    return replayServer(host, label, { tools });
  };

  async function expectSameMarks({ env = {}, model = host.model, args, dir = host.dir } = {}) {
    const { turns } = await host.run('Hello.', { env, model, args, cwd: dir });
    const { hosts, findings } = await survey({
      dir,
      env: { ...host.env, ...env },
      hosts: [host.id],
      model,
      trust: true,
    });
    const [{ setup, catalogs }] = hosts;
    const charges = chargesOf(setup, catalogs, { name: 'characters', count: (text) => text.length });
    const sent = marksIn([turns[0].texts, turns[0].tools.filter(({ deferred }) => !deferred)]);
    expect(findings).toEqual([]);
    expect(sent.length).toBeGreaterThan(0);
    expect(marksIn(charges.map(({ text, tool }) => [text, tool]))).toEqual(sent);
  }
  return { ...host, repository, memory, described, skill, agent, server, expectSameMarks };
}

const SKILL_HOMES = ['.claude', '.agents', '.codex', '.gemini', '.opencode', '.config/opencode'];

function writeEveryHostsFiles(host) {
  for (const [i, home] of [...SKILL_HOMES, ...SKILL_HOMES.map((folder) => `~/${folder}`)].entries()) {
    host.skill(`${home}/skills/plain${i}`);
    host.skill(`${home}/skills/group/nested${i}`);
    host.skill(`${home}/skills/manual${i}`, 'disable-model-invocation: true\n');
    host.agent(`${home}/agents/agent${i}`);
    host.described(`${home}/commands/sub/command${i}.md`);
  }
  for (const name of ['AGENTS.md', 'CLAUDE.md', 'GEMINI.md']) {
    host.memory(name, 'See @docs/1.md and `@docs/code.md` and @../outside.md too.');
    for (const folder of ['..', 'sub', '~/.claude', '~/.codex', '~/.gemini', '~/.config/opencode'])
      host.memory(`${folder}/${name}`);
  }
  for (let hop = 1; hop <= 7; hop++) host.memory(`docs/${hop}.md`, `@./${hop + 1}.md`);
  for (const path of ['docs/code.md', '../outside.md', 'CLAUDE.local.md', '.claude/rules/deep/rule.md'])
    host.memory(path);
}

const ALL_SENT = { model: 'claude-opus-4-8', env: { ENABLE_TOOL_SEARCH: 'false' } };

test('Claude Code: files, precedence, plugins and permissions', async () => {
  const host = markedHost('claude-code');
  writeEveryHostsFiles(host);
  for (const home of ['.claude', '~/.claude']) {
    host.skill(`${home}/skills/twice`);
    host.agent(`${home}/agents/twice`);
  }
  host.skill('.claude/skills/by-path', 'paths: ["src/**"]\n');
  host.skill('.claude/skills/overridden');
  host.skill('.claude/skills/denied');
  host.agent('.claude/agents/denied');
  host.write('.claude/rules/by-path.md', `---\npaths: ["src/**"]\n---\n${markOf('path rule')}\n`);
  host.memory('.claude/rules/comment.md', `<!--\n${markOf('comment')}\n-->`);
  host.memory('.claude/rules/excluded.md');
  host.memory(
    `~/.claude/projects/${host.dir.replace(/[^A-Za-z\d]/g, '-')}/memory/MEMORY.md`,
    `${'line\n'.repeat(300)}${markOf('late')}`,
  );

  const plugins = {};
  for (const name of ['on', 'off']) {
    const root = `~/.claude/plugins/cache/market/${name}/1.0.0`;
    plugins[`${name}@market`] = [{ scope: 'user', installPath: host.path(root), version: '1.0.0' }];
    host.write(`${root}/.claude-plugin/plugin.json`, { name, version: '1.0.0' });
    host.write(`${root}/.mcp.json`, { mcpServers: { srv: host.server(`plugin-${name}`) } });
    host.skill(`${root}/skills/skill`);
    host.agent(`${root}/agents/agent`);
    host.described(`${root}/commands/command.md`);
  }
  host.write('~/.claude/plugins/installed_plugins.json', { version: 2, plugins });
  const market = host.path('~/.claude/plugins/marketplaces/market');
  host.write('~/.claude/plugins/known_marketplaces.json', {
    market: {
      source: { source: 'github', repo: 'example/market' },
      installLocation: market,
      lastUpdated: '2026-01-01T00:00:00Z',
    },
  });
  host.write(`${market}/.claude-plugin/marketplace.json`, {
    name: 'market',
    owner: { name: 'Example' },
    plugins: ['on', 'off'].map((name) => ({ name, source: `./${name}` })),
  });

  const servers = (scope, ...names) =>
    Object.fromEntries(names.map((name) => [name, host.server(`${scope}-${name}`, ['one', 'two'])]));
  host.write('~/.claude.json', {
    mcpServers: servers('user', 'a', 'b', 'c', 'paused', 'whole'),
    projects: { [host.dir]: { mcpServers: servers('local', 'a'), disabledMcpServers: ['paused'] } },
  });
  host.write('.mcp.json', { mcpServers: servers('project', 'a', 'b', 'rejected') });
  host.write('../.mcp.json', { mcpServers: servers('parent', 'b', 'above') });
  host.write('~/.claude/settings.json', {
    enableAllProjectMcpServers: true,
    disabledMcpjsonServers: ['rejected'],
    enabledPlugins: { 'on@market': true, 'off@market': false },
    permissions: { allow: ['mcp__c'], deny: ['mcp__c__two', 'mcp__whole', 'Agent(denied)', 'Skill(denied)'] },
    skillOverrides: { overridden: 'off' },
    claudeMdExcludes: ['**/excluded.md'],
  });
  await host.expectSameMarks(ALL_SENT);
});

test('Claude Code: AGENTS.md where there is no CLAUDE.md', async () => {
  const host = markedHost('claude-code');
  for (const path of ['AGENTS.md', '.claude/AGENTS.md', '../AGENTS.md', '~/.claude/CLAUDE.md']) host.memory(path);
  await host.expectSameMarks(ALL_SENT);
});

test('Codex: files, merged entries and allowlists', async () => {
  const host = markedHost('codex');
  writeEveryHostsFiles(host);
  host.memory('AGENTS.override.md', `${'x'.repeat(40_000)} ${markOf('past the limit')}`);
  host.write(
    '~/.codex/agents/role.toml',
    `name = "role"\ndescription = "${markOf('role')}"\ndeveloper_instructions = "Go."\n`,
  );
  host.write('.agents/skills/plain1/agents/openai.yaml', 'policy:\n  allow_implicit_invocation: false\n');
  for (const name of ['on', 'off']) {
    const root = `~/.codex/plugins/cache/market/${name}/1.0.0`;
    host.write(`${root}/.codex-plugin/plugin.json`, { name, version: '1.0.0' });
    host.write(`${root}/.mcp.json`, { mcpServers: { [name]: { ...host.server(`plugin-${name}`), required: true } } });
    host.skill(`${root}/skills/skill`);
  }
  const names = ['one', 'two', 'three'];
  host.configure({
    servers: {
      narrow: { ...host.server('narrow', names), enabled_tools: ['one', 'two'], disabled_tools: ['two'] },
      merged: host.server('merged', names),
      paused: { ...host.server('paused'), enabled: false },
    },
    settings: {
      plugins: { 'on@market': { enabled: true }, 'off@market': { enabled: false } },
      features: { omit_skill_descriptions: false },
      skills: { config: [{ path: host.path('.codex/skills/plain2/SKILL.md'), enabled: false }] },
    },
  });
  host.write('.codex/config.toml', '[mcp_servers.merged]\ndisabled_tools = ["one"]\n');
  await host.expectSameMarks({ model: 'a-local-model' });
});

test('OpenCode: files, merged entries and permissions', async () => {
  const host = markedHost('opencode');
  writeEveryHostsFiles(host);
  host.agent('.opencode/agent/primary', 'mode: primary\n');
  host.skill('.opencode/skill/denied');
  host.skill('extra/named');
  for (const path of ['rules/a.md', 'rules/deep/b.md', 'rules/c.txt']) host.memory(path);
  const names = ['one', 'two', 'three'];
  host.configure({
    servers: { a: host.server('a', names), b: host.server('b', names), paused: host.server('paused') },
    settings: { tools: { 'a_*': false, a_one: true } },
  });
  const { command, args } = host.server('nested', names);
  host.write('.opencode/opencode.jsonc', {
    mcp: { servers: { nested: { type: 'local', command: [command, ...args] } } },
  });
  host.write('opencode.json', {
    mcp: { paused: { enabled: false } },
    permission: { '*_three': 'deny', b_one: 'ask', skill: { denied: 'deny' } },
    agent: { build: { tools: { b_two: false } }, inline: { description: markOf('inline'), mode: 'subagent' } },
    instructions: ['rules/**/*.md'],
    skills: { paths: ['extra'] },
  });
  await host.expectSameMarks();
});

test.for(['repository', 'plain folder'])(
  'OpenCode 2: named instructions above a %s in the home folder',
  async (kind) => {
    const host = markedHost('opencode-2');
    const dir = host.path('~/code/shop/app');
    if (kind === 'repository') host.repository('~/code/shop');
    for (const folder of ['~', '~/code', '~/code/shop', '~/code/shop/app'])
      for (const name of ['AGENTS.md', 'RULES.md', 'docs/a.md']) host.memory(`${folder}/${name}`);
    host.write('~/code/opencode.json', { instructions: ['RULES.md', 'docs/*.md'] });
    await host.expectSameMarks({ dir });
  },
);

test.for(['opencode', 'opencode-2'])('%s: an agent takes its mode from a weaker one of its name', async (id) => {
  const host = markedHost(id);
  host.memory('AGENTS.md');
  const agent = (name, mode) => ({ [name]: { description: markOf(`weaker ${name}`), mode } });
  host.write('opencode.json', { agent: { ...agent('one', 'subagent'), ...agent('two', 'primary') } });
  host.agent('~/.config/opencode/agents/three', 'mode: subagent\n');
  host.agent('~/.config/opencode/agents/four', 'mode: primary\n');
  for (const name of ['one', 'two', 'three', 'four']) host.agent(`.opencode/agents/${name}`);
  await host.expectSameMarks();
});

test('Gemini CLI: files, extensions, lists and policies', async () => {
  const host = markedHost('gemini-cli');
  writeEveryHostsFiles(host);
  const names = ['one', 'two', 'three'];
  for (const name of ['on', 'off']) {
    const root = `~/.gemini/extensions/${name}`;
    host.write(`${root}/gemini-extension.json`, { name, version: '1.0.0', mcpServers: { [name]: host.server(name) } });
    host.memory(`${root}/GEMINI.md`);
    host.skill(`${root}/skills/${name}-skill`);
  }
  host.write('~/.gemini/extensions/extension-enablement.json', { off: { overrides: [`!${host.root}/*`] } });
  host.write('~/.gemini/mcp-server-enablement.json', { paused: { enabled: false } });
  host.write(
    '~/.gemini/policies/own.toml',
    '[[rule]]\nmcpName = "a"\ntoolName = "one"\ndecision = "deny"\npriority = 900\n',
  );
  host.configure({
    servers: {
      a: { ...host.server('a', names), includeTools: ['one', 'two'] },
      b: host.server('user-b'),
      c: host.server('c', names),
      paused: host.server('paused'),
      excluded: host.server('excluded'),
    },
    settings: { mcp: { excluded: ['excluded'] }, skills: { disabled: ['plain1'] }, tools: { exclude: ['mcp_c_two'] } },
  });
  host.write('.gemini/settings.json', {
    mcpServers: { b: { ...host.server('project-b', names), excludeTools: ['three'] } },
    context: { fileName: ['AGENTS.md'] },
  });
  await host.expectSameMarks({ args: ['--yolo'] });
});
