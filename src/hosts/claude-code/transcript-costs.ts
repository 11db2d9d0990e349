import { systemCode } from '../../core/errors.ts';
import { asObject, type JsonObject } from '../../core/json.ts';
import type { Charge, Rates } from '../../tokens/prices/rates.ts';
import { chargedRates } from '../../tokens/prices/usual-ratios.ts';
import { amountOf } from '../transcripts/fields.ts';
import { fileTail } from '../transcripts/lines.ts';
import { parseRecord } from '../transcripts/records.ts';

const TAIL_BYTES = 32 * 1024;

function lastCostLine(path: string): string | undefined {
  try {
    const tail = fileTail(path, TAIL_BYTES);
    const at = tail.lastIndexOf('"cost-state"');
    return at === -1 ? undefined : tail.slice(tail.lastIndexOf('\n', at) + 1).split('\n', 1)[0];
  } catch (error) {
    // Reading the whole file reports it.
    if (systemCode(error)) return undefined;
    throw error;
  }
}

/** Dollars for one web search, which the host's sum holds beside the tokens. */
const WEB_SEARCH = 0.01;

/**
 * What a `cost-state` line says was charged for each model. Older versions do not split the cache writes, and
 * `longShare` then gives the share of them that went to the one-hour cache.
 */
export function chargesIn({ modelUsage, hasUnknownModelCost }: JsonObject, longShare = 0): Charge[] {
  // The host then guessed a price itself.
  if (hasUnknownModelCost === true) return [];
  return Object.entries(asObject(modelUsage)).map(([name, written]) => {
    const used = asObject(written);
    const writes = amountOf(used.cacheCreationInputTokens);
    const cacheWrite1h = amountOf(used.cacheCreationEphemeral1hInputTokens ?? writes * longShare);
    const tokens = {
      input: amountOf(used.inputTokens),
      output: amountOf(used.outputTokens),
      cacheRead: amountOf(used.cacheReadInputTokens),
      cacheWrite: Math.max(0, writes - cacheWrite1h),
      cacheWrite1h,
    };
    const cost = amountOf(used.costUSD) - WEB_SEARCH * amountOf(used.webSearchRequests);
    return { model: name.replace(/\[\w+\]$/, ''), tokens, cost };
  });
}

/** The rates at which the host charged a conversation for a model, by the end of its transcript. */
export function recordedRates(path: string, model: string): Rates | undefined {
  const charge = chargesIn(parseRecord(lastCostLine(path) ?? '') ?? {}).find((each) => each.model === model);
  return charge && chargedRates(charge);
}
