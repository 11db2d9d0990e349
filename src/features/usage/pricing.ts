import type { Turn } from '../../hosts/transcripts/events.ts';
import type { PriceBook } from '../../tokens/prices/price-book.ts';
import type { Rates, TokenCounts } from '../../tokens/prices/rates.ts';
import { scaledRates, usualRatios } from '../../tokens/prices/usual-ratios.ts';

/**
 * A turn's price. A weight is in uncached input tokens: each token counts by its rate, or for a model with no price
 * by its provider's usual ratio. So a turn with no dollars still has shares.
 */
export interface PricedTurn {
  tokens: TokenCounts;
  cost: number;
  costs: TokenCounts & { unsplit: number };
  /** The weight of one token of each kind. */
  ratios: Rates;
  weighted: number;
  /** Dollars for one unit of weight; 0 for a model with no price. */
  unit: number;
  fixed: { tokens: number; weighted: number };
  /** The weight of one token of the prompt past its fixed part. */
  ownWeight: number;
  /** The weight of one token of the prompt that was not read from the cache. */
  paidWeight: number;
  /** The model, where it has no price. */
  unpriced: string | undefined;
}

const NOTHING: Rates = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, cacheWrite1h: 0 };
const ONES: Rates = { input: 1, output: 1, cacheRead: 1, cacheWrite: 1, cacheWrite1h: 1 };

// This runs for each of a million turns, where loops over the kinds cost several times what named fields do.

export const promptTokens = (tokens: TokenCounts): number =>
  tokens.input + tokens.cacheRead + tokens.cacheWrite + tokens.cacheWrite1h;

const weightsOf = (tokens: TokenCounts, ratios: Rates, scale = 1): PricedTurn['costs'] => ({
  input: scale * tokens.input * ratios.input,
  output: scale * tokens.output * ratios.output,
  cacheRead: scale * tokens.cacheRead * ratios.cacheRead,
  cacheWrite: scale * tokens.cacheWrite * ratios.cacheWrite,
  cacheWrite1h: scale * tokens.cacheWrite1h * ratios.cacheWrite1h,
  unsplit: 0,
});

/** A cache holds the start of a prompt, so read tokens come first, then written ones, then the rest. */
function startOf(tokens: TokenCounts, length: number): TokenCounts {
  const cacheRead = Math.min(length, tokens.cacheRead);
  const cacheWrite1h = Math.min(length - cacheRead, tokens.cacheWrite1h);
  const cacheWrite = Math.min(length - cacheRead - cacheWrite1h, tokens.cacheWrite);
  return { input: length - cacheRead - cacheWrite1h - cacheWrite, output: 0, cacheRead, cacheWrite, cacheWrite1h };
}

const knownRatios = new WeakMap<Rates, Rates>();

function ratiosOf(rates: Rates): Rates {
  const known = knownRatios.get(rates);
  if (known) return known;
  const ratios = scaledRates(rates, 1 / rates.input);
  knownRatios.set(rates, ratios);
  return ratios;
}

/** In US dollars, by kind of token. */
const costsAt = (tokens: TokenCounts, rates: Rates, factor = 1) => weightsOf(tokens, rates, factor / 1e6);
const totalOf = (amounts: TokenCounts) => promptTokens(amounts) + amounts.output;

/** In US dollars, at the config's or the list's rates. Undefined where neither has the model. */
export function listedCost(
  { at, tokens, priceFactor }: Pick<Turn, 'at' | 'tokens' | 'priceFactor'>,
  model: string,
  prices: PriceBook,
): number | undefined {
  const rates = prices.rates(model, at, promptTokens(tokens));
  return rates && totalOf(costsAt(tokens, rates, priceFactor));
}

/** The config's price comes first, then the one that the host wrote down for the turn, then the list's, then the host's rates. */
export function priceTurn(turn: Turn, fixedTokens: number, prices: PriceBook): PricedTurn {
  const model = turn.provider ? `${turn.provider}/${turn.model}` : turn.model;
  const listed = prices.rates(model, turn.at, promptTokens(turn.tokens));
  const rates = listed ?? turn.hostRates;
  const ratios = rates?.input ? ratiosOf(rates) : usualRatios(turn.model);
  const tokens = turn.copy ? { ...NOTHING, output: turn.copy.moreOutput } : turn.tokens;
  const weights = weightsOf(tokens, ratios);
  const ofPrompt = promptTokens(weights);
  const weighted = ofPrompt + weights.output;

  const stated = turn.statedCost && !turn.copy && !prices.isConfigured(model) ? turn.statedCost : undefined;
  const factor = (listed && turn.priceFactor) || 1;
  const byRates = costsAt(tokens, rates ?? NOTHING, factor);
  const atRates = totalOf(byRates);
  const cost = stated ?? atRates;
  const costs = stated && atRates ? weightsOf(byRates, ONES, stated / atRates) : byRates;
  if (stated && !atRates) costs.unsplit = stated;

  const prompt = promptTokens(tokens);
  const fixed = Math.min(fixedTokens, prompt);
  const ofFixed = promptTokens(weightsOf(startOf(tokens, fixed), ratios));
  const paid = prompt - tokens.cacheRead;
  return {
    tokens,
    cost,
    costs,
    ratios,
    weighted,
    unit: weighted && cost / weighted,
    fixed: { tokens: fixed, weighted: ofFixed },
    ownWeight: prompt > fixed ? (ofPrompt - ofFixed) / (prompt - fixed) : ofPrompt / (prompt || 1),
    paidWeight: paid > 0 ? (ofPrompt - weights.cacheRead) / paid : ratios.cacheWrite,
    unpriced: rates || stated ? undefined : turn.model,
  };
}

/** What the tokens of a cache miss cost over a read of them. */
export const missWeight = ({ paidWeight, ratios }: PricedTurn, tokens: number): number =>
  tokens * Math.max(0, paidWeight - ratios.cacheRead);
