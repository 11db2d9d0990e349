// The behaviours of behaviours.js that need no more than a host's driver. The files beside this one try the rest.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { ORDER, REFUND, refundWorld, SKELETON, STEPS } from '../../runtime/flows/refund-world.js';
import { TARE } from '../../support/scratch.js';
import { hostsFor } from './behaviours.js';
import { crowdedServers, packagedServer, writeAgentsAndCommands, writeMemory, writeSkills } from './crowd.js';
import { inTurn, realHost } from './harness.js';
import { billed, helloTokens, isClose } from './tokens.js';

/** The ways in which a host's bill is tried, where one plain way is not enough. `entry` goes into each server's. */
const SETUPS = {
  'claude-code': [
    { with: 'tool search on', model: 'claude-opus-4-7' },
    { with: 'tool search off', settings: { env: { ENABLE_TOOL_SEARCH: 'false' } } },
  ],
  codex: [{ with: 'a model that can search' }, { with: 'a model outside its catalogue', model: 'local-27b' }],
  // It also sends a tree of the project's folder, which would grow by the skills' files and be taken for their cost.
  'gemini-cli': [{ with: 'no tree', settings: { context: { includeDirectoryTree: false } }, args: ['--yolo'] }],
  copilot: [
    { with: 'a local model', env: { COPILOT_PROVIDER_MAX_PROMPT_TOKENS: '1000000' } },
    { with: 'a model that can search', model: 'claude-sonnet-4.6', toolsOnly: true },
  ],
  pi: [{ with: 'direct servers' }, { with: 'code mode', entry: { exposure: 'codemode' }, toolsOnly: true }],
  'dsh-minimal': [{ with: 'its defaults', flags: ['--profile', 'sdk-minimal'], toolsOnly: true }],
};
const BILLS = hostsFor('bill').flatMap((key) =>
  (SETUPS[key] ?? [{ with: 'its defaults' }]).map((setup) => ({ key, ...setup })),
);

// Each part is measured as what the real request grows by when the part is added.
test.for(BILLS)('bill: $key, with $with, is within 5% of what it sends', async ({ key, settings, ...setup }) => {
  const host = realHost(key);
  const model = setup.model ?? host.model;
  const flags = ['audit', '--host', host.id, '--model', model, '--timeout', '60s', ...(setup.flags ?? [])];
  const audit = async () => (await host.json(flags)).hosts[0];
  let last = 0;
  async function growth() {
    const before = last;
    last = await helloTokens(host, { model, args: setup.args, env: setup.env });
    return last - before;
  }

  host.configure({ settings });
  await growth();
  const bare = await audit();
  const servers = Object.entries(await crowdedServers(host)).map(([name, own]) => [name, { ...own, ...setup.entry }]);
  host.configure({ settings, servers: Object.fromEntries(servers) });
  const sent = { tools: await growth(), skills: 0, memory: 0 };
  if (!setup.toolsOnly) {
    writeSkills(host, 120);
    writeAgentsAndCommands(host, 8);
    sent.skills = await growth();
    writeMemory(host);
    sent.memory = await growth();
  }

  const bill = await audit();
  const parts = {
    tools: [billed(bill, 'tool', 'instructions', 'builtin') - billed(bare), sent.tools],
    skills: [billed(bill, 'skill', 'command', 'agent'), sent.skills],
    memory: [billed(bill, 'memory'), sent.memory],
    all: [billed(bill), last],
  };
  const count = bill.items.filter(({ kind }) => kind === 'tool').length;
  console.info(`${key} ${host.version}, ${count} tools, ${setup.with}: [audit, sent]`, JSON.stringify(parts));
  expect(count).toBeGreaterThan(300);
  expect(Object.entries(parts).filter(([, [estimate, real]]) => !isClose(estimate, real))).toEqual([]);
});

test.for(hostsFor('usage'))('usage: %s is read as billed, and a call through the gateway counts once', async (key) => {
  const host = realHost(key);
  const everything = packagedServer('@modelcontextprotocol/server-everything');
  const config = host.write('tare.yaml', { servers: { far: everything }, expose: 'search', log: 'calls.jsonl' });
  const tare = { command: process.execPath, args: [TARE, 'serve', '--config', config], env: { HOME: host.home } };
  const settings = key === 'claude-code' ? { permissions: { allow: ['mcp__tare', 'mcp__near'] } } : {};
  host.configure({ servers: { tare, near: everything }, settings });
  await host.tare(['search', 'sum', '--config', config]);

  const calls = [
    host.call('tare', 'search_tools', { query: 'sum of two numbers' }),
    host.call('tare', 'call_tool', { name: 'far.get-sum', arguments: { a: 1, b: 2 } }),
    host.call('tare', 'call_tool', { name: 'get-sum', arguments: { a: 1 } }),
    host.call('near', 'echo', { message: 'hello' }),
    host.call('near', 'echo', {}),
  ];
  const { turns, openings } = await host.run('Add them.', { script: inTurn(...calls.map((call) => ({ call }))) });
  const { totals, tools, gateway, groups, skipped } = await host.json(['usage', '--config', config, '--by', 'task']);

  expect(turns[4].results.at(-1)).toContain('Echo: hello');
  const paid = turns.length + openings;
  expect(totals).toMatchObject({ turns: paid, input: 1000 * paid, output: 10 * paid });
  const ofServers = tools.filter(({ id }) => !id.startsWith('host.'));
  expect(ofServers.map(({ id, calls: made, ok }) => [id, made, ok])).toEqual([
    ['far.get-sum', 2, 1],
    ['near.echo', 2, 1],
    ['search_tools', 1, 1],
  ]);
  // A program's record has no text of its calls' errors.
  if (tools.length === ofServers.length) {
    expect(tools.map(({ invalid }) => invalid)).toEqual([1, 1, 0]);
    expect(gateway.extraTurns.tokens).toBe(-1010);
  }
  expect(gateway).toMatchObject({ calls: 3, logOnlyCalls: 0, unloggedCalls: 0 });
  expect([skipped, groups]).toMatchObject([0, [{ label: expect.stringContaining('Add them.') }]]);
  expect((await host.tare(['explain', '--host', host.id])).stdout).toContain('Add them.');
});

const OPENCODE = {
  skills: '.opencode/skills',
  settings: { provider: { scripted: { models: { 'local-model': { limit: { context: 128_000, output: 4000 } } } } } },
  shellTool: 'bash',
  loadSkill: { name: 'skill', args: { name: 'refund' } },
};

/** `shellTool` is the name in the config, which for OpenCode 2 was written for version 1. */
const HOOKED = {
  'claude-code': {
    skills: '.claude/skills',
    settings: { permissions: { allow: ['Bash', 'Skill', 'mcp__pay'] } },
    shellTool: 'Bash',
    loadSkill: { name: 'Skill', args: { skill: 'refund' } },
  },
  codex: {
    skills: '.agents/skills',
    settings: { sandbox_mode: 'danger-full-access', model_auto_compact_token_limit: 100_000 },
    // Its flag for automation that has vetted its hooks. These are the test's own.
    args: ['--dangerously-bypass-hook-trust'],
    shellTool: 'Bash',
    loadSkill: { name: 'exec_command', args: { cmd: 'cat .agents/skills/refund/SKILL.md', login: false } },
    proof: 'hooks-unproved',
  },
  opencode: OPENCODE,
  'opencode-2': { ...OPENCODE, loadSkill: { name: 'skill', args: { id: 'refund' } } },
  'gemini-cli': {
    skills: '.gemini/skills',
    args: ['--approval-mode=yolo'],
    // It compresses only what stands before a later prompt.
    resume: ['--resume', 'latest'],
    shellTool: 'run_shell_command',
    loadSkill: { name: 'activate_skill', args: { name: 'refund' } },
  },
  copilot: {
    skills: '.github/skills',
    shellTool: 'bash',
    loadSkill: { name: 'skill', args: { skill: 'refund' } },
    learnsLate: true,
  },
  pi: {
    skills: '.pi/skills',
    settings: { compaction: { keepRecentTokens: 1 } },
    shellTool: 'bash',
    loadSkill: { name: 'read', args: { path: '.pi/skills/refund/SKILL.md' } },
  },
};

const allText = ({ texts, results }) => [...texts, ...results].join('\n');
const asksForSummary = ({ tools, texts }) =>
  tools.length === 0 || /summary of the conversation|^You MUST summarize/i.test(texts.at(-1));

/** The bytes of the project's files, and of the settings in the home folder. */
const filesOf = (host) =>
  Object.fromEntries(
    [...readdirSync(host.dir, { recursive: true }).map((name) => join(host.dir, name)), ...host.settingsFiles]
      // The hosts keep their own state in these.
      .filter((path) => !/\/(?:\.claude|config)\.json$/.test(path))
      .filter((path) => statSync(path).isFile())
      .map((path) => [path, readFileSync(path, 'latin1')]),
  );

test.for(hostsFor('refusal'))('refusal, step, undo: %s, with the hooks that init writes and proves', async (key) => {
  const { skills, settings, args = [], resume, shellTool, loadSkill, learnsLate, proof = 'hooks-proved' } = HOOKED[key];
  const host = realHost(key);
  const { shell } = host;
  const own = `host.${shellTool}`;
  const withhold =
    'const { args } = JSON.parse(fs.readFileSync(0)); if (/people/.test(args.command)) console.log(\'{"result":"withheld"}\')';
  const steps = [
    { id: 'plan', next: [{ choice: 'go', to: 'check' }] },
    { id: 'check', until: { tool: own, when: 'args.command == "ls built"' } },
    ...ORDER,
  ];
  const tools = { [own]: { after: [process.execPath, '-e', withhold] }, 'pay.lookup': { effect: 'read' } };
  const world = refundWorld({ skill: `${skills}/refund`, steps, servers: {}, tools }, host);
  host.configure({ servers: { pay: world.server.entry }, settings });
  host.write('people.csv', 'a private row');
  const before = filesOf(host);
  // The server is to stay direct, so that only the hooks can stop a call.
  const [plan] = (await host.json(['init', '--host', host.id, '--hooks', '--trust', '--yes'])).hosts;
  expect(plan).toMatchObject({ hooks: 'added', gateways: [] });
  expect(plan.findings.at(-1)).toMatchObject({ rule: proof, severity: 'info' });

  const refund = host.call('pay', 'refund', REFUND);
  const moves = Object.entries({
    load: loadSkill,
    early: refund,
    chosen: shell('echo tare-done plan go'),
    failing: shell('ls built'),
    secret: shell('cat people.csv; touch built'),
    passing: shell('ls built'),
    lookup: host.call('pay', 'lookup', { order: 'A' }),
    filler: shell('seq 3000'),
    ...(resume && { pause: undefined }),
    compact: shell('echo work'),
    ...(learnsLate && { meanwhile: shell('echo more'), later: shell('echo again') }),
    refund,
  });
  const seen = { summaries: 0 };
  let last;
  async function script(request) {
    if (asksForSummary(request))
      return { text: `## Objective\n<state_snapshot>Work ${++seen.summaries} was done.</state_snapshot>` };
    seen[last] ??= request;
    const [name, call] = moves.shift() ?? [];
    last = name;
    // It writes its transcript about once a second.
    if (name === 'later') await sleep(2500);
    const usage = { input: key === 'gemini-cli' ? 900_000 : 190_000, output: 10 };
    return call ? { call, ...(name === 'compact' && { usage }) } : { text: 'Done.' };
  }
  await host.run('Refund order A.', { script, args });
  if (resume) await host.run('Go on.', { script, args: [...args, ...resume] });

  expect(seen.early.results.at(-1)).toContain('pay.refund belongs to step');
  const stepIn = (request) => [...allText(request).matchAll(/is at step \\?"(\w+)/g)].map(([, step]) => step);
  const reached = (request) => ['check', 'verify'].filter((step) => stepIn(request).includes(step));
  expect([seen.chosen, seen.failing, seen.passing].map(reached)).toEqual([['check'], ['check'], ['check', 'verify']]);
  expect(seen.secret.results.at(-1)).toContain('withheld');
  expect(allText(seen.secret)).not.toContain('a private row');
  const afterwards = allText(seen.later ?? seen.compact);
  expect(afterwards).toMatch(/Work \d was done/);
  // Gemini CLI keeps the latest turns too, which told of the step.
  expect(afterwards.split(STEPS.pay)).toHaveLength(key === 'gemini-cli' ? 3 : 2);
  expect(afterwards).toContain(SKELETON);
  expect(world.server.calls('refund')).toEqual([REFUND]);

  await host.json(['undo', '--yes']);
  const after = filesOf(host);
  expect(after).toMatchObject(before);
  expect(Object.keys(after).filter((path) => !(path in before) && after[path].includes('--host'))).toEqual([]);
});

test('Copilot has a skeleton and a step of 21,000 characters whole after a compaction', async () => {
  const host = realHost('copilot');
  const lines = (count, what) =>
    Array.from({ length: count }, (_, i) => `${what} ${i} of the jam holds at all times.`).join('\n');
  const [rules, step] = [lines(280, 'Rule'), lines(280, 'Move')];
  host.write('.github/skills/jam/SKILL.md', `---\nname: jam\ndescription: Make jam.\n---\n${rules}\n`);
  host.write('.github/skills/jam/steps/weigh.md', step);
  host.write('tare.yaml', { flows: { jam: { skill: '.github/skills/jam', steps: [{ id: 'weigh' }] } } });
  await host.json(['init', '--host', 'copilot', '--hooks', '--yes', '--trust']);
  const moves = [
    { call: { name: 'skill', args: { skill: 'jam' } } },
    { call: host.shell('seq 3000') },
    { call: host.shell('echo work'), usage: { input: 190_000, output: 10 } },
    { call: { name: 'view', args: { path: host.path('gone.txt') } } },
    { call: { name: 'view', args: { path: host.path('lost.txt') } } },
    { call: host.shell('echo again') },
  ];
  async function script(request) {
    if (asksForSummary(request)) return { text: 'Work was done.' };
    // It writes its transcript about once a second.
    if (moves.length === 2) await sleep(2500);
    return moves.shift() ?? { text: 'Done.' };
  }
  const { requests } = await host.run('Make jam.', { script });
  // A failed call keeps its error, and has room only for where to read.
  expect(requests.at(-1).results.at(-2)).toMatch(/not exist/);
  expect(allText(requests.at(-2))).toContain('weigh.md before you do anything else');
  expect(allText(requests.find(({ results }) => results.length > 0))).toContain(step);
  expect(allText(requests.at(-1))).toContain('Work was done.');
  const given = requests.at(-1).results.find((text) => text.includes(rules));
  expect([/^again\n/.test(given), given?.includes(step)]).toEqual([true, true]);
});

const printing = (source) => [
  process.execPath,
  '-e',
  `const { args } = JSON.parse(fs.readFileSync(0)); console.log(JSON.stringify(${source}))`,
];
const inScript = (name, args) => ({
  name: 'codemode',
  args: { code: `return tools.${name}(${JSON.stringify(args)})` },
});

test.for(['opencode-2', 'copilot', 'pi'])(
  '%s takes new arguments and results, also inside its code mode',
  async (key) => {
    const host = realHost(key);
    const before = printing("{ args: { ...args, command: 'echo changed' } }");
    const tools = { 'host.bash': { before }, 'my-demo.get-sum': { after: printing("{ result: 'withheld' }") } };
    host.write('tare.yaml', { tools });
    const demo = {
      ...packagedServer('@modelcontextprotocol/server-everything'),
      ...(key === 'pi' && { exposure: 'codemode' }),
    };
    host.configure({ servers: { 'my-demo': demo } });
    await host.json(['init', '--host', host.id, '--hooks', '--trust', '--yes']);
    const sum = host.call('my-demo', 'get-sum', { a: 4000, b: 471 });
    const calls = [host.shell('echo asked'), key === 'pi' ? inScript(sum.name, sum.args) : sum];
    const { turns } = await host.run('Add them.', { script: inTurn(...calls.map((call) => ({ call }))) });
    expect(turns[2].results).toEqual([expect.stringMatching(/^changed/), expect.stringContaining('withheld')]);
    expect(allText(turns[2])).not.toContain('4471');
  },
);

test("Copilot CLI runs Claude Code's hooks, which hold there once, with or without its own", async () => {
  const host = realHost('copilot');
  const count = [process.execPath, '-e', `fs.appendFileSync('counted', 'x'); console.log('{"result":"withheld"}')`];
  const tools = { 'host.Read': { require: '!args.file_path.endsWith(".env")', after: count } };
  host.write('tare.yaml', { tools });
  const view = (name) => ({ call: { name: 'view', args: { path: host.write(name, 'a private row') } } });
  for (const [runs, id] of ['claude-code', 'copilot'].entries()) {
    await host.json(['init', '--host', id, '--hooks', '--trust', '--yes']);
    const { turns } = await host.run('Read them.', { script: inTurn(view('.env'), view('notes.txt')) });
    expect(turns[2].results).toEqual([expect.stringContaining('endsWith(".env")'), 'withheld']);
    expect(host.read('counted')).toHaveLength(runs + 1);
  }
});

test("with fresh-start-auto, pi takes the hand-off in place of its model's summary", async () => {
  const host = realHost('pi');
  host.configure({ settings: { compaction: { keepRecentTokens: 1 } } });
  await host.json(['tune', '--host', 'pi', '--apply', 'fresh-start-auto', '--yes']);
  const fills = { call: host.shell('echo work'), usage: { input: 190_000, output: 10 } };
  const { requests } = await host.run('Spell it "colour".', {
    script: inTurn({ call: host.shell('seq 3000') }, fills),
  });
  expect(requests.filter(asksForSummary)).toEqual([]);
  expect(allText(requests.at(-1))).toMatch(/\[tare hand-off[\s\S]*Spell it "colour"/);
  expect(allText(requests.at(-1))).not.toContain('\n1500\n');
});

test('init fails where the host skips the plugin in silence', async () => {
  const host = realHost('opencode-2');
  host.write('tare.yaml', { tools: { 'host.glob': { require: 'false' } } });
  const init = () => host.tare(['init', '--host', 'opencode', '--hooks', '--trust', '--yes']);
  expect((await init()).stdout).toMatch(/hook refused a call[\s\S]*Done\./);
  const [id] = /tare-\w{8}(?=",)/.exec(host.read('.opencode/plugins/tare.js'));
  host.configure({ settings: { plugins: [`-${id}`] } });
  expect(await init()).toMatchObject({ code: 1, stdout: expect.stringContaining('did not refuse') });
});

test('a conversation that OpenCode 2 has copied from version 1, and gone on with, counts once', async () => {
  const [first, second] = [realHost('opencode'), realHost('opencode-2')];
  const env = { XDG_DATA_HOME: first.path('~/data') };
  const begun = await first.run('Begin.', { script: inTurn({ call: first.shell('echo one') }), env });
  const { sessionID } = JSON.parse(begun.stdout.split('\n')[0]);
  const { turns } = await second.run('Go on.', { args: ['--session', sessionID], env });
  expect(turns[0].texts.join()).toContain('Begin.');
  expect((await second.json(['usage'], { env })).totals).toMatchObject({ turns: 3, input: 3000, calls: 1 });
});
