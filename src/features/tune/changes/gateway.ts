// To put tare's gateway before a host's servers, and to narrow one that is there.

import { defineConfig, parseConfig } from '../../../config/load.ts';
import type { Finding } from '../../../core/findings.ts';
import { hostNamed } from '../../../hosts/registry.ts';
import type { HostSetup } from '../../../hosts/setup.ts';
import { isSharedGateway } from '../../../hosts/slots.ts';
import { type Reach, reachOf } from '../../../hosts/tuning.ts';
import { plural } from '../../../render/terminal.ts';
import { asCatalog, shownToolsOf } from '../../audit/gateway-bill.ts';
import type { SurveyedHost } from '../../audit/survey.ts';
import { editBytes, readBytes, sourceOf } from '../../setup/changes.ts';
import { note, type Objection, type WeighedGateway } from '../../setup/context.ts';
import { type InitPlan, planInit } from '../../setup/plan-init.ts';
import { isSmall } from '../../setup/small-window.ts';
import { type Change, LEAST_SAVING, type TuneFacts } from '../change.ts';
import type { PlannedHost } from '../planned-host.ts';
import { offersOfCatalog } from '../role/offers.ts';
import { editsOf, suggestChanges } from '../role/suggest.ts';
import { verdictsFor } from '../role/verdicts.ts';

const SELDOM_SEARCHES = 'a small model seldom searches';

/** The tokens a turn that outweigh a new gateway's upkeep, for a host that sends so many. */
const leastSavingOf = (tokens: number) => Math.max(2000, tokens / 10);

/** Set where a gateway would save too little. One more server behind one that is there costs no upkeep, so any saving will do. */
export function tooSmall(setup: HostSetup, gateway: WeighedGateway): Finding | undefined {
  const { scope, isInstalled, replacesSearch, before, after } = gateway;
  const saves = before - after;
  if (replacesSearch || saves >= (isInstalled ? 1 : leastSavingOf(before))) return undefined;
  const effect = saves > 0 ? `save only ${saves}` : saves < 0 ? `cost ${-saves} more` : 'save no';
  const why = setup.toolSearch.state === 'on' ? `${hostNamed(setup.host).name} holds tools back by itself, so a` : 'A';
  const message = `${why} gateway before the ${scope} servers would not pay: it would ${effect} tokens a turn.`;
  const fix = '--force puts it in all the same, for its roles, rules and result budgets.';
  return { ...note('gateway-does-not-pay', message), fix };
}

/** A host with a search of its own takes no further turn for the gateway's. */
export const searchPolicy = ({ toolSearch }: HostSetup): Change['policy'] =>
  toolSearch.state === 'on' ? undefined : { searchesFirst: true };

export const reachOfGateways = ({ gateways }: InitPlan): Reach =>
  gateways.every(({ scope }) => scope === 'user') ? 'user' : 'project';

/** What init would do to the host, but for its hooks. Whether a tool is unticked is settled by the change's kind. */
function planGateways(facts: TuneFacts, host: SurveyedHost, objection: Objection): Promise<InitPlan> {
  const { surveyed, options, observed } = facts;
  const choices = { hooks: false, plugins: options.hooks ?? true, noneUnticked: true };
  return planInit(host, surveyed, facts, { ...options, ...choices, observed, objection });
}

/** For the servers that the changes before it leave on. */
export function gatewayChange(facts: TuneFacts): Change[] {
  const { options } = facts;
  const messageOf = (servers: readonly string[]) => `Put ${servers.join(', ')} behind tare's gateway`;

  async function installed({ setup }: PlannedHost) {
    const on = new Set(setup.servers.flatMap(({ name, off }) => (off ? [] : name)));
    const catalogs = facts.catalogs.filter(({ server }) => on.has(server));
    if (catalogs.length === 0) return undefined;
    const init = await planGateways(facts, { ...facts, setup, catalogs }, (gateway) => tooSmall(setup, gateway));
    if (init.gateways.length === 0) return undefined;
    return {
      init,
      catalogs: init.catalogs,
      edits: () => init.changes,
      message: messageOf(init.gateways.flatMap(({ servers }) => servers)),
      scope: reachOfGateways(init),
      policy: searchPolicy(setup),
      ...(init.after >= init.before && { mayCost: true, evidence: SELDOM_SEARCHES }),
    };
  }

  async function supposed({ setup, catalogs, tokens }: PlannedHost) {
    const moved = facts.catalogs.filter((catalog) => catalogs.includes(catalog));
    if (moved.length === 0 || setup.toolSearch.state === 'on') return undefined;
    const listed = await shownToolsOf({ config: defineConfig({ expose: 'search' }), catalogs: moved }, {}, facts);
    return {
      catalogs: [...catalogs.filter((catalog) => !moved.includes(catalog)), asCatalog('tare', listed, moved)],
      message: messageOf(moved.map(({ server }) => server)),
      policy: searchPolicy(setup),
      leastSaving: leastSavingOf(tokens),
    };
  }

  const { name, loadInstaller, hidesUnticked } = hostNamed(facts.setup.host);
  if (!options.supposesGateway && !loadInstaller) return [];
  const onGateway = options.supposesGateway ? supposed : installed;
  // Only the person knows whether a tool is unticked, so it is theirs to choose.
  const isInDoubt = hidesUnticked && !options.noneUnticked && !options.supposesGateway;
  const givesUp = isInDoubt ? `your switches in ${name}: tools that are off come back` : 'one more turn to find a tool';
  return [
    {
      id: 'gateway',
      kind: isInDoubt ? 'tradeoff' : 'safe',
      message: messageOf(['the servers']),
      givesUp,
      scope: 'user',
      leastSaving: 1,
      onGateway,
    },
  ];
}

/** For a gateway that is there, and leaves a small window with a search alone or with a guess. */
export function smallWindowChange(facts: TuneFacts): Change[] {
  if (facts.gateways.length === 0 || !isSmall(facts.window)) return [];

  async function onGateway(host: PlannedHost) {
    // The change `gateway` has made it too.
    if (host.init) return undefined;
    const init = await planGateways(facts, facts, () => note('gateway-left-out', 'This change adds no gateway.'));
    if (init.refitted.length === 0) return undefined;
    const refitted = init.catalogs.filter(({ server }) => init.refitted.includes(server));
    return {
      catalogs: host.catalogs.map((now) => refitted.find(({ server }) => server === now.server) ?? now),
      edits: () => init.changes,
    };
  }

  const message = 'List the tools that you are likely to need beside the search';
  return [
    { id: 'small-window', kind: 'safe', message, evidence: SELDOM_SEARCHES, scope: 'user', mayCost: true, onGateway },
  ];
}

/**
 * The edits of `usage --suggest`. A log does not show since when a tool was offered, so this is a trade-off. A team's config
 * is left to the team.
 */
export function roleChanges(facts: TuneFacts): Change[] {
  const { setup, gateways, observed, counter, budgets } = facts;
  const callers = observed.callers.filter(({ direct }) => !direct);
  return gateways.flatMap((entry): Change | [] => {
    const { name, role, gateway } = entry;
    const { config, catalogs } = gateway;
    const server = setup.servers.find((each) => each.name === name);
    if (!server || isSharedGateway(server) || callers.length === 0) return [];
    const message = `Narrow the gateway ${name} to the tools that you use`;
    return {
      id: `role:${name}`,
      kind: 'tradeoff',
      server: name,
      message,
      evidence: '`tare usage --suggest` gives the reason for each tool',
      givesUp: 'the tools with no calls, and the long wording of the rarely called',
      scope: reachOf(server),
      leastSaving: LEAST_SAVING.feature,
      async onGateway(host) {
        const served = { config, catalogs, counter, budgets };
        const verdicts = verdictsFor(await offersOfCatalog(served, callers), observed, config);
        const suggested = await suggestChanges(verdicts, callers, served);
        const own = suggested.filter(({ kind, subject }) => kind !== 'role' || subject === role);
        const file = { path: config.path, format: 'yaml', edits: editsOf(own) } as const;
        const changed = parseConfig(sourceOf(file, editBytes(file, readBytes(config.path))).text, config.path);
        const listed = asCatalog(name, await shownToolsOf({ config: changed, catalogs }, entry, facts), catalogs);
        const dropped = own.filter(({ kind }) => kind === 'drop').length;
        return {
          edits: () => [file],
          catalogs: host.catalogs.map((catalog) => (catalog.server === name ? listed : catalog)),
          message: dropped > 0 ? `${message}, and drop ${plural(dropped, 'tool')}` : message,
        };
      },
    };
  });
}
