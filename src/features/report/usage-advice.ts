import { defineConfig } from '../../config/load.ts';
import { sum } from '../../core/amounts.ts';
import type { ServerCatalog } from '../../core/tools.ts';
import { discoverHost, GENERIC_HOST, HOSTS } from '../../hosts/registry.ts';
import { withReleases } from '../../hosts/releases.ts';
import type { Site } from '../../hosts/setup.ts';
import { TRANSCRIPT_HOSTS } from '../../hosts/transcripts/readers.ts';
import { OWN_LOOP } from '../../hosts/transcripts/turn-records.ts';
import { loadCounter } from '../../tokens/counter.ts';
import type { BillItem } from '../audit/bill.ts';
import type { Survey } from '../audit/survey.ts';
import { everyTurnOf } from '../audit/totals.ts';
import { weighHost } from '../audit/weigh-host.ts';
import { type OfferedItem, offersOfBill, offersOfCatalog, type Served, shownTo } from '../tune/role/offers.ts';
import { suggestChanges } from '../tune/role/suggest.ts';
import { verdictsFor } from '../tune/role/verdicts.ts';
import type { ObserveOptions } from '../usage/observe.ts';
import type { GatewayTurns, Observed } from '../usage/observed.ts';
import { GATEWAY, isServerTool, looseName } from '../usage/tool-ids.ts';
import type { Suggestion, Verdict } from '../usage/usage.ts';
import { adviseHost } from './advised-bill.ts';
import { configDiff } from './config-diff.ts';
import { questionWrappers } from './wrappers.ts';

export interface UsageOptions extends ObserveOptions {
  /** Adds a diff for the config, which must then be a file or absent. Nothing is applied. */
  suggest?: boolean;
  /** The hosts whose own servers `catalogs` are. What is unused of them is then for their plans to say. */
  surveyed?: Survey;
}

/** What a host sends for some servers alone. Its own entries do not count: one that the gateway took over is off. */
function weighServers(host: string, site: Site, catalogs: readonly ServerCatalog[], { counter }: Served): BillItem[] {
  return weighHost(
    { ...discoverHost(host === OWN_LOOP ? GENERIC_HOST : host, site), servers: [], listed: [], memory: [] },
    catalogs,
    counter,
  );
}

async function savedEachTurn({ host, role }: GatewayTurns, site: Site, served: Served): Promise<number> {
  const { definitions: tools, instructions } = await shownTo(served, { role });
  const [direct = 0, behind = 0] = [served.catalogs, [{ server: GATEWAY, tools, instructions }]].map((catalogs) =>
    everyTurnOf(weighServers(host, site, catalogs, served)),
  );
  return direct - behind;
}

/** Where no call went through a gateway: the host with the most calls to servers, else the one with the most turns. */
function directHost({ callers, conversations }: Observed): string | undefined {
  if (callers.some(({ direct }) => !direct)) return undefined;
  const hosts = TRANSCRIPT_HOSTS.map((host) => ({
    host,
    calls: sum(callers.flatMap(({ caller, calls }) => (caller === host ? sum(calls.values()) : []))),
    turns: sum(conversations.map((each) => (each.host === host ? each.turns : 0))),
  }));
  const [busiest] = hosts.sort((a, b) => b.calls - a.calls || b.turns - a.turns);
  return busiest && busiest.calls + busiest.turns > 0 ? busiest.host : undefined;
}

/** Priced as the gateway lists them; where there is no gateway, as the host sends them. */
async function offersTo(
  observed: Observed,
  site: Site,
  served: Served,
  { surveyed, suggest }: UsageOptions,
): Promise<OfferedItem[]> {
  const { callers } = observed;
  const host = directHost(observed);
  const own = surveyed?.hosts.find(({ setup }) => setup.host === host);
  const advice = surveyed && own && (await adviseHost(own, surveyed, served, site));
  if (own && observed.by === 'skill' && !suggest)
    return offersOfBill(weighHost(own.setup, [], served.counter), advice?.plan?.unused);
  const offers =
    host && served.catalogs.length > 0
      ? offersOfBill(weighServers(host, site, served.catalogs, served), advice?.plan?.unused)
      : await offersOfCatalog(
          served,
          callers.filter(({ direct }) => !direct),
        );
  const offered = new Set(offers.map(({ id }) => looseName(id)));
  const others = new Set(callers.flatMap(({ calls }) => [...calls.keys()]).filter((id) => !offered.has(looseName(id))));
  // A tool that its server no longer lists needs no verdict.
  const unlisted = [...others].filter((id) => !served.catalogs.some(({ server }) => id.startsWith(`${server}.`)));
  return [...offers, ...unlisted.map((id): OfferedItem => ({ kind: 'tool', id }))];
}

/** Why the calls say nothing of these tools: a name without a server that none, or several, of them have. */
function whyUnmatched({ tools }: Observed, catalogs: readonly ServerCatalog[]): string | undefined {
  const own = catalogs.flatMap(({ server, tools: some }) =>
    some.map(({ name }) => ({ name, id: `${server}.${name}` })),
  );
  const bare = tools.map(({ id }) => id).filter((id) => isServerTool(id) && !id.includes('.'));
  const shared = bare.find((id) => own.some(({ name }) => name === id));
  if (shared) return `several servers have a tool named ${shared}, and the log does not say whose was called`;
  const called = new Set(tools.map(({ id }) => id));
  const matches = bare.length === 0 || own.length === 0 || own.some(({ id }) => called.has(id));
  return matches ? undefined : `no name in the log, such as ${bare[0]}, matches one of the tools`;
}

/** All that needs the servers' definitions, the tokenizer and the hosts' models. */
export async function advise(
  observed: Observed,
  options: UsageOptions,
): Promise<{ verdicts: Verdict[]; savedEachTurn?: number[]; suggestion?: Suggestion }> {
  const { env, dir = process.cwd(), config, catalogs = [], suggest, warn } = options;
  const unmatched = whyUnmatched(observed, catalogs);
  if (unmatched) {
    warn?.(`${unmatched}, so nothing is judged or suggested`);
    return { verdicts: [] };
  }
  // What these send depends on the major version.
  const versioned = HOSTS.filter(
    ({ id, alsoSeenOn }) => alsoSeenOn && observed.conversations.some(({ host }) => host === id),
  );
  const site = await withReleases({ dir, env, platform: process.platform }, versioned);
  const counter = await loadCounter();
  const served = { config: config ?? defineConfig({}, dir), catalogs, counter, budgets: counter };
  // With no config, the log was made with all tools listed, unless it shows a search.
  const hasSearched = observed.fruitless.length > 0 || [...observed.shown.values()].includes('found');
  const asLogged = config || hasSearched ? served : { ...served, config: defineConfig({ expose: 'static' }, dir) };
  const verdicts = verdictsFor(await offersTo(observed, site, asLogged, options), observed, config);
  const changes = suggest ? await suggestChanges(verdicts, observed.callers, served) : undefined;
  const turns = catalogs.length > 0 ? observed.gatewayTurns : [];
  return {
    verdicts,
    savedEachTurn: await Promise.all(turns.map((some) => savedEachTurn(some, site, served))),
    suggestion: changes && {
      ...configDiff(changes, config, dir),
      servers: questionWrappers(served, observed.callers),
      unread: directHost(observed) && !config?.servers.size ? true : undefined,
    },
  };
}
