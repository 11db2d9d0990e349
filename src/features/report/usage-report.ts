import { resolve } from 'node:path';
import { sumBy } from '../../core/amounts.ts';
import { isInside } from '../../hosts/reading/places.ts';
import { HOST_IDS, hostNamed } from '../../hosts/registry.ts';
import { PRICE_LIST } from '../../tokens/prices/listed.ts';
import { loadPrices } from '../../tokens/prices/price-book.ts';
import { type LoggedOffer, loggedOffers } from '../handoff/offer-state.ts';
import { closeBreakdown } from '../usage/breakdown.ts';
import { type FreshStartsReport, freshStartsOf } from '../usage/fresh-starts.ts';
import { gatewaySaving } from '../usage/gateway-saving.ts';
import type { Rows } from '../usage/group-rows.ts';
import { observe } from '../usage/observe.ts';
import { withPipesCopied } from '../usage/pipes.ts';
import { goesByDollars } from '../usage/tally.ts';
import type { Usage, WhatIf } from '../usage/usage.ts';
import { onCheaperModels, whatIfOf } from '../usage/what-if-rows.ts';
import { needsReplay, tuneOutcomes, tunesInForce } from './outcomes.ts';
import type { UsageOptions } from './usage-advice.ts';

/** Gives each row the command that brings it about in one of these hosts. */
async function withCommands(rows: readonly WhatIf[], hosts: readonly string[]): Promise<WhatIf[]> {
  const tunings = await Promise.all(hosts.map((id) => hostNamed(id).loadTuning?.()));
  return rows.map((row) => {
    const { id } = row;
    const canBeSet = tunings.some((tuning) =>
      id.startsWith('compact-') ? tuning?.compactAt : id === 'fresh-start' ? tuning?.freshStart : tuning?.history[id],
    );
    return canBeSet ? { ...row, command: `tare tune --apply ${id}` } : row;
  });
}

function isAskedAbout({ host, at, cwd }: LoggedOffer, options: UsageOptions): boolean {
  const { hosts = options.turns?.length ? [] : [host], since, until, project, dir = '.' } = options;
  const isInTime = at >= (since?.getTime() ?? 0) && at < (until?.getTime() ?? Number.POSITIVE_INFINITY);
  return hosts.includes(host) && isInTime && (project === undefined || isInside(resolve(dir, project), cwd));
}

/** Like `usage`, with the groups apart, since they may be too many to hold at once. */
export async function usageAndRows(options: UsageOptions): Promise<{ found: Omit<Usage, 'groups'>; groups: Rows }> {
  const { hosts = [], log, catalogs, suggest } = options;
  const wholeLog = hosts.length === 0 || typeof log === 'string';
  const prices = await loadPrices(options.config?.prices);
  // A part of the history has no before and after.
  const isWhole = !options.since && !options.until && options.project === undefined;
  const tunes = isWhole ? await tunesInForce(options.env) : [];
  const whatIf = options.whatIf || needsReplay(tunes);
  const offers = loggedOffers(options.env);
  const { observed, sources } = await observe({ ...options, whatIf }, { wholeLog, prices, onlySums: true, offers });
  const freshStarts: FreshStartsReport = (counts) => freshStartsOf(offers.filter(counts), observed.freshStarts);
  const offered = freshStarts((offer) => isAskedAbout(offer, options));
  const { span, totals, tools, by, groups, concentration } = observed;
  const tunable = HOST_IDS.filter(
    (id) => hostNamed(id).loadTuning && observed.conversations.some(({ host }) => host === id),
  );
  const advice =
    span && (catalogs || suggest) ? await (await import('./usage-advice.ts')).advise(observed, options) : undefined;
  const found = {
    span,
    totals,
    tools,
    by,
    concentration,
    ...closeBreakdown(observed.breakdown, goesByDollars(totals)),
    whatIf: options.whatIf ? await withCommands(whatIfOf(observed.simulated, totals), tunable) : undefined,
    cheaperModels: options.whatIf ? onCheaperModels(observed.simulated) : undefined,
    tuned: tuneOutcomes(tunes, observed, freshStarts),
    freshStarts: offered.offers > 0 ? offered : undefined,
    limits: observed.limits,
    tunable,
    gateway: gatewaySaving(observed, advice?.savedEachTurn),
    verdicts: advice?.verdicts,
    suggestion: advice?.suggestion,
    priceList: PRICE_LIST,
    sources,
    skipped: sumBy(sources, ({ skipped }) => skipped),
  };
  return { found, groups };
}

/** What was called and paid for, from the call log and the hosts' transcripts. It starts nothing, and writes only the ledger. */
export async function usage(options: UsageOptions): Promise<Usage> {
  const { found, groups } = await withPipesCopied(options, usageAndRows);
  return { ...found, groups: [...groups] };
}
