import { TOKEN_KINDS } from '../../tokens/prices/rates.ts';
import type { PricedTurn } from './pricing.ts';
import type { Amounts, Spend } from './usage.ts';
import type { Use } from './uses.ts';

/** Running sums: `Amounts` before rounding, and without what follows from the rest. */
export type Tally = Omit<Amounts, 'invalidRate' | 'own'>;

export const newTally = (): Tally => ({
  calls: 0,
  ok: 0,
  errors: 0,
  denied: 0,
  invalid: 0,
  resultTokens: 0,
  resentTokens: 0,
  resultCost: 0,
  resultWeight: 0,
  turns: 0,
  input: 0,
  output: 0,
  cacheRead: 0,
  cacheWrite: 0,
  cacheWrite1h: 0,
  cost: 0,
  weighted: 0,
  unpricedWeight: 0,
  peak: 0,
  compactions: 0,
  missCost: 0,
  subagentCost: 0,
  costs: { input: 0, output: 0, cacheRead: 0, cacheWrite5m: 0, cacheWrite1h: 0, unsplit: 0 },
  fixed: { tokens: 0, cost: 0 },
  unpriced: [],
});

export function entryOf<Key, Value>(table: Map<Key, Value>, key: Key, make: () => Value): Value {
  let value = table.get(key);
  if (value === undefined) {
    value = make();
    table.set(key, value);
  }
  return value;
}

export function addUse(tally: Tally, { outcome, fault, tokens }: Pick<Use, 'outcome' | 'fault' | 'tokens'>): void {
  tally.calls++;
  if (outcome === 'ok') tally.ok++;
  if (outcome === 'error') tally.errors++;
  if (outcome === 'denied') tally.denied++;
  if (fault === 'arguments') tally.invalid++;
  tally.resultTokens += tokens;
}

/** Adds a share of a turn's tokens and cost. The caller counts the turn itself. */
export function addSpending(tally: Tally, priced: PricedTurn, share: number): void {
  const { tokens, cost, costs, weighted, unit, fixed, unpriced } = priced;
  tally.weighted += share * weighted;
  if (unpriced !== undefined) tally.unpricedWeight += share * weighted;
  tally.input += share * tokens.input;
  tally.output += share * tokens.output;
  tally.cacheRead += share * tokens.cacheRead;
  tally.cacheWrite += share * (tokens.cacheWrite + tokens.cacheWrite1h);
  tally.cacheWrite1h += share * tokens.cacheWrite1h;
  tally.cost += share * cost;
  tally.costs.input += share * costs.input;
  tally.costs.output += share * costs.output;
  tally.costs.cacheRead += share * costs.cacheRead;
  tally.costs.cacheWrite5m += share * costs.cacheWrite;
  tally.costs.cacheWrite1h += share * costs.cacheWrite1h;
  tally.costs.unsplit += share * costs.unsplit;
  tally.fixed.tokens += share * fixed.tokens;
  tally.fixed.cost += share * fixed.weighted * unit;
  if (unpriced !== undefined && !tally.unpriced.includes(unpriced)) tally.unpriced.push(unpriced);
}

/** Adding zero turns a negative zero into a plain one. */
const dollars = (amount: number) => Math.round(amount * 1e9) / 1e9 + 0;
export const spend = (tokens: number, cost: number): Spend => ({ tokens: Math.round(tokens) + 0, cost: dollars(cost) });

export const tokensSpent = (tally: Tally): number => tally.input + tally.output + tally.cacheRead + tally.cacheWrite;

export function amountsOf(tally: Tally): Amounts {
  const costs = { ...tally.costs };
  for (const kind of ['input', 'output', 'cacheRead', 'cacheWrite5m', 'cacheWrite1h', 'unsplit'] as const)
    costs[kind] = dollars(costs[kind]);
  // After a leading spread, V8 gives each object that gains a field a shape of its own.
  const amounts = Object.assign({}, tally, {
    invalidRate: tally.calls && tally.invalid / tally.calls,
    resultCost: dollars(tally.resultCost),
    cost: dollars(tally.cost),
    missCost: dollars(tally.missCost),
    subagentCost: dollars(tally.subagentCost),
    costs,
    fixed: spend(tally.fixed.tokens, tally.fixed.cost),
    own: spend(tokensSpent(tally) - tally.fixed.tokens, tally.cost - tally.fixed.cost),
    unpriced: [...new Set(tally.unpriced)].sort(),
  });
  const counts = [
    'resultTokens',
    'resentTokens',
    'resultWeight',
    'weighted',
    'unpricedWeight',
    ...TOKEN_KINDS,
  ] as const;
  for (const field of counts) amounts[field] = Math.round(tally[field]) + 0;
  return amounts;
}

/** Dollars for one unit of weight, over the turns that have a price; 1 where none has. It ranks unpriced turns among them. */
export const averagePrice = ({ cost, weighted, unpricedWeight }: Amounts): number =>
  cost > 0 ? cost / (weighted - unpricedWeight) : 1;

/** Shares are of the dollars, unless those leave most of the work out. Then they are of the weights. */
export const goesByDollars = ({
  cost,
  weighted,
  unpricedWeight,
}: Pick<Amounts, 'cost' | 'weighted' | 'unpricedWeight'>): boolean => cost > 0 && unpricedWeight < weighted / 2;
