/** The kinds of token that are priced apart. `input` leaves out the cached ones; `cacheWrite` is the five-minute kind. */
export const TOKEN_KINDS = ['input', 'output', 'cacheRead', 'cacheWrite', 'cacheWrite1h'] as const;
export type TokenKind = (typeof TOKEN_KINDS)[number];

export type TokenCounts = Record<TokenKind, number>;
/** US dollars for a million tokens. */
export type Rates = Readonly<Record<TokenKind, number>>;
export type StatedRates = Pick<Rates, 'input' | 'output'> & Partial<Rates>;

/** A cache rate that nobody stated is never a discount. */
export const completeRates = ({ input, output, cacheRead, cacheWrite, cacheWrite1h }: StatedRates): Rates => ({
  input,
  output,
  cacheRead: cacheRead ?? input,
  cacheWrite: cacheWrite ?? input,
  cacheWrite1h: cacheWrite1h ?? 2 * input,
});

/** In US dollars. */
export const costOf = (tokens: Partial<TokenCounts>, rates: Rates): number =>
  TOKEN_KINDS.reduce((sum, kind) => sum + (tokens[kind] ?? 0) * rates[kind], 0) / 1e6;

/** What a host charged for some tokens of a model, as one sum of US dollars. */
export interface Charge {
  model: string;
  tokens: TokenCounts;
  cost: number;
}
