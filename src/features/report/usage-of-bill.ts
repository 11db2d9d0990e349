import { loadCounter, loadTokenizer } from '../../tokens/counter.ts';
import type { BillItem, HostBill } from '../audit/bill.ts';
import type { SurveyedHost } from '../audit/survey.ts';
import { catalogContextOf, type OfferedItem, offersOfBill, offersOfCatalog } from '../tune/role/offers.ts';
import { verdictsFor } from '../tune/role/verdicts.ts';
import type { HostUsage } from '../usage/usage.ts';
import type { AdvisedBill } from './advised-bill.ts';

/** The host's own items, and in place of a gateway's list the tools that stand behind it. */
async function offersTo(
  { items }: HostBill,
  { gateways }: SurveyedHost,
  unused: BillItem[] | undefined,
  tokenizer?: string,
): Promise<OfferedItem[]> {
  const offers = offersOfBill(
    items.filter(({ server }) => !gateways.some(({ name }) => name === server)),
    unused,
  );
  for (const { gateway, role } of gateways) {
    const counters = { counter: await loadTokenizer(tokenizer), budgets: await loadCounter() };
    offers.push(...(await offersOfCatalog(catalogContextOf(gateway.config, gateway.catalogs, counters), [{ role }])));
  }
  return offers;
}

/** Joins each host's bill to its own transcripts and the call log. A host with no usage is left out. */
export async function usageOfBill({ bill, surveyed, advice }: AdvisedBill, tokenizer?: string): Promise<HostUsage[]> {
  const tables: HostUsage[] = [];
  for (const host of surveyed.hosts) {
    const id = host.setup.host;
    const config = host.gateways[0]?.gateway.config ?? surveyed.config;
    const observed = advice.get(id)?.observed;
    const own = bill.hosts.find((billed) => billed.id === id);
    if (!own || !observed?.span) continue;

    const hasTurns = observed.totals.turns > 0;
    // The call log says nothing of skills.
    const offers = (await offersTo(own, host, advice.get(id)?.plan?.unused, tokenizer)).filter(
      ({ kind }) => hasTurns || kind === 'tool',
    );
    const verdicts = verdictsFor(offers, observed, config);
    if (verdicts.some(({ calls }) => hasTurns || calls > 0))
      tables.push({ host: id, span: observed.span, concentration: observed.concentration, verdicts });
  }
  return tables;
}
