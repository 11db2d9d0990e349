import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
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

/** A history, and one change that was made eight days ago. */
async function tuned(id, history) {
  const world = project();
  world.write('~/.claude/settings.json', { model: 'claude-opus-4-7[1m]' });
  writeDays(world, [9, 10, 11, 12, 13, 14], history);
  const { stderr } = await world.tare(['tune', '--host', 'claude-code', '--apply', id, '--yes', '--trust']);
  for (const name of readdirSync(world.path(BACKUPS))) {
    const backup = JSON.parse(world.read(`${BACKUPS}/${name}`));
    world.write(`${BACKUPS}/${name}`, { ...backup, at: new Date(Date.now() - 8 * DAY) });
  }
  const outcome = async () => (await world.json(['usage'])).tuned?.[0].changes.find((change) => change.id === id);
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
