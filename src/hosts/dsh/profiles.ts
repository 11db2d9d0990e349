import { join } from 'node:path';
import { parseDocument } from 'yaml';
import { tooDeepAt } from '../../config/yaml-depth.ts';
import { lineAt } from '../../core/files.ts';
import { asObject, asText, asTexts, type Json, type JsonObject, valueAt } from '../../core/json.ts';
import { inHome, resolveFrom } from '../reading/places.ts';
import { openReader, type Reader } from '../reading/reader.ts';
import { type NamedSource, resolveServers, standardSpec, switchedOff } from '../reading/servers.ts';
import { plainText } from '../reading/templates.ts';
import type { HostServer, Site } from '../setup.ts';

const MINIMAL = 'sdk-minimal';
export const PATCH_FILE = 'cordis.patch.yml';
export const MCP_PLUGIN = '@deepseek-ai/dsh-mcp-client';

export const dshHome = (site: Site): string =>
  site.env.DSH_HOME?.trim() ? resolveFrom(site, site.dir, site.env.DSH_HOME) : inHome(site, '.dsh');

/** The one that was named, else the only one that has been used, else the standard one. */
function profileFolder(site: Site): string {
  const folder = join(dshHome(site), 'profiles');
  const [only, another] = openReader(site, []).foldersWith(folder, 'package.json');
  return site.profile === undefined && only && !another ? only : join(folder, site.profile ?? 'headless');
}

/** It then sends a line of prompt and three tools, and reads neither skills nor memory. */
export function isMinimal(site: Site): boolean {
  const path = join(profileFolder(site), 'package.json');
  const manifest = openReader(site, []).config({ path, scope: 'user', format: 'json' })?.value;
  if (!manifest) return site.profile === MINIMAL;
  return asTexts(valueAt(manifest, ['dsh', 'profile', 'bundles'])).includes(`@deepseek-ai/dsh-${MINIMAL}`);
}

/** A patch is a list of changes to the profile's plugins. Its `!!js` expressions are read as text, and never run. */
function patchAt(reader: Reader, path: string): JsonObject[] {
  const text = reader.text(path) ?? '';
  const document = tooDeepAt(text) === undefined ? parseDocument(text, { logLevel: 'silent' }) : undefined;
  const [error] = document?.errors ?? [];
  try {
    const value: Json = document && !error ? document.toJS() : undefined;
    if (value === null || Array.isArray(value)) return (value ?? []).map(asObject);
  } catch {
    // An alias that names nothing, or too many of them.
  }
  reader.report('config-unreadable', 'expected a YAML list of patches', {
    path,
    line: lineAt(text, error?.pos[0] ?? 0),
  });
  return [];
}

/** In the order in which they are applied. */
export const patchesOf = (reader: Reader): { path: string; patch: JsonObject }[] =>
  [profileFolder(reader.site), dshHome(reader.site)]
    .map((folder) => join(folder, PATCH_FILE))
    .flatMap((path) => patchAt(reader, path).map((patch) => ({ path, patch })));

export function findServers(reader: Reader): HostServer[] {
  const plugins = new Map<Json | undefined, { path: string; plugin: JsonObject }>();
  for (const { path, patch } of patchesOf(reader)) {
    const { insert, ...change } = patch;
    for (const plugin of Array.isArray(insert) ? insert.map(asObject) : [])
      plugins.set(plugin.id ?? plugins.size, { path, plugin });
    if (!insert) Object.assign(plugins.get(change.id)?.plugin ?? {}, change);
  }
  const sources = [...plugins.values()].flatMap(({ path, plugin: { id, name, config, disabled } }): NamedSource[] => {
    const entry = { ...asObject(config), disabled };
    const server = asText(asObject(config).serverName) ?? String(id);
    return name === MCP_PLUGIN
      ? [{ name: server, entry, path, keys: id === undefined ? [] : [String(id)], scope: 'user', format: 'yaml' }]
      : [];
  });
  return resolveServers(reader, sources, {
    read: (entry, source) => ({ spec: standardSpec(entry, plainText), off: switchedOff(entry, source) }),
  });
}
