// `init` is the plan's change `gateway`, made alone. It also installs hooks, and mends entries whose paths have moved.
import { formatCount } from '../../core/amounts.ts';
import type { Finding } from '../../core/findings.ts';
import { GENERIC_HOST, hostNamed } from '../../hosts/registry.ts';
import { movedConfigs } from '../../hosts/slots.ts';
import { loadCounters } from '../audit/audit.ts';
import { type Survey, type SurveyedHost, survey } from '../audit/survey.ts';
import { applyPlan } from '../setup/apply.ts';
import { note, type Objection } from '../setup/context.ts';
import { diffOf } from '../setup/diff.ts';
import { type InitPlan, planInit } from '../setup/plan-init.ts';
import { proveHooks } from '../setup/prove-hooks.ts';
import { isTracked } from '../setup/shared.ts';
import { takeBackIfStopped } from '../setup/undo.ts';
import type { PlanOptions, Price } from './change.ts';
import { reachOfGateways, searchPolicy, tooSmall } from './changes/gateway.ts';
import { choosePlan } from './choose.ts';
import { eachHost, type HostResult, type Offers, offersFor } from './plan.ts';

export type HostInit = HostResult & Price & Pick<InitPlan, 'gateways' | 'hooks'>;

interface InitQuestions extends PlanOptions {
  /** Is shown each host's plan, and decides whether it is carried out. Without it nothing is written. */
  agree?(plan: HostInit): boolean | Promise<boolean>;
  /** Asked where the hooks are on offer and `hooks` is not given. */
  wantsHooks?(hostName: string): Promise<boolean>;
  /** Asked where paths of this machine would go into a file that git tracks, and `shared` is not given. */
  wantsShared?(path: string): Promise<boolean>;
  /** Asked where the host hides which tools are switched off, and `noneUnticked` is not given. */
  hasNoneUnticked?(hostName: string): Promise<boolean>;
}

/** A gateway goes in where the plan has one. `objection` gives the plan's reason against any other. */
async function askPlan(given: Offers): Promise<{ objection: Objection; advice: Finding[] }> {
  // To run init is to ask for the gateway again.
  const offers = { ...given, takenBack: given.takenBack.filter((id) => id !== 'gateway') };
  const best = await choosePlan(offers);
  const search = best.lines.find(({ id, shown }) => id === 'tool-search' && shown.chosen);
  const instead = `With no gateway, \`tare tune\` would save ${formatCount(search?.saves ?? 0)} tokens a turn by the host's own tool search.`;
  // Whoever switched that search off and asks for a gateway may have a reason, such as a proxy that lacks it.
  const { lines, planned, findings } = search ? await choosePlan(offers, { skip: [search.id] }) : best;
  const own = lines.filter(({ id, server, shown }) => shown.chosen && (server || id.startsWith('plugin:')));
  const force = '--force puts the gateway in all the same.';
  const ownFirst = `The host's own settings leave too little for a gateway to save: ${own.map(({ id }) => id).join(', ')}.`;
  const loses = 'On your history, the turns that it takes to find tools cost more than a gateway saves.';
  const reason =
    own.length > 0
      ? { ...note('own-switch-first', ownFirst), fix: `Run \`tare tune\`. ${force}` }
      : { ...note('change-loses', loses), fix: force };
  // The plan passes over a file that it cannot edit, and init stops at it with the cause.
  const isUnjudged = findings.some(({ message }) => message.startsWith('Left out: gateway:'));
  const objection: Objection = (gateway) => {
    if (planned.init?.gateways.some(({ scope }) => scope === gateway.scope)) return undefined;
    return tooSmall(offers.setup, gateway) ?? (isUnjudged ? undefined : reason);
  };
  return { objection, advice: search ? [note('own-switch-first', instead)] : [] };
}

async function initHost(
  host: SurveyedHost,
  surveyed: Survey,
  findings: Finding[],
  given: InitQuestions,
): Promise<HostInit> {
  const { id, name, hidesUnticked } = hostNamed(host.setup.host);
  const isInDoubt = hidesUnticked && !given.noneUnticked && host.catalogs.length > 0;
  const options = isInDoubt ? { ...given, noneUnticked: await given.hasNoneUnticked?.(name) } : given;
  const { killable = (work) => work() } = options;
  const counters = await loadCounters();
  const hasServers = host.catalogs.length > 0;
  const needsHistory = hasServers || host.gateways.length > 0;
  const offers = needsHistory ? await killable(() => offersFor(host, surveyed, counters, options)) : undefined;
  const { objection = () => undefined, advice = [] } =
    offers && hasServers && !options.force ? await killable(() => askPlan(offers)) : {};
  const chosen = { ...options, objection, observed: offers?.observed };
  const replan = (answer = {}) => killable(() => planInit(host, surveyed, counters, Object.assign(chosen, answer)));

  let plan = await replan();
  const mayShare = !options.shared && !options.config && plan.gateways.some(({ scope }) => scope === 'project');
  const tracked = mayShare && plan.changes.find(({ path, before }) => before && isTracked(path, host.setup.site));
  if (tracked && (await options.wantsShared?.(tracked.path))) plan = await replan({ shared: true });
  if (plan.hooks === 'offered' && (await options.wantsHooks?.(name))) plan = await replan({ hooks: true });

  const { before, after, gateways, hooks, changes } = plan;
  findings.push(...plan.findings, ...advice);
  const scope = reachOfGateways(plan);
  const share = offers?.pricing.shareOf([{ scope, saves: before - after, policy: searchPolicy(host.setup) }]) ?? 0;
  const price = gateways.length > 0 ? offers?.pricing.priceOf(share) : undefined;
  if (options.hooks && hooks === 'none') {
    const message = `tare has no hooks for ${name}, so no rule or flow holds on its own tools.`;
    findings.push(note('hooks-off', message, undefined, options.hosts?.length ? 'error' : 'warn'));
  }
  if (options.hooks && hooks === 'present' && changes.length === 0) {
    findings.push(...(await proveHooks(host.setup, options)));
  }
  const files = changes.map(diffOf);
  const shown = { id, name, before, after, ...price, gateways, hooks, files, findings, applied: false };
  if (!(await options.agree?.(shown)) || changes.length === 0) return shown;
  const { backup, failures } = await applyPlan(plan, host.setup, options);
  const prove = async () => (hooks === 'added' ? proveHooks(host.setup, options) : []);
  const proof = await takeBackIfStopped(backup, options, prove);
  return { ...shown, findings: [...findings, ...failures, ...proof], applied: true, backup };
}

/** It starts servers to list their tools, as `audit` does, and writes only what `agree` accepts. */
export async function init(options: InitQuestions): Promise<{ hosts: HostInit[]; findings: Finding[] }> {
  const surveyed = await survey({ ...options, config: undefined });
  const hosts = surveyed.hosts.filter(
    ({ setup }) =>
      options.hosts?.length ||
      setup.servers.length > 0 ||
      setup.findings.length > 0 ||
      (options.hooks && setup.host !== GENERIC_HOST),
  );
  // The survey's faults in the config of a project's former folder, and in its copy here, end with the mending.
  const moved = hosts.flatMap(({ setup }) => movedConfigs(setup));
  const lasting = surveyed.findings.filter(({ host, path = '' }) => host !== undefined || !moved.includes(path));
  return eachHost(hosts, lasting, (host, findings) => initHost(host, surveyed, findings, options));
}
