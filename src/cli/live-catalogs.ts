import type { Config } from '../config/load.ts';
import type { ServerCatalog } from '../core/tools.ts';
import { withHeldVariables } from '../gateway/held-variables.ts';
import { printable } from '../render/terminal.ts';
import { warn } from './output.ts';

export interface FoundCatalogs {
  catalogs: readonly ServerCatalog[];
  failures: ReadonlyMap<string, string>;
}

/** The tools of a trusted config's servers, from the cache or from the servers. */
export async function liveCatalogs(
  config: Config,
  { refresh, trust }: { refresh?: boolean; trust?: boolean },
): Promise<FoundCatalogs> {
  const { openServers } = await import('../mcp/upstream/pool/pool.ts');
  const env = await withHeldVariables(config, process.env, { trust });
  const servers = openServers({ config, env, refresh, warn: (message) => warn(printable(message)) });
  try {
    await servers.ready();
    return { catalogs: servers.catalogs(), failures: new Map(servers.failures()) };
  } finally {
    await servers.close();
  }
}
