import type { Counter } from '../counter.ts';
import { lengthPastBudget, surelyFits } from './bounds.ts';
import { withCountCache } from './count-cache.ts';
import { prefixLength } from './prefix.ts';

/** Exact answers about token budgets. */
export interface TokenCounter {
  /** With `remember`, an exact count is kept for later processes: for listings, never for results. */
  fits(text: string, budget: number, options?: { remember?: boolean }): Promise<boolean>;
  /** The length of the text where it fits, else of a prefix that all but fills the budget and parts no surrogate pair. */
  prefixWithin(text: string, budget: number): Promise<number>;
}

/**
 * Counts o200k_base, and loads the vocabulary only where neither bounds nor the cache settle the answer.
 * Loading it and a first count take about 70 ms, which a first list cannot spare.
 */
export function openTokenCounter({ cacheFile }: { cacheFile?: string } = {}): TokenCounter {
  let loading: Promise<Counter> | undefined;
  function counter(): Promise<Counter> {
    loading ??= import('../counter.ts').then(({ loadCounter }) => loadCounter('o200k_base'));
    return loading;
  }
  const count = async (text: string) => (await counter()).count(text);
  const cachedCount = withCountCache(count, cacheFile);
  return {
    async fits(text, budget, options) {
      if (surelyFits(text, budget)) return true;
      if (budget < 1 || lengthPastBudget(text, budget) !== undefined) return false;
      return (await (options?.remember ? cachedCount : count)(text)) <= budget;
    },
    async prefixWithin(text, budget) {
      if (surelyFits(text, budget)) return text.length;
      if (budget < 1) return 0;
      return prefixLength(await counter(), text.slice(0, lengthPastBudget(text, budget)), budget);
    },
  };
}

/** The same answers from a tokenizer that is loaded anyway. */
export const tokenCounterOf = (counter: Counter): TokenCounter => ({
  fits: async (text, budget) => counter.count(text) <= budget,
  prefixWithin: async (text, budget) => (budget < 1 ? 0 : prefixLength(counter, text, budget)),
});
