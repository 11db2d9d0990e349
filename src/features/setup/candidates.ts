import { existsSync } from 'node:fs';
import { parse } from 'node:path';
import type { Finding } from '../../core/findings.ts';
import type { ServerCatalog } from '../../core/tools.ts';
import type { Host } from '../../hosts/host.ts';
import type { HostInstaller, ToolList } from '../../hosts/installer.ts';
import { pathIdentity, projectRoot } from '../../hosts/reading/places.ts';
import { readingsOf } from '../../hosts/reading/reader.ts';
import { firstOfEach } from '../../hosts/reading/values.ts';
import { discoverHost, hostNamed } from '../../hosts/registry.ts';
import type { HostServer, HostSetup } from '../../hosts/setup.ts';
import { isGateway } from '../../hosts/slots.ts';
import { standingOf, withCallRules } from './permissions.ts';
import { projectFolderOf } from './shared.ts';
import { toolListsOf } from './tool-lists.ts';

/** A server that could go behind a gateway. For a user's server, `server` has the rules that hold in every project. */
export interface Candidate {
  server: HostServer;
  catalog: ServerCatalog;
}

/** The host as it is in one folder. */
export interface HostView {
  setup: HostSetup;
  lists: readonly ToolList[];
}

export const staysDirect = ({ name, path, line }: HostServer, why: string): Finding => ({
  rule: 'stays-direct',
  severity: 'info',
  path,
  line,
  message: `${name} stays direct: ${why}.`,
});

/** This folder first. Then those that share servers with it: its project's upper folders, and the host's other projects. */
export async function projectViews(setup: HostSetup, installer: HostInstaller): Promise<HostView[]> {
  const { host } = setup;
  const site = { ...setup.site, readings: readingsOf(setup) };
  const shared = setup.servers.some(({ scope }) => scope === 'user');
  const owners = setup.servers.flatMap(({ scope, path }) => (scope === 'project' ? projectFolderOf(site, path) : []));
  const known = shared ? ((await installer.knownProjects?.(setup)) ?? []) : [];
  const folders = [site.dir, projectRoot(site) ?? site.dir, ...owners, ...known].filter((dir) => existsSync(dir));
  const others = firstOfEach(folders, (dir) => pathIdentity(dir))
    .slice(1)
    .map((dir) => discoverHost(host, { ...site, dir }));
  return [setup, ...others].map((each) => ({
    setup: withCallRules(each, installer),
    lists: toolListsOf(each, installer),
  }));
}

/** The views in which the host runs this very entry, or would but for a project's own files. */
export function viewsOf({ name, path, keys, scope }: HostServer, views: readonly HostView[]): HostView[] {
  const isSame = (other: HostServer) => other.name === name && other.path === path && `${other.keys}` === `${keys}`;
  return views.filter(({ setup }) => scope === 'user' || setup.servers.some(isSame));
}

function whyNotMovable(server: HostServer, installer: HostInstaller): string | undefined {
  if (server.scope === 'managed') return 'an administrator set it up';
  if (server.scope === 'plugin') return 'a plugin brings it';
  const [other] = server.overrides;
  if (other) return `${other.path} has an entry of the same name`;
  return (
    Object.entries(installer.hostOnlyKeys).find(([key]) => server.entry[key])?.[1] ?? installer.keepsDirect?.(server)
  );
}

const marksOf = ({ tools }: ServerCatalog) => [...new Set(tools.flatMap(({ _meta = {} }) => Object.keys(_meta)))];

const isApp = (catalog: ServerCatalog) => marksOf(catalog).some((key) => key === 'ui' || key === 'ui/resourceUri');

/** A mark on a tool is a rule that beats each allow. The host cannot see it behind the gateway's search. */
function withMarkRules({ server, catalog }: Candidate, setup: HostSetup, installer: HostInstaller): Candidate {
  const host = hostNamed(setup.host);
  const marked = catalog.tools.filter(
    ({ name, _meta }) =>
      installer.toolMarks?.alwaysAsk.some((key) => _meta?.[key] === true) &&
      standingOf(host, installer, server, name) !== 'deny',
  );
  const { path, line, keys } = server;
  const rules = marked.map(({ name }) => ({
    path,
    line,
    keys,
    pattern: name,
    qualified: false,
    action: 'ask' as const,
  }));
  return { server: { ...server, rules: [...server.rules, ...rules] }, catalog };
}

/** A mark for this host that tare does not know may be a protection, which the gateway's search would hide. */
function unknownMark(catalog: ServerCatalog, { toolMarks }: HostInstaller): string | undefined {
  const known = [...(toolMarks?.alwaysAsk ?? []), ...(toolMarks?.harmless ?? [])];
  return marksOf(catalog).find((key) => toolMarks && key.startsWith(toolMarks.prefix) && !known.includes(key));
}

/** A gateway has one role, so it cannot keep a rule that holds for one project or one subagent alone. */
function whyNotAlike(
  { server, catalog }: Candidate,
  { setup, lists }: HostView,
  installer: HostInstaller,
): string | undefined {
  const host = hostNamed(setup.host);
  const there = setup.servers.find(({ name }) => name === server.name);
  if (!there || there.off || there.scope !== server.scope)
    return `the project ${setup.site.dir} replaces it or turns it off`;
  const limit = (ruled: HostServer, tool: string) =>
    standingOf(host, installer, ruled, tool).replace('default', 'allow');
  if (catalog.tools.some(({ name }) => limit(there, name) !== limit(server, name))) {
    return `the project ${setup.site.dir} has rules of its own for its tools`;
  }
  const names = catalog.tools.map(({ name }) => host.toolName(server.name, name));
  const list = lists.find(
    ({ withholds, matches }) => withholds && names.some(matches) && !matches(host.toolName('tare', 'call_tool')),
  );
  return list && `${list.what} in ${list.path} limits its tools by names that the gateway would change`;
}

interface HostToMove {
  host: Host;
  installer: HostInstaller;
  setup: HostSetup;
  catalogs: readonly ServerCatalog[];
  noneUnticked?: boolean;
}

/** Sorts the servers that are on into those that a gateway can serve as the host did, and notes on the others. */
export async function findCandidates(
  { setup, catalogs, installer, host, noneUnticked }: HostToMove,
  views: readonly HostView[],
): Promise<{ candidates: Candidate[]; findings: Finding[] }> {
  const isUnticked = catalogs.length > 0 ? await installer.unticked?.(setup) : undefined;
  const outside = withCallRules(
    discoverHost(setup.host, { ...setup.site, readings: readingsOf(setup), dir: parse(setup.site.dir).root }),
    installer,
  );

  function judge(here: HostServer): Candidate | string {
    const catalog = catalogs.find(({ server }) => server === here.name);
    const obstacle = whyNotMovable(here, installer) ?? installer.closed?.(setup);
    if (obstacle) return obstacle;
    if (!catalog) return 'its tools could not be listed from here';
    if (isApp(catalog)) return 'it is an MCP App, which needs the host itself';
    if (host.hidesUnticked && !noneUnticked)
      return `tare cannot see which of its tools you switched off in ${host.name}, and a gateway would bring them back. If none is off, run \`tare init --none-unticked\``;
    const unticked = catalog.tools.find(({ name }) => isUnticked?.(here.name, name));
    if (unticked) return `you switched off ${unticked.name} in the host's window, and a gateway would bring it back`;
    const mark = unknownMark(catalog, installer);
    if (mark) return `its tools carry \`${mark}\` for the host to act on, which tare does not know`;
    const shared = here.scope === 'user';
    const server = (shared && outside.servers.find(({ name }) => name === here.name)) || here;
    const candidate = { server, catalog };
    const [difference] = viewsOf(here, views).flatMap((view) => whyNotAlike(candidate, view, installer) ?? []);
    if (difference) return difference;
    const sendsAny = catalog.tools.some(({ name }) => standingOf(host, installer, server, name) !== 'deny');
    return sendsAny ? withMarkRules(candidate, setup, installer) : 'the host sends none of its tools';
  }

  const verdicts = withCallRules(setup, installer)
    .servers.filter((server) => !server.off && !isGateway(server))
    .map((server) => ({ server, verdict: judge(server) }));
  return {
    candidates: verdicts.flatMap(({ verdict }) => (typeof verdict === 'string' ? [] : verdict)),
    findings: verdicts.flatMap(({ server, verdict }) =>
      typeof verdict === 'string' ? staysDirect(server, verdict) : [],
    ),
  };
}
