import { realpathSync } from 'node:fs';
import { buildCatalog } from '../../catalog/catalog.ts';
import type { Config } from '../../config/load.ts';
import { messageOf, type Place } from '../../core/errors.ts';
import type { Finding } from '../../core/findings.ts';
import type { Env } from '../../core/locations.ts';
import { maskText } from '../../core/secrets.ts';
import type { ServerCatalog } from '../../core/tools.ts';
import { type ConsentOptions, withheldServers } from '../../gateway/consent.ts';
import { withHeldVariables } from '../../gateway/held-variables.ts';
import { launchOf } from '../../hosts/launch.ts';
import { discoverHost, hostNamed } from '../../hosts/registry.ts';
import { withReleases } from '../../hosts/releases.ts';
import type { HostServer, HostSetup } from '../../hosts/setup.ts';
import { listServer } from '../../mcp/upstream/list-server.ts';
import { openServers } from '../../mcp/upstream/pool/pool.ts';
import { type ExportedRole, exporterFor, serversToList } from './plan-export.ts';

export interface ExportOptions extends ConsentOptions {
  /** It is trusted: its servers are started, to list their tools. So are the host's own, where the role names them. */
  config: Config;
  env: Env;
  /** The project's folder. The default is the working folder. */
  dir?: string;
  host: string;
  role: string;
  /** Gives the file of a subagent that has the role's tools, in place of an allowlist. */
  subagent?: boolean;
}

interface Listed {
  catalogs: readonly ServerCatalog[];
  failures: Finding[];
}

const HOST_SERVER_TIMEOUT_MS = 60_000;

const unlisted = (name: string, { path, line }: Place, reason: string): Finding => ({
  rule: 'server-failed',
  severity: 'error',
  path,
  line,
  message: `${name} could not be listed, so none of its tools is allowed: ${reason}`,
});

async function listConfigs(config: Config, env: Env): Promise<Listed> {
  const servers = openServers({ config, env, refresh: true, warn: () => {} });
  try {
    await servers.ready();
    const failures = [...servers.failures()].map(([name, why]) =>
      unlisted(name, config.placeOf(['servers', name]), why),
    );
    return { catalogs: servers.catalogs(), failures };
  } finally {
    await servers.close();
  }
}

async function listHosts(setup: HostSetup, server: HostServer): Promise<Listed> {
  let secrets: string[] = [];
  try {
    const filled = launchOf(setup, server);
    secrets = filled.secrets;
    const options = { env: setup.site.env, timeoutMs: HOST_SERVER_TIMEOUT_MS };
    return { catalogs: [await listServer(server.name, filled.launch, options)], failures: [] };
  } catch (error) {
    return { catalogs: [], failures: [unlisted(server.name, server, maskText(messageOf(error), secrets))] };
  }
}

/** A role as a piece of a host's own config. A server that cannot be listed is an error finding, and gets no tools. */
export async function exportRole(options: ExportOptions): Promise<ExportedRole> {
  const { config, env, host, role, dir = '.', subagent = false } = options;
  const exporter = await exporterFor(host, subagent);
  const site = { dir: realpathSync(dir), env, platform: process.platform };
  const setup = discoverHost(host, await withReleases(site, [hostNamed(host)]));
  const servers = serversToList(setup, config, role);
  const { withheld } = await withheldServers({ ...setup, servers }, options);
  const listed = await Promise.all([
    listConfigs(config, await withHeldVariables(config, env, options)),
    ...servers.filter((server) => !withheld.has(server)).map((server) => listHosts(setup, server)),
  ]);
  const catalogs = listed.flatMap((each) => each.catalogs);
  const exported = exporter(setup, config, role, buildCatalog(catalogs, config).tools);
  const findings = [
    ...setup.findings.filter(({ rule }) => rule === 'config-unreadable'),
    ...[...withheld].map((server) =>
      unlisted(server.name, server, "it is a project's. Read its entry, then pass --trust."),
    ),
    ...listed.flatMap(({ failures }) => failures),
  ];
  return { ...exported, findings: [...findings, ...exported.findings] };
}
