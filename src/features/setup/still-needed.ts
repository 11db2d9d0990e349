import { basename, resolve } from 'node:path';
import { findConfig } from '../../config/access/find.ts';
import type { Edit, FileRef } from '../../config/edit/edit.ts';
import { unlessFaulty } from '../../core/errors.ts';
import { asObject, isObject, type Json, valueAt } from '../../core/json.ts';
import type { Env } from '../../core/locations.ts';
import { gatewayCallOf } from '../../hosts/gateway-entry.ts';
import { pathIdentity, resolveFrom } from '../../hosts/reading/places.ts';
import { asWritten } from '../../hosts/reading/templates.ts';
import { discoverHost, HOSTS } from '../../hosts/registry.ts';
import type { HostServer, Site } from '../../hosts/setup.ts';
import { argvOf } from '../../hosts/slots.ts';
import type { Backup } from './backups.ts';
import { dataOf, type FileChange, readBytes, sourceOf } from './changes.ts';
import { plainName } from './server-entry.ts';

/** A file that cannot be parsed has no data. */
const dataIn = (file: FileRef, bytes: Uint8Array | undefined): Json => unlessFaulty(() => dataOf(file, bytes)) ?? {};

/** A host's own entry for a server, as it was before init moved that server into a tare.yaml. */
export interface MovedEntry {
  keys: readonly string[];
  value: Json;
  /** The tare.yaml that has the server now. */
  config: string;
}

/** The entries that init switched off in a file or removed from it, and whose servers are still in its tare.yaml. */
export function movedEntries({ gateways, host }: Backup, file: Backup['files'][number]): MovedEntry[] {
  if (file.format === 'yaml' || file.before === null) return [];
  const original = dataIn(file, Buffer.from(file.before, 'base64'));
  const served = gateways.flatMap(({ config }) => {
    const servers = valueAt(dataIn({ path: config, format: 'yaml' }, readBytes(config)), ['servers']);
    return Object.keys(asObject(servers)).map((id) => ({ id, config }));
  });
  return file.edits.flatMap((edit: Edit) => {
    const keys = edit.op === 'remove' ? edit.keys : edit.keys.slice(0, -1);
    const value = valueAt(original, keys);
    const name = plainName(keys.at(-1) ?? '');
    const copy = served.find(({ id }) => id === name || id.startsWith(`${name}-${host}`));
    return copy && isObject(value) ? { keys, value, config: copy.config } : [];
  });
}

function startsWithConfig(server: HostServer, site: Site, config: string): boolean {
  const call = gatewayCallOf(argvOf(server));
  if (!call || server.spec.transport !== 'stdio') return false;
  const folder = resolveFrom(site, site.dir, asWritten(server.spec.cwd ?? []));
  const named = call.config ?? findConfig(folder);
  if (named === undefined) return false;
  // Only the host knows what its placeholders stand for, so the file's name has to do.
  if (/[${]/.test(named)) return basename(named) === basename(config);
  return pathIdentity(resolveFrom(site, folder, named)) === pathIdentity(resolve(config));
}

/**
 * What would stop working if `config` were changed as planned: an entry or a hook of any host, whatever its name and
 * whoever wrote it. `plan` has the other changes of the same undo, and `dirs` the folders that hosts start in.
 */
export function userOf(
  config: FileChange,
  plan: ReadonlyMap<string, FileChange>,
  dirs: readonly string[],
  env: Env,
): string | undefined {
  const hasRole = (bytes: Uint8Array | undefined, role: string) =>
    valueAt(dataIn(config, bytes), ['roles', role]) !== undefined;
  const breaks = (role: string | undefined) =>
    !config.after || (role !== undefined && hasRole(config.before, role) && !hasRole(config.after, role));
  const remains = ({ path, keys }: HostServer) => {
    const change = plan.get(path);
    return !change || valueAt(dataIn(change, change.after), keys) !== undefined;
  };
  const setups = dirs.flatMap((dir) =>
    HOSTS.map(({ id }) => discoverHost(id, { dir, env, platform: process.platform })),
  );
  const [entry] = setups.flatMap(({ servers, site }) =>
    servers.filter(
      (server) =>
        startsWithConfig(server, site, config.path) && remains(server) && breaks(gatewayCallOf(argvOf(server))?.role),
    ),
  );
  if (entry) return `the entry ${entry.name} in ${entry.path}`;
  if (config.after) return undefined;
  const texts = new Map(setups.flatMap(({ files }) => files).map(({ path, text }) => [path, text]));
  for (const change of plan.values()) texts.set(change.path, sourceOf(change, change.after).text);
  const escapedPath = JSON.stringify(config.path).slice(1, -1);
  return [...texts].find(([, text]) => text.includes(escapedPath))?.[0];
}
