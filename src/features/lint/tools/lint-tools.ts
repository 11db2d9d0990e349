import { buildCatalog } from '../../../catalog/catalog.ts';
import { underPresentNames } from '../../../catalog/saved.ts';
import { type Config, defineConfig } from '../../../config/load.ts';
import type { Finding } from '../../../core/findings.ts';
import type { ServerCatalog, Tool } from '../../../core/tools.ts';
import type { Counter } from '../../../tokens/counter.ts';
import { changeFindings } from './changes.ts';
import { definitionFindings } from './definitions.ts';
import { duplicateFindings } from './duplicates.ts';
import { freeStringFindings } from './free-strings.ts';
import { configFindings } from './roles.ts';

export interface ToolLintInput {
  catalogs: readonly ServerCatalog[];
  counter: Counter;
  /** Brings the rules about roles, and its overrides count: a `manual` tool is shown to no model, so is not judged. */
  config?: Config;
  /** A snapshot to compare with. */
  baseline?: readonly ServerCatalog[];
  /** The file that a server's tools came from. */
  pathOf?: (server: string) => string | undefined;
  /** With a model, twins are found by meaning too. */
  vectorsOf?: (tools: readonly Tool[]) => Promise<Float32Array[] | undefined>;
}

export async function lintTools({
  catalogs,
  counter,
  config,
  baseline,
  pathOf,
  vectorsOf,
}: ToolLintInput): Promise<Finding[]> {
  const catalog = buildCatalog(catalogs, config ?? defineConfig());
  const shown = catalog.tools.filter(({ manual }) => !manual);
  const drafts = [
    ...definitionFindings(shown, catalog.servers, counter),
    ...duplicateFindings(shown, counter, await vectorsOf?.(shown)),
    ...freeStringFindings(shown),
    ...(config ? await configFindings({ config, catalog, counter }) : []),
    ...(baseline ? changeFindings(underPresentNames(baseline, catalog.servers), catalog.servers, counter) : []),
  ];
  const placeOf = (server: string) => {
    const path = pathOf?.(server);
    if (path !== undefined) return { path };
    return config?.servers.has(server) ? config.placeOf(['servers', server]) : {};
  };
  return drafts.map(({ server, ...finding }) => ({ ...finding, ...(server !== undefined && placeOf(server)) }));
}
