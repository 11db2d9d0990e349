// A model with a small window seldom searches for a tool. So some are listed: those that it has used, and those that its
// prompt matches where the host's plugin can choose.
import { modelText } from '../../catalog/definitions.ts';
import type { FileEdits } from '../../config/edit/edit.ts';
import { type Config, loadConfig } from '../../config/load.ts';
import { listingSettings } from '../../config/lookup.ts';
import type { Finding } from '../../core/findings.ts';
import { matchesList } from '../../core/globs.ts';
import type { ServerCatalog, ToolId } from '../../core/tools.ts';
import type { HostInstaller } from '../../hosts/installer.ts';
import type { HostSetup } from '../../hosts/setup.ts';
import { installedGateways } from '../../hosts/slots.ts';
import { reachOf, setUnder } from '../../hosts/tuning.ts';
import { asCatalog } from '../audit/gateway-bill.ts';
import { withPreselected } from '../audit/preselected.ts';
import type { Observed } from '../usage/observed.ts';
import { callsByLooseName, looseName } from '../usage/tool-ids.ts';
import { planEdits } from './changes.ts';
import { type InitContext, note, type SmallWindow, warning } from './context.ts';
import { additions } from './host-entry.ts';
import { canPreselect, plannedConfig } from './preselection.ts';

/** The largest context window that counts as small. One read can fill it. */
export const SMALL_WINDOW = 66_000;
const LISTED_SHARE = 1 / 8;
const LEAST_BUDGET = 1000;
/** Room for the gateway's own tools, which name each server. */
const SEARCH_TOKENS = 700;
const MOST_LISTED = 12;
const PRESELECTED = 8;

export const isSmall = (window: number | undefined): window is number => window !== undefined && window <= SMALL_WINDOW;

/** Undefined for a window that is large or not known, and where the host's own search would hide what is listed. */
export function smallWindowOf(
  setup: HostSetup,
  { directEntry }: HostInstaller,
  { window = setup.window, observed }: { window?: number; observed?: Observed },
): SmallWindow | undefined {
  const hostSearches = setup.toolSearch.state === 'on';
  if (!isSmall(window) || (hostSearches && !directEntry)) return undefined;
  const calls = callsByLooseName(observed?.callers ?? []);
  const callsOf = (id: ToolId) => calls.get(looseName(id)) ?? 0;
  return {
    budget: Math.max(LEAST_BUDGET, Math.round(window * LISTED_SHARE)),
    directEntry: hostSearches ? directEntry : undefined,
    mostCalled: (ids) =>
      ids
        .filter((id) => callsOf(id) > 0)
        .sort((a, b) => callsOf(b) - callsOf(a))
        .slice(0, MOST_LISTED),
  };
}

/** Each server's first tool, then each one's second, and so on. Reads come first, since most work starts with one. */
function firstOfEachServer(catalogs: readonly ServerCatalog[], allowed: ReadonlySet<ToolId>): ToolId[] {
  const ranked = catalogs.flatMap(({ server, tools }) =>
    tools
      .toSorted((a, b) => Number(b.annotations?.readOnlyHint === true) - Number(a.annotations?.readOnlyHint === true))
      .map(({ name }) => `${server}.${name}`)
      .filter((id) => allowed.has(id))
      .map((id, place) => ({ id, place })),
  );
  return ranked
    .sort((a, b) => a.place - b.place)
    .slice(0, MOST_LISTED)
    .map(({ id }) => id);
}

/** The most that each tool takes of a budget when it is listed alone. Its server's instructions come with it. */
function tokensAlone({ counter }: InitContext, catalogs: readonly ServerCatalog[]): Map<ToolId, number> {
  return new Map(
    catalogs.flatMap(({ server, tools, instructions = '' }) => {
      const beside = SEARCH_TOKENS + counter.count(instructions);
      return tools.map((tool) => [`${server}.${tool.name}`, beside + counter.count(modelText(tool))] as const);
    }),
  );
}

/** The keys of a role that say what is listed, for the tools that `patterns` allow. */
export function smallListing(
  context: InitContext,
  { budget, mostCalled }: SmallWindow,
  catalogs: readonly ServerCatalog[],
  patterns: readonly string[],
): { expose: 'auto'; budget: number; tools: string[]; preselect?: number } {
  const tokens = tokensAlone(context, catalogs);
  const tokensOf = (id: ToolId) => tokens.get(id) ?? 0;
  // A budget that holds no tool would leave the search alone, so it may grow to twice its size.
  const ids = [...tokens.keys()].filter((id) => matchesList(patterns, id) && tokensOf(id) <= 2 * budget);
  const holdingOneOf = (tools: readonly ToolId[]) =>
    tools.length > 0 ? Math.max(budget, Math.min(...tools.map(tokensOf))) : budget;
  const called = mostCalled(ids);
  if (canPreselect(context)) {
    // The budget holds for the listed tools, and again for the preselected.
    const each = called.length > 0 ? Math.max(LEAST_BUDGET, Math.round(budget / 2)) : budget;
    return { expose: 'auto', budget: each, tools: called, preselect: PRESELECTED };
  }
  if (called.length > 0) return { expose: 'auto', budget: holdingOneOf(called), tools: called };
  // The patterns fill the room that is left, and mark the list as a guess.
  const guess = [...firstOfEachServer(catalogs, new Set(ids)), ...patterns];
  return { expose: 'auto', budget: holdingOneOf(ids), tools: guess };
}

/** A change to a gateway that is there, for a window that it does not suit. */
export interface Refit {
  files: FileEdits[];
  /** What the gateway would then list. */
  catalog: ServerCatalog;
}

/** `search`: no tool is listed. `guess`: init listed some with no history. Undefined where the role needs nothing. */
function shortcomingOf(config: Config, name: string, { directEntry }: SmallWindow): 'search' | 'guess' | undefined {
  const role = config.roles.get(name);
  const { expose, preselect } = listingSettings(config, name);
  const hasOnlyHostSearch = expose === 'native' && directEntry !== undefined && role?.tools.length === 0;
  if (hasOnlyHostSearch) return 'search';
  if (!role || (expose !== 'search' && expose !== 'auto')) return undefined;
  if (role.tools.length === 0) return preselect === 0 && expose === 'search' ? 'search' : undefined;
  const isGuess = role.onDemand.length > 0 && role.onDemand.every((pattern) => role.tools.includes(pattern));
  return isGuess ? 'guess' : undefined;
}

/** Gives the host's own role listed tools where it has search alone, and its history's in place of a guess. */
export async function refitGateways(context: InitContext): Promise<{ refits: Refit[]; findings: Finding[] }> {
  const { smallWindow, setup, host } = context;
  const refits: Refit[] = [];
  const findings: Finding[] = [];
  if (!smallWindow) return { refits, findings };
  for (const gateway of installedGateways(setup)) {
    const { server, role, config: path } = gateway;
    // One that could not be listed has a finding already.
    if (server.off || !context.catalogs.some((catalog) => catalog.server === server.name)) continue;
    const config = loadConfig(path);
    const shortcoming = shortcomingOf(config, role, smallWindow);
    if (!shortcoming) continue;
    const fault = `The gateway ${server.name} lists only a search, which a small model seldom uses.`;
    if (role !== host.id || (gateway.shared && !context.shared)) {
      const advice = `${fault} Give the role ${role} some \`tools\`, or \`preselect\`.`;
      if (shortcoming === 'search') findings.push(warning('search-alone', advice, path));
      continue;
    }
    if (server.scope === 'project') await context.trust(config);
    const patterns = config.roles.get(role)?.onDemand ?? [];
    const behind = [...(await context.list(config))];
    const listing = smallListing(context, smallWindow, behind, patterns);
    if (shortcoming === 'guess' && patterns.every((pattern) => listing.tools.includes(pattern))) continue;
    const file = setUnder({ path, format: 'yaml', reach: reachOf(server) }, ['roles', role], listing);
    const changed = plannedConfig(path, planEdits([file])) ?? config;
    const listed = await context.shownTools(changed, behind, role);
    const shown = listing.preselect ? withPreselected(listed, changed, role, context.counter) : listed;
    const direct = additions(server.keys, server.entry, smallWindow.directEntry ?? {});
    const entry = direct.length > 0 ? [{ path: server.path, format: server.format, edits: direct }] : [];
    refits.push({ files: [file, ...entry], catalog: asCatalog(server.name, shown, behind) });
    const cause = shortcoming === 'search' ? fault : `The gateway ${server.name} lists tools that were a guess.`;
    findings.push(note('small-window', `${cause} It will list those that you are likely to need.`, path));
  }
  return { refits, findings };
}
