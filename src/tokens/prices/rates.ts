import { sumBy } from '../../core/amounts.ts';

/** The kinds of token that are priced apart. `input` leaves out the cached ones; `cacheWrite` is the five-minute kind. */
export const TOKEN_KINDS = ['input', 'output', 'cacheRead', 'cacheWrite', 'cacheWrite1h'] as const;
export type TokenKind = (typeof TOKEN_KINDS)[number];

export type TokenCounts = Record<TokenKind, number>;
/** US dollars for a million tokens. */
export type Rates = Readonly<Record<TokenKind, number>>;
export type StatedRates = Pick<Rates, 'input' | 'output'> & Partial<Rates>;

/** The rates for prompts of over `above` tokens. A long prompt moves the whole request to a higher tier. */
export interface Tier {
  above: number;
  rates: Rates | undefined;
}

/** What the price list says of one model. */
export interface ListedModel {
  window: number | undefined;
  /** Highest first. */
  tiersAt(at: number): Tier[];
}

export const ratesFor = (tiers: readonly Tier[] | undefined, promptTokens: number): Rates | undefined =>
  tiers?.find(({ above }) => promptTokens > above)?.rates;

const NO_DISCOUNT: Rates = { input: 1, output: 1, cacheRead: 1, cacheWrite: 1, cacheWrite1h: 2 };

/** A cache rate that is not stated stands to the input's as it does in `like`. With nothing to go by, it is no discount. */
export function completeRates(
  { input, output, cacheRead, cacheWrite, cacheWrite1h }: StatedRates,
  like?: Rates,
): Rates {
  const known = like?.input ? like : NO_DISCOUNT;
  const scaled = (kind: TokenKind) => (input * known[kind]) / known.input;
  return {
    input,
    output,
    cacheRead: cacheRead ?? scaled('cacheRead'),
    cacheWrite: cacheWrite ?? scaled('cacheWrite'),
    cacheWrite1h: cacheWrite1h ?? scaled('cacheWrite1h'),
  };
}

/** In US dollars. */
export const costOf = (tokens: Partial<TokenCounts>, rates: Rates): number =>
  sumBy(TOKEN_KINDS, (kind) => (tokens[kind] ?? 0) * rates[kind]) / 1e6;

/** What a host charged for some tokens of a model, as one sum of US dollars. */
export interface Charge {
  model: string;
  tokens: TokenCounts;
  cost: number;
}
