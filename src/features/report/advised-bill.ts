// The audit with its advice. Each piece of advice is a change of the plan, at the price that it gives.
import { TareError } from '../../core/errors.ts';
import { shellWord } from '../../core/text.ts';
import { hostNamed, isTunable } from '../../hosts/registry.ts';
import { type Audit, type AuditOptions, audit } from '../audit/audit.ts';
import type { BillFinding, BillItem } from '../audit/bill.ts';
import type { Counters } from '../audit/gateway-bill.ts';
import type { Survey, SurveyedHost } from '../audit/survey.ts';
import { rankFindings } from '../audit/verdicts.ts';
import type { TuneChange } from '../tune/change.ts';
import { choosePlan, type PlanSummary, summaryOf } from '../tune/choose.ts';
import { notesOn, observeHost, offersFor } from '../tune/plan.ts';
import type { Observed } from '../usage/observed.ts';

export interface HostAdvice {
  observed: Observed;
  plan?: PlanSummary & {
    /** Absent where no setting reaches the tools. */
    unused?: BillItem[];
    lastUsed: number;
    /** Its advice and notes. */
    findings: BillFinding[];
    /** Whether it weighed switching the host's tool search on. */
    judgedSearch: boolean;
  };
}

export interface AdvisedBill extends Audit {
  /** By host. */
  advice: Map<string, HostAdvice>;
}

export type AdvisedOptions = AuditOptions & { warn?: (message: string) => void };

/** From this share of the bill on, a trade-off is advice. Below it, doing without a feature of the host is a matter of taste. */
const LEAST_TRADEOFF_SHARE = 0.01;

function adviceOf(change: TuneChange, supposesGateway: boolean): BillFinding | [] {
  const { id, kind, chosen, message, evidence, saves, dollars, share, insteadOf, server, path, line } = change;
  const matters = chosen || path !== undefined || server !== undefined || (share ?? 0) >= LEAST_TRADEOFF_SHARE;
  if (insteadOf || !matters || (saves <= 0 && (share ?? 0) <= 0)) return [];
  const command = chosen ? 'Run `tare tune`.' : `Run \`tare tune --apply ${shellWord(id)}\`.`;
  return {
    rule: id === 'tool-search' ? 'tool-search-off' : 'tune-change',
    change: id,
    severity: kind === 'safe' ? 'warn' : 'info',
    message: evidence ? `${message}: ${evidence}.` : `${message}.`,
    fix: id === 'gateway' && supposesGateway ? 'Run `tare serve`, with `expose: search`.' : command,
    ...{ server, path, line, saves, dollars, share },
  };
}

/** The plan that `tare tune` would start from. It asks no question, and a fault in it does not cost the user the bill. */
export async function adviseHost(
  host: SurveyedHost,
  surveyed: Survey,
  counters: Counters,
  { from, role, env, trust, model, window, signal, guarded, warn }: AdvisedOptions,
): Promise<HostAdvice> {
  const isSupposed = Boolean(from?.length) || role !== undefined;
  const supposesGateway = isSupposed || !hostNamed(host.setup.host).loadInstaller;
  const options = { env, dir: host.setup.site.dir, trust, model, window, signal, guarded, warn, supposesGateway };
  const observed = await observeHost(host, surveyed, options);
  try {
    // The history is not that of the tools which are only supposed, so it prices nothing and proves nothing.
    const none = {
      conversations: [],
      evidence: [],
      recorded: [],
      callers: [],
      totals: { ...observed.totals, cost: 0, weighted: 0 },
    };
    const offers = await offersFor(host, surveyed, counters, options, isSupposed ? { ...observed, ...none } : observed);
    const plan = await choosePlan(offers);
    const summary = summaryOf(offers, plan);
    const findings = [...summary.changes.flatMap((change) => adviceOf(change, supposesGateway)), ...notesOn(offers)];
    const unused = isSupposed || !isTunable(host.setup.host) ? undefined : plan.unused;
    const judgedSearch = offers.changes.some(({ id }) => id === 'tool-search');
    return { observed, plan: { ...summary, unused, lastUsed: offers.history.lastUsed, findings, judgedSearch } };
  } catch (error) {
    if (!(error instanceof TareError)) throw error;
    warn?.(`the advice is left out: ${error.message}`);
    return { observed };
  }
}

/** What each host sends on every turn, and what to do about it. See `audit` for what it starts and throws. */
export async function advisedBill(options: AdvisedOptions): Promise<AdvisedBill> {
  const { bill, surveyed, counters } = await audit(options);
  const advice = new Map<string, HostAdvice>();
  for (const host of surveyed.hosts) advice.set(host.setup.host, await adviseHost(host, surveyed, counters, options));
  const planned = [...advice]
    .flatMap(([host, { plan }]) => plan?.findings.map((finding) => ({ ...finding, host })) ?? [])
    .filter(({ change, rule }) => change || (rule === 'other-version' && !options.probe));
  // The bill says why tool search is off. Where tare can switch it on, the plan alone says whether that pays.
  const isSaidByPlan = ({ host = '', rule }: BillFinding) =>
    rule === 'tool-search-off' && advice.get(host)?.plan?.judgedSearch;
  const findings = rankFindings([...bill.findings.filter((finding) => !isSaidByPlan(finding)), ...planned]);
  return { bill: { ...bill, findings }, surveyed, counters, advice };
}
