import { systemCode } from '../../core/errors.ts';
import { costOf, type Rates } from '../../tokens/prices/rates.ts';
import { scaledRates, usualRatios } from '../../tokens/prices/usual-ratios.ts';
import { amountOf, objectOf } from '../transcripts/fields.ts';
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

/**
 * The rates by model at which a conversation's tokens cost what Claude Code wrote down at its end. That line gives one
 * sum for a model, so the kinds of token share it as they do in the nearest listed model.
 */
export function recordedRates(path: string): Map<string, Rates> {
  const { modelUsage, hasUnknownModelCost } = parseRecord(lastCostLine(path) ?? '') ?? {};
  const rates = new Map<string, Rates>();
  // The host then guessed a price itself.
  if (hasUnknownModelCost === true) return rates;
  for (const [name, written] of Object.entries(objectOf(modelUsage))) {
    const used = objectOf(written);
    const ratios = usualRatios(name);
    const cacheWrite1h = amountOf(used.cacheCreationEphemeral1hInputTokens);
    const tokens = {
      input: amountOf(used.inputTokens),
      output: amountOf(used.outputTokens),
      cacheRead: amountOf(used.cacheReadInputTokens),
      cacheWrite: Math.max(0, amountOf(used.cacheCreationInputTokens) - cacheWrite1h),
      cacheWrite1h,
    };
    const factor = amountOf(used.costUSD) / costOf(tokens, ratios);
    if (factor > 0 && Number.isFinite(factor)) rates.set(name.replace(/\[\w+\]$/, ''), scaledRates(ratios, factor));
  }
  return rates;
}
