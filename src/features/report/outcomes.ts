// Holds each change that is in force against the conversations since: what was promised, and what came.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { DAY_MS, sumBy } from '../../core/amounts.ts';
import { groupBy } from '../../core/group-by.ts';
import { type Env, tareHome } from '../../core/locations.ts';
import { isInside } from '../../hosts/reading/places.ts';
import type { Backup, TunedChange } from '../setup/backups.ts';
import { MONTH_DAYS } from '../usage/enough-history.ts';
import type { FreshStartsReport } from '../usage/fresh-starts.ts';
import type { Conversation, Observed } from '../usage/observed.ts';
import type { ChangeOutcome, ProofMethod, TuneOutcome } from '../usage/usage.ts';

/** The conversations on each side whose fixed load is compared. Further away, other things have changed too. */
const NEAREST = 5;
/** With less on either side, a difference in the cost of a turn is the work's as likely as the change's. */
const ENOUGH = { conversations: 5, turns: 200 };
/** A fixed load hardly varies, but one conversation may have begun with a pasted file. */
const ENOUGH_FIXED_LOADS = 3;
const ENOUGH_OFFERS = 5;
/** A change that brought less than this share of its promise did not pay. */
const LEAST_SHARE = 0.1;

/** What the conversations since some changes show. `low` and `high` bound `dollars` where it is an estimate. */
interface Measured {
  before: number;
  after: number;
  dollars?: number;
  low?: number;
  high?: number;
  /** In the provider's tokens a turn. */
  tokens?: number;
  isEnough: boolean;
}

/** The conversations on each side of a change. */
interface Sides {
  before: Conversation[];
  after: Conversation[];
}

const changesPrices = (id: string) => id === 'subagent-model' || id === 'standard-tier';

/** Undefined for a change that promises no saving, such as the status line. */
function methodOf({ id, saves, dollars }: TunedChange): ProofMethod | undefined {
  if (id === 'minimal') return undefined;
  if (/^cache-(?:1h|5m)$/.test(id)) return 'replay';
  if (id.startsWith('fresh-start')) return 'fresh-starts';
  if (/^(?:compact-|cap-|read-budget$|effort$)/.test(id) || changesPrices(id)) return 'cost-per-turn';
  return saves > 0 || dollars ? 'fixed-load' : undefined;
}

function medianFixed(conversations: readonly Conversation[]): number {
  const loads = conversations.map(({ fixed = 0 }) => fixed).sort((a, b) => a - b);
  return ((loads[Math.floor((loads.length - 1) / 2)] ?? 0) + (loads[Math.floor(loads.length / 2)] ?? 0)) / 2;
}

/** The fixed load differs by project and by model, so like is compared with like. */
function byFixedLoad(sides: Sides): Measured {
  const alike = (some: Conversation[]) =>
    groupBy(
      some.filter(({ subagent, fixed }) => !subagent && fixed !== undefined),
      ({ project, model }) => `${project}\n${model}`,
    );
  const earlier = alike(sides.before);
  const pairs = [...alike(sides.after)].flatMap(([key, after]) => {
    const before = earlier.get(key);
    return before
      ? { before, after, saved: medianFixed(before.slice(-NEAREST)) - medianFixed(after.slice(0, NEAREST)) }
      : [];
  });
  const [before, after] = [sumBy(pairs, (pair) => pair.before.length), sumBy(pairs, (pair) => pair.after.length)];
  if (pairs.length === 0) return { before, after, isEnough: false };
  return {
    before,
    after,
    tokens: Math.round(sumBy(pairs, (pair) => pair.saved * pair.after.length) / after),
    dollars: sumBy(pairs, (pair) => pair.saved * sumBy(pair.after, ({ costOfFixedToken }) => costOfFixedToken)),
    isEnough: Math.min(before, after) >= ENOUGH_FIXED_LOADS,
  };
}

/** The amount for one turn, and its variance with whole conversations as the sample. */
function perTurn(conversations: readonly Conversation[], amountOf: (each: Conversation) => number) {
  const turns = sumBy(conversations, (each) => each.turns);
  const mean = sumBy(conversations, amountOf) / turns;
  const squares = sumBy(conversations, (each) => (amountOf(each) - mean * each.turns) ** 2);
  return { mean, variance: (squares * conversations.length) / (conversations.length - 1) / turns ** 2 };
}

/** Student's t for a 95% interval, within 2% from four degrees of freedom on. */
const tFor = (freedom: number) => 1.96 + 2.4 / freedom + 3 / freedom ** 2;

const countMain = (side: readonly Conversation[]) => side.filter(({ subagent }) => !subagent).length;
const hasEnough = (side: readonly Conversation[]) =>
  countMain(side) >= ENOUGH.conversations && sumBy(side, ({ turns }) => turns) >= ENOUGH.turns;

/**
 * What a turn costs beyond its fixed load, before and after. It goes by weight, so that a change of model is not taken
 * for a saving, unless the price is what was changed.
 */
function byCostPerTurn({ before, after }: Sides, inDollars: boolean): Measured {
  const sizes = { before: before.length, after: after.length };
  const cost = sumBy(after, (each) => each.cost);
  if (!hasEnough(before) || !hasEnough(after) || cost === 0) return { ...sizes, isEnough: false };
  const amountOf = ({ cost, weighted, fixedWeight }: Conversation) => (inDollars ? cost : weighted - fixedWeight);
  const [earlier, later] = [perTurn(before, amountOf), perTurn(after, amountOf)];
  const unit = inDollars ? 1 : cost / sumBy(after, (each) => (each.cost > 0 ? each.weighted : 0));
  const scale = unit * sumBy(after, ({ turns }) => turns);
  const dollars = scale * (earlier.mean - later.mean);
  const margin = scale * tFor(Math.min(sizes.before, sizes.after) - 1) * Math.sqrt(earlier.variance + later.variance);
  return { ...sizes, dollars, low: dollars - margin, high: dollars + margin, isEnough: true };
}

/** A cache's lifetime does not change what the model does, so the same requests can be priced under the other one. */
function byReplay(other: '5m' | '1h', after: readonly Conversation[]): Measured {
  const turns = sumBy(after, (each) => each.turns);
  if (turns === 0) return { before: 0, after: 0, isEnough: false };
  const saved = sumBy(after, ({ savedByLifetime }) => savedByLifetime?.[other] ?? 0);
  return { before: 0, after: after.length, dollars: -saved, isEnough: turns >= ENOUGH.turns };
}

function verdictOf(
  { dollars = 0, low = dollars, high = dollars, tokens, isEnough }: Measured,
  promised: { dollars: number; tokens: number },
): ChangeOutcome['verdict'] {
  if (!isEnough) return 'too-little';
  // Tokens are known for an unpriced model too.
  if (tokens !== undefined) return tokens > LEAST_SHARE * promised.tokens ? 'paid' : 'did-not-pay';
  if (low > 0) return 'paid';
  return high <= LEAST_SHARE * Math.max(0, promised.dollars) ? 'did-not-pay' : 'too-little';
}

/** Whether the conversations between two tunes are enough to give each a verdict of its own. */
function tellsApart(method: ProofMethod, between: readonly Conversation[]): boolean {
  if (method === 'fixed-load') return countMain(between) >= ENOUGH_FIXED_LOADS;
  return method !== 'cost-per-turn' || hasEnough(between);
}

/** The tunes from `start` to `end` cannot be told from the one at `time`. The next that can are at `from` and `to`. */
function spanAround(time: number, others: readonly number[], areApart: (earlier: number, later: number) => boolean) {
  const span = { from: 0, start: time, end: time, to: Number.POSITIVE_INFINITY };
  for (const other of others.toSorted((a, b) => Math.abs(a - time) - Math.abs(b - time))) {
    if (other < span.start && other > span.from) span[areApart(other, span.start) ? 'from' : 'start'] = other;
    if (other > span.end && other < span.to) span[areApart(span.end, other) ? 'to' : 'end'] = other;
  }
  return span;
}

/** Another of the host's `tunes` that moved the same figure bounds the time that is compared, or shares in the saving. */
function outcomeOf(
  backup: Backup,
  tunes: readonly Backup[],
  { conversations }: Observed,
  freshStarts: FreshStartsReport,
  now: number,
): TuneOutcome {
  const { host, at, dir, tuned = [] } = backup;
  const time = Date.parse(at);
  const others = tunes.filter((other) => other !== backup && other.host === host);
  const outcome: TuneOutcome = { host, at, before: 0, after: 0, changes: [] };
  for (const method of new Set(tuned.flatMap((change) => methodOf(change) ?? []))) {
    const changes = tuned.filter((change) => methodOf(change) === method);
    const ids = changes.map(({ id }) => id);
    const isUsers = changes.every(({ scope }) => scope === 'user');
    const isIn = (folder: string, { project }: Conversation) => project !== undefined && isInside(folder, project);
    const covered = conversations
      .filter((each) => each.turns > 0 && each.host === host && (isUsers || isIn(dir, each)))
      .sort((a, b) => a.first - b.first);
    const between = (from: number, to: number) => covered.filter(({ first }) => first >= from && first < to);
    const neighbours = others.flatMap((other) =>
      (other.tuned ?? [])
        .filter((change) => methodOf(change) === method && (isUsers || other.dir === dir || change.scope === 'user'))
        .map((change) => ({ change, dir: other.dir, time: Date.parse(other.at) })),
    );
    const { from, start, end, to } = spanAround(
      time,
      neighbours.map((each) => each.time),
      (earlier, later) => tellsApart(method, between(earlier, later)),
    );
    const together = neighbours.filter((each) => each.time >= start && each.time <= end);
    const sides = {
      before: between(Math.max(from, method === 'fixed-load' ? 0 : start - MONTH_DAYS * DAY_MS), start),
      after: between(end, to),
    };
    const measures = {
      'fixed-load': () => byFixedLoad(sides),
      'cost-per-turn': () =>
        byCostPerTurn(sides, [...ids, ...together.map(({ change }) => change.id)].some(changesPrices)),
      'fresh-starts': (): Measured => {
        const { offers, saved } = freshStarts((offer) => offer.host === host && offer.at >= end && offer.at < to);
        return { before: 0, after: sides.after.length, dollars: saved, isEnough: offers >= ENOUGH_OFFERS };
      },
      replay: () => byReplay(ids.includes('cache-1h') ? '5m' : '1h', sides.after),
    };
    const measured = measures[method]();
    const days = Math.max(1, (Math.min(now, to) - end) / DAY_MS);
    const promiseOf = (change: TunedChange) =>
      Math.max(0, method === 'fixed-load' ? change.saves : (change.dollars ?? 0));
    // A project's change lowers the fixed load of that project's conversations alone.
    const reachOf = ({ change, dir }: (typeof together)[number]) =>
      method === 'fixed-load' && change.scope !== 'user'
        ? sides.after.filter((each) => isIn(dir, each)).length / (sides.after.length || 1)
        : 1;
    const promised = sumBy(changes, promiseOf) + sumBy(together, (each) => promiseOf(each.change) * reachOf(each));
    const all = [...changes, ...together.map(({ change }) => change)];
    const shareOf = (change: TunedChange) => (promised > 0 ? promiseOf(change) / promised : 1 / all.length);
    const own = sumBy(changes, shareOf);
    const verdict = verdictOf(measured, {
      dollars: (sumBy(all, ({ dollars = 0 }) => dollars) * days) / MONTH_DAYS,
      tokens: promised,
    });
    if (method === 'fixed-load')
      Object.assign(outcome, {
        before: measured.before,
        after: measured.after,
        saved: measured.tokens && Math.round(own * measured.tokens),
      });
    if (measured.dollars !== undefined) outcome.dollars = (outcome.dollars ?? 0) + own * measured.dollars;
    for (const change of changes) {
      const share = shareOf(change);
      const aMonth = (dollars: number) => (share * dollars * MONTH_DAYS) / days;
      const { tokens, dollars, low, high, before, after } = measured;
      outcome.changes.push({
        id: change.id,
        message: change.message,
        method,
        verdict,
        conversations: { before, after },
        sharedWith: together.length > 0 ? together.map((each) => each.change.id) : undefined,
        promised: change.saves,
        saved: tokens === undefined ? undefined : Math.round(share * tokens),
        promisedAMonth: change.dollars,
        dollars: dollars === undefined ? undefined : share * dollars,
        dollarsAMonth: dollars === undefined ? undefined : aMonth(dollars),
        interval: low === undefined || high === undefined ? undefined : [aMonth(low), aMonth(high)],
      });
    }
  }
  return outcome;
}

/** Each tune with those of its changes that are in force, in any project. Newest first. */
export async function tunesInForce(env: Env): Promise<Backup[]> {
  // Most users have no backups, and their reader takes time to load.
  if (!existsSync(join(tareHome(env), 'backups'))) return [];
  const [{ readBackups }, { madeChanges }] = await Promise.all([
    import('../setup/backups.ts'),
    import('../setup/change-status.ts'),
  ]);
  const backups = readBackups(env);
  const made = [...new Set(backups.map(({ dir }) => dir))].flatMap((dir) => madeChanges(backups, { dir, env }));
  const inForce = new Set(made.filter(({ isInForce }) => isInForce).map(({ change }) => change));
  return backups
    .map((backup) => ({ ...backup, tuned: backup.tuned?.filter((change) => inForce.has(change)) }))
    .filter(({ tuned }) => tuned?.length);
}

/** Whether the proof of these needs the history replayed under other settings. */
export const needsReplay = (tunes: readonly Backup[]): boolean =>
  tunes.some(({ tuned = [] }) => tuned.some((change) => methodOf(change) === 'replay'));

/** What each of these tunes really saved. Undefined where none is of a host that was read. */
export function tuneOutcomes(
  tunes: readonly Backup[],
  observed: Observed,
  freshStarts: FreshStartsReport,
  now = Date.now(),
): TuneOutcome[] | undefined {
  const outcomes = tunes
    .filter(({ host }) => observed.conversations.some((each) => each.host === host))
    .map((tune) => outcomeOf(tune, tunes, observed, freshStarts, now))
    .filter(({ changes }) => changes.length > 0);
  return outcomes.length > 0 ? outcomes : undefined;
}
