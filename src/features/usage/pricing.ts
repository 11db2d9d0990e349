import type { Turn } from '../../hosts/transcripts/events.ts';
import type { PriceBook } from '../../tokens/prices/price-book.ts';
import type { Rates, TokenCounts } from '../../tokens/prices/rates.ts';
import type { Amounts, Spend } from './usage.ts';

export interface PricedTurn {
  tokens: TokenCounts;
  cost: number;
  costs: Amounts['costs'];
  fixed: Spend;
  /** What one token of the prompt cost, past its fixed part. */
  costOfOwnToken: number;
  /** The model, where it has no price. */
  unpriced: string | undefined;
}

const NOTHING: Rates = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, cacheWrite1h: 0 };

// This runs for each of a million turns, where loops over the kinds cost several times what named fields do.

export const promptTokens = (tokens: TokenCounts): number =>
  tokens.input + tokens.cacheRead + tokens.cacheWrite + tokens.cacheWrite1h;

const costsOf = (tokens: TokenCounts, rates: Rates, scale: number): PricedTurn['costs'] => ({
  input: (scale * tokens.input * rates.input) / 1e6,
  output: (scale * tokens.output * rates.output) / 1e6,
  cacheRead: (scale * tokens.cacheRead * rates.cacheRead) / 1e6,
  cacheWrite: (scale * tokens.cacheWrite * rates.cacheWrite) / 1e6,
  cacheWrite1h: (scale * tokens.cacheWrite1h * rates.cacheWrite1h) / 1e6,
  unsplit: 0,
});

/** A cache holds the start of a prompt, so read tokens come first, then written ones, then the rest. */
function startOf(tokens: TokenCounts, length: number): TokenCounts {
  const cacheRead = Math.min(length, tokens.cacheRead);
  const cacheWrite1h = Math.min(length - cacheRead, tokens.cacheWrite1h);
  const cacheWrite = Math.min(length - cacheRead - cacheWrite1h, tokens.cacheWrite);
  return { input: length - cacheRead - cacheWrite1h - cacheWrite, output: 0, cacheRead, cacheWrite, cacheWrite1h };
}

const sumOf = (costs: TokenCounts) => promptTokens(costs) + costs.output;

/** The config's price comes first, then the one that the host wrote down, then the list's. */
export function priceTurn(turn: Turn, fixedTokens: number, prices: PriceBook): PricedTurn {
  const model = turn.provider ? `${turn.provider}/${turn.model}` : turn.model;
  const known = prices.rates(model, turn.at, promptTokens(turn.tokens));
  const rates = known ?? NOTHING;
  const tokens = turn.copy ? { ...NOTHING, output: turn.copy.moreOutput } : turn.tokens;
  const listed = sumOf(costsOf(tokens, rates, 1));
  const stated = turn.statedCost && !turn.copy && !prices.isConfigured(model) ? turn.statedCost : undefined;
  const scale = stated && listed ? stated / listed : 1;

  const costs = costsOf(tokens, rates, scale);
  if (stated && !listed) costs.unsplit = stated;
  const prompt = promptTokens(tokens);
  const fixed = Math.min(fixedTokens, prompt);
  const fixedCost = sumOf(costsOf(startOf(tokens, fixed), rates, scale));
  const promptCost = sumOf(costs) - costs.output;
  return {
    tokens,
    cost: stated ?? listed,
    costs,
    fixed: { tokens: fixed, cost: fixedCost },
    costOfOwnToken: prompt > fixed ? (promptCost - fixedCost) / (prompt - fixed) : promptCost / (prompt || 1),
    unpriced: known || stated ? undefined : turn.model,
  };
}
