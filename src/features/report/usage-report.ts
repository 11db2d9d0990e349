import { PRICE_LIST } from '../../tokens/prices/listed.ts';
import { loadPrices } from '../../tokens/prices/price-book.ts';
import type { UsageOptions } from '../tune/role/advise.ts';
import { closeBreakdown } from '../usage/breakdown.ts';
import { gatewaySaving } from '../usage/gateway-saving.ts';
import { observe } from '../usage/observe.ts';
import type { Usage } from '../usage/usage.ts';
import { whatIfOf } from '../usage/what-if.ts';
import { tuneOutcomes } from './outcomes.ts';

/** What was called and paid for, from the call log and the hosts' transcripts. It starts nothing and writes nothing. */
export async function usage(options: UsageOptions): Promise<Usage> {
  const { hosts = [], log, catalogs, suggest, onTurn } = options;
  const wholeLog = hosts.length === 0 || typeof log === 'string';
  const prices = await loadPrices(options.config?.prices);
  const { observed, sources } = await observe(options, { wholeLog, prices, onTurn });
  const { span, totals, tools, by, groups, concentration } = observed;
  const advice =
    span && (catalogs || suggest)
      ? await (await import('../tune/role/advise.ts')).advise(observed, options)
      : undefined;
  return {
    span,
    totals,
    tools,
    by,
    groups,
    concentration,
    ...closeBreakdown(observed.breakdown),
    whatIf: options.whatIf ? whatIfOf(observed.recorded) : undefined,
    tuned: await tuneOutcomes(observed.conversations, options.env),
    gateway: gatewaySaving(observed, advice?.savedEachTurn),
    verdicts: advice?.verdicts,
    suggestion: advice?.suggestion,
    priceList: PRICE_LIST,
    sources,
    skipped: sources.reduce((sum, { skipped }) => sum + skipped, 0),
  };
}
