import { type Counter, loadCounter } from '../counter.ts';
import { lengthPastBudget, surelyFits } from './bounds.ts';
import { prefixLength } from './prefix.ts';
import { remembering } from './remembered.ts';

/** Exact answers about token budgets. */
export interface TokenCounter {
  /** With `remember`, an exact count is kept for later processes: for listings, never for results. */
  fits(text: string, budget: number, options?: { remember?: boolean }): Promise<boolean>;
  /** The length of the text where it fits, else of a prefix that all but fills the budget and parts no surrogate pair. */
  prefixWithin(text: string, budget: number): Promise<number>;
}

/**
 * Counts o200k_base. The vocabulary is loaded only once the bounds and the counts in `cacheFile` leave an answer open,
 * and the bounds hold the work in proportion to the budget, however long the text.
 */
export function openTokenCounter(cacheFile?: string): TokenCounter {
  let loading: Promise<Counter> | undefined;
  const counter = () => (loading ??= loadCounter('o200k_base'));
  const count = async (text: string) => (await counter()).count(text);
  const countOnce = remembering(count, cacheFile);
  return {
    async fits(text, budget, options) {
      if (surelyFits(text, budget)) return true;
      if (budget < 1 || lengthPastBudget(text, budget) !== undefined) return false;
      return (await (options?.remember ? countOnce : count)(text)) <= budget;
    },
    async prefixWithin(text, budget) {
      if (surelyFits(text, budget)) return text.length;
      if (budget < 1) return 0;
      return prefixLength(await counter(), text.slice(0, lengthPastBudget(text, budget)), budget);
    },
  };
}

/** The same answers from a tokenizer that is loaded anyway, and may be another than o200k_base. */
export const tokenCounterOf = (counter: Counter): TokenCounter => ({
  fits: async (text, budget) => counter.count(text) <= budget,
  prefixWithin: async (text, budget) => (budget < 1 ? 0 : prefixLength(counter, text, budget)),
});
