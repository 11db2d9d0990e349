import { buildCatalog } from '../../catalog/catalog.ts';
import { definitionTokens } from '../../catalog/definitions.ts';
import { planShownTools, type ShownTools } from '../../catalog/shown-tools.ts';
import { type Config, defineConfig } from '../../config/load.ts';
import { listingSettings } from '../../config/lookup.ts';
import { sumBy } from '../../core/amounts.ts';
import type { Expose, ServerCatalog, Tool } from '../../core/tools.ts';
import { gatedIds } from '../../flow/steps.ts';
import { discoverHost, GENERIC_HOST, hostNamed } from '../../hosts/registry.ts';
import { ruleFor } from '../../hosts/rules.ts';
import type { HostSetup } from '../../hosts/setup.ts';
import { visibleTools } from '../../policy/access.ts';
import { offeredSkills } from '../../skills/offered.ts';
import { tokenCounterOf } from '../../tokens/budget/budget-counter.ts';
import type { Counter } from '../../tokens/counter.ts';
import type { Choice, GatewayBill, RoleBill } from './bill.ts';
import { preselectsFor, withPreselected } from './preselected.ts';
import type { SurveyedGateway, SurveyedHost } from './survey.ts';
import { everyTurnOf } from './totals.ts';
import { weighHost } from './weigh-host.ts';

/** The tools of a role that nobody has written yet. */
export const TYPICAL_ROLE = 10;

export interface Counters {
  /** The bill's tokenizer. */
  counter: Counter;
  /** o200k_base, which a gateway's budgets are counted in. */
  budgets: Counter;
}

/** What `tare serve` lists for a caller on stdio. */
export function shownToolsOf(
  { config, catalogs }: SurveyedGateway,
  { role, scopes }: { role?: string; scopes?: string[] },
  { budgets }: Counters,
): Promise<ShownTools> {
  const caller = { id: 'local', role, scopes: scopes ? new Set(scopes) : ('all' as const) };
  const tools = visibleTools(config, caller, buildCatalog(catalogs, config).tools);
  const gated = gatedIds(config.flows, tools);
  return planShownTools({
    config,
    role,
    tools,
    servers: catalogs,
    gated,
    skills: offeredSkills(config),
    tokenCounter: tokenCounterOf(budgets),
  });
}

/** The gateway as a host sees it. It offers resources where a server `behind` it does. */
export const asCatalog = (server: string, shownTools: ShownTools, behind: readonly ServerCatalog[]): ServerCatalog => ({
  server,
  tools: shownTools.definitions,
  instructions: shownTools.instructions,
  capabilities: behind.some(({ capabilities }) => capabilities?.resources) ? { resources: {} } : undefined,
});

/** What a host has from one of its gateways, with the tools that its plugin preselects. */
export async function shownToHost(
  setup: HostSetup,
  entry: SurveyedHost['gateways'][number],
  counters: Counters,
): Promise<ShownTools> {
  const { name, role, gateway } = entry;
  const shown = await shownToolsOf(gateway, entry, counters);
  const isPreselected = listingSettings(gateway.config, role).preselect > 0 && (await preselectsFor(setup, name));
  return isPreselected ? withPreselected(shown, gateway.config, role, counters.counter, gateway.catalogs) : shown;
}

/** What the gateways that a host starts would list to it. */
export const gatewayCatalogs = ({ setup, gateways }: SurveyedHost, counters: Counters): Promise<ServerCatalog[]> =>
  Promise.all(
    gateways.map(async (entry) =>
      asCatalog(entry.name, await shownToHost(setup, entry, counters), entry.gateway.catalogs),
    ),
  );

export async function gatewayBill(
  gateway: SurveyedGateway,
  hosts: readonly SurveyedHost[],
  counters: Counters,
): Promise<GatewayBill> {
  const { config, catalogs } = gateway;
  const generic = discoverHost(GENERIC_HOST, { dir: config.dir, env: {}, platform: process.platform });
  const tokensOf = (shown: ShownTools) =>
    everyTurnOf(weighHost(generic, [asCatalog('tare', shown, catalogs)], counters.counter));
  const roles: RoleBill[] = [];
  for (const role of catalogs.length > 0 ? [undefined, ...config.roles.keys()] : []) {
    const shownTools = await shownToolsOf(gateway, { role }, counters);
    const tokens = tokensOf(shownTools);
    const chosen = withPreselected(shownTools, config, role, counters.counter, catalogs);
    roles.push({
      role,
      expose: shownTools.expose,
      listed: shownTools.listed.length,
      onDemand: shownTools.onDemand.length,
      tokens,
      ...(chosen !== shownTools && { preselected: tokensOf(chosen) - tokens }),
      budget: listingSettings(config, role).budget,
    });
  }
  const users = hosts.filter(({ gateways }) => gateways.some((entry) => entry.gateway === gateway));
  return {
    path: config.path,
    usedBy: users.map(({ setup }) => setup.host),
    roles,
    items: weighHost(generic, catalogs, counters.counter),
  };
}

/** The servers that a gateway could stand before, less the tools that the host leaves out. */
function reachable({ setup, catalogs, gateways }: SurveyedHost): ServerCatalog[] {
  const host = hostNamed(setup.host);
  const direct = catalogs.flatMap((catalog) => {
    const entry = setup.servers.find(({ name }) => name === catalog.server);
    const allowed = catalog.tools.filter(({ name }) => !entry || ruleFor(host, entry, name)?.action !== 'deny');
    return entry?.off ? [] : { ...catalog, tools: allowed };
  });
  const all = [...gateways.flatMap(({ gateway }) => gateway.catalogs), ...direct];
  return [...new Map(all.map((catalog) => [catalog.server, catalog])).values()];
}

/** The ids of the tools that are nearest to the average in size. */
function typicalRole(tools: readonly Tool[], counter: Counter): string[] {
  const sized = tools.map(({ id, definition }) => ({ id, tokens: definitionTokens(definition, counter) }));
  const mean = sumBy(sized, ({ tokens }) => tokens) / sized.length;
  sized.sort((a, b) => Math.abs(a.tokens - mean) - Math.abs(b.tokens - mean));
  return sized.slice(0, TYPICAL_ROLE).map(({ id }) => id);
}

/** The host's bill with all its servers behind the gateway, in each way that the gateway can list them. */
export async function gatewayChoices(
  host: SurveyedHost,
  given: Config | undefined,
  counters: Counters,
): Promise<Choice[]> {
  const catalogs = reachable(host);
  const base = host.gateways[0]?.gateway.config ?? given ?? defineConfig();
  const { tools } = buildCatalog(catalogs, base);
  if (tools.length === 0) return [];
  const setup: HostSetup = { ...host.setup, servers: [] };

  async function choice(name: Choice['name'], expose: Expose, ids?: readonly string[]): Promise<Choice> {
    const config = { ...base, expose, roles: new Map(ids ? [['chosen', { tools: [...ids], onDemand: [] }]] : []) };
    const shownTools = await shownToolsOf({ config, catalogs }, { role: ids && 'chosen' }, counters);
    const everyTurn = everyTurnOf(weighHost(setup, [asCatalog('tare', shownTools, catalogs)], counters.counter));
    return { name, everyTurn, listed: shownTools.listed.length, extraRoundTrips: name === 'static' ? 0 : 1 };
  }

  // `native` lists a role whole, and keeps a host's own search from hiding it.
  const roles: Choice[] = [];
  for (const [role, { tools: ids, onDemand }] of base.roles) {
    if (onDemand.length === 0) roles.push({ ...(await choice('static', 'native', ids)), role });
  }
  const own = roles.filter(({ listed }) => listed > 0);
  return [
    ...(own.length > 0 ? own : [await choice('static', 'native', typicalRole(tools, counters.counter))]),
    await choice('search', 'search'),
    await choice('code', 'code'),
  ];
}
