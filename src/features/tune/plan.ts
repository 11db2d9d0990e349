// Gathers the facts of one host, and the changes that each kind offers for them. Every screen that advises starts here.
import { TareError } from '../../core/errors.ts';
import type { Finding, HostFinding } from '../../core/findings.ts';
import { hostNamed } from '../../hosts/registry.ts';
import { TRANSCRIPT_HOSTS } from '../../hosts/transcripts/readers.ts';
import { seenVersion, versionOf } from '../../hosts/versions.ts';
import { loadPrices } from '../../tokens/prices/price-book.ts';
import { type Counters, gatewayCatalogs } from '../audit/gateway-bill.ts';
import { asVersion } from '../audit/probe/release.ts';
import type { Survey, SurveyedHost } from '../audit/survey.ts';
import { changeStatus } from '../setup/change-status.ts';
import { note } from '../setup/context.ts';
import type { FileDiff } from '../setup/diff.ts';
import { isEnough, tooLittleHistory } from '../usage/enough-history.ts';
import { logNeedsConsent, observe } from '../usage/observe.ts';
import type { Observed } from '../usage/observed.ts';
import type { Change, PlanOptions, TuneFacts } from './change.ts';
import { freshStartChanges } from './changes/fresh-start.ts';
import { gatewayChange, roleChanges, smallWindowChange } from './changes/gateway.ts';
import { leverChanges } from './changes/levers.ts';
import { memoryChanges } from './changes/memory.ts';
import { historyChanges, readBudgetChange, statusLineChange, toolSearchChange } from './changes/settings.ts';
import { unusedChanges } from './changes/unused.ts';
import { historyOf } from './history.ts';
import { type PlannedHost, weighed } from './planned-host.ts';
import { openPricing, type Pricing } from './pricing.ts';

/** In the order in which they are priced: the host's own switches, then the gateway for what they leave. */
const KINDS = [
  toolSearchChange,
  unusedChanges,
  roleChanges,
  gatewayChange,
  smallWindowChange,
  memoryChanges,
  freshStartChanges,
  historyChanges,
  readBudgetChange,
  statusLineChange,
  leverChanges,
];

/** All that may be done to one host. */
export interface Offers extends TuneFacts {
  start: PlannedHost;
  changes: readonly Change[];
  /** The ids of the changes that the person took back. */
  takenBack: readonly string[];
  pricing: Pricing;
}

/** What init or tune would do to one host, or did. Secrets are masked. */
export interface HostResult {
  id: string;
  name: string;
  /** Tokens of o200k_base that the host sends on each turn, without and with the changes. */
  before: number;
  after: number;
  /** Empty where there is nothing to do. */
  files: FileDiff[];
  findings: Finding[];
  applied: boolean;
  /** The file that `undo` restores from. */
  backup?: string;
}

/** A host's conversations and its gateway's calls. A log that cannot be read does not cost the user the plan. */
export async function observeHost({ setup, gateways }: SurveyedHost, surveyed: Survey, { warn }: PlanOptions) {
  const config = gateways[0]?.gateway.config ?? surveyed.config;
  const hosts = TRANSCRIPT_HOSTS.filter((id) => id === setup.host);
  const prices = await loadPrices(config?.prices);
  const read = async (log?: false) =>
    (await observe({ ...setup.site, setup, config, log, warn, hosts, whatIf: true }, { wholeLog: true, prices }))
      .observed;
  // A config whose servers were listed has the user's consent.
  const wasListed = surveyed.gateways.some((each) => each.config.path === config?.path && each.catalogs.length > 0);
  if (!config || (logNeedsConsent(config) && !wasListed)) return read(false);
  return read().catch((error: unknown) => {
    if (!(error instanceof TareError)) throw error;
    warn?.(`the call log is left out: ${error.message}`);
    return read(false);
  });
}

/** It reads the host's history, unless that is `given`. */
export async function offersFor(
  host: SurveyedHost,
  surveyed: Survey,
  counters: Counters,
  options: PlanOptions,
  given?: Observed,
): Promise<Offers> {
  const observed = given ?? (await observeHost(host, surveyed, options));
  const history = historyOf(observed, host.setup.site);
  // With no host on the PATH, the latest conversation tells the version.
  const setup = versionOf(host.setup) ? host.setup : await asVersion(host.setup, history.version);
  const catalogs = [...host.catalogs, ...(await gatewayCatalogs(host, counters))];
  const start = weighed({ setup, catalogs, files: [] }, counters.counter);
  const tuning = (await hostNamed(setup.host).loadTuning?.()) ?? { features: [], history: {} };
  const { config } = surveyed;
  const { inForce, takenBack } = changeStatus(setup.host, setup.site);
  const window = options.window ?? setup.window;
  const { items } = start;
  const facts = {
    ...counters,
    ...host,
    setup,
    surveyed,
    options,
    tuning,
    items,
    observed,
    history,
    inForce,
    config,
    window,
  };
  const pricing = openPricing(observed, history, start, await loadPrices(config?.prices), inForce);
  return { ...facts, start, takenBack, changes: KINDS.flatMap((kind) => kind(facts)), pricing };
}

/** What the user should know of the plan's grounds: the history, and the version that its figures are of. */
export function notesOn({ setup, history }: Offers): Finding[] {
  const host = hostNamed(setup.host);
  const { unreadable, recent } = history.user;
  const { seenOn } = seenVersion(host, setup.site);
  const version = versionOf(setup);
  const notes: Finding[] = [];
  if (unreadable.length > 0) {
    const message = `Nothing is called unused, since anything may have been used in ${unreadable[0]}`;
    notes.push({ ...note('unreadable-history', message), fix: 'Mend or delete it.' });
  } else if (TRANSCRIPT_HOSTS.includes(host.id) && !isEnough(recent)) {
    notes.push(note('too-little-history', tooLittleHistory(recent)));
  }
  if (version && seenOn && version !== seenOn) {
    const message = `You run ${host.name} ${version}, and the figures of its own prompt and tools are those of ${seenOn}.`;
    notes.push({ ...note('other-version', message), fix: '--probe measures yours.' });
  }
  return notes;
}

/** Does some work on each host, and adds to the survey's findings on no one host. One host's broken file hides no other host. */
export async function eachHost<Host extends SurveyedHost, Result>(
  hosts: readonly Host[],
  ofSurvey: readonly HostFinding[],
  work: (host: Host, findings: Finding[]) => Promise<Result>,
) {
  const findingsOn = (id?: string): Finding[] => ofSurvey.filter(({ host }) => host === id);
  const results: Result[] = [];
  const findings = findingsOn();
  for (const host of hosts) {
    try {
      results.push(await work(host, findingsOn(host.setup.host)));
    } catch (error) {
      if (hosts.length === 1 || !(error instanceof TareError)) throw error;
      const message = `${hostNamed(host.setup.host).name} was left as it is: ${error.reason}`;
      findings.push({ ...note(error.code, message, error.path, 'error'), line: error.line });
    }
  }
  return { hosts: results, findings };
}
