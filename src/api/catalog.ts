import * as z from 'zod';
import { buildCatalog } from '../catalog/catalog.ts';
import { createFinder } from '../catalog/search/finder.ts';
import { signature } from '../catalog/signature.ts';
import { roleNamed } from '../config/lookup.ts';
import { TareError } from '../core/errors.ts';
import type { Effect, ServerCatalog, Tool, ToolDefinition } from '../core/tools.ts';
import { visibleTools } from '../policy/access.ts';
import { loadCounter } from '../tokens/counter.ts';
import { type ConfigGiven, configOf } from './config-given.ts';
import { checkedCatalogs, option, optionsCheck } from './options.ts';

export interface CatalogOptions {
  /** Its roles, overrides and `expose` hold. Its servers are not started. */
  config?: ConfigGiven;
  role?: string;
  /** The default is all. */
  scopes?: readonly string[];
}

export interface CatalogTool {
  /** `server.tool` */
  id: string;
  server: string;
  /** The name under which a gateway lists it. */
  wireName: string;
  effect: Effect;
  /** As its server gave it. */
  definition: ToolDefinition;
}

/** Tools as one caller of a gateway has them, with no server running. */
export interface ToolCatalog {
  readonly tools: readonly CatalogTool[];
  /** The best tools for a query, those that it names exactly first. */
  search(query: string, options?: { server?: string; limit?: number }): CatalogTool[];
  /** A tool as `search_tools` words it; with `code`, as a call in a program. */
  signature(id: string, options?: { code?: boolean; detail?: 'full' | 'brief' }): string;
  /** What a gateway would list, with schemas minified. */
  list(): Promise<{ tools: ToolDefinition[]; instructions?: string }>;
}

const shown = ({ id, server, wireName, effect, definition }: Tool): CatalogTool => ({
  id,
  server,
  wireName,
  effect,
  definition,
});

const checkCatalogOptions = optionsCheck<CatalogOptions>({
  config: option.config,
  role: option.text,
  scopes: option.texts,
});
const checkSearchOptions = optionsCheck({ server: option.text, limit: option.amount });
const checkSignatureOptions = optionsCheck({ code: option.flag, detail: z.enum(['full', 'brief']).optional() });

export function createCatalog(given: readonly ServerCatalog[], options: CatalogOptions = {}): ToolCatalog {
  checkCatalogOptions(options);
  const catalogs = checkedCatalogs(given);
  const { role, scopes } = options;
  const config = configOf(options.config ?? {});
  if (role !== undefined) roleNamed(config, role);
  const catalog = buildCatalog(catalogs, config);
  const tools = visibleTools(config, { id: 'local', role, scopes: scopes ? new Set(scopes) : 'all' }, catalog.tools);
  const finder = createFinder(tools, catalog.servers);
  return {
    tools: tools.map(shown),
    search(query, within = {}) {
      checkSearchOptions(within);
      return finder.rank(query, within).map(shown);
    },
    signature(id, form = {}) {
      checkSignatureOptions(form);
      const tool = tools.find((each) => each.id === id);
      if (!tool) throw new TareError('usage', `this catalog has no tool "${id}"`);
      return signature(tool, form);
    },
    async list() {
      const { shownToolsOf } = await import('../features/audit/gateway-bill.ts');
      const counter = await loadCounter();
      const caller = { role, scopes: scopes && [...scopes] };
      const shownTools = await shownToolsOf({ config, catalogs }, caller, { counter, budgets: counter });
      return { tools: shownTools.definitions, instructions: shownTools.instructions };
    },
  };
}
