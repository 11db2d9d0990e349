import { existsSync } from 'node:fs';
import { join, parse } from 'node:path';
import { TareError } from '../core/errors.ts';
import { nearestNames } from '../core/nearest.ts';
import { claudeCode } from './claude-code/host.ts';
import { claudeDesktop } from './claude-desktop/host.ts';
import { codex } from './codex/host.ts';
import { copilot } from './copilot/host.ts';
import { cursor } from './cursor/host.ts';
import { dsh } from './dsh/host.ts';
import { geminiCli } from './gemini-cli/host.ts';
import { generic } from './generic/host.ts';
import type { Host } from './host.ts';
import { opencode } from './opencode/host.ts';
import { pi } from './pi/host.ts';
import { openReader } from './reading/reader.ts';
import type { HostSetup, Site } from './setup.ts';
import { vscode } from './vscode/host.ts';
import { windsurf } from './windsurf/host.ts';

/** Every host. A new one is a folder beside this file, and a line here. */
export const HOSTS: readonly Host[] = [
  claudeCode,
  codex,
  opencode,
  geminiCli,
  copilot,
  pi,
  dsh,
  cursor,
  vscode,
  claudeDesktop,
  windsurf,
  generic,
];

export const HOST_IDS: readonly string[] = HOSTS.map(({ id }) => id);

/** The host whose rules for skills apply where none is named. */
export const DEFAULT_HOST: Host = claudeCode;

/** Stands for any client, where tools come from a file or a config and from no host. */
export const GENERIC_HOST = generic.id;

/** The ids of the hosts that have a part. */
export const hostsWith = (part: 'loadInstaller' | 'loadProbing' | 'loadHeadless'): string[] =>
  HOSTS.filter((host) => host[part]).map(({ id }) => id);

/** Throws `usage` for an id that no host has. */
export function hostNamed(id: string): Host {
  const host = HOSTS.find((candidate) => candidate.id === id);
  if (host) return host;
  const [nearest = HOST_IDS.find((known) => id !== '' && known.startsWith(id))] = nearestNames(id, HOST_IDS);
  const hint = nearest ? `Did you mean ${nearest}? ` : '';
  throw new TareError('usage', `there is no host "${id}". ${hint}Hosts: ${HOST_IDS.join(', ')}.`);
}

/** The files and folders of a host's own that exist. It opens none. */
const signsOf = (host: Host, site: Site): string[] =>
  [...host.locations(site).flatMap(({ path, shared }) => (shared ? [] : path)), ...host.marks(site)].filter(existsSync);

export const isPresent = (host: Host, site: Site): boolean => signsOf(host, site).length > 0;

/** A project's files may be a colleague's. Only the user's own show that the host is installed. */
export const isInstalled = (host: Host, site: Site): boolean =>
  signsOf(host, { ...site, dir: join(parse(site.dir).root, 'no project') }).length > 0;

/** Reads what a host would load at a site, under `model` or else the model that its settings name. */
export function discoverHost(id: string, site: Site, model?: string): HostSetup {
  const host = hostNamed(id);
  const reader = openReader(site, host.locations(site), model);
  return {
    host: host.id,
    site,
    present: isPresent(host, site),
    files: reader.files,
    servers: [],
    listed: [],
    memory: [],
    model,
    toolSearch: { state: 'absent' },
    ...host.find(reader),
    findings: reader.findings,
  };
}

/** Whether `tune` can change one of its files. */
export function isTunable(id: string): boolean {
  const { loadInstaller, loadTuning } = hostNamed(id);
  return loadInstaller !== undefined || loadTuning !== undefined;
}
