import { existsSync } from 'node:fs';
import { applyPatch } from 'diff';
import { expect, test } from 'vitest';
import { loadConfig, parseConfig } from '../../../src/config/load.ts';
import { toolFields } from '../../../src/config/lookup.ts';
import { usage } from '../../../src/features/report/usage-report.ts';
import { suggestionLines } from '../../../src/features/usage/terminal/suggestion.ts';
import { roleHas } from '../../../src/policy/access.ts';
import { loadCounter } from '../../../src/tokens/counter.ts';
import { scratch } from '../../support/scratch.js';
import { jsonLines, logged, START, writeHistory } from './transcripts.js';

const tool = (name, description = `Does ${name}. Then a second sentence, which brief wording leaves out.`) => ({
  name,
  description,
  inputSchema: { type: 'object' },
});
const NAMES = ['list', 'get', 'export', 'purge', 'import', 'archive_project'];
const CATALOGS = [{ server: 'tasks', tools: NAMES.map((name) => tool(name)) }];
const DAY = 24 * 60;
/** In minutes from the start of the tests' logs. */
const MONTH_AGO = (Date.now() - START) / 60_000 - 30 * DAY;
/** So many calls, on each of 20 days in turn. */
const calls = (times, ...line) => Array.from({ length: times }, (_, i) => logged(MONTH_AGO + (i % 20) * DAY, ...line));
const LOG = [
  ...calls(80, 'tasks.list', { caller: 'ann', role: 'all' }),
  ...calls(2, 'tasks.export', { caller: 'ann', role: 'all' }),
  ...calls(18, 'tasks.get', { caller: 'bot', role: 'all' }),
  ...calls(1, 'tasks.import', { caller: 'bot', role: 'all', outcome: 'denied', rule: 'scope' }),
  logged(MONTH_AGO + 29 * DAY + 1, 'search_tools', {
    caller: 'ann',
    role: 'all',
    args: { query: 'archiving old projects' },
    found: ['tasks.list'],
  }),
];
const CONFIG = `# Ours.
roles:
  all: ["tasks.*"]   # everyone, for now
callers:
  ann: { token: "\${ANN}", role: all, scopes: [write] }
  bot:
    token: "\${BOT}"
    role: all
    scopes: [write]
tools:
  tasks.purge: { keep: needed after an outage }
  tasks.get: { detail: brief }
`;

async function advise({ yaml = CONFIG, log = LOG, catalogs = CATALOGS, world = scratch() } = {}) {
  const config = yaml ? loadConfig(world.write('tare.yaml', yaml)) : undefined;
  const found = await usage({
    env: world.env,
    dir: world.dir,
    config,
    catalogs,
    log: world.write('log', jsonLines(log)),
    suggest: true,
  });
  const after = applyPatch(yaml, found.suggestion.diff);
  return { ...found, world, after, verdictOf: (name) => found.verdicts.find(({ id }) => id === `tasks.${name}`) };
}

test('each tool is kept, deferred or dropped, with its reason', async () => {
  const { verdictOf, concentration } = await advise();
  const span = 'no calls in 30 days; shown to the model';
  expect(NAMES.map(verdictOf).map(({ calls, verdict, reason }) => [calls, verdict, reason])).toEqual([
    [80, 'keep', 'hot: 80.0% of calls'],
    [18, 'keep', 'hot: 18.0% of calls'],
    [2, 'defer', 'cold: 2.0% of calls'],
    [0, 'keep', `kept by the config: needed after an outage; ${span}`],
    [0, 'drop', span],
    [0, 'defer', `${span}; missed by the searches "archiving old projects"`],
  ]);
  expect(concentration).toEqual({ tools: ['tasks.list'], of: 3, share: 0.8 });
});

test('the diff gives each caller a role, changes wording and drops a tool; it applies, and is not applied', async () => {
  const { after, world, suggestion } = await advise();
  const config = parseConfig(after, 'tare.yaml');
  expect(config.roles.get('ann')).toEqual({
    tools: ['tasks.list'],
    onDemand: ['tasks.archive_project', 'tasks.export', 'tasks.purge'],
  });
  expect([config.roles.get('bot').tools, config.callers.get('ann').role, config.callers.get('bot').role]).toEqual([
    ['tasks.get'],
    'ann',
    'bot',
  ]);
  expect(['get', 'export', 'import', 'purge'].map((name) => toolFields(config, `tasks.${name}`))).toEqual([
    { detail: 'full' },
    { detail: 'brief' },
    { manual: true },
    { keep: 'needed after an outage' },
  ]);
  expect([after.includes('  all: ["tasks.*"]   # everyone, for now\n'), world.read('tare.yaml')]).toEqual([
    true,
    CONFIG,
  ]);

  const { count } = await loadCounter();
  const weigh = (...definition) => count(JSON.stringify(tool(...definition)));
  const saves = Object.fromEntries(suggestion.changes.map(({ subject, saves }) => [subject, saves]));
  expect(saves['tasks.export']).toBe(weigh('export') - weigh('export', 'Does export.'));
  // Ann's role leaves out one tool, which is listed at the size of the one that is dropped.
  expect(saves.ann).toBe(saves['tasks.import']);
  expect(saves['tasks.import']).toBeGreaterThanOrEqual(weigh('import'));
  expect(saves['tasks.get']).toBeLessThan(0);
  expect((await advise({ yaml: after })).suggestion).toMatchObject({ diff: '', changes: [] });
});

test('a tool that no search ever showed is not dropped, and stays within reach', async () => {
  const { verdictOf, after } = await advise({
    yaml: 'expose: search\n',
    log: [...calls(1, 'search_tools', { found: ['tasks.list', 'tasks.get'] }), ...calls(20, 'tasks.list')],
  });
  expect([verdictOf('get'), verdictOf('purge')]).toMatchObject([
    { verdict: 'drop', shown: 'found' },
    { verdict: 'defer', shown: 'never', everyTurn: 0 },
  ]);
  expect(parseConfig(after, 'tare.yaml').roles.get('local')).toEqual({ tools: ['tasks.list'], onDemand: ['*'] });
});

test("a suggested role is never wider than the caller's own, and a flow's tools stay", async () => {
  const yaml = `roles: { clerk: { tools: [tasks.list, tasks.get, tasks.purge], budget: 4k } }
tools: { tasks.export: { keep: true } }
flows: { tidy: { skill: s, steps: [{ id: a, tools: [tasks.purge] }] } }\n`;
  const { after } = await advise({
    yaml,
    log: ['list', 'import'].flatMap((name) => calls(20, `tasks.${name}`, { role: 'clerk' })),
  });
  expect(parseConfig(after, 'tare.yaml').roles.get('clerk')).toEqual({
    tools: ['tasks.list'],
    onDemand: ['tasks.purge'],
    budget: 4000,
  });
});

test.for([
  ['one day', Array(30).fill(logged(MONTH_AGO, 'tasks.list', { role: 'clerk' }))],
  ['two days a month apart', [0, 29 * DAY].map((at) => logged(MONTH_AGO + at, 'tasks.list', { role: 'clerk' }))],
  [
    'last year',
    Array.from({ length: 20 }, (_, i) => logged(MONTH_AGO - (400 + i) * DAY, 'tasks.list', { role: 'clerk' })),
  ],
])('a history of %s takes no tool out of a role', async ([, log]) => {
  for (const role of ['[tasks.*, depot.*]', '{ tools: [tasks.get, depot.*], onDemand: [tasks.*, "!tasks.get"] }']) {
    const { after, verdicts } = await advise({ yaml: `roles: { clerk: ${role} }\n`, log });
    const clerk = parseConfig(after, 'tare.yaml').roles.get('clerk');
    expect([...NAMES.map((name) => `tasks.${name}`), 'depot.any'].filter((id) => !roleHas(clerk, id))).toEqual([]);
    expect(verdicts.filter(({ verdict }) => verdict === 'drop')).toEqual([]);
  }
});

test('a role that loses tools says how many, and keeps a server whose tools are not known', async () => {
  expect(suggestionLines(await advise()).join('\n')).toMatch(
    /Role bot .* it loses 2 tools that it did not call in 18 days/,
  );
  const { after } = await advise({
    yaml: 'roles: { clerk: [tasks.*, depot.*] }\n',
    log: calls(20, 'tasks.list', { role: 'clerk' }),
  });
  expect(roleHas(parseConfig(after, 'tare.yaml').roles.get('clerk'), 'depot.any')).toBe(true);
});

test('with no gateway and no config, it proposes a new file with a role for the host', async () => {
  const world = scratch();
  writeHistory(world, 'opencode', [{ server: 'tasks', tool: 'list' }]);
  const { after, suggestion } = await advise({ yaml: '', log: [], world });
  expect(suggestion.unread).toBe(true);
  expect(parseConfig(after, 'tare.yaml').roles.get('opencode').tools).toEqual(['tasks.list']);
  expect([suggestion.changes.filter(({ kind }) => kind === 'drop').length, existsSync(suggestion.path)]).toEqual([
    5,
    false,
  ]);
});

test('a secret beside a changed line is not printed, and the diff still applies', async () => {
  const { suggestion, after } = await advise({
    yaml: CONFIG.replace('"${BOT}"', 'hunter2hunter2').replaceAll('\n', '\r\n'),
  });
  expect(suggestion.diff).not.toContain('hunter2');
  expect(parseConfig(after, 'tare.yaml').callers.get('bot')).toMatchObject({ token: 'hunter2hunter2', role: 'bot' });
});

test('a server that only wraps local commands gets the four questions', async () => {
  const git = {
    server: 'git',
    tools: [tool('git_status'), tool('git_diff'), tool('blame', 'Runs the blame command.')],
  };
  const found = await advise({ catalogs: [...CATALOGS, git] });
  expect(found.suggestion.servers.map(({ server }) => server)).toEqual(['git']);
  expect(suggestionLines(found).join('\n')).toMatch(
    /Deterministic calls.*Least privilege.*audit trail.*Several hosts/s,
  );
});

test('tools that are dropped for one reason stand under it, each with what it saves', async () => {
  const found = await advise({ yaml: 'expose: static\n', log: calls(20, 'tasks.list') });
  const drops = found.suggestion.changes.filter(({ kind }) => kind === 'drop');
  const text = suggestionLines(found).join('\n');
  const saved = drops.reduce((sum, { saves }) => sum + saves, 0);
  expect(text).toContain(`# Drop 5 tools (saves ${saved} tokens a turn): no calls in 19 days; shown to the model.`);
  for (const { subject, saves } of drops) expect(text).toContain(`${subject} (${saves})`);
});

test('a change to a value that an anchor shares is left to the user, and the rest still applies', async () => {
  const found = await advise({
    yaml: 'tools:\n  tasks.purge: &slow { timeout: 5s }\n  tasks.list: *slow\n',
    log: calls(20, 'tasks.list'),
  });
  const config = parseConfig(found.after, 'tare.yaml');
  expect(['list', 'purge', 'get'].map((name) => toolFields(config, `tasks.${name}`).manual)).toEqual([
    undefined,
    undefined,
    true,
  ]);
  expect(suggestionLines(found).join('\n')).toMatch(/Not in the diff.*tools > tasks\.purge > manual to true/);
});

test("a tool that is gone, or that is not the config's, gets no wording", async () => {
  const { suggestion, verdictOf } = await advise({
    yaml: 'servers: { tasks: { command: t } }\n',
    log: [...calls(80, 'tasks.list'), ...calls(1, 'tasks.gone'), ...calls(1, 'other.rare')],
  });
  expect([verdictOf('gone'), suggestion.changes.filter(({ kind }) => kind === 'brief')]).toEqual([undefined, []]);
});
