import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compareRuns } from '../../../src/features/compare/compare.ts';
import { scratch } from '../../support/scratch.js';

/** `{ arm: { task: [metrics, ...] } }` as runs. */
const runsOf = (arms) =>
  Object.entries(arms).flatMap(([arm, tasks]) =>
    Object.entries(tasks).flatMap(([task, runs]) => [runs].flat().map((metrics) => ({ arm, task, metrics }))),
  );
const times = (...seconds) => seconds.map((wall_s) => ({ wall_s }));
const found = (arms) => compareRuns(runsOf(arms)).findings.map(({ rule, task, metric }) => [rule, task, metric]);

test('a total is the sum of the medians, and the bare arm is the baseline wherever it stands', () => {
  const { baseline, arms, tasks } = compareRuns(
    runsOf({ skill: { a: times(1, 2, 90), b: times(4, 6) }, Bare: { a: times(10), b: times(4) } }),
  );
  expect([baseline, arms[1].total, arms[1].difference]).toEqual([
    'Bare',
    { wall_s: 7 },
    { wall_s: { amount: -7, share: -0.5 } },
  ]);
  expect(tasks[0].arms.skill).toEqual({ n: 3, median: { wall_s: 2 }, interval: {} });
});

test('a lead overall with a loss on one task, carried by another', () => {
  expect(
    found({ none: { a: times(50), b: times(10), c: times(9) }, x: { a: times(20), b: times(11), c: times(9) } }),
  ).toEqual([
    ['concentrated-win', 'a', 'wall_s'],
    ['reversal', 'b', 'wall_s'],
  ]);
});

test('exactly half is not most, a tie is no lead, and an arm that is behind has no reversal', () => {
  const none = { a: times(0.3), b: times(0.7) };
  expect(found({ none, half: { a: times(0.2), b: times(0.6) } })).toEqual([]);
  expect(found({ none: { a: times(0.1), b: times(0.2) }, tied: { a: times(0.3), b: times(0) } })).toEqual([]);
  expect(found({ none, behind: { a: times(0.1), b: times(5) } })).toEqual([]);
});

test('more score is better, and a cheaper arm that scores lower is named', () => {
  expect(found({ none: { a: { cost: 2, score: 1 } }, x: { a: { cost: 1, score: 0.5 } } })).toEqual([
    ['cheaper-but-worse', undefined, 'cost'],
    ['cheaper-but-worse', 'a', 'cost'],
  ]);
  expect(
    found({ none: { a: { score: 0 }, b: { score: 1 } }, x: { a: { score: 1 }, b: { score: 0.5 } } }),
  ).toContainEqual(['reversal', 'b', 'score']);
});

test('an arm does not win by leaving a task out', () => {
  const arms = { none: { a: times(10), b: times(100) }, x: { a: times(12) } };
  expect(compareRuns(runsOf(arms)).arms[1].difference.wall_s.amount).toBe(2);
  expect(found(arms)).toEqual([['missing-task', 'b', undefined]]);
});

test('a lead within the noise is named, and a clear one is not', () => {
  const none = { a: times(10, 20, 30, 40, 50) };
  expect(found({ none, x: { a: times(9, 19, 29, 39, 49) } })).toEqual([['within-noise', undefined, 'wall_s']]);
  expect(found({ none, x: { a: times(1, 2, 3, 4, 5) } })).toEqual([]);
});

test('the interval of 1 to 101 is near the one that order statistics give', () => {
  const seconds = Array.from({ length: 101 }, (_, i) => i + 1);
  const [low, high] = compareRuns(runsOf({ x: { a: times(...seconds) } })).tasks[0].arms.x.interval.wall_s;
  expect(Math.abs(low - 41)).toBeLessThanOrEqual(1);
  expect(Math.abs(high - 61)).toBeLessThanOrEqual(1);
});

test('an interval holds its median and does not depend on the order of the runs', () => {
  const property = fc.property(fc.array(fc.nat(1000), { minLength: 5, maxLength: 20 }), (seconds) => {
    const [cell, reversed] = [seconds, seconds.toReversed()].map(
      (order) => compareRuns(runsOf({ x: { a: times(...order) } })).tasks[0].arms.x,
    );
    expect(reversed).toEqual(cell);
    expect(cell.interval.wall_s[0]).toBeLessThanOrEqual(cell.median.wall_s);
    expect(cell.interval.wall_s[1]).toBeGreaterThanOrEqual(cell.median.wall_s);
  });
  fc.assert(property, { seed: 7, numRuns: 30 });
});

test('the command says it in words, keeps escape codes out, and names the arms for a wrong baseline', async () => {
  const { write, tare } = scratch();
  write('runs.csv', 'arm,task,cost\nnone,a,5\nnone,b\x1b[2J,1\nx,a,1\nx,b\x1b[2J,2\nx,');
  const { code, stdout, stderr } = await tare(['compare', 'runs.csv']);
  expect([code, stderr]).toEqual([0, expect.stringContaining('skipped 1 line (6)')]);
  expect(stdout).toContain('behind on b\uFFFD[2J: 2 against 1.');
  const wrong = await tare(['compare', 'runs.csv', '--baseline', 'bare']);
  expect([wrong.code, wrong.stderr]).toEqual([2, expect.stringContaining('Arms: "none", "x"')]);
});

test('findings about one lead stand under it', async () => {
  const { write, tare } = scratch();
  write('runs.csv', 'arm,task,cost,accuracy\nx,a,2,1\nx,b,1,1\nno-skill,a,1,1\nno-skill,b,5,1\n');
  const { stdout } = await tare(['compare', 'runs.csv']);
  expect(stdout).toContain(`  x is 50% ahead of no-skill in cost overall, but
    b carries the win: without that task, x is behind.
    behind on a: 2 against 1.`);
});

test.for([
  ['accuracy', true],
  ['passRate', true],
  ['pass@1', true],
  ['incorrect', false],
  ['time_to_pass', false],
])('a cheaper arm with less %s is worse: %s', async ([column, isWorse]) => {
  const { write, json } = scratch();
  write('runs.csv', `arm,task,cost,${column}\nnone,a,2,0.9\nx,a,1,0.4\n`);
  const { findings } = await json(['compare', 'runs.csv']);
  expect(findings.some(({ rule }) => rule === 'cheaper-but-worse')).toBe(isWorse);
});

test('--html replaces an earlier report, but no other file', async () => {
  const { write, read, tare } = scratch();
  const runs = 'arm,task,cost\nnone,a,5\n';
  write('runs.csv', runs);
  const codes = [];
  for (const file of ['report', 'report', 'runs.csv'])
    codes.push((await tare(['compare', 'runs.csv', '--html', file])).code);
  expect([codes, read('runs.csv')]).toEqual([[0, 0, 2], runs]);
});
