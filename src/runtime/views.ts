import { buildCatalog, type Catalog } from '../catalog/catalog.ts';
import type { Finder } from '../catalog/search/finder.ts';
import { planShownTools, type ShownTools } from '../catalog/shown-tools.ts';
import type { Config } from '../config/load.ts';
import { type ListingSettings, listingSettings } from '../config/lookup.ts';
import type { ToolSource } from '../core/source.ts';
import { type Caller, type InProcessCatalog, isForAppOnly, type Tool, type ToolId } from '../core/tools.ts';
import { gatedIds } from '../flow/steps.ts';
import { hasScope, isHostTool, visibleTools } from '../policy/access.ts';
import { offeredSkills } from '../skills/offered.ts';
import type { TokenCounter } from '../tokens/budget/budget-counter.ts';
import type { ToolListing } from './contract.ts';
import { idleRules } from './idle-rules.ts';
import { moduleChecks } from './module-tools.ts';

/** Scopes come from tokens, so there is no bound on their combinations but this. */
const MOST_VIEWS = 200;

/** The catalog as callers of one role and one set of scopes have it. Each part is made on first use. */
export interface CallerView {
  settings: ListingSettings;
  tools(): readonly Tool[];
  /** Those that a search covers. */
  searched(): readonly Tool[];
  /** By wire name, those that a prompt may have listed: none unless `preselect` is set and there is a search. */
  preselectable(): Promise<ReadonlyMap<string, Tool>>;
  finder(): Promise<Finder>;
  plan(): Promise<{ shownTools: ShownTools; listing: ToolListing }>;
}

/** The catalog and its views for one config, made anew whenever the source's catalogs have changed. */
export interface CallerViews {
  /** The servers' tools and the caller's own, whatever its role. */
  catalog(caller: Caller): Catalog;
  /** What is wrong, where a guard under `tools` is plainly meant for this tool and misses it. */
  missedGuard(caller: Caller, id: ToolId): string | undefined;
  of(caller: Caller): CallerView;
}

function lazy<Value>(make: () => Value): () => Value {
  let value: Value | undefined;
  return () => {
    value ??= make();
    return value;
  };
}

/** Each call asks for one, so the common caller gets it without JSON. */
function keyOf({ role, scopes }: Caller): string {
  if (scopes !== 'all') return JSON.stringify([role, [...scopes].sort()]);
  return role === undefined ? 'all' : `all as ${role}`;
}

interface BuiltCatalog {
  /** The source's catalogs, as they were. */
  from: unknown;
  catalog: Catalog;
  missedGuards: Map<ToolId, string>;
  views: Map<string, CallerView>;
}

const NO_OWN_TOOLS: readonly InProcessCatalog[] = [];

export function openViews(
  config: Config,
  source: ToolSource,
  tokenCounter: TokenCounter,
  warn: (message: string) => void,
): CallerViews {
  const byOwnTools = new WeakMap<readonly InProcessCatalog[], BuiltCatalog>();

  function current({ ownTools = NO_OWN_TOOLS }: Caller): BuiltCatalog {
    const from = source.catalogs();
    const known = byOwnTools.get(ownTools);
    if (known?.from === from) return known;
    const catalog = buildCatalog(from, config, ownTools, (server, tool) => moduleChecks(source, server, tool));
    const built: BuiltCatalog = { from, catalog, missedGuards: new Map(), views: new Map() };
    byOwnTools.set(ownTools, built);
    for (const { message, meantFor } of idleRules(config, catalog)) {
      warn(message);
      for (const id of meantFor) built.missedGuards.set(id, message);
    }
    return built;
  }

  function viewOf(caller: Caller, { servers, tools: all }: Catalog): CallerView {
    const tools = lazy(() => visibleTools(config, caller, all));
    const searched = lazy(() => tools().filter(({ definition }) => !isForAppOnly(definition)));
    // A conversation's tools stay listed: they are gated only within its run.
    const gated = lazy(() =>
      gatedIds(
        config.flows,
        tools().filter(({ id }) => !isHostTool(config, id)),
      ),
    );
    let planning: ReturnType<CallerView['plan']> | undefined;
    let preselectable: Map<string, Tool> | undefined;
    async function plan(): ReturnType<CallerView['plan']> {
      const skills = hasScope(caller, 'read') ? offeredSkills(config) : [];
      const shownTools = await planShownTools({
        config,
        role: caller.role,
        tools: tools(),
        servers,
        gated: gated(),
        skills,
        tokenCounter,
      });
      return {
        shownTools,
        listing: { hash: shownTools.hash, tools: shownTools.definitions, instructions: shownTools.instructions },
      };
    }
    const view: CallerView = {
      settings: listingSettings(config, caller.role),
      tools,
      searched,
      async preselectable() {
        const { own, onDemand } = (await view.plan()).shownTools;
        const open = view.settings.preselect > 0 && own.has('search_tools') ? onDemand : [];
        preselectable ??= new Map(
          open.flatMap((tool) =>
            gated().has(tool.id) || isForAppOnly(tool.definition) ? [] : [[tool.wireName, tool]],
          ),
        );
        return preselectable;
      },
      finder: lazy(async () => (await import('../catalog/search/finder.ts')).createFinder(searched(), servers)),
      plan() {
        planning ??= plan().catch((error) => {
          planning = undefined;
          throw error;
        });
        return planning;
      },
    };
    return view;
  }

  return {
    catalog: (caller) => current(caller).catalog,
    missedGuard: (caller, id) => current(caller).missedGuards.get(id),
    of(caller) {
      const { catalog, views } = current(caller);
      const key = keyOf(caller);
      const known = views.get(key);
      if (known) return known;
      if (views.size >= MOST_VIEWS) views.clear();
      const view = viewOf(caller, catalog);
      views.set(key, view);
      return view;
    },
  };
}
