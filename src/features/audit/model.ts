import type { Config } from '../../config/load.ts';
import { TareError } from '../../core/errors.ts';
import type { Env } from '../../core/locations.ts';
import { chineseShare, estimateForClaude, type TextMix } from '../../tokens/estimates/claude.ts';
import { countOfficially } from '../../tokens/estimates/official.ts';
import { PRICE_LIST } from '../../tokens/prices/listed.ts';
import { loadPrices } from '../../tokens/prices/price-book.ts';
import type { Rates } from '../../tokens/prices/rates.ts';
import type { BillFinding, BillModel, ModelCount, TurnCost } from './bill.ts';
import type { Charge } from './weigh-host.ts';

export interface PricedModel extends BillModel {
  /** Some models cost more a token past a certain size. */
  costOf(tokens: number): TurnCost | undefined;
}

const priced = ({ input, cacheWrite, cacheRead }: Rates, millions = 1): TurnCost => ({
  uncached: input * millions,
  cacheWrite: cacheWrite * millions,
  cacheRead: cacheRead * millions,
});

export async function lookUpModel(id: string, config: Config | undefined, now: number): Promise<PricedModel> {
  const book = await loadPrices(config?.prices);
  const rates = book.rates(id, now);
  const listed = config?.prices.size ? (await loadPrices()).rates(id, now) : rates;
  const origin =
    config && JSON.stringify(listed) !== JSON.stringify(rates)
      ? { source: config.path, asOf: new Date(now).toISOString().slice(0, 10) }
      : { source: PRICE_LIST.name, asOf: PRICE_LIST.date };
  return {
    id,
    // Claude Code's way to ask for the long window of a model.
    window: /\[1m\]$/i.test(id) ? 1_000_000 : book.window(id),
    prices: rates && { ...priced(rates), ...origin },
    costOf(tokens) {
      const atSize = book.rates(id, now, tokens);
      return atSize && priced(atSize, tokens / 1e6);
    },
  };
}

/** What the bill cannot say of a model, so that no line is missing in silence. */
export function unknownsOf({ id, window, prices }: BillModel, givenWindow: number | undefined): BillFinding[] {
  const unpriced: BillFinding = {
    rule: 'model-unpriced',
    severity: 'info',
    message: `No price is known for ${id}, so the bill is unpriced.`,
    fix: "Give the model's full id, as its API takes it, or a price under `prices` in tare.yaml.",
  };
  const unmeasured: BillFinding = {
    rule: 'window-unknown',
    severity: 'info',
    message: `The window of ${id} is not known.`,
    fix: 'Give it with --window.',
  };
  return [...(prices ? [] : [unpriced]), ...((givenWindow ?? window) === undefined ? [unmeasured] : [])];
}

function mixOf(charges: readonly Charge[]): TextMix {
  const mix = { english: 0, chinese: 0, code: 0 };
  for (const { item, text, tool } of charges) {
    const chinese = item.everyTurn * chineseShare(text ?? tool?.description ?? '');
    mix.chinese += chinese;
    mix[item.kind === 'tool' ? 'code' : 'english'] += item.everyTurn - chinese;
  }
  return mix;
}

export interface Counted {
  modelCount?: ModelCount;
  finding?: BillFinding;
}

/** From counts in o200k_base. */
export const estimatedCount = (model: string, charges: readonly Charge[]): ModelCount => ({
  basis: 'estimated',
  ...estimateForClaude(model, mixOf(charges)),
});

/** Anthropic's count of all that tare can see of a request. A failure is a finding, and leaves the estimate. */
export async function reportedCount(
  model: string,
  charges: readonly Charge[],
  { env, signal }: { env: Env; signal?: AbortSignal },
): Promise<Counted> {
  const tools = charges.flatMap(({ tool }) => tool ?? []);
  const texts = charges.flatMap(({ text }) => text ?? []);
  const estimated = estimateForClaude(model, mixOf(charges.filter(({ item }) => item.kind === 'builtin'))).tokens;
  try {
    const reported = await countOfficially({ model, tools, texts }, env, signal);
    return { modelCount: { basis: 'reported', tokens: reported + estimated, estimated } };
  } catch (error) {
    signal?.throwIfAborted();
    if (!(error instanceof TareError)) throw error;
    const message = `Anthropic's API gave no count: ${error.message}`;
    return {
      modelCount: estimatedCount(model, charges),
      finding: { rule: 'count-failed', severity: 'error', message },
    };
  }
}
