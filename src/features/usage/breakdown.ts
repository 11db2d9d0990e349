// The sums that say where the money went: parts of the window, cache misses, subagents and what-ifs.
import type { HistoryHabits } from '../../hosts/host.ts';
import type { ResultAccount } from './carried.ts';
import { missWeight, type PricedTurn } from './pricing.ts';
import { entryOf, spend } from './tally.ts';
import {
  type Breakdown,
  type CountedShare,
  type DearSubject,
  MISS_CAUSES,
  PARTS,
  POLICY_IDS,
  type Share,
  type WhatIf,
} from './usage.ts';
import { FRESH_START_LADDER, MOST_OFFERS, onTopOf, POLICIES, type Policy, replayUnder } from './what-if.ts';
import type { TurnWindow } from './window.ts';

const DEAREST_KEPT = 10;

export const newShare = (): CountedShare => ({ count: 0, tokens: 0, cost: 0, weighted: 0 });

export function addShare(share: CountedShare, tokens: number, weighted: number, unit: number): void {
  share.count++;
  share.tokens += tokens;
  share.weighted += weighted;
  share.cost += weighted * unit;
}

export const rounded = ({ tokens, cost, weighted }: Share): Share => ({
  ...spend(tokens, cost),
  weighted: Math.round(weighted) + 0,
});

export function tableOf<Key extends string, Value>(
  keys: readonly Key[],
  make: (key: Key) => Value,
): Record<Key, Value> {
  return Object.fromEntries(keys.map((key) => [key, make(key)])) as Record<Key, Value>;
}

type Subject = ResultAccount & Pick<DearSubject, 'kind' | 'name' | 'calls' | 'resultTokens'>;

/** One form of a row of what-if, with what it saves against history as it was, and against today's settings. */
interface TriedPolicy {
  id: WhatIf['id'];
  policy: Policy;
  asItWas: CountedShare;
  now: CountedShare;
  offers: number;
}

const formsOf = (id: WhatIf['id']): Policy[] =>
  id === 'fresh-start' ? FRESH_START_LADDER.map((freshStart) => ({ freshStart })) : [POLICIES[id]];

export const newBreakdown = () => ({
  parts: tableOf(PARTS, newShare),
  output: newShare(),
  misses: tableOf(MISS_CAUSES, newShare),
  subagents: newShare(),
  subjects: new Map<string, Subject>(),
  /** By host. */
  whatIf: new Map<string, { prompts: number; tried: TriedPolicy[] }>(),
});
export type BreakdownSums = ReturnType<typeof newBreakdown>;

/** A request with no window of its own, such as an advisor's, is `other` as a whole. */
export function addToBreakdown(sums: BreakdownSums, priced: PricedTurn, window: TurnWindow | undefined): void {
  const { tokens, ratios, unit, fixed, ownWeight } = priced;
  const ofOutput = tokens.output * ratios.output;
  addShare(sums.output, tokens.output, ofOutput, unit);
  if (!window) {
    const prompt = tokens.input + tokens.cacheRead + tokens.cacheWrite + tokens.cacheWrite1h;
    addShare(sums.parts.other, prompt, priced.weighted - ofOutput, unit);
    return;
  }
  for (const name of PARTS) {
    const held = window.parts[name];
    addShare(sums.parts[name], held, name === 'fixed' ? fixed.weighted : held * ownWeight, unit);
  }
  const { miss } = window;
  if (miss) addShare(sums.misses[miss.cause], miss.tokens, missWeight(priced, miss.tokens), unit);
}

export function subjectAccount(sums: BreakdownSums, kind: Subject['kind'], name: string, tokens: number): Subject {
  const blank = () => ({ kind, name, calls: 0, resultTokens: 0, resentTokens: 0, resultCost: 0, resultWeight: 0 });
  const account = entryOf(sums.subjects, `${kind} ${name}`, blank);
  account.calls++;
  account.resultTokens += tokens;
  return account;
}

/** Replays one thread of a host under every policy. A request that does not count still moves the replays on. */
export function replayThread(sums: BreakdownSums, host: string, today: HistoryHabits) {
  const totals = entryOf(sums.whatIf, host, () => ({
    prompts: 0,
    tried: POLICY_IDS.flatMap((id) =>
      formsOf(id).map((policy) => ({ id, policy, asItWas: newShare(), now: newShare(), offers: 0 })),
    ),
  }));
  let isCounted = false;
  const asToday = replayUnder(today);
  const replays = totals.tried.map((total) => ({
    total,
    alone: replayUnder(total.policy),
    withToday: replayUnder(onTopOf(today, total.policy), () => {
      if (isCounted) total.offers++;
    }),
  }));
  return (window: TurnWindow, priced: PricedTurn, counts: boolean): void => {
    isCounted = counts;
    if (counts && window.prompted) totals.prompts++;
    const savedAlready = asToday(window, priced);
    for (const { total, alone, withToday } of replays) {
      const asItWas = alone(window, priced);
      const now = withToday(window, priced) - savedAlready;
      if (!counts) continue;
      addShare(total.asItWas, 0, asItWas, priced.unit);
      addShare(total.now, 0, now, priced.unit);
    }
  };
}

function total(shares: readonly CountedShare[]): CountedShare {
  const sum = (field: keyof CountedShare) => shares.reduce((all, share) => all + share[field], 0);
  return { count: sum('count'), ...rounded({ tokens: sum('tokens'), cost: sum('cost'), weighted: sum('weighted') }) };
}

function dearest({ subjects }: BreakdownSums, wanted: Subject['kind']): DearSubject[] {
  return [...subjects.values()]
    .filter(({ kind }) => kind === wanted)
    .sort((a, b) => b.resultCost - a.resultCost || b.resultWeight - a.resultWeight)
    .slice(0, DEAREST_KEPT)
    .map(({ kind, name, calls, resultTokens, resentTokens, resultCost, resultWeight }) => ({
      kind,
      name,
      calls,
      resultTokens: Math.round(resultTokens),
      ...rounded({ tokens: resultTokens + resentTokens, cost: resultCost, weighted: resultWeight }),
    }));
}

export function closeBreakdown(sums: BreakdownSums): Breakdown {
  return {
    parts: tableOf(PARTS, (name) => rounded(sums.parts[name])),
    output: rounded(sums.output),
    cacheMisses: {
      ...total(Object.values(sums.misses)),
      causes: tableOf(MISS_CAUSES, (cause) => total([sums.misses[cause]])),
    },
    subagents: total([sums.subagents]),
    dearest: { files: dearest(sums, 'file'), commands: dearest(sums, 'command') },
  };
}

/** The form that saves most without interrupting too often. Where each interrupts too often, the one that does so least. */
function bestForm(forms: readonly TriedPolicy[], prompts: number): TriedPolicy[] {
  const bearable = forms.filter(({ offers }) => offers <= prompts * MOST_OFFERS);
  if (bearable.length === 0)
    return forms.toSorted((a, b) => a.offers - b.offers || b.now.weighted - a.now.weighted).slice(0, 1);
  return bearable.toSorted((a, b) => b.now.weighted - a.now.weighted).slice(0, 1);
}

/** Each policy over some hosts, in the form that suits each; over all where none is named. */
export function whatIfOf({ whatIf }: BreakdownSums, host?: string): WhatIf[] {
  const hosts = [...whatIf].flatMap(([id, policies]) => (host === undefined || id === host ? policies : []));
  return POLICY_IDS.map((id) => {
    const forms = hosts.flatMap(({ tried, prompts }) =>
      bestForm(
        tried.filter((form) => form.id === id),
        prompts,
      ),
    );
    const asItWas = total(forms.map((form) => form.asItWas));
    const now = total(forms.map((form) => form.now));
    const { what } = POLICIES[id];
    const row = {
      id,
      what,
      saves: asItWas.cost,
      savesNow: now.cost,
      weighted: asItWas.weighted,
      weightedNow: now.weighted,
    };
    if (id !== 'fresh-start') return row;
    const [dearest] = forms.toSorted((a, b) => b.now.weighted - a.now.weighted);
    return {
      ...row,
      offers: forms.reduce((all, form) => all + form.offers, 0),
      thresholds: dearest?.policy.freshStart,
    };
  });
}
