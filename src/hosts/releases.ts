import { readFileSync, realpathSync, statSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { DAY_MS } from '../core/amounts.ts';
import { isFile, writeFileAtomic } from '../core/files.ts';
import { asObject, asText, hashJson, tryParseJson } from '../core/json.ts';
import { tareHome } from '../core/locations.ts';
import type { Host } from './host.ts';
import { bareEnvironment, installedVersion } from './run-host.ts';
import type { Site } from './setup.ts';

const FORMAT = 1;

/** The file that a host's command starts. Undefined where it is not on the PATH. */
export async function programOf(host: Host, site: Site): Promise<string | undefined> {
  const { command } = (await host.loadProbing?.()) ?? {};
  if (command === undefined) return undefined;
  const endings = site.platform === 'win32' ? ['.exe', '.cmd', '.bat'] : [''];
  const folders = bareEnvironment(site, site.dir).PATH?.split(delimiter) ?? [];
  const path = folders
    .filter((folder) => folder !== site.dir)
    .flatMap((folder) => endings.map((ending) => join(folder, command + ending)))
    .find(isFile);
  return path && realpathSync(path);
}

/** A host may take seconds to answer, so the answer is kept. Only for the day, since a version manager's shim never changes. */
async function versionOnPath(host: Host, site: Site, signal?: AbortSignal): Promise<string | undefined> {
  const program = await programOf(host, site);
  if (program === undefined) return undefined;
  const { size, mtimeMs, ctimeMs } = statSync(program);
  const of = hashJson([program, size, mtimeMs, ctimeMs, Math.floor(Date.now() / DAY_MS)]);
  const file = join(tareHome(site.env), 'host-versions', `${host.id}.json`);
  const kept = asObject(isFile(file) ? tryParseJson(readFileSync(file, 'utf8')) : undefined);
  if (kept.version === FORMAT && kept.of === of) return asText(kept.release);
  const version = await installedVersion(host, site, signal);
  try {
    if (version) writeFileAtomic(file, JSON.stringify({ version: FORMAT, of, release: version }));
  } catch {
    // It is only a cache.
  }
  return version;
}

/** The site, with the versions of these hosts that the user runs. */
export async function withReleases(site: Site, hosts: readonly Host[], signal?: AbortSignal): Promise<Site> {
  const found = await Promise.all(
    hosts.map(async (host) => {
      const version = (await versionOnPath(host, site, signal)) ?? (await host.storedVersion?.(site));
      return version === undefined ? [] : [[host.id, { version }] as const];
    }),
  );
  return { ...site, releases: { ...Object.fromEntries(found.flat()), ...site.releases } };
}
