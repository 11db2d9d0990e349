import { realpathSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { joinedCatalogs, readSavedTools } from '../../catalog/saved.ts';
import { findConfig } from '../../config/access/find.ts';
import { type Config, loadConfig } from '../../config/load.ts';
import { roleNamed } from '../../config/lookup.ts';
import { resolveLaunch, secretsOf } from '../../config/variables.ts';
import { TareError } from '../../core/errors.ts';
import { hashJson } from '../../core/json.ts';
import type { Env } from '../../core/locations.ts';
import type { ServerCatalog } from '../../core/tools.ts';
import { type ConsentOptions, withheldConfig, withheldServers } from '../../gateway/consent.ts';
import { withHeldVariables } from '../../gateway/held-variables.ts';
import { type GatewayCall, gatewayCallOf } from '../../hosts/gateway-entry.ts';
import { launchOf } from '../../hosts/launch.ts';
import { asWritten } from '../../hosts/reading/templates.ts';
import { discoverHost, GENERIC_HOST, HOSTS, hostNamed, isPresent } from '../../hosts/registry.ts';
import { withReleases } from '../../hosts/releases.ts';
import type { HostServer, HostSetup, Site } from '../../hosts/setup.ts';
import { versionOf } from '../../hosts/versions.ts';
import type { BillFinding } from './bill.ts';
import { type Listed, type ListingOptions, listAll, timeToList, type Wanted } from './listing.ts';
import { asVersion } from './probe/release.ts';

export interface SurveyOptions extends ConsentOptions, ListingOptions {
  /** The project's folder. The default is the working folder. */
  dir?: string;
  /** The environment that hosts would start in; its `HOME` says whose files are read. */
  env: Env;
  /** Ids of hosts. The default is each one whose files exist; with `from`, it is `generic`. */
  hosts?: readonly string[];
  /** Files of saved tools. They stand in for all servers, and none is started. */
  from?: readonly string[];
  /** The path of a tare.yaml, which is then trusted. The default is the nearest one upward. */
  config?: string;
  /** The model that each host is taken to run, over the one in its settings. */
  model?: string;
  /** The profile that a host is started with, where it has profiles. */
  profile?: string;
  /** Lists the servers of the tare.yaml, even where none of the named hosts starts it. */
  listsConfig?: boolean;
}

/** A tare.yaml, with what its servers offer. */
export interface SurveyedGateway {
  config: Config;
  catalogs: ServerCatalog[];
}

export interface SurveyedHost {
  setup: HostSetup;
  /** What its servers offer, but for those that are off, withheld, failed or tare's own gateway. */
  catalogs: ServerCatalog[];
  /** Its entries that start tare's gateway. */
  gateways: (Omit<GatewayCall, 'config'> & { name: string; gateway: SurveyedGateway })[];
}

/** All that an audit reads and lists, before anything is counted. */
export interface Survey {
  hosts: SurveyedHost[];
  gateways: SurveyedGateway[];
  /** The named or nearest tare.yaml, whether or not its servers were listed. */
  config?: Config;
  findings: BillFinding[];
}

/** What is gathered on the way. */
interface SurveyState extends Survey {
  site: Site;
  options: SurveyOptions;
  saved?: ServerCatalog[];
  /** Each server to list, with the array that its catalog goes into. */
  wanted: Map<Wanted, ServerCatalog[]>;
}

/** A file that cannot be read is a finding, so that it hides nothing else. */
function reporting<Value>(findings: BillFinding[], read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof TareError)) throw error;
    const { path, line, reason } = error;
    findings.push({ rule: 'config-unreadable', severity: 'error', path, line, message: reason });
    return undefined;
  }
}

function readSaved(paths: readonly string[], findings: BillFinding[]): ServerCatalog[] {
  const saved = paths.map(readSavedTools);
  findings.push(...saved.flatMap((file) => file.findings));
  return joinedCatalogs(saved.flatMap(({ catalogs }) => catalogs));
}

/** Adds a tare.yaml's servers to what will be listed, once however many hosts start it. */
async function addGateway(
  work: SurveyState,
  config: Config,
  hostsEnv: Env,
  needsConsent: boolean,
): Promise<SurveyedGateway> {
  const known = work.gateways.find((gateway) => gateway.config.path === config.path);
  if (known) return known;
  const gateway = { config, catalogs: work.saved?.filter(({ server }) => config.servers.has(server)) ?? [] };
  work.gateways.push(gateway);
  if (work.saved) return gateway;
  const named = work.options.config !== undefined && config.path === work.config?.path;
  const refusal = needsConsent && !named ? await withheldConfig(config, work.site.env, work.options) : undefined;
  if (refusal) {
    work.findings.push(refusal);
    return gateway;
  }
  // Each host that shares the file holds the secrets of the servers that came from it.
  const env = await withHeldVariables(config, hostsEnv, work.options);
  for (const [name, { startTimeout }] of config.servers) {
    const fill = () => ({ launch: resolveLaunch(config, name, env), secrets: secretsOf(config, env), unfilled: [] });
    work.wanted.set({ name, ...config.placeOf(['servers', name]), timeoutMs: startTimeout, fill }, gateway.catalogs);
  }
  return gateway;
}

/** The gateway is not started: its list is a pure function of its config and of what its servers offer. */
async function addGatewayEntry(work: SurveyState, host: SurveyedHost, server: HostServer): Promise<void> {
  const { site } = work;
  const launch = reporting(work.findings, () => launchOf(host.setup, server).launch);
  if (launch?.transport !== 'stdio') return;
  const { config: named, ...call } = gatewayCallOf([launch.command, ...launch.args]) ?? {};
  const path =
    named === undefined ? (findConfig(launch.cwd) ?? resolve(launch.cwd, 'tare.yaml')) : resolve(launch.cwd, named);
  const config = reporting(work.findings, () => loadConfig(path));
  if (!config) return;
  const fromProject = named === undefined || server.needsConsent;
  const gateway = await addGateway(work, config, { ...site.env, ...launch.env, TARE_CWD: launch.cwd }, fromProject);
  host.gateways.push({ name: server.name, ...call, gateway });
}

const startsGateway = ({ spec }: HostServer) =>
  spec.transport === 'stdio' && gatewayCallOf([spec.command, ...spec.args].map(asWritten)) !== undefined;

async function addHost(work: SurveyState, id: string): Promise<void> {
  const found = discoverHost(id, work.site, work.options.model);
  const setup = await asVersion(found, versionOf(found));
  const host: SurveyedHost = { setup, catalogs: [], gateways: [] };
  work.hosts.push(host);
  const { withheld, findings } = await withheldServers(setup, work.saved ? { trust: true } : work.options);
  work.findings.push(...setup.findings.map((finding) => ({ ...finding, host: id })), ...findings);
  for (const server of setup.servers.filter((candidate) => !candidate.off && !withheld.has(candidate))) {
    const { name, path, line } = server;
    const timeoutMs = timeToList(server.startTimeoutMs);
    if (startsGateway(server)) await addGatewayEntry(work, host, server);
    else if (!work.saved)
      work.wanted.set({ name, host: id, path, line, timeoutMs, fill: () => launchOf(setup, server) }, host.catalogs);
  }
  const behind = new Set(host.gateways.flatMap(({ gateway }) => gateway.catalogs));
  host.catalogs.push(...(work.saved ?? []).filter((catalog) => !behind.has(catalog)));
}

function siteOf({ dir = '.', env, from, profile }: SurveyOptions): Site {
  if (statSync(dir, { throwIfNoEntry: false })?.isDirectory())
    return { dir: realpathSync(dir), env, platform: process.platform, profile };
  const next = from?.length
    ? 'Each file of saved tools needs its own --from.'
    : 'To weigh a file of saved tools, use --from.';
  throw new TareError('bad-input', `is not a folder. ${next}`, { path: dir });
}

/** Reads the hosts' files and lists their servers' tools. It leaves nothing running. */
export async function survey(options: SurveyOptions): Promise<Survey> {
  const site = siteOf(options);
  const named = [...new Set(options.hosts?.map((id) => hostNamed(id).id))];
  const work: SurveyState = { site, options, hosts: [], gateways: [], findings: [], wanted: new Map() };
  const nearest = findConfig(site.dir);
  work.config = options.config
    ? loadConfig(options.config)
    : nearest
      ? reporting(work.findings, () => loadConfig(nearest))
      : undefined;
  if (options.from?.length) work.saved = readSaved(options.from, work.findings);

  const found = work.saved ? [GENERIC_HOST] : HOSTS.filter((host) => isPresent(host, site)).map(({ id }) => id);
  const ids = named.length > 0 ? named : found;
  const { guarded = (run) => run() } = options;
  work.site = await guarded(() => withReleases(site, ids.map(hostNamed), options.signal));
  for (const id of ids) await addHost(work, id);

  // A tare.yaml that no host starts is billed to the generic host.
  const { config } = work;
  const unused = !work.gateways.some((gateway) => gateway.config.path === config?.path);
  if (config && (options.config || options.listsConfig || named.length === 0 || named.includes(GENERIC_HOST))) {
    const { catalogs } = await addGateway(work, config, { ...site.env, TARE_CWD: site.dir }, true);
    if (unused && named.length === 0 && !work.saved && config.servers.size > 0) await addHost(work, GENERIC_HOST);
    const generic = work.hosts.find(({ setup }) => setup.host === GENERIC_HOST);
    if (generic && !work.saved) generic.catalogs = catalogs;
  }

  const listed = await guarded(() => listAll([...work.wanted.keys()], site.env, options));
  for (const [server, catalogs] of work.wanted) {
    const { catalog, findings = [] }: Partial<Listed> = listed.get(server) ?? {};
    if (catalog) catalogs.push(catalog);
    work.findings.push(...findings);
  }
  return { hosts: work.hosts, gateways: work.gateways, config, findings: work.findings };
}

/** The survey as it would be if each host reached the config's servers through the gateway, in this role. */
export function underRole(surveyed: Survey, role: string, isSaved: boolean): Survey {
  const behind = surveyed.gateways.find(({ config }) => config.roles.has(role)) ?? surveyed.gateways.at(-1);
  if (!behind) throw new TareError('usage', '--role needs a tare.yaml that has this role, and none could be read.');
  roleNamed(behind.config, role);
  // Saved tools stand in for the config's servers, whether or not it names them.
  const gateway = isSaved ? { ...behind, catalogs: catalogsOf(surveyed) } : behind;
  const hosts = surveyed.hosts.map((host) => {
    const entry = host.gateways.find((each) => each.gateway === behind);
    return {
      ...host,
      catalogs: host.catalogs.filter(({ server }) => !gateway.catalogs.some((catalog) => catalog.server === server)),
      gateways: [...host.gateways.filter((each) => each !== entry), { name: 'tare', ...entry, gateway, role }],
    };
  });
  return { ...surveyed, hosts, gateways: surveyed.gateways.map((each) => (each === behind ? gateway : each)) };
}

/** Each listed server once, for a snapshot. A second, different server of one name gets a number. */
export function catalogsOf({ hosts, gateways }: Survey): ServerCatalog[] {
  const kept = new Map<string, ServerCatalog>();
  for (const catalog of [...gateways, ...hosts].flatMap(({ catalogs }) => catalogs)) {
    const differs = (name: string) => kept.has(name) && hashJson(kept.get(name)?.tools) !== hashJson(catalog.tools);
    let server = catalog.server;
    for (let number = 2; differs(server); number++) server = `${catalog.server}-${number}`;
    kept.set(server, { ...catalog, server });
  }
  return [...kept.values()];
}
