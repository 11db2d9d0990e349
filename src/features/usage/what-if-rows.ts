// The rows of `usage --what-if`. Each thread is replayed under every policy that may be shown, so only sums need be kept.
import { cheaperModel } from '../../tokens/prices/cheaper-models.ts';
import type { PriceBook } from '../../tokens/prices/price-book.ts';
import { rounded } from './breakdown.ts';
import { addMoney, type Money, noOutcome, onTopOf, type Policy, type ReplayOutcome } from './replay.ts';
import { entryOf, goesByDollars } from './tally.ts';
import type { Amounts, CheaperModel, WhatIf } from './usage.ts';
import {
  bestRung,
  COMPACTIONS,
  FRESH_START_LADDER,
  MOST_OFFERS,
  OTHER_POLICIES,
  promptsIn,
  type RecordedThread,
  replayOnce,
  savedOn,
  sizeOf,
} from './what-if.ts';

/** What a policy saves on top of today's settings, with its offers, and on history as it was. */
interface PolicySums {
  today: ReplayOutcome;
  asItWas: Money;
}

interface HostSums {
  prompts: number;
  /** By the names of `TRIED`. */
  policies: Map<string, PolicySums>;
  /** By model: the US dollars that the next cheaper one would save. */
  onCheaper: Map<string, number>;
}

/** By host. */
export type Simulated = Map<string, HostSums>;

const NO_CHANGE = 'no-change';
const nameOfRung = (rung: number) => `fresh-start-${rung}`;

const TRIED: readonly { id: string; policy: Policy }[] = [
  { id: NO_CHANGE, policy: {} },
  ...FRESH_START_LADDER.map((freshStart, rung) => ({ id: nameOfRung(rung), policy: { freshStart } })),
  ...COMPACTIONS,
  ...OTHER_POLICIES,
];

const noPolicySums = (): PolicySums => ({ today: noOutcome(), asItWas: { cost: 0, weighted: 0 } });
const sumsOf = ({ policies }: HostSums, id: string) => entryOf(policies, id, noPolicySums);

function addPolicySums(sums: PolicySums, today: ReplayOutcome, asItWas: Money): void {
  sums.today.saved = addMoney(sums.today.saved, today.saved);
  sums.today.offers += today.offers;
  sums.asItWas = addMoney(sums.asItWas, asItWas);
}

export function addSimulated(simulated: Simulated, thread: RecordedThread, prices: PriceBook): void {
  const cheaper = new Map<string, string>();
  const sums = entryOf(simulated, thread.host, () => ({ prompts: 0, policies: new Map(), onCheaper: new Map() }));
  sums.prompts += promptsIn(thread);
  const bare = { cuts: thread.today.cuts };
  const outcomeOf = (settings: Policy, policy: Policy) => replayOnce(thread, onTopOf(settings, policy)).outcome;
  // One replay serves both where today's settings never come into effect in this thread.
  const isAsItWas = outcomeOf(thread.today, {}) === outcomeOf(bare, {});
  for (const { id, policy } of TRIED) {
    const today = outcomeOf(thread.today, policy);
    addPolicySums(sumsOf(sums, id), today, (isAsItWas ? today : outcomeOf(bare, policy)).saved);
  }
  for (const request of thread.requests) {
    const { model } = request;
    const instead = entryOf(cheaper, model, () => cheaperModel(model) ?? '');
    if (instead) sums.onCheaper.set(model, (sums.onCheaper.get(model) ?? 0) + savedOn(request, instead, prices));
  }
}

/** Adds the US dollars that each lifetime of the cache would have saved on a thread's requests. */
export function savedByLifetime(thread: RecordedThread, before = { '5m': 0, '1h': 0 }): typeof before {
  const savedBy = (cacheLifetime: '5m' | '1h') =>
    before[cacheLifetime] + replayOnce(thread, { cacheLifetime }).outcome.saved.cost;
  return { '5m': savedBy('5m'), '1h': savedBy('1h') };
}

/** Each model's tokens at the price of the next cheaper one, the largest saving first. */
export function onCheaperModels(simulated: Simulated): CheaperModel[] {
  const saved = new Map<string, number>();
  for (const { onCheaper } of simulated.values())
    for (const [model, cost] of onCheaper) saved.set(model, (saved.get(model) ?? 0) + cost);
  return [...saved]
    .flatMap(([model, cost]) => {
      const instead = cheaperModel(model);
      return instead && cost > 0 ? { model, instead, saves: rounded({ tokens: 0, weighted: 0, cost }).cost } : [];
    })
    .sort((a, b) => b.saves - a.saves);
}

/** Each policy, against history as it was and against today's settings. A fresh start has the thresholds that suit each host. */
export function whatIfOf(simulated: Simulated, paid: Amounts): WhatIf[] {
  const hosts = [...simulated.values()].sort((a, b) => b.prompts - a.prompts);
  function totalOf(idOf: (host: HostSums) => string): PolicySums {
    const total = noPolicySums();
    for (const { today, asItWas } of hosts.map((host) => sumsOf(host, idOf(host))))
      addPolicySums(total, today, asItWas);
    return total;
  }
  const savedAlready = totalOf(() => NO_CHANGE).today.saved;
  const bill = addMoney(paid, savedAlready, -1);
  const savedNow = ({ today }: PolicySums) => addMoney(today.saved, savedAlready, -1);
  function rowOf({ id, what }: Pick<WhatIf, 'id' | 'what'>, total = totalOf(() => id)): WhatIf {
    const asItWas = rounded({ tokens: 0, ...total.asItWas });
    const now = rounded({ tokens: 0, ...savedNow(total) });
    const share = (goesByDollars(paid) ? now.cost / bill.cost : now.weighted / bill.weighted) || 0;
    return {
      id,
      what,
      saves: asItWas.cost,
      savesNow: now.cost,
      weighted: asItWas.weighted,
      weightedNow: now.weighted,
      share,
    };
  }
  const rungOf = (host: HostSums) =>
    bestRung(MOST_OFFERS * host.prompts, (rung) => sumsOf(host, nameOfRung(rung)).today);
  const freshStarts = totalOf((host) => nameOfRung(rungOf(host)));
  const tried = COMPACTIONS.map((named) => ({ named, size: sizeOf(savedNow(totalOf(() => named.id))) }));
  const best = tried.filter(({ size }) => size > 0).sort((a, b) => b.size - a.size)[0]?.named;
  const compactions = COMPACTIONS.filter((named) => named === best || /^compact-(?:150|200)k$/.test(named.id));
  return [
    {
      ...rowOf({ id: 'fresh-start', what: 'take each offer of a fresh start' }, freshStarts),
      offers: freshStarts.today.offers,
      thresholds: hosts[0] && FRESH_START_LADDER[rungOf(hosts[0])],
    },
    ...[...compactions, ...OTHER_POLICIES].map((named) => rowOf(named)),
  ];
}
