// Each promise of `tare tune` is held against the request that the real host sends, before and after.
import { existsSync, renameSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { INTERACTIVE_LOAD } from '../../../src/hosts/own-load.ts';
import { writeHistory } from '../../features/usage/transcripts.js';
import { hostsFor } from './behaviours.js';
import { packagedServer, replayServer, writeAgentsAndCommands, writeSkills } from './crowd.js';
import { HOST_IDS, realHost } from './harness.js';
import { inTerminal } from './terminal.js';
import { helloTokens, tokensSent } from './tokens.js';

const own = (...tools) => tools.map((tool) => ({ tool }));
const ORDINARY = {
  'claude-code': own('Bash', 'Read', 'Edit', 'Write', 'Agent', 'WebFetch'),
  codex: own('exec_command', 'apply_patch', 'write_stdin', 'view_image'),
  opencode: own('bash', 'read', 'edit', 'grep'),
  'gemini-cli': own('run_shell_command', 'read_file', 'replace'),
  copilot: own('bash', 'view', 'edit'),
  pi: own('bash', 'read', 'edit'),
  dsh: own('bash', 'read', 'edit'),
};
const SETTINGS = {
  'claude-code': '~/.claude/settings.json',
  codex: '~/.codex/config.toml',
  opencode: '~/.config/opencode/opencode.json',
  'gemini-cli': '~/.gemini/settings.json',
  copilot: '~/.copilot/settings.json',
  pi: '~/.pi/agent/settings.json',
};
const MEMORY = { 'claude-code': 'CLAUDE.md', codex: 'AGENTS.md', opencode: 'AGENTS.md', 'gemini-cli': 'GEMINI.md' };
// With nobody to ask, Gemini CLI leaves out the tools that need approval.
// OpenCode gets a database of its own, beside the one that holds the history.
const RUN = { opencode: { env: { OPENCODE_DB: ':memory:' } }, 'gemini-cli': { args: ['--approval-mode=yolo'] } };

/** What the bill holds for a terminal alone. The runs here are headless, and do not send it. */
async function terminalExtras(host) {
  const { stdout } = await host.tare(['audit', '--host', host.id, '--trust', '--timeout', '60s', '--json']);
  return JSON.parse(stdout).hosts[0].items.find(({ name }) => name === INTERACTIVE_LOAD)?.everyTurn ?? 0;
}

async function tune(host, ...flags) {
  const { code, stdout, stderr } = await host.tare([
    'tune',
    '--host',
    host.id,
    '--trust',
    '--timeout',
    '60s',
    '--json',
    ...flags,
  ]);
  expect(code, stdout + stderr).toBe(0);
  return JSON.parse(stdout).hosts[0];
}

test.for([
  { id: 'claude-code', model: 'default', least: 0.15, withTradeOffs: 0.3 },
  { id: 'codex', model: 'gpt-6.3-astra', least: 0.12 },
])(
  'after a month of ordinary use, tune takes $least off $id as it comes',
  async ({ id, model, least, withTradeOffs }) => {
    const host = realHost(id);
    writeHistory(host, id, ORDINARY[id], { days: 30 });
    const request = async () => (await host.run('hello', { model })).turns[0];
    const before = await request();
    const mentions = (sent) =>
      ORDINARY[id].filter(({ tool }) => JSON.stringify([sent.tools, sent.texts]).includes(tool));

    for (const [flags, share] of [[[], least], ...(withTradeOffs ? [[['--apply', '*'], withTradeOffs]] : [])]) {
      await tune(host, '--yes', ...flags);
      const after = await request();
      console.info(`${id} ${host.version}, tune --yes ${flags.join(' ')}:`, tokensSent(before), tokensSent(after));
      expect(1 - tokensSent(after) / tokensSent(before)).toBeGreaterThanOrEqual(share);
      expect(mentions(after)).toEqual(ORDINARY[id]);
    }
  },
);

test("Copilot CLI follows the person's own file over the team's, which stays as it is", async () => {
  const host = realHost('copilot');
  host.configure({ settings: { model: host.model } });
  host.write('.github/copilot/settings.json', { includeCoAuthoredBy: true });
  const teams = host.read('.github/copilot/settings.json');
  // With `-p` it ignores this key in a project's files.
  async function asksForIt() {
    const link = await host.connect(() => ({ text: 'Hello.' }), host.model);
    const terminal = await inTerminal(host, link);
    await terminal.until(/commands[\s\S]*local-model/i);
    await terminal.settle();
    await terminal.send('Say hello.');
    const { body } = await terminal.until(() => link.requests.find((request) => request.tools.length > 0));
    return JSON.stringify(body).includes('Co-authored-by');
  }
  expect(await asksForIt()).toBe(true);
  await tune(host, '--yes', '--apply', 'co-author', '--skip', '*');
  expect(host.read('.github/copilot/settings.json')).toBe(teams);
  expect(await asksForIt()).toBe(false);
});

const shelves = (count) =>
  Array.from({ length: count }, (_, i) => ({
    name: `shelf_${i}`,
    description: `Counts the jars on shelf ${i}. ${'It reads the label of each jar and adds them up. '.repeat(12)}`,
    inputSchema: { type: 'object', properties: { row: { type: 'string' } } },
  }));

/** A host with something of each kind to cut. */
function wellUsedHost(key) {
  const host = realHost(key);
  const { id } = host;
  const servers = {
    graph: packagedServer('@modelcontextprotocol/server-memory'),
    pantry: replayServer(host, 'pantry', { tools: shelves(30) }),
  };
  const settings = {
    'claude-code': { model: host.model, env: { ENABLE_TOOL_SEARCH: 'false' } },
    codex: { model: 'local-27b' },
    opencode: {},
    copilot: { model: host.model },
    // Its tree of the project's folder would grow by a new skill's files.
    'gemini-cli': { model: { name: host.model }, context: { includeDirectoryTree: false } },
  }[id];
  host.configure({ servers, settings });
  writeSkills(host, 2);
  writeAgentsAndCommands(host, 1);
  const releasing = Array.from({ length: 60 }, (_, i) => `Step ${i} of a release tags the build and uploads it.`);
  host.write(
    MEMORY[id] ?? 'AGENTS.md',
    `# Notes\n\n## Layout\n\nThe code is in src.\n\n## Releasing\n\n${releasing.join('\n')}\n`,
  );
  const used = shelves(20).map(({ name }) => ({ server: 'pantry', tool: name }));
  writeHistory(host, id, [...ORDINARY[id], ...used], { turns: 200 });
  return { host, model: id === 'codex' ? 'local-27b' : host.model };
}

// It starts the host twice for each change, which on a busy machine takes over the suite's limit.
const SLOW = { timeout: 900_000 };

test.for(HOST_IDS)('each change to %s saves what it promised, and undo restores the bytes', SLOW, async (id) => {
  const { host, model } = wellUsedHost(id);
  const files = () => [SETTINGS[id], MEMORY[id]].map(host.read);
  const measure = () => helloTokens(host, { model, ...RUN[id] });
  let sent = await measure();
  const original = files();
  const all = (await tune(host, '--dry-run', '--skip', '*')).changes
    .filter(({ saves }) => saves > 0)
    .map((change) => change.id);
  // The host's own search would hide what the others save, and one bundled skill stands for the rest.
  const isLate = (change) => change === 'gateway' || change === 'tool-search';
  const bundled = all.filter((change) => /^skill:(?!task-)/.test(change)).slice(1);
  const ids = [
    ...all.filter((change) => !isLate(change) && !bundled.includes(change)),
    ...all.filter(isLate).sort().reverse(),
  ];

  const results = {};
  let offered = all;
  for (const change of ids) {
    const others = offered.filter((each) => each !== change);
    if (others.length === offered.length) continue;
    const extras = change === 'tool-search' ? await terminalExtras(host) : undefined;
    const { changes } = await tune(
      host,
      '--yes',
      '--apply',
      change,
      ...others.flatMap((each) => ['--skip', `${each}*`]),
    );
    offered = changes.flatMap((each) => (each.applied ? [] : each.id));
    const promised = changes.reduce((sum, { applied, saves }) => (applied ? sum + saves : sum), 0);
    if (promised === 0) continue;
    const before = sent;
    sent = await measure();
    const ofTerminal = extras === undefined ? 0 : extras - (await terminalExtras(host));
    results[change] = [promised - ofTerminal, before - sent];
  }
  console.info(`${id} ${host.version}: [promised, real]`, JSON.stringify(results));
  const wanted = [
    'server:graph',
    'allowlist:pantry',
    'skill:task-0',
    'memory:releasing',
    id === 'claude-code' ? 'tool-search' : 'gateway',
  ];
  expect(Object.keys(results)).toEqual(expect.arrayContaining(wanted));
  const isFar = ([, [promised, real]]) => Math.abs(promised - real) > Math.max(50, 0.05 * real);
  expect(Object.entries(results).filter(isFar)).toEqual([]);

  expect((await host.tare(['undo', '--yes'])).code).toBe(0);
  expect(files()).toEqual(original);
  expect(['.claude', '.agents'].filter((folder) => existsSync(host.path(`${folder}/skills/releasing`)))).toEqual([]);
});

const TOGETHER = hostsFor('tune').filter((key) => !HOST_IDS.includes(key));

test.for(TOGETHER)('the changes to %s together save what they promised, and undo restores the bytes', async (key) => {
  const { host, model } = wellUsedHost(key);
  // DSH refuses to start beside the generated history, which is not compressed.
  async function measure() {
    const moves = key === 'dsh' ? [[host.path('~/.dsh/sessions'), host.path('~/aside')]] : [];
    for (const [from, to] of moves) renameSync(from, to);
    const tokens = await helloTokens(host, { model, ...RUN[host.id] });
    for (const [from, to] of moves) {
      rmSync(from, { recursive: true });
      renameSync(to, from);
    }
    return tokens;
  }
  const before = await measure();
  const files = () =>
    [...host.settingsFiles.filter((path) => !path.endsWith('/config.json')), 'AGENTS.md'].map(host.read);
  const original = files();
  const skipped = ['fresh-start*', ...({ pi: ['gateway', 'tool-search'], copilot: ['gateway'] }[key] ?? [])].flatMap(
    (id) => ['--skip', id],
  );
  const applied = (await tune(host, '--yes', '--apply', '*', ...skipped)).changes.filter((change) => change.applied);
  const [promised, real] = [applied.reduce((sum, { saves }) => sum + saves, 0), before - (await measure())];
  console.info(`${key} ${host.version}: promised, real`, promised, real, applied.map(({ id }) => id).join());
  expect(applied.map(({ id }) => id)).toEqual(
    expect.arrayContaining(['server:graph', key === 'dsh' ? 'effort' : 'skill:task-0']),
  );
  expect(Math.abs(promised - real)).toBeLessThanOrEqual(Math.max(50, 0.05 * real));
  await host.json(['undo', '--yes']);
  expect(files()).toEqual(original);
});

test.for(HOST_IDS)('with --probe, %s itself prices the changes, and no file is written', async (id) => {
  const host = realHost(id);
  host.configure({ settings: { 'gemini-cli': { model: { name: host.model } } }[id] });
  const original = host.read(SETTINGS[id]);
  const [estimated, measured] = [await tune(host, '--dry-run'), await tune(host, '--dry-run', '--probe')];
  const cuts = ({ changes }) => changes.filter(({ saves }) => saves > 0).sort((a, b) => a.id.localeCompare(b.id));
  expect(cuts(measured).map((change) => [change.id, change.basis])).toEqual(
    cuts(estimated).map((change) => [change.id, 'measured']),
  );
  const gaps = cuts(measured).map(({ saves }, i) => Math.abs(saves - cuts(estimated)[i].saves) / Math.max(1000, saves));
  expect(Math.max(...gaps)).toBeLessThanOrEqual(0.05);
  expect(host.read(SETTINGS[id])).toBe(original);
});
