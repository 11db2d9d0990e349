// Each way to use a thing without a call of the model, as the real host writes it down.
import { expect, onTestFinished, test } from 'vitest';
import { observe } from '../../../src/features/usage/observe.ts';
import { writeHistory } from '../../features/usage/transcripts.js';
import { finished } from '../../support/scratch.js';
import { packagedServer, replayServer } from './crowd.js';
import { inTurn, realHost } from './harness.js';

const listed = (name, fields = '') =>
  `---\nname: ${name}\ndescription: Use it for the ${name}.\n${fields}---\nCount them.\n`;

/** What the transcripts show to have been offered, and used, of these keys. */
async function evidenceOf({ id, dir, env }, keys) {
  const { evidence } = (await observe({ dir, env, hosts: [id] }, { wholeLog: false })).observed;
  return {
    offered: keys.filter((key) =>
      evidence.some(({ listings }) => [...listings.keys()].some((each) => each.keys.has(key))),
    ),
    used: keys.filter((key) => evidence.some(({ used }) => used.has(key))),
  };
}

test('Claude Code: a forked skill, a command, a resource, a prompt, a mention and the main agent', async () => {
  const host = realHost('claude-code');
  const server = packagedServer('@modelcontextprotocol/server-everything');
  host.configure({ servers: { docs: server, prompts: server, idle: server } });
  host.write('~/.claude/skills/forked/SKILL.md', listed('forked', 'context: fork\n'));
  host.write('~/.claude/skills/idle/SKILL.md', listed('idle'));
  host.write('~/.claude/commands/deep/typed.md', listed('typed'));
  for (const name of ['helper', 'chief', 'idle']) host.write(`~/.claude/agents/${name}.md`, listed(name));
  for (const prompt of ['/forked now', '/deep:typed now', '/mcp__prompts__simple-prompt']) await host.run(prompt);
  await host.run('See @docs:demo://resource/static/document/architecture.md and @agent-helper', {
    args: ['--agent', 'chief'],
  });
  const used = ['skill forked', 'skill typed', 'server docs', 'server prompts', 'agent helper', 'agent chief'];
  const offered = [...used, 'skill idle', 'server idle', 'agent idle', 'tool hostworkflow'];
  expect(await evidenceOf(host, offered)).toEqual({ offered, used });
});

test('Codex: its list of skills, and one that is typed', async () => {
  const host = realHost('codex');
  for (const name of ['typed', 'idle']) host.write(`~/.codex/skills/${name}/SKILL.md`, listed(name));
  await host.run('Use $typed now');
  const offered = ['skill typed', 'skill idle'];
  expect(await evidenceOf(host, offered)).toEqual({ offered, used: ['skill typed'] });
});

test('OpenCode: a skill as a command, and the main agent', async () => {
  const host = realHost('opencode');
  for (const name of ['typed', 'idle']) host.write(`~/.config/opencode/skills/${name}/SKILL.md`, listed(name));
  host.write('~/.config/opencode/agents/chief.md', listed('chief'));
  // A skill that is denied to the model can still be typed, so to deny it takes nothing from the person.
  host.configure({ settings: { permission: { skill: { typed: 'deny' } } } });
  await host.run('', { argv: ['run', '--title', 'test', '--command', 'typed', '--agent', 'chief', 'now'] });
  const used = ['skill typed', 'agent chief'];
  expect((await evidenceOf(host, [...used, 'skill idle'])).used).toEqual(used);
});

test('Copilot CLI: the main agent', async () => {
  const host = realHost('copilot');
  host.write('~/.copilot/agents/chief.agent.md', listed('chief'));
  await host.run('Go.', { args: ['--agent', 'chief'] });
  expect((await evidenceOf(host, ['agent chief'])).used).toEqual(['agent chief']);
});

const URI = 'demo://resource/static/document/architecture.md';

test('Gemini CLI: a resource that the model reads by its URI alone, and a skill that is typed', async () => {
  const host = realHost('gemini-cli');
  const idle = replayServer(host, 'idle', { tools: [], resources: [] });
  host.configure({ servers: { docs: packagedServer('@modelcontextprotocol/server-everything'), idle } });
  for (const name of ['typed', 'idle']) host.write(`~/.gemini/skills/${name}/SKILL.md`, listed(name));
  const script = inTurn({ call: { name: 'read_mcp_resource', args: { uri: URI } } }, { text: 'Done.' });
  await host.run('Go.', { script, args: ['--approval-mode=yolo'] });
  await host.run('/typed now', { args: ['--approval-mode=yolo'] });
  const used = ['server docs', 'skill typed'];
  expect((await evidenceOf(host, [...used, 'server idle', 'skill idle'])).used).toEqual(used);
});

test.for([
  { id: 'claude-code', prompt: '/mcp__docs__simple-prompt' },
  { id: 'gemini-cli', prompt: '/simple-prompt' },
  { id: 'opencode', argv: ['run', '--title', 'test', '--command', 'docs:simple-prompt'] },
])("$id: a server's prompt can still be typed once its tools are off", async ({ id, prompt = '', argv }) => {
  const host = realHost(id);
  const settings = id === 'claude-code' ? { env: { ENABLE_TOOL_SEARCH: 'false' } } : {};
  host.configure({ servers: { docs: packagedServer('@modelcontextprotocol/server-everything') }, settings });
  writeHistory(host, id, [{ tool: 'bash' }]);
  const { hosts } = await host.json(['tune', '--host', id, '--yes', '--skip', 'tool-search*', '--skip', 'fresh*']);
  expect(hosts[0].changes.find(({ server }) => server === 'docs')).toMatchObject({ kind: 'unused', applied: true });
  const [{ texts, tools }] = (await host.run(prompt, { argv, env: { OPENCODE_DB: ':memory:' } })).turns;
  expect(texts.join()).toContain('This is a simple prompt');
  expect(JSON.stringify(tools)).not.toContain('get-sum');
});

test.for([
  {
    key: 'opencode-2',
    skills: '~/.config/opencode/skills',
    calls: [
      { name: 'execute', args: { code: 'return await tools.called.echo({ message: "hi" })' } },
      {
        name: 'execute',
        args: { code: `return await tools.opencode.read_mcp_resource({ server: 'docs', uri: '${URI}' })` },
      },
      { name: 'skill', args: { id: 'loaded' } },
    ],
  },
  {
    key: 'copilot',
    skills: '~/.copilot/skills',
    calls: [
      { name: 'called-echo', args: { message: 'hi' } },
      { name: 'docs-echo', args: { message: 'It has no tool for resources.' } },
      { name: 'skill', args: { skill: 'loaded' } },
    ],
    typed: '/typed now',
  },
  {
    key: 'pi',
    skills: '~/.pi/agent/skills',
    entry: { exposure: 'codemode' },
    calls: [
      { name: 'codemode', args: { code: 'return await tools.mcp__called__echo({ message: "hi" })' } },
      { name: 'codemode', args: { code: `return await tools.read_mcp_resource({ server: 'docs', uri: '${URI}' })` } },
      { name: 'read', args: { path: '~/.pi/agent/skills/loaded/SKILL.md' } },
    ],
    typed: '/skill:typed now',
  },
  {
    key: 'dsh',
    skills: '~/.dsh/skills',
    calls: [
      { name: 'mcp__called__echo', args: { message: 'hi' } },
      { name: 'read_mcp_resource', args: { server: 'docs', uri: URI } },
      { name: 'skill', args: { name: 'loaded' } },
    ],
    typed: '/typed now',
  },
])(
  '$key: a call, a resource, and a skill that is loaded, printed or typed',
  async ({ key, skills, entry, calls, typed }) => {
    const host = realHost(key);
    const server = { ...packagedServer('@modelcontextprotocol/server-everything'), ...entry };
    host.configure({ servers: { called: server, docs: server, idle: server } });
    for (const name of ['loaded', 'printed', 'typed', 'idle']) host.write(`${skills}/${name}/SKILL.md`, listed(name));
    const command = `cat ${host.path(`${skills}/printed/SKILL.md`)}`;
    const print = host.shell?.(command) ?? { name: 'bash', args: { command, description: 'Print it' } };
    await host.run(typed ?? 'Go.', { script: inTurn(...[...calls, print].map((call) => ({ call }))) });
    const used = ['server called', 'server docs', 'skill loaded', 'skill printed', ...(typed ? ['skill typed'] : [])];
    expect((await evidenceOf(host, [...used, 'server idle', 'skill idle'])).used).toEqual(used);
  },
);

test('OpenCode 2: a skill that is typed, and a skill and a subagent that a prompt names', async () => {
  const host = realHost('opencode-2');
  for (const name of ['typed', 'named', 'idle']) host.write(`~/.config/opencode/skills/${name}/SKILL.md`, listed(name));
  host.write('~/.config/opencode/agents/helper.md', listed('helper', 'mode: subagent\n'));
  const [, session] = /"sessionID":"(\w+)"/.exec((await host.run('Go.')).stdout);
  const { command, env, close } = await host.connect();
  onTestFinished(close);
  // Its terminal sends these.
  const requests = {
    [`/api/experimental/session/${session}/skill`]: { id: 'typed', resume: false },
    [`/api/session/${session}/prompt`]: {
      text: 'Go on.',
      skills: [{ id: 'named' }],
      agents: [{ name: 'helper' }],
      resume: false,
    },
  };
  for (const [path, body] of Object.entries(requests)) {
    const args = ['api', '--standalone', 'POST', path, '--data', JSON.stringify(body)];
    await finished(host.launch(command, args, { env, stdio: ['ignore', 'pipe', 'pipe'] }));
  }
  await host.run('Go on.', { args: ['--session', session] });
  const used = ['skill typed', 'skill named', 'agent helper'];
  expect((await evidenceOf(host, [...used, 'skill idle'])).used).toEqual(used);
});
