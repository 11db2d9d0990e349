import type { Config } from '../../config/load.ts';
import { TRANSCRIPT_HOSTS } from '../../hosts/transcripts/readers.ts';
import { loadCounter, loadTokenizer } from '../../tokens/counter.ts';
import type { Bill, HostBill } from '../audit/bill.ts';
import type { Survey, SurveyedHost } from '../audit/survey.ts';
import { logNeedsConsent, observe } from '../usage/observe.ts';
import type { HostUsage } from '../usage/usage.ts';
import { catalogContextOf } from './catalog-context.ts';
import { type OfferedItem, offersOfBill, offersOfCatalog } from './offers.ts';
import { verdictsFor } from './verdicts.ts';

export interface BillUsageOptions {
  /** The one that the bill was counted with. */
  tokenizer?: string;
  warn?: (message: string) => void;
}

/** The host's own items, and in place of a gateway's list the tools that stand behind it. */
async function offersTo({ items }: HostBill, { gateways }: SurveyedHost, tokenizer?: string): Promise<OfferedItem[]> {
  const offers = offersOfBill(items.filter(({ server }) => !gateways.some(({ name }) => name === server)));
  for (const { gateway, role } of gateways) {
    const counters = { counter: await loadTokenizer(tokenizer), budgets: await loadCounter() };
    offers.push(...(await offersOfCatalog(catalogContextOf(gateway.config, gateway.catalogs, counters), [{ role }])));
  }
  return offers;
}

/** A config whose servers were listed has the user's consent. */
const mayReadLog = (config: Config, { gateways }: Survey) =>
  !logNeedsConsent(config) ||
  gateways.some((gateway) => gateway.config.path === config.path && gateway.catalogs.length > 0);

/** Joins each host's bill to its own transcripts and the call log. A host with no usage is left out. */
export async function usageOfBill(bill: Bill, survey: Survey, options: BillUsageOptions = {}): Promise<HostUsage[]> {
  const tables: HostUsage[] = [];
  for (const host of survey.hosts) {
    const { host: id, site } = host.setup;
    const config = host.gateways[0]?.gateway.config ?? survey.config;
    const log = config && mayReadLog(config, survey) ? undefined : false;
    const hosts = TRANSCRIPT_HOSTS.filter((known) => known === id);
    const { observed } = await observe({ ...site, ...options, config, log, hosts }, { wholeLog: true });
    const own = bill.hosts.find((billed) => billed.id === id);
    if (!own || !observed.span) continue;

    const hasTurns = observed.totals.turns > 0;
    // The call log says nothing of skills.
    const offers = (await offersTo(own, host, options.tokenizer)).filter(({ kind }) => hasTurns || kind === 'tool');
    const verdicts = verdictsFor(offers, observed, config);
    if (verdicts.some(({ calls }) => hasTurns || calls > 0))
      tables.push({ host: id, span: observed.span, concentration: observed.concentration, verdicts });
  }
  return tables;
}
