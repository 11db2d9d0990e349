import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { tuneOutcomes } from '../../../src/features/report/outcomes.ts';
import { project } from '../audit/setups.js';
import { WRITERS } from '../usage/transcripts.js';

const DAY = 86_400_000;
const BACKUPS = '~/.local/state/tare/backups';

/** One conversation on each of some days before today. Its context grows to `peak`, and is then compacted. */
function writeDays(world, days, { peak, pause = 60_000, write = 'write', fixed = 20_000 }) {
  for (const day of days) {
    const start = Date.now() - day * DAY;
    let size = 0;
    const steps = Array.from({ length: 50 + day }, (_, i) => {
      const isCompacted = size > peak;
      const read = isCompacted ? 0 : size;
      size = read === 0 ? fixed : size + 8000;
      const turn = {
        id: `${day}-${i}`,
        at: start + i * pause,
        model: 'claude-opus-4-7',
        usage: { read, [write]: size - read, output: 100 },
      };
      return isCompacted ? [{ compact: true }, turn] : turn;
    });
    WRITERS['claude-code'](world, [{ prompt: 'Go on.' }, ...steps.flat()], {
      session: `s${day}`,
      start,
      cwd: world.dir,
    });
  }
}

/** A history, and changes that were made eight days ago, one tune for each. `outcome` is the first's. */
async function tuned(ids, history) {
  const [id, ...more] = [ids].flat();
  const world = project();
  world.write('~/.claude/settings.json', { model: 'claude-opus-4-7[1m]' });
  writeDays(world, [9, 10, 11, 12, 13, 14], history);
  const apply = (each) => world.tare(['tune', '--host', 'claude-code', '--apply', each, '--yes', '--trust']);
  const { stderr } = await apply(id);
  for (const each of more) await apply(each);
  for (const name of readdirSync(world.path(BACKUPS))) {
    const backup = JSON.parse(world.read(`${BACKUPS}/${name}`));
    world.write(`${BACKUPS}/${name}`, { ...backup, at: new Date(Date.parse(backup.at) - 8 * DAY) });
  }
  const outcome = async () =>
    (await world.json(['usage'])).tuned?.flatMap(({ changes }) => changes).find((change) => change.id === id);
  expect(await outcome(), stderr).toMatchObject({ verdict: 'too-little' });
  return { ...world, outcome };
}

test('compacting sooner is held against what turns cost before and after, in dollars', async () => {
  const world = await tuned('compact-150k', { peak: 600_000 });
  writeDays(world, [7], { peak: 140_000 });
  expect(await world.outcome()).toMatchObject({ verdict: 'too-little', conversations: { before: 6, after: 1 } });
  writeDays(world, [1, 2, 3, 4, 5, 6], { peak: 140_000 });
  const { verdict, method, promisedAMonth, dollars, dollarsAMonth, interval } = await world.outcome();
  expect([verdict, method, promisedAMonth > 0]).toEqual(['paid', 'cost-per-turn', true]);

  // The same figure from the two periods' totals.
  const sides = await Promise.all(['--until', '--since'].map((flag) => world.json(['usage', flag, '8d'])));
  const [before, after] = sides.map(({ totals }) => totals.own.cost / totals.turns);
  expect(dollars).toBeCloseTo((before - after) * sides[1].totals.turns, 2);
  expect(dollarsAMonth).toBeCloseTo((dollars * 30) / 8, 0);
  expect([interval[0] < dollarsAMonth, dollarsAMonth < interval[1]]).toEqual([true, true]);
  expect((await world.tare(['usage'])).stdout).toMatch(/compact-150k +\$\S+ +\$\S+ +\$\S+ +paid\n.*95%\s+interval/s);
});

test('a change that did not pay is named with its command, and is gone once that has run', async () => {
  const world = await tuned('cache-1h', { peak: 140_000, pause: 600_000 });
  writeDays(world, [1, 2, 3, 4], { peak: 140_000, write: 'write1h' });
  const { cacheWrite1h } = (await world.json(['usage'])).totals;
  // With no pause over five minutes, each written token cost $10 a million in place of $6.25.
  expect(await world.outcome()).toMatchObject({
    verdict: 'did-not-pay',
    method: 'replay',
    dollars: expect.closeTo((-3.75 * cacheWrite1h) / 1e6, 2),
  });
  const [, command] = /`tare (undo [^`]+)`/.exec((await world.tare(['usage'])).stdout);
  expect((await world.tare([...command.split(' '), '--yes'])).code).toBe(0);
  expect(await world.outcome()).toBeUndefined();
});

test('a change that was taken back by hand has no outcome', async () => {
  const world = await tuned('compact-150k', { peak: 600_000 });
  world.write('~/.claude/settings.json', {});
  expect(await world.outcome()).toBeUndefined();
});

/** Tunes of one change each, as `tunesInForce` gives them, against conversations of `[day, fixed load, project]`. */
function fixedLoadOutcomes(tunes, loads) {
  const backups = tunes.map(([day, id, saves, scope = 'user', dir = '/a']) => ({
    host: 'claude-code',
    at: new Date(day * DAY).toISOString(),
    dir,
    tuned: [{ id, saves, scope }],
  }));
  const conversations = loads.flatMap(([day, fixed, project = '/a']) =>
    [1, 2, 3].map((hour) => ({ host: 'claude-code', project, first: day * DAY + hour * 3_600_000, turns: 1, fixed })),
  );
  return tuneOutcomes(backups, { conversations }).map(({ changes: [{ verdict, saved, sharedWith }] }) => [
    verdict,
    saved,
    sharedWith,
  ]);
}

test.each([
  [
    'in one sitting share their saving',
    [
      [5, 'a', 3000],
      [5.001, 'b', 1000],
    ],
    [
      [1, 20_000],
      [6, 16_000],
    ],
    [
      ['paid', 3000, ['b']],
      ['paid', 1000, ['a']],
    ],
  ],
  [
    'with conversations between them are told apart',
    [
      [5, 'a', 3000],
      [7, 'b', 1000],
    ],
    [
      [1, 20_000],
      [6, 17_000],
      [8, 17_000],
    ],
    [
      ['paid', 3000, undefined],
      ['did-not-pay', 0, undefined],
    ],
  ],
  [
    'for the user and for one project each get their own saving',
    [
      [5, 'a', 500],
      [5.001, 'b', 9000, 'project', '/b'],
    ],
    [
      [1, 20_000],
      [1, 30_000, '/b'],
      [6, 19_500],
      [6, 20_500, '/b'],
    ],
    [
      ['paid', 500, ['b']],
      ['paid', 9000, ['a']],
    ],
  ],
])('two tunes %s', (_, tunes, loads, expected) => {
  expect(fixedLoadOutcomes(tunes, loads)).toEqual(expected);
});

test('two changes of history that were applied one after the other both get a verdict', async () => {
  const world = await tuned(['compact-150k', 'effort'], { peak: 600_000 });
  writeDays(world, [1, 2, 3, 4, 5, 6], { peak: 140_000 });
  const { tuned: outcomes } = await world.json(['usage']);
  expect(outcomes.map(({ changes: [{ verdict }] }) => verdict)).toEqual(['paid', 'paid']);
  expect((await world.tare(['usage'])).stdout).toMatch(/too\s+close\s+to\s+tell\s+apart/);
});
