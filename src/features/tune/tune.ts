import { setImmediate } from 'node:timers/promises';
import { sumBy } from '../../core/amounts.ts';
import { TareError } from '../../core/errors.ts';
import type { Finding } from '../../core/findings.ts';
import { nearestNames } from '../../core/nearest.ts';
import { hostNamed, isInstalled } from '../../hosts/registry.ts';
import { loadCounter } from '../../tokens/counter.ts';
import { loadCounters } from '../audit/audit.ts';
import { type ProbeOptions, probe } from '../audit/probe/probe.ts';
import { type SurveyedHost, survey } from '../audit/survey.ts';
import { applyPlan, rememberConsent } from '../setup/apply.ts';
import { diffOf, type FileDiff } from '../setup/diff.ts';
import { type InitOptions, leftAsItIs } from '../setup/init.ts';
import { takeBackAtOnce } from '../setup/undo.ts';
import { type AskedHost, type AskOptions, askHost } from './ask-host.ts';
import type { Price } from './change.ts';
import { type ChangeChoice, choosePlan, onlyThese } from './choose.ts';
import {
  type HostOffers,
  observeHost,
  offersFor,
  type PlanSummary,
  priceTogether,
  type Stopping,
  summaryOf,
} from './plan.ts';
import { writeTrial } from './trial-arms.ts';

/** What tune would do to one host, or did. Secrets are masked. */
export interface HostTune extends PlanSummary {
  id: string;
  name: string;
  /** Tokens of o200k_base that the host sends on each turn, without and with the chosen changes. */
  before: number;
  after: number;
  /** Set where `before` is the request that the user's own host sent. */
  probed?: true;
  window?: number;
  files: FileDiff[];
  findings: Finding[];
  applied: boolean;
  /** The file that `undo` restores from. */
  backup?: string;
}

export interface TuneOptions
  extends ChangeChoice,
    Pick<Stopping, 'killable'>,
    Pick<AskOptions, 'onMeasure'>,
    Omit<InitOptions, 'agree' | 'role' | 'force' | 'hooks' | 'config'>,
    Pick<ProbeOptions, 'probe' | 'onProbe'> {
  window?: number;
  /** Is shown the changes, and gives the ids of those to make. Without it, or where it gives nothing, `apply` and `skip` decide. */
  choose?(plan: HostTune, totalOf: (ids: readonly string[]) => Price): Promise<readonly string[] | undefined>;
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
function checkIds({ apply = [], skip = [] }: ChangeChoice, all: readonly HostOffers[]): void {
  const ids = all.flatMap(({ changes, active }) => [...changes, ...active].map(({ id }) => id));
  const unknown = [...apply, ...skip].find((pattern) => !pattern.includes('*') && !ids.includes(pattern));
  if (unknown === undefined) return;
  const [nearest] = nearestNames(unknown, ids);
  const next = nearest ? `Did you mean ${nearest}?` : '`tare tune --dry-run` lists them.';
  throw new TareError('usage', `there is no change "${unknown}" to make here. ${next}`);
}

async function openMeasure({ start }: HostOffers, options: TuneOptions) {
  if (!options.probe) return { findings: [] };
  const counter = await loadCounter();
  const { probed, findings = [] } = await probe(start.setup, start.catalogs, [], counter, options);
  const measure = probed && (await import('./measure.ts')).measurer(start, counter, options.signal);
  return { measure, findings };
}

async function tuneHost(
  offers: HostOffers,
  { answers, findings: known }: AskedHost,
  options: TuneOptions,
): Promise<HostTune> {
  const { setup, tokens } = offers.start;
  const { id, name, wording, loadProbing } = hostNamed(setup.host);
  const { measure, findings: ofProbe } = await openMeasure(offers, options);
  const measured = await measure?.(offers.start);
  const before = measured ?? tokens;
  async function planUnder(choice: ChangeChoice) {
    const plan = await choosePlan(offers, choice, measure);
    const summary = summaryOf(offers, plan);
    const shown: HostTune = {
      id,
      name,
      before,
      after: summary.changes.reduce((left, { chosen, saves }) => (chosen ? left - saves : left), before),
      probed: measured === undefined ? undefined : true,
      window: options.window ?? setup.window ?? wording(setup).window,
      ...summary,
      files: plan.planned.files.map(diffOf),
      findings: [...known, ...ofProbe, ...offers.notes, ...plan.findings, ...(plan.planned.init?.findings ?? [])],
      applied: false,
    };
    return { plan, shown };
  }
  const first = await planUnder(options);
  const totalOf = (ids: readonly string[]) => priceTogether(offers, first.plan, ids);
  const picked = first.shown.changes.length > 0 ? await options.choose?.(first.shown, totalOf) : undefined;
  const { plan, shown } = picked ? await planUnder(onlyThese(offers, picked)) : first;
  if (options.trial !== undefined) {
    return {
      ...shown,
      files: [],
      findings: [...shown.findings, await writeTrial(options.trial, offers, plan, options.skip)],
    };
  }
  // A plan that was to be proved, and was not, is only shown.
  const isUnproved = options.probe && !measure && loadProbing;
  const agreed = await options.agree?.(isUnproved ? { ...shown, files: [] } : shown);
  if (!agreed || shown.files.length === 0 || isUnproved) return shown;
  // A Ctrl-C that came during the last weighing is only heard now.
  await setImmediate();
  options.signal?.throwIfAborted();

  const { files, init } = plan.planned;
  const tuned = plan.lines.flatMap(({ shown: { chosen, id, message, saves, scope, dollars }, edits }) =>
    chosen ? { id, message, saves, scope, dollars, files: id === 'gateway' ? undefined : edits } : [],
  );
  // A project's new settings rest on one person's history. A skill that holds a section of memory is for all.
  const ofProject = tuned.flatMap((change) => (change.scope === 'project' ? (change.files ?? []) : []));
  const personal = new Set(ofProject.flatMap(({ path, format }) => (format === 'text' ? [] : path)));
  const written = {
    changes: files.map((file) => ({ ...file, personal: personal.has(file.path) })),
    gateways: init?.gateways ?? [],
    mended: init?.mended ?? [],
    tuned,
  };
  const { backup, failures } = await applyPlan(written, setup, options);
  // The person has just read the edits to these configs, which they had trusted.
  const configs = offers.configs.filter((config) => files.some(({ path }) => path === config));
  await rememberConsent({ ...setup, servers: [] }, configs);
  const rejected = answers ? await (await import('./check-config.ts')).rejectedChanges(setup, tuned) : [];
  const gone = rejected.map((change) => change.id);
  if (backup && gone.length > 0) takeBackAtOnce(backup, gone, options.env);
  const changes = shown.changes.map((change) => {
    const stays = change.chosen && !gone.includes(change.id);
    return { ...change, chosen: stays, applied: stays };
  });
  const made = changes.filter(({ applied }) => applied);
  const rejections = rejected.map(({ id, reason }): Finding => {
    return { rule: 'change-rejected', severity: 'warn', message: `Took back ${id}, which ${name} rejects: ${reason}` };
  });
  return {
    ...shown,
    ...priceTogether(
      offers,
      plan,
      made.map((change) => change.id),
    ),
    after: before - sumBy(made, ({ saves }) => saves),
    changes,
    findings: [...shown.findings, ...failures, ...rejections],
    applied: made.length > 0,
    backup,
  };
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

  const all: { host: SurveyedHost; asked: AskedHost; offers: HostOffers }[] = [];
  for (const found of hosts) {
    const asked = await askHost(found.setup, await loadCounter(), options);
    const host = { ...found, setup: asked.setup };
    const observed = await observeHost(host, surveyed, options);
    all.push({ host, asked, offers: await offersFor(host, { surveyed, counters, observed }, options) });
  }
  checkIds(
    options,
    all.map(({ offers }) => offers),
  );
  const result: TuneResult = { hosts: [], findings: surveyed.findings.filter(({ host }) => host === undefined) };
  for (const { host, asked, offers } of all) {
    try {
      const findings = [...surveyed.findings.filter((finding) => finding.host === host.setup.host), ...asked.findings];
      result.hosts.push(await tuneHost(offers, { ...asked, findings }, options));
    } catch (error) {
      if (hosts.length === 1 || !(error instanceof TareError)) throw error;
      result.findings.push(leftAsItIs(host, error));
    }
  }
  return result;
}
