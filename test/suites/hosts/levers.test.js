// Each large lever, and the cap on results, is held against the request that the real host sends.
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { valueAt } from '../../../src/core/json.ts';
import { finished } from '../../support/scratch.js';
import { DRIVERS } from './drivers.js';
import { firstInTerminal } from './first-request.js';
import { inTurn, realHost } from './harness.js';
import { billed, isClose, tokensSent } from './tokens.js';

async function apply(host, ...ids) {
  const flags = ['tune', '--host', host.id, '--trust', '--yes', ...ids.flatMap((id) => ['--apply', id])];
  const { changes } = (await host.json(flags)).hosts[0];
  expect(changes.filter(({ applied }) => applied).map(({ id }) => id)).toEqual(expect.arrayContaining(ids));
  return Object.fromEntries(changes.map((change) => [change.id, change]));
}

const MEMORY = 'Always water the office fern.';
const JARS = '---\nname: jars\ndescription: Use when the user asks about the jars.\n---\nCount them.\n';

test('in a terminal, Claude Code sends what the bill says, and its minimal profile at most 55% of that', async () => {
  const host = realHost('claude-code');
  host.write('CLAUDE.md', MEMORY);
  host.write('.claude/skills/jars/SKILL.md', JARS);
  const [bill] = (await host.json(['audit', '--host', host.id])).hosts;
  const usual = await firstInTerminal(host, { model: 'default' });
  expect(isClose(bill.everyTurn, tokensSent(usual))).toBe(true);
  expect(bill.everyTurn - billed(bill)).toBeGreaterThan(1000);

  const { minimal } = await apply(host, 'minimal');
  const lean = await firstInTerminal(host, { model: 'default', args: ['--agent', 'minimal'] });
  console.info('[bill, sent, promised, minimal]', [
    bill.everyTurn,
    tokensSent(usual),
    minimal.apart.saves,
    tokensSent(lean),
  ]);
  expect(tokensSent(lean) / tokensSent(usual)).toBeLessThanOrEqual(0.55);
  expect(isClose(minimal.apart.saves, tokensSent(usual) - tokensSent(lean))).toBe(true);
  expect(lean.tools.flatMap(({ name, deferred }) => (deferred ? [] : name)).sort()).toEqual([
    'Bash',
    'Edit',
    'Read',
    'Skill',
    'Write',
  ]);
  const text = lean.texts.join('\n');
  const safety = usual.texts.flatMap((each) => each.split('\n')).filter((line) => /security|destructive/i.test(line));
  expect(safety.length).toBeGreaterThan(0);
  expect([MEMORY, '- jars', ...safety].filter((line) => !text.includes(line))).toEqual([]);
  expect((await host.run('hello', { model: 'default' })).turns[0].texts.join()).not.toContain('- minimal');
});

test.for([
  { id: 'codex', model: 'gpt-6.3-astra', memory: 'AGENTS.md', most: 0.85 },
  { id: 'opencode', memory: 'AGENTS.md', most: 0.75, terminalOnly: 322 },
  { id: 'opencode-2', memory: 'AGENTS.md', most: 0.5 },
  // Its prompt shrinks too, which the promise leaves out.
  { id: 'copilot', memory: 'AGENTS.md', most: 0.55, isFloor: true, terminalOnly: 1259 },
  { id: 'dsh', memory: 'AGENTS.md', most: 0.45, isFloor: true },
  {
    id: 'gemini-cli',
    model: 'gemini-3.1-pro-preview',
    memory: 'GEMINI.md',
    most: 0.8,
    terminalOnly: 449,
    args: ['--approval-mode=yolo'],
  },
])(
  'the minimal profile of $id saves what it promised',
  async ({ id, model, memory, most, terminalOnly = 0, isFloor, args = [] }) => {
    const host = realHost(id);
    host.write(memory, MEMORY);
    const usual = tokensSent((await host.run('hello', { model, args })).turns[0]);
    const { minimal } = await apply(host, 'minimal');
    const [, ...flags] = /`(.+)`/.exec(minimal.message)[1].split(' ');
    const how = id === 'dsh' ? { argv: [...flags, 'hello'] } : { args: [...args, ...flags] };
    const [lean] = (await host.run('hello', { model, ...how })).turns;
    console.info(`${id}: [sent, promised, minimal]`, [usual, minimal.apart.saves, tokensSent(lean)]);
    expect(tokensSent(lean) / usual).toBeLessThanOrEqual(most);
    const [promised, real] = [minimal.apart.saves - terminalOnly, usual - tokensSent(lean)];
    expect(isFloor ? promised <= real : isClose(promised, real)).toBe(true);
    expect(lean.texts.join()).toContain(MEMORY);
  },
);

const modelsOf = ({ turns }) => [...new Set(turns.map(({ model }) => model))];

test("Claude Code's subagents, Explore too, move to the cheaper model, and its effort is lowered", async () => {
  const host = realHost('claude-code');
  // The plain key in the user's file does nothing on this model.
  host.configure({ settings: { effortLevel: 'high' } });
  await apply(host, 'subagent-model', 'effort');
  const explore = { name: 'Agent', args: { subagent_type: 'Explore', description: 'Look', prompt: 'Look around.' } };
  const run = await host.run('hello', { model: 'default', script: inTurn({ call: explore }) });
  expect(modelsOf(run)).toEqual(['claude-opus-5-6', 'claude-sonnet-5-6']);
  expect(run.turns[0].body.output_config.effort).toBe('low');
});

test('Claude Code leaves its fast mode', async () => {
  const host = realHost('claude-code');
  const model = 'claude-opus-5-5';
  host.configure({ settings: { model, fastMode: true } });
  // The scripted model has no organisation that could allow fast mode.
  host.env.CLAUDE_CODE_SKIP_FAST_MODE_ORG_CHECK = '1';
  expect((await firstInTerminal(host, { model })).body.speed).toBe('fast');
  await apply(host, 'standard-tier');
  expect((await firstInTerminal(host, { model })).body.speed).toBeUndefined();
});

test.for([
  { where: "a project's file", prepare: (host) => host.write('.claude/settings.json', { effortLevel: 'high' }) },
  { where: 'a variable', prepare: (host) => Object.assign(host.env, { CLAUDE_CODE_EFFORT_LEVEL: 'high' }) },
])("Claude Code's effort is lowered where $where sets it", async ({ prepare }) => {
  const host = realHost('claude-code');
  prepare(host);
  await apply(host, 'effort');
  expect((await host.run('hello', { model: 'default' })).turns[0].body.output_config.effort).toBe('medium');
});

test("Codex's subagents move to the cheaper model, and its effort and tier follow", async () => {
  const host = realHost('codex');
  const model = 'gpt-6.3-astra';
  host.configure({ settings: { model, model_reasoning_effort: 'xhigh', service_tier: 'fast' } });
  expect((await host.run('hello', { model })).turns[0].body.service_tier).toBe('priority');
  await apply(host, 'subagent-model', 'effort', 'standard-tier');
  const script = ({ model: asked, tools, results }) => {
    const { namespace } = tools.find(({ name }) => name === 'spawn_agent') ?? {};
    const calls = [
      { namespace, name: 'spawn_agent', args: { task_name: 'look', message: 'Look around.', fork_turns: 'none' } },
      { namespace, name: 'wait_agent', args: { timeout_ms: 10_000 } },
    ];
    return asked === model && calls[results.length] ? { call: calls[results.length] } : { text: 'Done.' };
  };
  const run = await host.run('hello', { model, script });
  const { body } = run.turns[0];
  expect([body.reasoning.effort, body.service_tier]).toEqual(['medium', undefined]);
  expect(modelsOf(run)).toEqual([model, 'gpt-6.1-sol']);
});

test.for([
  {
    id: 'opencode',
    models: ['claude-opus-4-7', 'claude-sonnet-4-6'],
    settings: { model: 'scripted/claude-opus-4-7', provider: { scripted: { models: { 'claude-sonnet-4-6': {} } } } },
    call: { name: 'task', args: { subagent_type: 'explore', description: 'Look', prompt: 'Look around.' } },
  },
  {
    id: 'gemini-cli',
    models: ['gemini-3.1-pro-preview', 'gemini-3-flash-preview'],
    settings: { model: { name: 'gemini-3.1-pro-preview' } },
    call: { name: 'invoke_agent', args: { agent_name: 'generalist', prompt: 'Look around.' } },
    args: ['--approval-mode=yolo'],
  },
  {
    id: 'opencode-2',
    models: ['claude-opus-4-7', 'claude-sonnet-4-6'],
    settings: { model: 'scripted/claude-opus-4-7', provider: { scripted: { models: { 'claude-sonnet-4-6': {} } } } },
    call: { name: 'subagent', args: { agent: 'explore', description: 'Look', prompt: 'Look around.' } },
  },
  {
    id: 'copilot',
    models: ['claude-opus-5.5', 'claude-sonnet-5.5'],
    settings: { model: 'claude-opus-5.5' },
    call: {
      name: 'task',
      args: { agent_type: 'general-purpose', name: 'look', description: 'Look', prompt: 'Look around.' },
    },
  },
])('the subagents of $id move to the cheaper model', async ({ id, models, settings, call, args }) => {
  const host = realHost(id);
  host.configure({ settings });
  await apply(host, 'subagent-model');
  const run = await host.run('hello', { model: models[0], args, script: inTurn({ call }) });
  expect(modelsOf(run).map((model) => model.replace('-customtools', ''))).toEqual(models);
});

test.for(['opencode', 'opencode-2'])('%s lowers its effort, and leaves the fast tier', async (key) => {
  const host = realHost(key);
  const { url, command, env, requests, close } = await host.connect();
  onTestFinished(close);
  const provider = (npm, model, options) => ({
    npm,
    options: { baseURL: `${url}/v1`, apiKey: 'none' },
    models: { [model]: { options } },
  });
  async function sentWith(model, settings) {
    host.configure({ settings: { model, provider: settings } });
    await apply(host, 'effort', 'standard-tier');
    await finished(
      host.launch(command, DRIVERS[key].headless('hello'), {
        env: { ...env, OPENCODE_CONFIG_CONTENT: '{}' },
        stdio: ['ignore', 'pipe', 'pipe'],
      }),
    );
    await host.tare(['undo', '--yes']);
    return requests.at(-1).body;
  }
  const gpt = await sentWith('openai/gpt-5.5', {
    openai: provider('@ai-sdk/openai', 'gpt-5.5', { serviceTier: 'priority' }),
  });
  expect([gpt.reasoning.effort, gpt.service_tier]).toEqual(['low', 'default']);
  const claude = await sentWith('anthropic/claude-opus-4-7', {
    anthropic: provider('@ai-sdk/anthropic', 'claude-opus-4-7', { speed: 'fast' }),
  });
  expect([claude.output_config.effort, claude.speed]).toEqual(['medium', 'standard']);
});

test.for([
  {
    id: 'gemini-cli',
    model: 'gemini-3.1-pro-preview',
    at: 'generationConfig.thinkingConfig.thinkingLevel',
    sent: ['HIGH', 'LOW'],
  },
  { id: 'pi', at: 'reasoning_effort', sent: ['medium', 'low'] },
  {
    id: 'pi',
    settings: {
      defaultProvider: 'scripted',
      defaultModel: 'local-model',
      modelThinkingLevels: { 'scripted/local-model': 'high' },
    },
    at: 'reasoning_effort',
    sent: ['high', 'medium'],
  },
  { id: 'dsh', at: 'output_config.effort', sent: ['high', 'low'] },
])('the effort of $id goes down: $sent', async ({ id, model, settings, at, sent }) => {
  const host = realHost(id);
  host.configure({ settings });
  const effort = async () => valueAt((await host.run('hello', { model })).turns[0].body, at.split('.'));
  const before = await effort();
  await apply(host, 'effort');
  expect([before, await effort()]).toEqual(sent);
});

test("Copilot's setting for the effort reaches no request, and its minimal arm in a trial sends what the profile does", async () => {
  const host = realHost('copilot');
  const model = 'claude-opus-5.5';
  host.configure({ settings: { model, effortLevel: 'low' } });
  await host.json(['tune', '--host', 'copilot', '--trial', 'trial.yaml']);
  const { arms } = parse(host.read('trial.yaml'));
  const { args } = arms['copilot minimal'];
  expect(arms['copilot cheaper-model'].model).toBe('claude-sonnet-5.5');
  await apply(host, 'minimal');
  const [inArm] = (await host.run('hello', { model, args })).turns;
  const [inProfile] = (await host.run('hello', { model, args: ['--agent', 'minimal'] })).turns;
  expect(inArm.tools).toEqual(inProfile.tools);
  expect(inArm.body.output_config.effort).toBe('medium');
});

test("pi's default tools are the minimal ones", async () => {
  const [{ tools }] = (await realHost('pi').run('hello')).turns;
  expect(tools.map(({ name }) => name).sort()).toEqual(['bash', 'edit', 'read', 'write']);
});

const LINES = Array.from({ length: 900 }, (_, i) => `Line ${i + 1} of the ledger of jars.`).join('\n');

test.for([
  {
    id: 'claude-code',
    shell: 'Bash',
    read: (file_path) => ({ name: 'Read', args: { file_path, offset: 1, limit: 900 } }),
    settings: { permissions: { allow: ['Bash'] } },
  },
  {
    id: 'claude-code',
    shell: 'Bash',
    read: (file_path) => ({ name: 'Read', args: { file_path } }),
    settings: {
      permissions: { allow: ['Bash'] },
      bashOutputMaxChars: 100_000,
      env: { BASH_MAX_OUTPUT_LENGTH: '100000' },
    },
  },
  { id: 'opencode', shell: 'bash', read: (filePath) => ({ name: 'read', args: { filePath } }) },
  {
    id: 'gemini-cli',
    shell: 'run_shell_command',
    read: (file_path) => ({ name: 'read_file', args: { file_path } }),
    args: ['--approval-mode=yolo'],
  },
])(
  "cap-2k on $id cuts a command's output, keeps the rest in a file, and leaves a read whole",
  async ({ id, shell, read, settings, args }) => {
    const host = realHost(id);
    host.configure({ settings });
    const path = host.write('ledger.txt', LINES);
    await apply(host, 'cap-2k');
    const command = { name: shell, args: { command: 'cat ledger.txt', description: 'Print it' } };
    const { turns } = await host.run('hello', { args, script: inTurn({ call: command }, { call: read(path) }) });
    const [output, whole] = turns.at(-1).results;
    expect(output.length).toBeLessThan(9500);
    expect(host.read(new RegExp(`${host.root}/[^\\s"\\\\]+`).exec(output)[0])).toContain(LINES);
    expect([1, 450, 900].filter((line) => !whole.includes(`Line ${line} of`))).toEqual([]);
  },
);
