import { realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { isTrusted } from '../../config/access/trust.ts';
import type { Config } from '../../config/load.ts';
import { TareError } from '../../core/errors.ts';
import type { Finding } from '../../core/findings.ts';
import { builtEntry } from '../../core/locations.ts';
import { GENERIC_HOST, hostNamed } from '../../hosts/registry.ts';
import { movedConfigs } from '../../hosts/slots.ts';
import { loadCounter } from '../../tokens/counter.ts';
import { type Counters, gatewayCatalogs, shownToolsOf } from '../audit/gateway-bill.ts';
import { type Survey, type SurveyedHost, type SurveyOptions, survey } from '../audit/survey.ts';
import type { Observed } from '../usage/observed.ts';
import { applyPlan } from './apply.ts';
import type { InitChoices } from './context.ts';
import { diffOf, type FileDiff } from './diff.ts';
import { type InitPlan, type PlannedGateway, planHost } from './plan-init.ts';
import { proveHooks } from './prove-hooks.ts';
import { isTracked } from './shared.ts';
import { smallWindowOf } from './small-window.ts';

/** What init would do to one host, or did. Secrets are masked. */
export interface HostInit {
  id: string;
  name: string;
  /** Tokens of o200k_base that the host sends on each turn, as it is and as it would be. */
  before: number;
  after: number;
  /** What that saves, where history shows it: US dollars a month, and the share of the host's whole bill. */
  dollars?: number;
  share?: number;
  gateways: PlannedGateway[];
  /** `offered`: the host can run tare's hooks, and `hooks: true` would install them. */
  hooks: InitPlan['hooks'];
  /** Empty where there is nothing to do. */
  files: FileDiff[];
  findings: Finding[];
  applied: boolean;
  /** The file that `undo` restores from. */
  backup?: string;
}

export interface InitOptions extends InitChoices, Omit<SurveyOptions, 'from' | 'model'> {
  /** Is shown each host's plan, and decides whether it is carried out. Without it nothing is written. */
  agree?(plan: HostInit): boolean | Promise<boolean>;
  /** Prices a gateway that is to go in. `declined` is set where `tune` would not put it in. */
  review?(
    facts: { host: SurveyedHost; surveyed: Survey; counters: Counters },
    plan: InitPlan,
  ): Promise<Pick<HostInit, 'dollars' | 'share' | 'findings'> & { declined?: boolean }>;
  /** Asked where the hooks are on offer and `hooks` is not given. */
  wantsHooks?(hostName: string): Promise<boolean>;
  /** Asked where paths of this machine would go into a file that git tracks, and `shared` is not given. */
  wantsShared?(path: string): Promise<boolean>;
}

export interface InitResult {
  hosts: HostInit[];
  /** What concerns no one host. */
  findings: Finding[];
}

async function requireTrust(config: Config, { trust, consent, env, config: named }: InitOptions): Promise<void> {
  const { path, hash } = config;
  if (trust || named || isTrusted({ path, content: hash }, env) || (await consent?.config(config))) return;
  throw new TareError('untrusted', 'would be run by the host from now on. Read it, then pass --trust.', { path });
}

/** What init would do to one host. It writes nothing. */
export async function planInit(
  host: SurveyedHost,
  surveyed: Survey,
  counters: Counters,
  options: InitOptions & { window?: number; observed?: Observed; noGateway?: boolean },
) {
  const gateways = await gatewayCatalogs(host, counters);
  return planHost({
    role: options.role,
    force: options.force,
    noGateway: options.noGateway,
    hooks: options.hooks,
    shared: options.shared,
    embeddings: options.embeddings,
    config: options.config && resolve(options.config),
    setup: host.setup,
    smallWindow: await smallWindowOf(host.setup, options),
    catalogs: [...host.catalogs, ...gateways],
    counter: counters.counter,
    tare: [process.execPath, realpathSync(builtEntry('tare'))],
    trust: (config) => requireTrust(config, options),
    async list({ path }) {
      const within = (found: Survey) => found.gateways.find(({ config }) => config.path === path)?.catalogs;
      return within(surveyed) ?? within(await survey({ ...options, hosts: [GENERIC_HOST], config: path })) ?? [];
    },
    shownTools: (config, catalogs, role) => shownToolsOf({ config, catalogs }, { role }, counters),
  });
}

async function initHost(
  host: SurveyedHost,
  surveyed: Survey,
  counters: Counters,
  given: InitOptions,
): Promise<HostInit> {
  const { id, name } = hostNamed(host.setup.host);
  let options: InitOptions & { noGateway?: boolean } = given;
  let plan = await planInit(host, surveyed, counters, options);
  const reviewed = plan.gateways.length > 0 ? await options.review?.({ host, surveyed, counters }, plan) : undefined;
  const { declined, ...review } = reviewed ?? { findings: [] };
  if (declined) {
    options = { ...options, noGateway: true };
    plan = await planInit(host, surveyed, counters, options);
  }
  const mayShare = !options.shared && !options.config && plan.gateways.some(({ scope }) => scope === 'project');
  const tracked =
    mayShare && options.wantsShared && plan.changes.find(({ path, before }) => before && isTracked(path, plan.site));
  if (tracked && (await options.wantsShared?.(tracked.path))) {
    options = { ...options, shared: true };
    plan = await planInit(host, surveyed, counters, options);
  }
  if (plan.hooks === 'offered' && (await options.wantsHooks?.(name))) {
    plan = await planInit(host, surveyed, counters, { ...options, hooks: true });
  }
  const { before, after, gateways, hooks, changes } = plan;
  const findings = [
    ...surveyed.findings.filter((finding) => finding.host === id),
    ...plan.findings,
    ...review.findings,
  ];
  if (options.hooks && hooks === 'none') {
    const message = `tare has no hooks for ${name}, so no rule or flow holds on its own tools.`;
    findings.push({ rule: 'hooks-off', severity: options.hosts?.length ? 'error' : 'warn', message });
  }
  if (options.hooks && hooks === 'present' && changes.length === 0)
    findings.push(...(await proveHooks(host.setup, options)));
  const shown = {
    id,
    name,
    before,
    after,
    ...review,
    gateways,
    hooks,
    files: changes.map(diffOf),
    findings,
    applied: false,
  };
  if (!(await options.agree?.(shown)) || changes.length === 0) return shown;
  options.signal?.throwIfAborted();
  const { backup, failures } = await applyPlan(plan, host.setup, options);
  const proof = hooks === 'added' ? await proveHooks(host.setup, options) : [];
  return { ...shown, findings: [...findings, ...failures, ...proof], applied: true, backup };
}

/** One host's broken file hides no other host. */
export function leftAsItIs({ setup }: SurveyedHost, { code, path, line, reason }: TareError): Finding {
  return {
    rule: code,
    severity: 'error',
    path,
    line,
    message: `${hostNamed(setup.host).name} was left as it is: ${reason}`,
  };
}

/**
 * Puts the gateway before the servers of each host where that pays. It starts servers to list their tools, as `audit`
 * does, and writes only what `agree` accepts.
 */
export async function init(options: InitOptions): Promise<InitResult> {
  const surveyed = await survey({ ...options, config: undefined });
  const counter = await loadCounter();
  const hosts = surveyed.hosts.filter(
    ({ setup }) =>
      options.hosts?.length ||
      setup.servers.length > 0 ||
      setup.findings.length > 0 ||
      (options.hooks && setup.host !== GENERIC_HOST),
  );
  // The survey's faults in the config of a project's former folder, and in its copy here, end with the mending.
  const moved = hosts.flatMap(({ setup }) => movedConfigs(setup));
  const general = surveyed.findings.filter(({ host, path = '' }) => host === undefined && !moved.includes(path));
  const result: InitResult = { hosts: [], findings: general };
  for (const host of hosts) {
    try {
      result.hosts.push(await initHost(host, surveyed, { counter, budgets: counter }, options));
    } catch (error) {
      if (hosts.length === 1 || !(error instanceof TareError)) throw error;
      result.findings.push(leftAsItIs(host, error));
    }
  }
  return result;
}
