import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { groupBy } from '../../core/group-by.ts';
import { type Env, tareHome } from '../../core/locations.ts';
import { isInside } from '../../hosts/reading/places.ts';
import type { Backup } from '../setup/backups.ts';
import type { Conversation } from '../usage/observed.ts';
import type { TuneOutcome } from '../usage/usage.ts';

/** The conversations on each side that are compared. Further away, other things have changed too. */
const NEAREST = 5;

const sum = <Item>(items: readonly Item[], pick: (item: Item) => number) =>
  items.reduce((total, item) => total + pick(item), 0);

function medianFixed(conversations: readonly Conversation[]): number {
  const loads = conversations.map(({ fixed = 0 }) => fixed).sort((a, b) => a - b);
  return ((loads[Math.floor((loads.length - 1) / 2)] ?? 0) + (loads[Math.floor(loads.length / 2)] ?? 0)) / 2;
}

const costPerTurn = (conversations: readonly Conversation[]) =>
  sum(conversations, ({ cost }) => cost) / sum(conversations, ({ turns }) => turns);

/** `from` and `to` are the times of the tunes before and after this one. */
function outcomeOf(backup: Backup, all: readonly Conversation[], from: number, to: number): TuneOutcome {
  const { host, at, dir, tuned = [] } = backup;
  const time = Date.parse(at);
  const holdsEverywhere = tuned.every(({ scope }) => scope === 'user');
  const covered = all
    .filter((each) => each.host === host && !each.subagent && each.fixed !== undefined && each.turns > 0)
    .filter(({ project }) => holdsEverywhere || (project !== undefined && isInside(dir, project)))
    .sort((a, b) => a.first - b.first);
  // The fixed load differs by project and by model, so like is compared with like.
  const pairs = [...groupBy(covered, ({ project, model }) => `${project}\n${model}`).values()]
    .map((alike) => ({
      before: alike.filter(({ first }) => first >= from && first < time),
      after: alike.filter(({ first }) => first >= time && first < to),
    }))
    .filter(({ before, after }) => before.length > 0 && after.length > 0)
    .map((pair) => ({
      ...pair,
      saved: medianFixed(pair.before.slice(-NEAREST)) - medianFixed(pair.after.slice(0, NEAREST)),
    }));
  const [before, after] = [pairs.flatMap((pair) => pair.before), pairs.flatMap((pair) => pair.after)];
  const changes = tuned.map(({ id, message, saves }) => ({ id, message, promised: saves }));
  const outcome = { host, at, before: before.length, after: after.length, changes };
  if (pairs.length === 0) return outcome;

  const saved = Math.round(sum(pairs, (pair) => pair.saved * pair.after.length) / after.length);
  const promised = sum(changes, (change) => change.promised);
  return {
    ...outcome,
    saved,
    dollars: sum(pairs, (pair) => pair.saved * sum(pair.after, ({ costOfFixedToken }) => costOfFixedToken)),
    costPerTurn: { before: costPerTurn(before), after: costPerTurn(after) },
    changes: changes.map((change) =>
      change.promised > 0 ? { ...change, saved: Math.round((saved * change.promised) / promised) } : change,
    ),
  };
}

/** What each tune that is still in force really saved, newest first. Undefined where there was none. */
export async function tuneOutcomes(
  conversations: readonly Conversation[],
  env: Env,
): Promise<TuneOutcome[] | undefined> {
  // Most users have no backups, and their reader takes time to load.
  if (!existsSync(join(tareHome(env), 'backups'))) return undefined;
  const { readBackups } = await import('../setup/backups.ts');
  const tunes = readBackups(env).filter(({ tuned, host }) => tuned && conversations.some((each) => each.host === host));
  const outcomes = [...groupBy(tunes, ({ host }) => host).values()].flatMap((ofHost) =>
    ofHost.map((backup, i) => {
      const [next, previous] = [ofHost[i - 1], ofHost[i + 1]];
      const to = next ? Date.parse(next.at) : Number.POSITIVE_INFINITY;
      return outcomeOf(backup, conversations, previous ? Date.parse(previous.at) : 0, to);
    }),
  );
  return outcomes.length > 0 ? outcomes : undefined;
}
