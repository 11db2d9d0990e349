import type { Finding } from '../../core/findings.ts';
import { matchesGlob } from '../../core/globs.ts';
import { hostNamed } from '../../hosts/registry.ts';
import { TRANSCRIPT_HOSTS } from '../../hosts/transcripts/readers.ts';
import { loadPrices } from '../../tokens/prices/price-book.ts';
import { type Counters, gatewayCatalogs } from '../audit/gateway-bill.ts';
import type { Survey, SurveyedHost } from '../audit/survey.ts';
import { everyTurnOf } from '../audit/totals.ts';
import { weighHost } from '../audit/weigh-host.ts';
import { type InitOptions, planInit } from '../setup/init.ts';
import { isEnough, tooLittleHistory } from '../usage/enough-history.ts';
import { type ObserveOptions, observe } from '../usage/observe.ts';
import type { Observed } from '../usage/observed.ts';
import type { Change } from './change.ts';
import { changesFor } from './changes/all.ts';
import { GATEWAY_CHANGE } from './changes/gateway.ts';
import { type HostHistory, historyOf } from './history.ts';
import { type PlannedHost, type PricedPlan, type Pricing, pricePlan } from './pricing.ts';

/** Ids of changes, or globs of them. */
export interface ChangeChoice {
  apply?: readonly string[];
  skip?: readonly string[];
}

/** All that may be done to one host. It can be priced again under another choice. */
export interface HostPlanner {
  start: PlannedHost;
  history: HostHistory;
  candidates: readonly Change[];
  /** What the user should know of the history. */
  notes: Finding[];
  price(choice: ChangeChoice, measure?: Pricing['measure']): Promise<PricedPlan>;
}

export type PlannerOptions = Omit<InitOptions, 'agree'> & { model?: string; window?: number };

export const names = (patterns: readonly string[] | undefined, id: string): boolean =>
  patterns?.some((pattern) => matchesGlob(pattern, id)) ?? false;

/** A host's conversations, with their prices and what-ifs. */
export async function observeHost(
  { setup }: SurveyedHost,
  options: Pick<ObserveOptions, 'config' | 'log' | 'warn'>,
): Promise<Observed> {
  const hosts = TRANSCRIPT_HOSTS.filter((id) => id === setup.host);
  const prices = await loadPrices(options.config?.prices);
  return (await observe({ ...setup.site, ...options, hosts, whatIf: true }, { wholeLog: true, prices })).observed;
}

function historyNotes(id: string, { user, version }: HostHistory): Finding[] {
  const { name, seenOn, loadTranscripts } = hostNamed(id);
  const notes: Finding[] = [];
  if (loadTranscripts && !isEnough(user)) {
    notes.push({ rule: 'too-little-history', severity: 'info', message: tooLittleHistory(user) });
  }
  if (version && seenOn && version !== seenOn) {
    const message = `Your transcripts are from ${name} ${version}, and its own prompt and tools were measured on ${seenOn}.`;
    notes.push({ rule: 'other-version', severity: 'info', message, fix: '--probe measures yours.' });
  }
  return notes;
}

export async function openPlanner(
  host: SurveyedHost,
  { surveyed, counters, observed }: { surveyed: Survey; counters: Counters; observed: Observed },
  options: PlannerOptions,
): Promise<HostPlanner> {
  const { setup } = host;
  const { counter } = counters;
  const now = Date.now();
  const catalogs = [...host.catalogs, ...(await gatewayCatalogs(host, counters))];
  const items = weighHost(setup, catalogs, counter);
  const start: PlannedHost = { setup, catalogs, files: [], tokens: everyTurnOf(items) };
  const history = historyOf(observed, setup.site);
  const tuning = await hostNamed(setup.host).loadTuning?.();
  const facts = tuning && {
    setup,
    tuning,
    items,
    history,
    counter,
    config: surveyed.config,
    now,
    window: options.window ?? setup.window,
  };
  const candidates = facts ? changesFor(facts) : [GATEWAY_CHANGE];

  const planGateway: Pricing['planGateway'] = async (planned) => {
    const direct = host.catalogs.filter(({ server }) =>
      planned.setup.servers.some(({ name, off }) => name === server && !off),
    );
    if (direct.length === 0) return undefined;
    const changed = { ...host, setup: planned.setup, catalogs: direct };
    return planInit(changed, surveyed, counters, { ...options, config: undefined, hooks: false });
  };
  return {
    start,
    history,
    candidates,
    notes: historyNotes(setup.host, history),
    price({ apply, skip }, measure) {
      const isChosen = ({ id, kind }: Change) => !names(skip, id) && (kind !== 'tradeoff' || names(apply, id));
      return pricePlan(start, candidates, isChosen, { counter, model: options.model, history, planGateway, measure });
    },
  };
}
