import { buildCatalog, type Catalog } from '../catalog/catalog.ts';
import type { Finder } from '../catalog/search/finder.ts';
import { planSurface, type Surface } from '../catalog/surface.ts';
import type { Config } from '../config/load.ts';
import { type SurfaceSettings, surfaceSettings } from '../config/lookup.ts';
import type { ToolSource } from '../core/source.ts';
import { type Caller, type InProcessCatalog, isForAppOnly, type Tool } from '../core/tools.ts';
import { gatedIds } from '../flow/steps.ts';
import { hasScope, visibleTools } from '../policy/access.ts';
import { shelfOf } from '../skills/shelf.ts';
import type { TokenCounter } from '../tokens/budget/budget-counter.ts';
import type { ToolListing } from './contract.ts';

/** Scopes come from tokens, so there is no bound on their combinations but this. */
const MOST_VIEWS = 200;

/** The catalog as callers of one role and one set of scopes have it. Each part is made on first use. */
export interface CallerView {
  settings: SurfaceSettings;
  tools(): readonly Tool[];
  /** Those that a search covers. */
  searched(): readonly Tool[];
  finder(): Promise<Finder>;
  plan(): Promise<{ surface: Surface; listing: ToolListing }>;
}

/** The catalog and its views for one config, made anew whenever the source's catalogs have changed. */
export interface CallerViews {
  catalog(): Catalog;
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

export interface ViewOptions {
  own: readonly InProcessCatalog[];
  /** Takes each catalog as it is made. */
  onCatalog(catalog: Catalog): void;
}

export function openViews(
  config: Config,
  source: ToolSource,
  tokenCounter: TokenCounter,
  { own, onCatalog }: ViewOptions,
): CallerViews {
  let built: { from: unknown; catalog: Catalog; views: Map<string, CallerView> } | undefined;

  function current(): NonNullable<typeof built> {
    const from = source.catalogs();
    if (built?.from === from) return built;
    built = { from, catalog: buildCatalog(from, config, own), views: new Map() };
    onCatalog(built.catalog);
    return built;
  }

  function viewOf(caller: Caller, { servers, tools: all }: Catalog): CallerView {
    const tools = lazy(() => visibleTools(config, caller, all));
    const searched = lazy(() => tools().filter(({ definition }) => !isForAppOnly(definition)));
    let planning: ReturnType<CallerView['plan']> | undefined;
    async function plan(): ReturnType<CallerView['plan']> {
      const skills = hasScope(caller, 'read') ? shelfOf(config) : [];
      const gated = gatedIds(config.flows, tools());
      const surface = await planSurface({
        config,
        role: caller.role,
        tools: tools(),
        servers,
        gated,
        skills,
        tokenCounter,
      });
      return {
        surface,
        listing: { hash: surface.hash, tools: surface.definitions, instructions: surface.instructions },
      };
    }
    return {
      settings: surfaceSettings(config, caller.role),
      tools,
      searched,
      finder: lazy(async () => (await import('../catalog/search/finder.ts')).createFinder(searched(), servers)),
      plan() {
        planning ??= plan().catch((error) => {
          planning = undefined;
          throw error;
        });
        return planning;
      },
    };
  }

  return {
    catalog: () => current().catalog,
    of(caller) {
      const { catalog, views } = current();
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
