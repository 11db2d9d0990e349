import { offersOfBill, offersOfCatalog } from '../tune/role/offers.ts';
import { verdictsFor } from '../tune/role/verdicts.ts';
import type { HostUsage } from '../usage/usage.ts';
import type { AdvisedBill } from './advised-bill.ts';

/** Joins each host's bill to its own transcripts and the call log. A host with no usage is left out. */
export async function usageOfBill({ bill, surveyed, counters, advice }: AdvisedBill): Promise<HostUsage[]> {
  const tables: HostUsage[] = [];
  for (const { setup, gateways } of surveyed.hosts) {
    const { observed, plan } = advice.get(setup.host) ?? {};
    const items = bill.hosts.find(({ id }) => id === setup.host)?.items;
    if (!items || !observed?.span) continue;
    // In place of a gateway's list stand the tools behind it.
    const direct = items.filter(({ server }) => !gateways.some(({ name }) => name === server));
    const behind = gateways.map(({ gateway, role }) => offersOfCatalog({ ...gateway, ...counters }, [{ role }]));
    const offers = [offersOfBill(direct, plan?.unused), ...(await Promise.all(behind))].flat();
    // The call log says nothing of skills.
    const hasTurns = observed.totals.turns > 0;
    const judged = offers.filter(({ kind }) => hasTurns || kind === 'tool');
    const verdicts = verdictsFor(judged, observed, gateways[0]?.gateway.config ?? surveyed.config);
    if (verdicts.some(({ calls }) => hasTurns || calls > 0))
      tables.push({ host: setup.host, span: observed.span, concentration: observed.concentration, verdicts });
  }
  return tables;
}
