// The sums that say where the money went: parts of the window, cache misses and subagents.
import { sumBy } from '../../core/amounts.ts';
import type { ResultAccount } from './carried.ts';
import { missWeight, type PricedTurn } from './pricing.ts';
import { entryOf, spend } from './tally.ts';
import { type Breakdown, type CountedShare, type DearSubject, MISS_CAUSES, PARTS, type Share } from './usage.ts';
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

type Subject = ResultAccount & Pick<DearSubject, 'calls' | 'resultTokens'>;

export const newBreakdown = () => ({
  parts: tableOf(PARTS, newShare),
  output: newShare(),
  misses: tableOf(MISS_CAUSES, newShare),
  subagents: newShare(),
  polling: newShare(),
  /** By name. */
  subjects: { file: new Map<string, Subject>(), command: new Map<string, Subject>() },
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

const newSubject = (): Subject => ({ calls: 0, resultTokens: 0, resentTokens: 0, resultCost: 0, resultWeight: 0 });

export function subjectAccount(
  sums: BreakdownSums,
  { kind, name }: Pick<DearSubject, 'kind' | 'name'>,
  tokens: number,
): Subject {
  const account = entryOf(sums.subjects[kind], name, newSubject);
  account.calls++;
  account.resultTokens += tokens;
  return account;
}

function total(shares: readonly CountedShare[]): CountedShare {
  const sum = (field: keyof CountedShare) => sumBy(shares, (share) => share[field]);
  return { count: sum('count'), ...rounded({ tokens: sum('tokens'), cost: sum('cost'), weighted: sum('weighted') }) };
}

function dearest({ subjects }: BreakdownSums, kind: DearSubject['kind'], byDollars: boolean): DearSubject[] {
  return Array.from(subjects[kind], ([name, sums]) => ({ name, sums }))
    .sort(({ sums: a }, { sums: b }) => (byDollars && b.resultCost - a.resultCost) || b.resultWeight - a.resultWeight)
    .slice(0, DEAREST_KEPT)
    .map(({ name, sums: { calls, resultTokens, resentTokens, resultCost, resultWeight } }) => ({
      kind,
      name,
      calls,
      resultTokens: Math.round(resultTokens),
      ...rounded({ tokens: resultTokens + resentTokens, cost: resultCost, weighted: resultWeight }),
    }));
}

/** Without `byDollars`, the dearest go by their weights. */
export function closeBreakdown(sums: BreakdownSums, byDollars: boolean): Breakdown {
  return {
    parts: tableOf(PARTS, (name) => rounded(sums.parts[name])),
    output: rounded(sums.output),
    cacheMisses: {
      ...total(Object.values(sums.misses)),
      causes: tableOf(MISS_CAUSES, (cause) => total([sums.misses[cause]])),
    },
    subagents: total([sums.subagents]),
    polling: total([sums.polling]),
    dearest: { files: dearest(sums, 'file', byDollars), commands: dearest(sums, 'command', byDollars) },
  };
}
