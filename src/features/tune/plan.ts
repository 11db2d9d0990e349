// Gathers the facts of one host, and the changes that each kind offers for them. Every screen that advises starts here.
import type { Config } from '../../config/load.ts';
import { TareError } from '../../core/errors.ts';
import type { Finding } from '../../core/findings.ts';
import { readingsOf } from '../../hosts/reading/reader.ts';
import { hostNamed } from '../../hosts/registry.ts';
import { TRANSCRIPT_HOSTS } from '../../hosts/transcripts/readers.ts';
import { versionOf } from '../../hosts/versions.ts';
import { loadPrices } from '../../tokens/prices/price-book.ts';
import { type Counters, gatewayCatalogs } from '../audit/gateway-bill.ts';
import { asVersion } from '../audit/probe/release.ts';
import type { Survey, SurveyedHost } from '../audit/survey.ts';
import { changeStatus } from '../setup/change-status.ts';
import { type InitOptions, planInit } from '../setup/init.ts';
import { dayOf } from '../usage/accounts.ts';
import { isEnough, tooLittleHistory } from '../usage/enough-history.ts';
import { logNeedsConsent, type ObserveOptions, observe } from '../usage/observe.ts';
import type { Observed } from '../usage/observed.ts';
import { otherVersionNotes } from './ask-host.ts';
import type { Price, TuneChange } from './change.ts';
import { changesFor } from './changes/all.ts';
import { gatewayChange } from './changes/gateway.ts';
import { roleChanges } from './changes/role.ts';
import { type Offers, type Plan, shareOfLines } from './choose.ts';
import { type HostHistory, historyOf, projectTest } from './history.ts';
import { weighed } from './planned-host.ts';
import { openPricing } from './pricing.ts';

/** A change that an earlier tune made, and that still holds. */
export interface ActiveChange {
  id: string;
  message: string;
  /** When it was made, as ISO 8601. */
  at: string;
  /** What it promised, in US dollars a month. */
  dollars?: number;
}

export interface HostOffers extends Offers {
  history: HostHistory;
  active: ActiveChange[];
  /** The configs of its gateways that were run to list their tools. */
  configs: string[];
  /** What the user should know of the history. */
  notes: Finding[];
}

/** One host's plan in figures. `dollars` and `share` are for the chosen changes together. */
export interface PlanSummary extends Price {
  /** The whole bill under today's settings: US dollars a month, at the pace of a history of so many days and turns, which ends on that day. */
  bill?: { dollars?: number; days: number; turns: number; until: string };
  /** Largest saving first. */
  changes: TuneChange[];
  active: ActiveChange[];
}

export interface Stopping {
  signal?: AbortSignal;
  /** Runs long synchronous work that starts nothing and may be killed at any point. */
  killable?<Result>(read: () => Promise<Result>): Promise<Result>;
}

export type PlanOptions = Stopping & Omit<InitOptions, 'agree'> & { model?: string; window?: number };

/** A config whose servers were listed has the user's consent. */
const mayReadLog = (config: Config, { gateways }: Survey) =>
  !logNeedsConsent(config) ||
  gateways.some((gateway) => gateway.config.path === config.path && gateway.catalogs.length > 0);

/** A host's conversations and its gateway's calls. A log that cannot be read does not cost the user the plan. */
export async function observeHost(
  host: SurveyedHost,
  surveyed: Survey,
  { warn, killable = (read) => read() }: Stopping & Pick<ObserveOptions, 'warn'>,
): Promise<Observed> {
  const config = host.gateways[0]?.gateway.config ?? surveyed.config;
  const hosts = TRANSCRIPT_HOSTS.filter((id) => id === host.setup.host);
  const prices = await loadPrices(config?.prices);
  const { setup } = host;
  async function read(log: false | undefined): Promise<Observed> {
    const options = { ...setup.site, setup, config, log, warn, hosts, whatIf: true };
    return (await killable(() => observe(options, { wholeLog: true, prices }))).observed;
  }
  if (!config || !mayReadLog(config, surveyed)) return read(false);
  return read(undefined).catch((error: unknown) => {
    if (!(error instanceof TareError)) throw error;
    warn?.(`the call log is left out: ${error.message}`);
    return read(false);
  });
}

function historyNotes(id: string, { user }: HostHistory): Finding[] {
  const [why] = user.unreadable;
  if (why !== undefined) {
    const message = `Nothing is called unused, since anything may have been used in ${why}`;
    return [{ rule: 'unreadable-history', severity: 'info', message, fix: 'Mend or delete it.' }];
  }
  if (!hostNamed(id).loadTranscripts || isEnough(user.recent)) return [];
  return [{ rule: 'too-little-history', severity: 'info', message: tooLittleHistory(user.recent) }];
}

export async function offersFor(
  host: SurveyedHost,
  { surveyed, counters, observed }: { surveyed: Survey; counters: Counters; observed: Observed },
  options: PlanOptions,
): Promise<HostOffers> {
  const history = historyOf(observed, host.setup.site);
  // With no host on the PATH, the latest conversation tells the version.
  const setup = versionOf(host.setup) ? host.setup : await asVersion(host.setup, history.version);
  const { counter } = counters;
  const { config } = surveyed;
  const catalogs = [...host.catalogs, ...(await gatewayCatalogs(host, counters))];
  const start = weighed({ setup, catalogs, files: [] }, counter);
  const tuning = await hostNamed(setup.host).loadTuning?.();
  const gateway = gatewayChange(host, (changed) =>
    planInit(changed, surveyed, counters, { ...options, observed, config: undefined, hooks: false }),
  );
  const ofGateway = [...roleChanges(host, observed, counters), gateway];
  const facts = tuning && {
    setup,
    tuning,
    items: start.items,
    history,
    threads: observed.recorded,
    counter,
    config,
    now: Date.now(),
    window: options.window ?? setup.window,
  };
  const { inForce, takenBack } = changeStatus(setup.host, setup.site);
  return {
    start,
    changes: facts ? changesFor(facts, ofGateway) : ofGateway,
    takenBack,
    readings: readingsOf(setup),
    configs: host.gateways.flatMap(({ gateway }) => (gateway.catalogs.length > 0 ? gateway.config.path : [])),
    active: inForce.map(({ id, message, at, dollars }) => ({ id, message, at, dollars })),
    pricing: openPricing(observed, history.user, projectTest(setup.site), await loadPrices(config?.prices)),
    size: history.user,
    history,
    notes: [...historyNotes(setup.host, history), ...otherVersionNotes(setup)],
    counter,
    model: options.model,
    signal: options.signal,
  };
}

/** What the lines with these ids save together. */
export function priceTogether({ pricing }: Offers, { lines }: Plan, ids: readonly string[]): Price {
  const wanted = new Set(ids);
  const together = lines.filter(({ shown }) => wanted.has(shown.id));
  return pricing.priceOf(shareOfLines(together, pricing));
}

export function summaryOf(offers: HostOffers, plan: Plan): PlanSummary {
  const { days, turns } = offers.size;
  const changes = plan.lines.map(({ shown }) => shown);
  const chosen = changes.flatMap(({ id, chosen }) => (chosen ? id : []));
  return {
    ...priceTogether(offers, plan, chosen),
    bill:
      turns > 0
        ? { dollars: offers.pricing.monthly, days, turns, until: dayOf(offers.history.lastUsed ?? 0) }
        : undefined,
    changes,
    active: offers.active,
  };
}
