// The one pricing: what some changes together take off a host's whole bill, by one replay of its history.
import { sumBy } from '../../core/amounts.ts';
import { groupBy } from '../../core/group-by.ts';
import type { Reach } from '../../hosts/tuning.ts';
import type { PriceBook } from '../../tokens/prices/price-book.ts';
import type { ChangeInForce } from '../setup/change-status.ts';
import { ENOUGH, MONTH_DAYS } from '../usage/enough-history.ts';
import type { Observed } from '../usage/observed.ts';
import { type Money, onTopOf, type Policy, type ReplayOutcome } from '../usage/replay.ts';
import { goesByDollars } from '../usage/tally.ts';
import { mostOffers, type OtherPrice, type RecordedThread, savedAtPrice, simulateToday } from '../usage/what-if.ts';
import type { Price } from './change.ts';
import type { HostHistory } from './history.ts';
import type { PlannedHost } from './planned-host.ts';

/** What a change does to the bill, in the projects that it covers. */
export interface Effect {
  scope: Reach;
  /** Tokens of o200k_base that leave the fixed load. */
  saves?: number;
  /** Those of them that only this project has, as where a user's setting defers a project's servers. */
  ofProject?: number;
  policy?: Policy;
}

export interface Pricing {
  /** The whole bill in US dollars a month, under today's settings. Absent where most of the history has no price. */
  monthly?: number;
  /** The part of the bill that these effects save together. Negative for a loss, and 0 with no history. */
  shareOf(effects: readonly Effect[]): number;
  /** What the same tokens would save at another price. Empty where history cannot say. */
  atPrice(other: OtherPrice): Price;
  /** Whether they would offer a fresh start more often than a person bears. */
  interruptsTooOften(effects: readonly Effect[]): boolean;
  priceOf(share: number): Price;
}

const rounded = (amount: number, digits: number) => Number(amount.toFixed(digits)) + 0;

/**
 * By how many tokens today's fixed load exceeds what these threads sent, as after a server was added. The bill must hold
 * them, or cutting them would save more than all of it. It is negative by no more than the changes in force have cut since.
 */
function growthSince(threads: readonly RecordedThread[], today: number, inForce: readonly ChangeInForce[]): number {
  const requests = threads.flatMap(({ subagent, requests }) => (subagent ? [] : requests));
  if (requests.length === 0) return 0;
  const cut = sumBy([...groupBy(inForce, ({ at }) => at)], ([time, changes]) => {
    const madeAt = Date.parse(time);
    return sumBy(changes, ({ saves }) => saves) * requests.filter(({ at }) => at < madeAt).length;
  });
  return Math.max(-cut, today * requests.length - sumBy(requests, ({ fixed }) => fixed)) / requests.length;
}

/** This project's threads come under every change, and the others under those that hold everywhere. */
const holdsIn =
  (where: Reach) =>
  ({ scope }: { scope: Reach }) =>
    scope === 'user' || where === 'project';

export function openPricing(
  { recorded, totals }: Observed,
  { days, isHere }: HostHistory,
  host: PlannedHost,
  prices: PriceBook,
  inForce: readonly ChangeInForce[],
): Pricing {
  const places = (['project', 'user'] as const).map((where) => {
    const own = recorded.filter(({ project }) => isHere(project) === (where === 'project'));
    const today = host.tokens - (where === 'user' ? host.ofProject : 0);
    return { where, own, growth: growthSince(own, today, inForce.filter(holdsIn(where))) };
  });
  const replays = new Map<string, ReplayOutcome>();

  function replayed(effects: readonly Effect[]) {
    return places.map(({ where, own, growth }) => {
      const holding = effects.filter(holdsIn(where));
      const policy = holding.reduce<Policy>((all, effect) => onTopOf(all, effect.policy ?? {}), onTopOf({}, {}));
      const key = JSON.stringify([where, policy]);
      const outcome = replays.get(key) ?? simulateToday(own, policy);
      replays.set(key, outcome);
      const cut = sumBy(holding, ({ saves = 0, ofProject = 0 }) => (where === 'user' ? saves - ofProject : saves));
      return { ...outcome, cut: cut - growth };
    });
  }

  const hasDollars = goesByDollars(totals);
  const amountOf = ({ cost, weighted }: Money) => (hasDollars ? cost : weighted);
  const savedBy = (effects: readonly Effect[]) =>
    sumBy(replayed(effects), ({ saved, fixedToken, cut }) => amountOf(saved) + cut * amountOf(fixedToken));
  const savedAlready = savedBy([]);
  const bill = amountOf(totals) - savedAlready;
  // A few busy days are not taken for a month's pace.
  const monthly = hasDollars ? (bill * MONTH_DAYS) / Math.max(ENOUGH.days, days) : undefined;
  const most = mostOffers(recorded);
  const priceOf = (share: number) =>
    bill > 0 ? { dollars: monthly && rounded(share * monthly, 4), share: rounded(share, 6) } : {};
  return {
    monthly: monthly && rounded(monthly, 4),
    shareOf: (effects) => (bill > 0 ? (savedBy(effects) - savedAlready) / bill : 0),
    atPrice(other) {
      const share = hasDollars ? savedAtPrice(recorded, other, prices) / totals.cost : 0;
      // The fast tier costs more even where history cannot say how much.
      return !hasDollars || (share === 0 && other.standardTier) ? {} : priceOf(share);
    },
    interruptsTooOften: (effects) => sumBy(replayed(effects), ({ offers }) => offers) > most,
    priceOf,
  };
}
