import type { calcPrice, ModelInfo, ModelPrice } from '@pydantic/genai-prices';
import { DAY_MS } from '../../core/amounts.ts';
import { completeRates, type ListedModel, type Tier } from './rates.ts';
import { speedFactor, splitSpeed } from './speeds.ts';

/** The release that package.json pins, and the day it was published. */
export const PRICE_LIST = { name: '@pydantic/genai-prices', version: '0.1.13', date: '2026-10-15' } as const;

const HALF_HOUR = 1_800_000;

/** The ways to look a model up: as written, at the provider that it names, then without a reseller's wrapping. */
function spellings(model: string): { id: string; providerId?: string }[] {
  const slash = model.indexOf('/');
  const bare = model.slice(model.lastIndexOf('/') + 1).replace(/^(?:[a-z-]+\.)?anthropic\./, '');
  const atProvider = slash > 0 ? [{ id: model.slice(slash + 1), providerId: model.slice(0, slash) }] : [];
  // Bedrock charges more for a region's endpoint than for the global one, and the id says which.
  const [onBedrock] = /(?<=^|\/)[a-z-]+\.anthropic\..+/.exec(model) ?? [];
  return [
    ...(onBedrock ? [{ id: onBedrock, providerId: 'aws' }] : []),
    ...atProvider,
    { id: model },
    { id: bare },
    { id: bare.replace(/\[\w+\]$/, '') },
  ];
}

function rateAbove(price: ModelPrice[string], above: number): number | undefined {
  if (typeof price !== 'object') return price;
  return price.tiers.findLast(({ start }) => start <= above)?.price ?? price.base;
}

/** Highest first. */
function tiersOf(factor: number, price: ModelPrice = {}): Tier[] {
  const kinds = [
    price.input_mtok,
    price.output_mtok,
    price.cache_read_mtok,
    price.cache_write_mtok,
    price.cache_write_1h_mtok,
  ];
  const starts = kinds.flatMap((rate) => (typeof rate === 'object' ? rate.tiers.map(({ start }) => start) : []));
  return [...new Set([...starts, -1])]
    .sort((a, b) => b - a)
    .map((above) => {
      const [input, output, cacheRead, cacheWrite, cacheWrite1h] = kinds.map((kind) => {
        const rate = rateAbove(kind, above);
        return rate && rate * factor;
      });
      const isPriced = input !== undefined && output !== undefined;
      return {
        above,
        rates: isPriced ? completeRates({ input, output, cacheRead, cacheWrite, cacheWrite1h }) : undefined,
      };
    });
}

/** How long a model's price certainly stays the same. A look-up is too slow to make for each request. */
function steadyFor({ prices }: ModelInfo): number {
  if (!Array.isArray(prices)) return Number.POSITIVE_INFINITY;
  return prices.some(({ constraint }) => constraint?.type === 'time_of_date') ? HALF_HOUR : DAY_MS;
}

/** The days on which a model's price changes. Undefined where it goes by the hour. */
function changesOf(model: ModelInfo): number[] | undefined {
  if (steadyFor(model) === HALF_HOUR) return undefined;
  const periods = Array.isArray(model.prices) ? model.prices : [];
  return periods.flatMap(({ constraint }) =>
    constraint?.type === 'start_date' ? Date.parse(constraint.start_date) : [],
  );
}

export function findListed(lookUp: typeof calcPrice, name: string): (ListedModel & { changes?: number[] }) | undefined {
  const { model, speed } = splitSpeed(name);
  for (const { id, providerId } of spellings(model)) {
    const found = lookUp({}, id, { providerId });
    if (!found) continue;
    const factor = speed ? speedFactor(found, speed) : 1;
    if (factor === undefined) return undefined;
    const period = steadyFor(found.model);
    const known = new Map<number, Tier[]>();
    return {
      window: found.model.context_window ?? undefined,
      changes: changesOf(found.model),
      tiersAt(at) {
        const slot = Math.floor(at / period);
        const tiers =
          known.get(slot) ?? tiersOf(factor, lookUp({}, id, { providerId, timestamp: new Date(at) })?.model_price);
        known.set(slot, tiers);
        return tiers;
      },
    };
  }
  return undefined;
}
