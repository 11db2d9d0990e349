import { TareError } from '../../core/errors.ts';
import type { Finding } from '../../core/findings.ts';
import { nearestNames } from '../../core/nearest.ts';
import { hostNamed, isInstalled } from '../../hosts/registry.ts';
import { loadCounter } from '../../tokens/counter.ts';
import { loadCounters } from '../audit/audit.ts';
import { type ProbeOptions, probe } from '../audit/probe/probe.ts';
import { type SurveyedHost, survey } from '../audit/survey.ts';
import { applyPlan } from '../setup/apply.ts';
import { diffOf, type FileDiff } from '../setup/diff.ts';
import { type InitOptions, leftAsItIs } from '../setup/init.ts';
import type { TuneChange } from './change.ts';
import { type ChangeChoice, type HostPlanner, names, observeHost, openPlanner } from './plan.ts';
import type { PricedPlan, Pricing } from './pricing.ts';
import { NOT_IN_A_TRIAL, writeTrialArms } from './trial-arms.ts';

/** What tune would do to one host, or did. Secrets are masked. */
export interface HostTune {
  id: string;
  name: string;
  /** Tokens of o200k_base that the host sends on each turn, without and with the chosen changes. */
  before: number;
  after: number;
  /** Set where `before` is the request that the user's own host sent. */
  probed?: true;
  window?: number;
  /** Largest saving first. */
  changes: TuneChange[];
  files: FileDiff[];
  findings: Finding[];
  applied: boolean;
  /** The file that `undo` restores from. */
  backup?: string;
}

export interface TuneOptions
  extends ChangeChoice,
    Omit<InitOptions, 'agree' | 'role' | 'force' | 'hooks' | 'config'>,
    Pick<ProbeOptions, 'probe' | 'onProbe'> {
  window?: number;
  /** Is shown the changes, and gives the ids of those to make. Without it, or where it gives nothing, `apply` and `skip` decide. */
  choose?(plan: HostTune): Promise<readonly string[] | undefined>;
  /** Is shown each host's plan, and decides whether it is carried out. Without it nothing is written. */
  agree?(plan: HostTune): boolean | Promise<boolean>;
  /** A trial's file, into which the plan goes in place of the host's files. */
  trial?: string;
  warn?(message: string): void;
}

export interface TuneResult {
  hosts: HostTune[];
  /** What concerns no one host. */
  findings: Finding[];
}

/** A mistyped `--skip` would make the very change that it was meant to spare. */
function checkIds({ apply = [], skip = [] }: ChangeChoice, planners: readonly HostPlanner[]): void {
  const ids = planners.flatMap(({ candidates }) => candidates.map(({ id }) => id));
  const unknown = [...apply, ...skip].find((pattern) => !pattern.includes('*') && !ids.includes(pattern));
  if (unknown === undefined) return;
  const [nearest] = nearestNames(unknown, ids);
  const next = nearest ? `Did you mean ${nearest}?` : '`tare tune --dry-run` lists them.';
  throw new TareError('usage', `there is no change "${unknown}" to make here. ${next}`);
}

async function openMeasure({ start }: HostPlanner, options: TuneOptions) {
  if (!options.probe) return { findings: [] };
  const counter = await loadCounter();
  const { probed, findings = [] } = await probe(start.setup, start.catalogs, [], counter, options);
  const measure = probed && (await import('./measure.ts')).measurer(start, counter, options.signal);
  return { measure, findings };
}

async function shownPlan(planner: HostPlanner, plan: PricedPlan, measure: Pricing['measure']): Promise<HostTune> {
  const { setup, tokens } = planner.start;
  const { id, name, wording } = hostNamed(setup.host);
  const measured = await measure?.(planner.start);
  const before = measured ?? tokens;
  return {
    id,
    name,
    before,
    after: plan.changes.reduce((left, { chosen, saves }) => (chosen ? left - saves : left), before),
    probed: measured === undefined ? undefined : true,
    window: setup.window ?? wording(setup).window,
    changes: plan.changes,
    files: plan.planned.files.map(diffOf),
    findings: [...planner.notes, ...plan.findings, ...(plan.planned.init?.findings ?? [])],
    applied: false,
  };
}

async function tuneHost(planner: HostPlanner, known: readonly Finding[], options: TuneOptions): Promise<HostTune> {
  const { measure, findings: ofProbe } = await openMeasure(planner, options);
  async function planUnder(choice: ChangeChoice) {
    const plan = await planner.price(choice, measure);
    const shown = await shownPlan(planner, plan, measure);
    const idle = planner.candidates
      .filter(({ id }) => choice.apply?.includes(id) && !plan.changes.some((change) => change.id === id))
      .map(
        ({ id }): Finding => ({
          rule: 'change-does-not-pay',
          severity: 'info',
          message: `Left out: ${id}, which would save nothing here.`,
        }),
      );
    const findings = [...known, ...ofProbe, ...shown.findings, ...idle];
    return { plan, shown: { ...shown, window: options.window ?? shown.window, findings } };
  }
  let { plan, shown } = await planUnder(options);
  const picked = shown.changes.length > 0 ? await options.choose?.(shown) : undefined;
  if (picked) {
    const skip = planner.candidates.map(({ id }) => id).filter((id) => !names(picked, id));
    ({ plan, shown } = await planUnder({ apply: picked, skip }));
  }
  if (options.trial !== undefined) {
    const ids = planner.candidates.map(({ id }) => id);
    const apply = shown.changes.flatMap(({ id, chosen }) => (chosen && !NOT_IN_A_TRIAL.test(id) ? id : []));
    const { planned } = await planner.price({ apply, skip: ids.filter((id) => !apply.includes(id)) });
    const canRun = planned.files.length > 0 && hostNamed(shown.id).loadHeadless;
    if (canRun) writeTrialArms(options.trial, shown.id, planned.files);
    const message = canRun
      ? `${options.trial} now has ${shown.name} as it is, and with ${apply.join(', ')}. None of its settings was changed.`
      : `No change of ${shown.name} that a trial can make is chosen.`;
    return { ...shown, files: [], findings: [...shown.findings, { rule: 'trial-written', severity: 'info', message }] };
  }
  // A plan that was to be proved, and was not, is only shown.
  const isUnproved = options.probe && !measure && hostNamed(shown.id).loadProbing;
  if (!(await options.agree?.(isUnproved ? { ...shown, files: [] } : shown)) || shown.files.length === 0 || isUnproved)
    return shown;
  options.signal?.throwIfAborted();

  const { files, init } = plan.planned;
  const tuned = shown.changes.flatMap(({ chosen, id, message, saves, scope }) =>
    chosen ? { id, message, saves, scope } : [],
  );
  const written = { changes: files, gateways: init?.gateways ?? [], mended: init?.mended ?? [], tuned };
  const { backup, failures } = await applyPlan(written, planner.start.setup, options);
  const changes = shown.changes.map((change) => ({ ...change, applied: change.chosen }));
  return { ...shown, changes, findings: [...shown.findings, ...failures], applied: true, backup };
}

/** The hosts that the user's own files show; where there is none, those that the project's do. */
function hostsInUse(hosts: readonly SurveyedHost[]): SurveyedHost[] {
  const tunable = hosts.filter(({ setup }) => hostNamed(setup.host).loadInstaller);
  const installed = tunable.filter(({ setup }) => isInstalled(hostNamed(setup.host), setup.site));
  return installed.length > 0 ? installed : tunable;
}

/**
 * Lowers each host's fixed load by its own settings and, where that pays, the gateway. It starts servers to list their
 * tools, as `audit` does, and writes only what `agree` accepts.
 */
export async function tune(options: TuneOptions): Promise<TuneResult> {
  const surveyed = await survey(options);
  const counters = await loadCounters();
  const hosts = options.hosts?.length ? surveyed.hosts : hostsInUse(surveyed.hosts);
  const fixed = hosts.find(({ setup }) => !hostNamed(setup.host).loadInstaller);
  if (fixed) throw new TareError('usage', `the host ${fixed.setup.host} has no file to edit`);

  const planners = new Map<SurveyedHost, HostPlanner>();
  for (const host of hosts) {
    const observed = await observeHost(host, { config: surveyed.config, log: false, warn: options.warn });
    planners.set(host, await openPlanner(host, { surveyed, counters, observed }, options));
  }
  checkIds(options, [...planners.values()]);
  const result: TuneResult = { hosts: [], findings: surveyed.findings.filter(({ host }) => host === undefined) };
  for (const [host, planner] of planners) {
    try {
      const known = surveyed.findings.filter((finding) => finding.host === host.setup.host);
      result.hosts.push(await tuneHost(planner, known, options));
    } catch (error) {
      if (hosts.length === 1 || !(error instanceof TareError)) throw error;
      result.findings.push(leftAsItIs(host, error));
    }
  }
  return result;
}
