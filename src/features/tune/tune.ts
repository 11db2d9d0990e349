import { sumBy } from '../../core/amounts.ts';
import { TareError } from '../../core/errors.ts';
import type { Finding } from '../../core/findings.ts';
import { nearestNames } from '../../core/nearest.ts';
import { hostNamed, isInstalled, isTunable } from '../../hosts/registry.ts';
import { loadCounters } from '../audit/audit.ts';
import type { ProbeOptions } from '../audit/probe/probe.ts';
import { type SurveyedHost, survey } from '../audit/survey.ts';
import { applyPlan, rememberConsent } from '../setup/apply.ts';
import { diffOf } from '../setup/diff.ts';
import { takeBackAtOnce, takeBackHalfWritten, takeBackIfStopped } from '../setup/undo.ts';
import { type AskOptions, askHost } from './ask-host.ts';
import type { PlanOptions, Price } from './change.ts';
import { type ChangeChoice, choosePlan, type Plan, type PlanSummary, summaryOf } from './choose.ts';
import { eachHost, type HostResult, notesOn, type Offers, offersFor } from './plan.ts';
import { writeTrial } from './trial-arms.ts';

export interface HostTune extends HostResult, PlanSummary {
  /** Set where `before` is the request that the user's own host sent. */
  probed?: true;
  window?: number;
}

export interface TuneOptions extends ChangeChoice, PlanOptions, AskOptions, Pick<ProbeOptions, 'probe' | 'onProbe'> {
  /** Is shown the changes, and gives the ids of those to make. Without it, or where it gives nothing, `apply` and `skip` decide. */
  choose?(plan: HostTune, totalOf: (ids: readonly string[]) => Price): Promise<readonly string[] | undefined>;
  /** Is shown each host's plan, and decides whether it is carried out. Without it nothing is written. */
  agree?(plan: HostTune): boolean | Promise<boolean>;
  /** A trial's file, into which the plan goes in place of the host's files. */
  trial?: string;
  /** Set where `agree` only shows the plan. */
  onlyShows?: boolean;
}

export interface TuneResult {
  hosts: HostTune[];
  /** What concerns no one host. */
  findings: Finding[];
}

/** `answers` says whether the host is on the PATH. */
type AskedOffers = Offers & { answers: boolean; findings: Finding[] };

/** A mistyped `--skip` would make the very change that it was meant to spare. */
function checkIds({ apply = [], skip = [] }: ChangeChoice, all: readonly Offers[]): void {
  const ids = all.flatMap(({ changes, inForce }) => [...changes, ...inForce].map(({ id }) => id));
  const unknown = [...apply, ...skip].find((pattern) => !pattern.includes('*') && !ids.includes(pattern));
  if (unknown === undefined) return;
  const [nearest] = nearestNames(unknown, ids);
  const next = nearest ? `Did you mean ${nearest}?` : '`tare tune --dry-run` lists them.';
  throw new TareError('usage', `there is no change "${unknown}" to make here. ${next}`);
}

/** Writes the chosen changes, has the host check them, and takes back what it rejects. `made` are the ids of the rest. */
async function applyChosen({ setup, gateways, answers, options }: AskedOffers, { lines, planned }: Plan) {
  const tuned = lines.flatMap(({ shown: { chosen, id, message, saves, scope, dollars }, files }) =>
    chosen ? { id, message, saves, scope, dollars, files: id === 'gateway' ? undefined : files } : [],
  );
  // A project's new settings rest on one person's history. A skill that holds a section of memory is for all.
  const ofProject = tuned.flatMap(({ scope, files = [] }) => (scope === 'project' ? files : []));
  const personal = new Set(ofProject.flatMap(({ path, format }) => (format === 'text' ? [] : path)));
  const changes = planned.files.map((file) => ({ ...file, personal: personal.has(file.path) }));
  const written = { gateways: [], mended: [], ...planned.init, changes, tuned };
  const { backup, failures } = await applyPlan(written, setup, options);
  // The person has just read the edits to these configs, which they had trusted.
  const trusted = gateways.flatMap(({ gateway }) => (gateway.catalogs.length > 0 ? gateway.config.path : []));
  const edited = trusted.filter((config) => changes.some(({ path }) => path === config));
  await rememberConsent({ ...setup, servers: [] }, edited);

  const { checkConfig } = await import('./check-config.ts');
  const check = async () => (answers ? checkConfig(setup, tuned, options.signal) : undefined);
  const { rejected = [], findings = [] } = (await takeBackIfStopped(backup, options, check)) ?? {};
  if (rejected.length > 0) takeBackAtOnce(backup, rejected, options.env);
  return {
    backup,
    made: tuned.flatMap(({ id }) => (rejected.includes(id) ? [] : id)),
    said: [...failures, ...findings],
  };
}

async function tuneHost(offers: AskedOffers, ofSurvey: Finding[], options: TuneOptions): Promise<HostTune> {
  const { setup, start } = offers;
  const { id, name, wording, loadProbing } = hostNamed(setup.host);
  const probe = options.probe ? await (await import('./measure.ts')).openProbe(offers, options) : undefined;
  const before = probe?.tokens ?? start.tokens;
  const known = [...ofSurvey, ...offers.findings, ...(probe?.findings ?? []), ...notesOn(offers)];
  const { killable = (work) => work() } = options;
  // A probe runs the host, which a signal must end first.
  const planUnder = (choice: ChangeChoice) =>
    probe ? choosePlan(offers, choice, probe.measure) : killable(() => choosePlan(offers, choice));
  function shownOf(plan: Plan, ids?: readonly string[]): HostTune {
    const summary = summaryOf(offers, plan, ids);
    return {
      ...{ id, name, before, after: before - sumBy(summary.changes, ({ chosen, saves }) => (chosen ? saves : 0)) },
      probed: probe?.measure && true,
      window: offers.window ?? wording(setup).window,
      ...summary,
      files: plan.planned.files.map(diffOf),
      findings: [...known, ...plan.findings, ...(plan.planned.init?.findings ?? [])],
      applied: false,
    };
  }

  const first = await planUnder(options);
  const totalOf = (ids: readonly string[]) => summaryOf(offers, first, ids);
  const picked = first.lines.length > 0 ? await options.choose?.(shownOf(first), totalOf) : undefined;
  const plan = picked ? await planUnder({ apply: picked, skip: ['*'] }) : first;
  const shown = await killable(async () => shownOf(plan));
  if (options.trial !== undefined) {
    const written = await writeTrial(options.trial, offers, plan, options.skip);
    return { ...shown, files: [], findings: [...shown.findings, written] };
  }
  // A plan that was to be proved, and was not, is only shown.
  const isUnproved = probe && !probe.measure && loadProbing;
  const agreed = await options.agree?.(isUnproved ? { ...shown, files: [] } : shown);
  if (!agreed || shown.files.length === 0 || isUnproved) return shown;

  const { backup, made, said } = await applyChosen(offers, plan);
  const done = shownOf(plan, made);
  const changes = done.changes.map((change) => ({ ...change, applied: change.chosen }));
  return { ...done, changes, findings: [...done.findings, ...said], applied: made.length > 0, backup };
}

/** The hosts that the user's own files show; where there is none, those that the project's do. */
function hostsInUse(hosts: readonly SurveyedHost[]): SurveyedHost[] {
  const tunable = hosts.filter(({ setup }) => isTunable(setup.host));
  const installed = tunable.filter(({ setup }) => isInstalled(hostNamed(setup.host), setup.site));
  return installed.length > 0 ? installed : tunable;
}

/**
 * Lowers each host's fixed load by its own settings and, where that pays, the gateway. It starts servers to list their
 * tools, as `audit` does, and writes only what `agree` accepts.
 */
export async function tune(options: TuneOptions): Promise<TuneResult> {
  const { killable = (work) => work() } = options;
  const mayWrite = options.agree && !options.onlyShows && options.trial === undefined;
  if (mayWrite) takeBackHalfWritten(options.env, options.warn);
  const surveyed = await survey(options);
  const counters = await loadCounters();
  const hosts = options.hosts?.length ? surveyed.hosts : hostsInUse(surveyed.hosts);
  const fixed = hosts.find(({ setup }) => !isTunable(setup.host));
  if (fixed) throw new TareError('usage', `the host ${fixed.setup.host} has no file to edit`);

  const all: AskedOffers[] = [];
  for (const host of hosts) {
    const { setup, answers, findings } = await askHost(host.setup, counters.counter, options);
    const offers = await killable(() => offersFor({ ...host, setup }, surveyed, counters, options));
    all.push({ ...offers, answers, findings });
  }
  checkIds(options, all);
  return eachHost(all, surveyed.findings, (offers, findings) => tuneHost(offers, findings, options));
}
