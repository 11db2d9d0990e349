import { matchesGlob } from '../../core/globs.ts';
import { loadNow } from '../../core/load-now.ts';
import { findListed } from './listed.ts';
import { findPacked } from './packed.ts';
import { completeRates, type ListedModel, type Rates, ratesFor, type StatedRates } from './rates.ts';
import { usualRatios } from './usual-ratios.ts';

export interface PriceOverride extends StatedRates {
  /** The first day that it holds, as YYYY-MM-DD in UTC. */
  from?: string;
  window?: number;
}

/** The config's `prices`: by model or glob. */
export type PriceOverrides = ReadonlyMap<string, readonly PriceOverride[]>;

export interface PriceBook {
  /**
   * The rates in force at a time, in milliseconds since 1970, for a request whose prompt has `promptTokens`.
   * Undefined for an unknown model, which is unpriced and never free.
   */
  rates(model: string, at: number, promptTokens?: number): Rates | undefined;
  /** Whether the config gives this model a price. */
  isConfigured(model: string): boolean;
  /** The context window in tokens, where it is known. */
  window(model: string): number | undefined;
}

interface KnownModel {
  /** Newest first. */
  overrides: { from: number; rates: Rates; window: number | undefined }[];
  listed: ListedModel | undefined;
}

/** A model's own name beats any glob, and a longer glob beats a shorter one. */
function overridesOf(
  model: string,
  overrides: PriceOverrides,
  listed: ListedModel | undefined,
): KnownModel['overrides'] {
  const bare = model.slice(model.indexOf('/') + 1);
  const [glob = model] = [...overrides.keys()]
    .filter((key) => matchesGlob(key, model) || matchesGlob(key, bare))
    .sort((a, b) => b.length - a.length);
  const like = ratesFor(listed?.tiersAt(Date.now()), 0) ?? usualRatios(model);
  return (overrides.get(model) ?? overrides.get(bare) ?? overrides.get(glob) ?? [])
    .map(({ from, window, ...rates }) => ({
      from: from ? Date.parse(from) : 0,
      rates: completeRates(rates, like),
      window,
    }))
    .sort((a, b) => b.from - a.from);
}

const wholeList = () => loadNow<typeof import('@pydantic/genai-prices')>('@pydantic/genai-prices');

/** Prices and windows from the list that is installed with tare, under the config's own. Nothing is fetched. */
export async function loadPrices(overrides: PriceOverrides = new Map()): Promise<PriceBook> {
  const models = new Map<string, KnownModel>();
  const find = (model: string): KnownModel => {
    const found = models.get(model);
    if (found) return found;
    const listed = findPacked(model) ?? findListed(wholeList().calcPrice, model);
    const known = { overrides: overrides.size > 0 ? overridesOf(model, overrides, listed) : [], listed };
    models.set(model, known);
    return known;
  };
  return {
    rates(model, at, promptTokens = 0) {
      const known = find(model);
      return known.overrides.find(({ from }) => from <= at)?.rates ?? ratesFor(known.listed?.tiersAt(at), promptTokens);
    },
    isConfigured: (model) => find(model).overrides.length > 0,
    window(model) {
      const known = find(model);
      return known.overrides.find(({ window }) => window)?.window ?? known.listed?.window;
    },
  };
}
