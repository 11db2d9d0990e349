import { existsSync } from 'node:fs';
import { basename, dirname, join, relative, resolve, win32 } from 'node:path';
import { findConfig } from '../config/access/find.ts';
import { hashJson } from '../core/json.ts';
import { platformConfigFolder } from '../core/locations.ts';
import { gatewayCallOf } from './gateway-entry.ts';
import type { Slot } from './installer.ts';
import { isInside, pathIdentity } from './reading/places.ts';
import { asWritten } from './reading/templates.ts';
import type { HostServer, HostSetup, Site } from './setup.ts';

/** Each has a gateway and a tare.yaml of its own, so that no server moves to a file that others can read. */
export const SCOPES = ['project', 'local', 'user'] as const;
export type OwnScope = (typeof SCOPES)[number];

const GATEWAY_NAME = /^tare(?:-(?:project|local|user))?$/;

export const argvOf = ({ spec }: HostServer): string[] =>
  spec.transport === 'stdio' ? [spec.command, ...spec.args].map(asWritten) : [];

/** Whether an entry starts tare, whoever wrote it. */
export const isGateway = (server: HostServer): boolean => gatewayCallOf(argvOf(server)) !== undefined;

/** A gateway's entry as init writes it. */
export interface Installed {
  server: HostServer;
  /** The config that it is to run. */
  config: string;
  /** The config that it names, where that is not `config`: the project has been moved or cloned since. */
  formerConfig?: string;
  role: string;
  /** It names no path, and finds its config from the folder that the host starts in. */
  shared?: true;
}

/** Servers start in the folder that the host was started in, from where the gateway looks upward for its config. */
export const sharedCommand = (role: string): string[] => ['tare', 'serve', '--role', role];

export function isSharedGateway(server: HostServer): boolean {
  const argv = argvOf(server);
  return String(argv) === String(sharedCommand(argv[3] ?? ''));
}

export const serveArgs = (config: string, role: string): string[] => ['serve', '--config', config, '--role', role];

/** This project's copy of a config that is gone, or that belongs to another checkout of the project. */
function copyHere({ dir }: Site, server: HostServer, named: string): string | undefined {
  // The entry may have been written on Windows, whose rules for paths take in the others'.
  const copy = join(dir, win32.basename(named));
  if (server.scope !== 'project' || !existsSync(copy) || pathIdentity(copy) === pathIdentity(named)) return undefined;
  const twin = join(dirname(named), relative(dir, server.path));
  return !existsSync(named) || (existsSync(twin) && pathIdentity(twin) !== pathIdentity(server.path))
    ? copy
    : undefined;
}

export function installedGateway({ servers, site }: HostSetup, scope: OwnScope): Installed | undefined {
  const entries = servers.filter((server) => server.scope === scope && GATEWAY_NAME.test(server.name));
  return entries.flatMap((server): Installed | [] => {
    if (isSharedGateway(server)) {
      const config = findConfig(site.dir) ?? join(site.dir, 'tare.yaml');
      return { server, role: argvOf(server)[3] ?? '', config, shared: true };
    }
    const args = argvOf(server).slice(2, 7);
    const [, , named = '', , role = ''] = args;
    if (!win32.isAbsolute(named) || String(args) !== String(serveArgs(named, role))) return [];
    const copy = copyHere(site, server, named);
    return { server, role, config: copy ?? named, formerConfig: copy && named };
  })[0];
}

export const installedGateways = (setup: HostSetup): Installed[] =>
  SCOPES.flatMap((scope) => installedGateway(setup, scope) ?? []);

/** The entries that init wrote, and that start a gateway with this config. */
export const gatewaysOf = (setup: HostSetup, config: string, { sharedOnly = false } = {}): HostServer[] =>
  installedGateways(setup)
    .filter(({ shared }) => shared || !sharedOnly)
    .filter((installed) => pathIdentity(installed.config) === pathIdentity(config))
    .map(({ server }) => server);

/** For a project that was moved or cloned: the config that its gateway names, and the copy here. */
export function movedConfigs(setup: HostSetup): string[] {
  const installed = installedGateway(setup, 'project');
  return installed?.formerConfig ? [resolve(setup.site.dir, installed.formerConfig), installed.config] : [];
}

/** `named` is the user's choice. It takes a user's servers only where it lies outside the project. */
export function configPathOf(scope: OwnScope, { dir, env, platform }: Site, named?: string): string {
  if (named && (scope === 'project' || !isInside(dir, named))) return resolve(named);
  if (scope === 'project') return join(dir, 'tare.yaml');
  const own = scope === 'local' ? ['projects', `${basename(dir)}-${hashJson(dir).slice(0, 8)}`] : [];
  return join(platformConfigFolder(env, platform), 'tare', ...own, 'tare.yaml');
}

/** Beside the servers of the strongest file. Two entries of one name would hide each other, so a second takes its scope's. */
export function newSlot(
  { files }: HostSetup,
  servers: readonly HostServer[],
  inUse: ReadonlySet<string>,
): Slot | undefined {
  const strength = ({ path }: HostServer) => files.findIndex((file) => file.path === path);
  const [first] = servers.toSorted((a, b) => strength(b) - strength(a));
  const name = first && ['tare', `tare-${first.scope}`].find((candidate) => !inUse.has(candidate));
  if (!first || !name) return undefined;
  return { name, path: first.path, format: first.format, scope: first.scope, keys: [...first.keys.slice(0, -1), name] };
}
