// The audit with its advice. Each piece of advice is a change that `tare tune` makes, at the price that it gives.
import type { Config } from '../../config/load.ts';
import { messageOf, TareError } from '../../core/errors.ts';
import { shellWord } from '../../core/text.ts';
import { hostNamed } from '../../hosts/registry.ts';
import { type AuditOptions, audit, loadCounters } from '../audit/audit.ts';
import type { Bill, BillFinding } from '../audit/bill.ts';
import type { Counters } from '../audit/gateway-bill.ts';
import type { Survey, SurveyedHost } from '../audit/survey.ts';
import { rankFindings } from '../audit/verdicts.ts';
import type { TuneChange } from '../tune/change.ts';
import { choosePlan } from '../tune/choose.ts';
import type { HostHistory } from '../tune/history.ts';
import { observeHost, offersFor, type PlanSummary, summaryOf } from '../tune/plan.ts';
import { logNeedsConsent } from '../usage/observe.ts';
import type { Observed } from '../usage/observed.ts';

export interface HostAdvice {
  observed: Observed;
  /** Absent where `tune` cannot change the host, as for saved tools. */
  plan?: PlanSummary & { history: HostHistory; notes: BillFinding[] };
}

export interface AdvisedBill {
  bill: Bill;
  surveyed: Survey;
  /** By host. */
  advice: Map<string, HostAdvice>;
}

export type AdvisedOptions = AuditOptions & { warn?: (message: string) => void };

/** A config whose servers were listed has the user's consent. */
const mayReadLog = (config: Config, { gateways }: Survey) =>
  !logNeedsConsent(config) ||
  gateways.some((gateway) => gateway.config.path === config.path && gateway.catalogs.length > 0);

/** A log that cannot be read does not cost the user the bill. */
async function observeWithLog(host: SurveyedHost, surveyed: Survey, warn: AdvisedOptions['warn']): Promise<Observed> {
  const config = host.gateways[0]?.gateway.config ?? surveyed.config;
  try {
    return await observeHost(host, { config, log: config && mayReadLog(config, surveyed) ? undefined : false, warn });
  } catch (error) {
    if (!(error instanceof TareError)) throw error;
    warn?.(`the call log is left out: ${messageOf(error)}`);
    return observeHost(host, { config, log: false });
  }
}

async function adviseHost(
  host: SurveyedHost,
  surveyed: Survey,
  counters: Counters,
  options: AdvisedOptions,
): Promise<HostAdvice> {
  const observed = await observeWithLog(host, surveyed, options.warn);
  if (options.from?.length || !hostNamed(host.setup.host).loadInstaller) return { observed };
  // Advice asks no further question.
  const offers = await offersFor(host, { surveyed, counters, observed }, { ...options, consent: undefined });
  const plan = await choosePlan(offers, {});
  return { observed, plan: { ...summaryOf(offers, plan), history: offers.history, notes: offers.notes } };
}

function asFinding(
  host: string,
  { id, kind, rule, message, evidence, saves, server, path, line }: TuneChange,
): BillFinding {
  return {
    rule,
    severity: kind === 'safe' ? 'warn' : 'info',
    host,
    server,
    path,
    line,
    message: evidence ? `${message}: ${evidence}.` : `${message}.`,
    fix: kind === 'tradeoff' ? `Run \`tare tune --apply ${shellWord(id)}\`.` : 'Run `tare tune`.',
    saves,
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
  let { findings } = bill;
  for (const host of surveyed.hosts) {
    const id = host.setup.host;
    const own = await adviseHost(host, surveyed, counters, options);
    advice.set(id, own);
    if (!own.plan) continue;
    // Whether to do without a feature of the host is a matter of taste, until history shows that it goes unused.
    const changes = own.plan.changes
      .filter(({ saves, kind, rule }) => saves > 0 && !(kind === 'tradeoff' && rule === 'own-feature'))
      .map((change) => asFinding(id, change));
    const isReplaced = ({ host, rule, saves }: BillFinding) =>
      host === id &&
      saves !== undefined &&
      (rule !== 'tool-search-off' || changes.some((change) => change.rule === rule));
    const notes = own.plan.notes.filter(({ rule }) => rule === 'other-version' && !options.probe);
    findings = [
      ...findings.filter((each) => !isReplaced(each)),
      ...changes,
      ...notes.map((note) => ({ ...note, host: id })),
    ];
  }
  return { bill: { ...bill, findings: rankFindings(findings) }, surveyed, advice };
}
