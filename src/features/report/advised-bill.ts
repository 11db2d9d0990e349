// The audit with its advice. Each piece of advice is a change that `tare tune` makes, at the price that it gives.
import { TareError } from '../../core/errors.ts';
import { shellWord } from '../../core/text.ts';
import { hostNamed } from '../../hosts/registry.ts';
import { type AuditOptions, audit, loadCounters } from '../audit/audit.ts';
import type { Bill, BillFinding, BillItem } from '../audit/bill.ts';
import type { Counters } from '../audit/gateway-bill.ts';
import type { Survey, SurveyedHost } from '../audit/survey.ts';
import { rankFindings } from '../audit/verdicts.ts';
import type { TuneChange } from '../tune/change.ts';
import { choosePlan } from '../tune/choose.ts';
import type { HostHistory } from '../tune/history.ts';
import { observeHost, offersFor, type PlanSummary, type Stopping, summaryOf } from '../tune/plan.ts';
import { savedToolsAdvice } from '../tune/saved-tools.ts';
import type { Observed } from '../usage/observed.ts';

export interface HostAdvice {
  observed: Observed;
  /** Absent where `tune` cannot change the host, as for saved tools. */
  plan?: PlanSummary & { unused: BillItem[]; history: HostHistory; notes: BillFinding[] };
}

export interface AdvisedBill {
  bill: Bill;
  surveyed: Survey;
  /** By host. */
  advice: Map<string, HostAdvice>;
}

export type AdvisedOptions = AuditOptions & Stopping & { warn?: (message: string) => void };

/** The plan that `tare tune` would start from. It asks no question, and a fault in it does not cost the user the bill. */
export async function adviseHost(
  host: SurveyedHost,
  surveyed: Survey,
  counters: Counters,
  options: AdvisedOptions,
): Promise<HostAdvice> {
  const observed = await observeHost(host, surveyed, options);
  const isSupposed = options.from?.length || options.role !== undefined;
  if (isSupposed || !hostNamed(host.setup.host).loadInstaller) return { observed };
  try {
    const offers = await offersFor(host, { surveyed, counters, observed }, { ...options, consent: undefined });
    const plan = await choosePlan(offers, {});
    return {
      observed,
      plan: { ...summaryOf(offers, plan), unused: plan.unused, history: offers.history, notes: offers.notes },
    };
  } catch (error) {
    if (!(error instanceof TareError)) throw error;
    options.warn?.(`the advice is left out: ${error.message}`);
    return { observed };
  }
}

/** From this share of the bill on, a trade-off is advice. Below it, doing without a feature of the host is a matter of taste. */
const LEAST_TRADEOFF_SHARE = 0.01;

function isAdvice({ chosen, saves, share = 0, insteadOf, path, server }: TuneChange): boolean {
  const isAboutOwnFiles = path !== undefined || server !== undefined;
  return !insteadOf && (saves > 0 || share > 0) && (chosen || isAboutOwnFiles || share >= LEAST_TRADEOFF_SHARE);
}

function asFinding(change: TuneChange): BillFinding {
  const { id, kind, chosen, message, evidence, saves, dollars, share, server, path, line } = change;
  return {
    rule: id === 'tool-search' ? 'tool-search-off' : 'tune-change',
    change: id,
    severity: kind === 'safe' ? 'warn' : 'info',
    server,
    path,
    line,
    message: evidence ? `${message}: ${evidence}.` : `${message}.`,
    fix: chosen ? 'Run `tare tune`.' : `Run \`tare tune --apply ${shellWord(id)}\`.`,
    saves,
    dollars,
    share,
  };
}

/** What each host sends on every turn, and what to do about it. See `audit` for what it starts and throws. */
export async function advisedBill(options: AdvisedOptions): Promise<AdvisedBill> {
  let surveyed: Survey = { hosts: [], gateways: [], findings: [] };
  const onSurvey = (survey: Survey) => {
    surveyed = survey;
  };
  const bill = await audit({ ...options, onSurvey });
  const counters = await loadCounters(options.tokenizer);
  const advice = new Map<string, HostAdvice>();
  const planned: BillFinding[] = [];
  for (const host of surveyed.hosts) {
    const id = host.setup.host;
    const own = await adviseHost(host, surveyed, counters, options);
    advice.set(id, own);
    const hostBill = bill.hosts.find((each) => each.id === id);
    const changes = own.plan?.changes.filter(isAdvice).map(asFinding);
    const notes = own.plan?.notes.filter(({ rule }) => rule === 'other-version' && !options.probe) ?? [];
    const found = [...(changes ?? (hostBill ? savedToolsAdvice(hostBill, host) : [])), ...notes];
    planned.push(...found.map((finding) => ({ ...finding, host: id })));
  }
  // The bill says why tool search is off, and where the plan can switch it on, that change says it instead.
  const isSaidByPlan = ({ host, rule }: BillFinding) =>
    rule === 'tool-search-off' && planned.some((change) => change.rule === rule && change.host === host);
  const findings = [...bill.findings.filter((finding) => !isSaidByPlan(finding)), ...planned];
  return { bill: { ...bill, findings: rankFindings(findings) }, surveyed, advice };
}
