import * as fs from 'node:fs';
import fc from 'fast-check';
import Database from 'libsql';
import { expect, test } from 'vitest';
import { defineConfig } from '../../../src/config/load.ts';
import { logOffer } from '../../../src/features/handoff/offer-state.ts';
import { usage } from '../../../src/features/report/usage-report.ts';
import { ledgerFile } from '../../../src/features/usage/ledger/database.ts';
import { scratch } from '../../support/scratch.js';
import { claudeLines, codexLines, jsonLines, START } from './transcripts.js';

const day = (days) => START + days * 86_400_000;

const story = (name, turns = 4) =>
  Array.from({ length: turns }, (_, i) => [
    { prompt: `Count the plums of ${name}` },
    {
      id: `${name}-${i}`,
      usage: { input: 9000 + name.length, read: 60_000 * i, write: 900, output: 30 + i },
      calls: [
        { id: `a-${name}-${i}`, server: 'jars', tool: 'count', result: 'x'.repeat(9000) },
        { id: `b-${name}-${i}`, tool: 'Read', args: { file_path: `/notes/${name}.md` }, result: 'text' },
      ],
    },
  ]).flat();

const unlisted = (lines) => JSON.parse(JSON.stringify(lines).replace(/"model":"[^"]*"/g, '"model":"claude-opus-9"'));
const charge = (costUSD) => ({
  type: 'cost-state',
  modelUsage: { 'claude-opus-9': { inputTokens: 1000, outputTokens: 100, costUSD } },
});
const limit = (at, used_percent) => ({
  timestamp: new Date(at).toISOString(),
  type: 'event_msg',
  payload: {
    type: 'token_count',
    rate_limits: { primary: { used_percent, window_minutes: 10_080, resets_at: day(7) / 1000 } },
  },
});
const spawned = { source: { subagent: { thread_spawn: { parent_thread_id: 'p' } } } };

/** Later files copy earlier ones, work for them, give their model a price, or fill a window that they ran in. */
const FILES = [
  ['.claude/projects', claudeLines(story('a'), { session: 'a', start: day(0) })],
  ['.codex/sessions', [...codexLines(story('p'), { session: 'p', start: day(1) }), limit(day(1.1), 30)]],
  ['.claude/projects', unlisted(claudeLines(story('new'), { session: 'new', start: day(2) }))],
  ['.claude/projects', claudeLines(story('helper'), { session: 'a', isSidechain: true, agentId: 'x', start: day(3) })],
  [
    '.codex/sessions',
    [...codexLines(story('child'), { session: 'c', start: day(4), meta: spawned }), limit(day(4.1), 100)],
  ],
  ['.claude/projects', claudeLines([...story('a', 2), ...story('resumed')], { session: 'b', start: day(6) })],
  [
    '.codex/sessions',
    codexLines([...story('p', 2), ...story('fork')], { session: 'f', start: day(8), meta: { forked_from_id: 'p' } }),
  ],
  ['.claude/projects', [...unlisted(claudeLines(story('paid'), { session: 'paid', start: day(10) })), charge(2)]],
].map(([folder, lines], i) => ({ path: `~/${folder}/p/${i}.jsonl`, text: jsonLines(lines) }));

const logLine = (at, more) => ({ ts: new Date(at).toISOString(), tool: 'jars.count', outcome: 'denied', ...more });
/** Known by its id, by its id in spite of a wrong clock, by its time, and to no transcript. */
const LOGGED = [
  logLine(day(2), { toolUseId: 'a-new-0' }),
  logLine(day(20), { toolUseId: 'a-paid-1' }),
  logLine(day(1) + 3000),
  logLine(day(7)),
];
const OFFER = { host: 'claude-code', session: 'a', cwd: '/work', context: 190_000, isCold: false };

const report = ({ env, dir }, options) => usage({ env, dir, whatIf: true, warn: expect.fail, ...options });

function inLedger({ env }, sql) {
  const db = new Database(ledgerFile(env));
  db.exec(sql);
  db.close();
}

function wholeHistory() {
  const world = scratch();
  for (const { path, text } of FILES) world.write(path, text);
  return world;
}

test('whatever changes between runs, a report from stored sums equals one that adds up everything', async () => {
  const file = fc.nat(FILES.length - 1);
  const change = fc.record({ file, share: fc.oneof({ weight: 3, arbitrary: fc.constant(100) }, fc.nat(100)) });
  const run = fc.record({
    changes: fc.array(change, { maxLength: 3 }),
    price: fc.constantFrom(undefined, undefined, undefined, 7),
    part: fc.constantFrom(
      {},
      {},
      { since: new Date(day(2) + 5000) },
      { until: new Date(day(6) + 5000) },
      { project: '/elsewhere' },
    ),
    logged: fc.subarray(LOGGED),
    offered: fc.boolean(),
    compactsAt: fc.constantFrom(undefined, undefined, undefined, 120_000),
  });
  const holds = async (by, present, runs) => {
    const world = scratch();
    for (const { path, text } of present) world.write(path, text);
    for (const { changes, price, compactsAt, part, logged, offered } of runs) {
      for (const { file: i, share } of changes)
        world.write(FILES[i].path, FILES[i].text.slice(0, (FILES[i].text.length * share) / 100));
      world.write('~/.claude/settings.json', { autoCompactWindow: compactsAt });
      const config = price && defineConfig({ prices: { 'claude-*': { input: price, output: price } } });
      if (offered) logOffer({ ...OFFER, at: day(5.9) }, 'b', world.env);
      world.write('log.jsonl', jsonLines(logged));
      const options = { hosts: ['claude-code', 'codex'], by, config, log: world.path('log.jsonl'), ...part };
      expect(await report(world, options)).toEqual(await report(world, { ...options, ledger: false }));
    }
  };
  const inputs = [
    fc.constantFrom('tool', 'day', 'server', 'task', 'session', 'skill'),
    fc.subarray(FILES, { minLength: 4 }),
    fc.array(run, { minLength: 3, maxLength: 5 }),
  ];
  await fc.assert(fc.asyncProperty(...inputs, holds), { seed: 25, numRuns: Number(process.env.RUNS ?? 15) });
});

test.each([{}, { by: 'task' }, { by: 'session' }, { since: new Date(day(1.5)) }])(
  'with %o and a fresh start taken, a later report replays only the conversation that grew, however old',
  async (options) => {
    const world = wholeHistory();
    logOffer({ ...OFFER, at: day(5.9) }, 'b', world.env);
    expect((await report(world, options)).freshStarts).toMatchObject({ taken: 1, saved: expect.toSatisfy(Boolean) });
    inLedger(world, "DELETE FROM chunks WHERE transcript NOT LIKE '%2.jsonl%'");
    const more = claudeLines(story('more'), { session: 'new', start: day(11) });
    fs.appendFileSync(world.path(FILES[2].path), jsonLines(more));
    expect(await report(world, options)).toEqual(await report(world, { ...options, ledger: false }));
  },
);

test("while only the latest conversation grows, the older ones' total serves for all their sums", async () => {
  const world = wholeHistory();
  await report(world, { by: 'task' });
  inLedger(world, "DELETE FROM chunks WHERE transcript NOT LIKE '%7.jsonl%'; DELETE FROM sums WHERE batch != 'older'");
  // They copy turns of the oldest conversation, which only the total now knows.
  const more = claudeLines([...story('a', 2), ...story('more')], { session: 'paid', start: day(10.5) });
  fs.appendFileSync(world.path(FILES[7].path), jsonLines(more));
  expect(await report(world, { by: 'task' })).toEqual(await report(world, { by: 'task', ledger: false }));
});

test('days follow a change of time zone, also between zones that have no name', async () => {
  const world = scratch();
  const start = Date.parse('2026-03-10T12:00:00Z');
  world.write('~/.claude/projects/p/s.jsonl', jsonLines(claudeLines(story('a'), { start })));
  const days = [];
  for (const TZ of ['AAA-13', 'BBB+11', 'Pacific/Auckland', 'UTC'])
    days.push((await world.json(['usage', '--by', 'day'], { env: { TZ } })).groups[0].id);
  expect(days).toEqual(['2026-03-11', '2026-03-10', '2026-03-11', '2026-03-10']);
});

test('stored sums by task hold no label of a transcript that is gone', async () => {
  const world = wholeHistory();
  const holdsLabel = () => fs.readFileSync(ledgerFile(world.env)).includes('plums of paid');
  await report(world, { by: 'task' });
  expect(holdsLabel()).toBe(true);
  fs.rmSync(world.path(FILES[7].path));
  await report(world);
  expect(holdsLabel()).toBe(false);
});

test('damaged sums are passed over, and forget leaves no name in any', async () => {
  const world = wholeHistory();
  const before = await report(world);
  inLedger(world, 'UPDATE sums SET state = substr(state, 1, 500)');
  expect(await report(world)).toEqual(before);
  const holdsName = () => fs.readFileSync(ledgerFile(world.env)).includes('/notes/');
  expect(holdsName()).toBe(true);
  await world.tare(['forget', '--all']);
  expect(holdsName()).toBe(false);
});

test('a call that the log holds too counts once, from stored sums too', async () => {
  const world = wholeHistory();
  const line = { ts: new Date(day(2)).toISOString(), tool: 'jars.count', outcome: 'denied', toolUseId: 'a-new-0' };
  world.write('log.jsonl', jsonLines([line]));
  await report(world);
  const options = { log: world.path('log.jsonl') };
  const whole = await report(world, { ...options, ledger: false });
  expect([whole.totals.denied, await report(world, options), await report(world, options)]).toEqual([1, whole, whole]);
});

test('a call that the log gains at a far time, as by a wrong clock, counts once too', async () => {
  const world = wholeHistory();
  await report(world);
  world.write('log.jsonl', jsonLines([logLine(day(20), { toolUseId: 'a-new-0' })]));
  const options = { log: world.path('log.jsonl') };
  expect(await report(world, options)).toEqual(await report(world, { ...options, ledger: false }));
});
