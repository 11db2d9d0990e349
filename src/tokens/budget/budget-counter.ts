import type { Counter } from '../counter.ts';
import { lengthPastBudget, surelyFits } from './bounds.ts';
import { prefixLength } from './prefix.ts';
import { remembering } from './remembered.ts';
import { Weigher } from './weigher.ts';

/** Exact answers about token budgets. */
export interface TokenCounter {
  /** With `remember`, an exact count is kept for later processes: for listings, never for results. */
  fits(text: string, budget: number, options?: { remember?: boolean }): Promise<boolean>;
  count(text: string): Promise<number>;
  /** The length of the text where it fits, else of a prefix that all but fills the budget and parts no surrogate pair. */
  prefixWithin(text: string, budget: number): Promise<number>;
  close(): void;
}

export interface TokenCounterOptions {
  cacheFile?: string;
  /** How long the tokenizer's process waits for another question. */
  idleMs?: number;
}

/** Counts o200k_base without the tokenizer in this process, and without it at all where bounds settle the answer. */
export function openTokenCounter({ cacheFile, idleMs = 30_000 }: TokenCounterOptions = {}): TokenCounter {
  const weigher = new Weigher(idleMs);
  const count = async (text: string) => (text === '' ? 0 : weigher.ask({ text }));
  const countOnce = remembering(count, cacheFile);
  return {
    count,
    async fits(text, budget, options) {
      if (surelyFits(text, budget)) return true;
      if (budget < 1 || lengthPastBudget(text, budget) !== undefined) return false;
      return (await (options?.remember ? countOnce : count)(text)) <= budget;
    },
    async prefixWithin(text, budget) {
      if (surelyFits(text, budget)) return text.length;
      if (budget < 1) return 0;
      return weigher.ask({ text: text.slice(0, lengthPastBudget(text, budget)), budget });
    },
    close: () => weigher.close(),
  };
}

/** A scale over a tokenizer that is loaded anyway. */
export const tokenCounterOf = (counter: Counter): TokenCounter => ({
  count: async (text) => counter.count(text),
  fits: async (text, budget) => counter.count(text) <= budget,
  prefixWithin: async (text, budget) => (budget < 1 ? 0 : prefixLength(counter, text, budget)),
  close() {},
});
