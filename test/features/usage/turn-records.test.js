import * as fs from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { usage } from '../../../src/features/report/usage-report.ts';
import { observe } from '../../../src/features/usage/observe.ts';
import { COMPACTIONS, OTHER_POLICIES, simulateToday } from '../../../src/features/usage/what-if.ts';
import { loadPrices } from '../../../src/tokens/prices/price-book.ts';
import { finished, scratch, TARE } from '../../support/scratch.js';
import { jsonLines, START } from './transcripts.js';

const recordsOf = (length, sessions, more = () => ({})) =>
  Array.from({ length }, (_, i) => ({
    ts: START + i * 1000,
    session: `s${i % sessions}`,
    task: `Task ${Math.floor(i / sessions / 2)}`,
    model: 'claude-sonnet-4-6',
    usage: { input_tokens: 1000 + 100 * i, output_tokens: 10 },
    calls: [{ tool: 'jars.count', resultBytes: 90 }],
    ...more(i),
  }));

const inShell = (world, script, env) =>
  finished(world.launch('sh', ['-c', `tare() { "$0" "${TARE}" "$@"; }; ${script}`, process.execPath], { env }));

test('a large file of mixed sessions gives the same rows as the library, in JSON, CSV and the terminal', async () => {
  const world = scratch();
  const records = Array.from({ length: 6000 }, (_, i) => ({
    ts: START + i,
    session: `s${(i % 3) + 3 * Math.floor(i / 30)}`,
    task: `Task ${i}`,
    model: i % 1000 === 0 ? 'mystery' : 'gpt-5',
    usage: { input_tokens: 1000 + i, output_tokens: 10 },
    note: 'x'.repeat(300),
  }));
  const turns = world.write('turns.jsonl', jsonLines(records));
  const args = ['usage', '--turns', turns, '--by', 'task'];
  const { groups, totals } = await usage({ env: world.env, turns: [turns], by: 'task' });
  expect([totals.sessions, groups.length, groups[0].label, groups.at(-1).unpriced]).toEqual([
    600,
    6000,
    'Task 5999',
    ['mystery'],
  ]);
  expect(groups.reduce((sum, { input }) => sum + input, 0)).toBe(totals.input);
  expect(JSON.stringify((await world.json(args)).groups)).toBe(JSON.stringify(groups));
  expect((await world.tare([...args, '--csv'])).stdout.split('\r\n')).toHaveLength(6002);
  expect((await world.tare(args)).stdout).toContain('and 5,985 more');
});

test('a session that goes on in a second file of turn records counts once, and its tasks go on', async () => {
  const world = scratch();
  const record = (ts, task) => ({ ts: START + ts, session: 's', task, model: 'gpt-5', usage: { input_tokens: 100 } });
  const turns = [
    world.write('a.jsonl', jsonLines([record(1, 'One'), record(2, 'Two')])),
    world.write('b.jsonl', jsonLines([record(3), record(4, 'Three')])),
  ];
  const { groups, totals } = await usage({ env: world.env, turns, by: 'task' });
  expect([totals.sessions, totals.tasks]).toEqual([1, 3]);
  expect(groups.map(({ id, label, turns }) => [id.split('#')[1], label, turns]).sort()).toEqual([
    ['1', 'One', 1],
    ['2', 'Two', 2],
    ['3', 'Three', 1],
  ]);
});

test('records give the same report in any order, and over any files', async () => {
  const world = scratch();
  const records = recordsOf(24, 3);
  const report = async (parts) => {
    const turns = parts.map((part, i) => world.write(`${i}.jsonl`, jsonLines(part)));
    const { sources, ...found } = await usage({ env: world.env, turns, by: 'task', whatIf: true });
    expect(sources.map(({ name, read }) => [name, read])).toEqual(parts.map((part, i) => [turns[i], part.length]));
    return found;
  };
  const inOrder = await report([records]);
  expect(inOrder.totals).toMatchObject({ sessions: 3, tasks: 12, turns: 24 });
  const holds = async (mixed, cut) => {
    expect(await report([mixed.slice(0, cut), mixed.slice(cut)])).toEqual(inOrder);
  };
  const mixes = fc.shuffledSubarray(records, { minLength: records.length });
  await fc.assert(fc.asyncProperty(mixes, fc.integer({ min: 1, max: 23 }), holds), { seed: 25, numRuns: 20 });
});

test.each([
  ['stays large', () => 170_000],
  ['grows late', (i) => (i < 12_000 ? 20_000 : Math.min(170_000, 20_000 + 40 * (i - 12_000)))],
])('a window that %s, over 21,000 turns, saves in parts what it does in one replay', async (_, prompt) => {
  const world = scratch();
  const more = (i) => ({ usage: { input_tokens: 500, cache_read_input_tokens: i && prompt(i), output_tokens: 10 } });
  const options = {
    env: world.env,
    whatIf: true,
    turns: [world.write('t.jsonl', jsonLines(recordsOf(21_000, 1, more)))],
  };
  const { whatIf } = await usage(options);
  const { recorded } = (await observe(options, { wholeLog: false, prices: await loadPrices() })).observed;
  expect(recorded.map(({ requests }) => requests.length)).toEqual([21_000]);
  const policies = [
    ...COMPACTIONS,
    ...OTHER_POLICIES,
    { id: 'fresh-start', policy: { freshStart: whatIf[0].thresholds } },
  ];
  for (const { id, saves } of whatIf)
    expect(saves, id).toBeCloseTo(
      simulateToday(recorded, policies.find((each) => each.id === id).policy).saved.cost,
      6,
    );
  expect(whatIf.find(({ id }) => id === 'compact-150k').saves).toBeGreaterThan(10);
});

test.each([
  ['15,000 sessions that are all open at once', 30_000, 15_000, []],
  ['the turns of a session that never begins a new window', 60_000, 1, ['--what-if']],
])('%s fit a small heap', async (_, length, sessions, flags) => {
  const world = scratch();
  const long = (i) => ({ task: `Look at ticket ${i} again. `.repeat(30), usage: { input_tokens: 5000 } });
  const turns = world.write('turns.jsonl', jsonLines(recordsOf(length, sessions, long)));
  const env = { NODE_OPTIONS: '--max-old-space-size=32' };
  const { code, stdout } = await world.tare(['usage', '--turns', turns, '--by', 'task', ...flags], { env });
  expect([code, stdout]).toEqual([0, expect.stringContaining(`and ${(length - 15).toLocaleString('en')} more`)]);
});

test
  .skipIf(process.platform === 'win32')
  .each(['usage --by task --json --html page.html --turns', 'explain --json --html page.html --turns'])(
  '`%s` gives for a pipe what it gives for a file, and leaves no copy',
  async (command) => {
    const world = scratch();
    world.write('turns.jsonl', jsonLines(recordsOf(24, 3)));
    const env = { TMPDIR: world.path('tmp') };
    fs.mkdirSync(env.TMPDIR);
    const results = [];
    for (const script of [`tare ${command} turns.jsonl`, `cat turns.jsonl | tare ${command} /dev/stdin`]) {
      const { code, stdout } = await inShell(world, script, env);
      results.push([code, stdout, world.read('page.html')].join().replaceAll('/dev/stdin', 'turns.jsonl'));
    }
    expect(results[1]).toBe(results[0]);
    expect(results[0]).toMatch(/^0,.*Task 0/s);
    expect(fs.readdirSync(env.TMPDIR)).toEqual([]);
  },
);

test.skipIf(process.platform === 'win32').each([
  ['tare usage --turns turns.jsonl', /cannot be sorted in a temporary file .* TMPDIR/],
  ['cat turns.jsonl | tare usage --turns /dev/stdin', /\/dev\/stdin: cannot be copied to /],
  ['export TMPDIR=/missing; cat turns.jsonl | tare usage --turns /dev/stdin', /\/missing: cannot hold temporary files/],
])('with no room for temporary files, `%s` says so', async (script, message) => {
  const world = scratch();
  world.write('turns.jsonl', jsonLines(recordsOf(30_000, 3)));
  const { code, stdout, stderr } = await inShell(world, `trap '' XFSZ; ulimit -f 100; ${script}`);
  expect([code, stdout, stderr]).toEqual([2, '', expect.stringMatching(message)]);
});
