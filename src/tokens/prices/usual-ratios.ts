import { isClaude } from '../estimates/claude.ts';
import type { Rates } from './rates.ts';

/** What each kind of token usually costs at a provider, as a multiple of an uncached input token. */
const ANTHROPIC: Rates = { input: 1, output: 5, cacheRead: 0.1, cacheWrite: 1.25, cacheWrite1h: 2 };
const OTHERS: Rates = { input: 1, output: 6, cacheRead: 0.1, cacheWrite: 1, cacheWrite1h: 2 };

/** They weigh the tokens of a model that has no known price. */
export const usualRatios = (model: string): Rates => (isClaude(model) ? ANTHROPIC : OTHERS);

export const scaledRates = ({ input, output, cacheRead, cacheWrite, cacheWrite1h }: Rates, factor: number): Rates => ({
  input: input * factor,
  output: output * factor,
  cacheRead: cacheRead * factor,
  cacheWrite: cacheWrite * factor,
  cacheWrite1h: cacheWrite1h * factor,
});
