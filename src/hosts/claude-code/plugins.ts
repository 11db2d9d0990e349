import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { asObject, asText, isObject, type JsonObject, valueAt } from '../../core/json.ts';
import { mainCheckout, pathIdentity } from '../reading/places.ts';
import type { Reader } from '../reading/reader.ts';
import { mergeDeep } from '../reading/values.ts';
import type { ConfigFile } from '../setup.ts';
import { settingsAmong, userFolder } from './settings.ts';

export interface Plugin {
  /** As in `enabledPlugins`: `name@marketplace`. */
  id: string;
  name: string;
  root: string;
  manifest: ConfigFile | undefined;
  /** Its entry in its marketplace, which may name its parts too. */
  listing?: { file: ConfigFile; entry: JsonObject };
}

const MANIFEST = join('.claude-plugin', 'plugin.json');
const MARKETPLACE = join('.claude-plugin', 'marketplace.json');
/** The marketplace of a plugin that lies among the user's skills, and needs no install. */
const AMONG_SKILLS = 'skills-dir';

export const pluginFile = (reader: Reader, path: string): ConfigFile | undefined =>
  reader.config({ path, scope: 'plugin', format: 'json' });

const inPlugins = ({ site }: Reader, ...path: string[]) => join(userFolder(site), 'plugins', ...path);

export const dataFolder = (reader: Reader, { id }: Plugin): string =>
  inPlugins(reader, 'data', id.replace(/[^\w-]/g, '-'));

function listingOf(reader: Reader, id: string, root: string): Plugin['listing'] {
  const [name, marketplace = ''] = id.split('@');
  const known = pluginFile(reader, inPlugins(reader, 'known_marketplaces.json'));
  const folder = asText(valueAt(known?.value, [marketplace, 'installLocation']));
  for (const place of [folder ?? inPlugins(reader, 'marketplaces', marketplace), root]) {
    const file = pluginFile(reader, join(place, MARKETPLACE));
    const entries = [file?.value.plugins].flat().map(asObject);
    const entry = entries.find((each) => each.name === name);
    if (file && entry) return { file, entry };
  }
  return undefined;
}

function pluginAt(reader: Reader, id: string, root: string): Plugin {
  const manifest = pluginFile(reader, join(root, MANIFEST));
  const name = asText(manifest?.value.name) ?? id.replace(/@.*/, '');
  return { id, name, root, manifest, listing: listingOf(reader, id, root) };
}

/** The plugins that are both installed for this project and enabled, and those among the user's skills. */
export function findPlugins(reader: Reader): Plugin[] {
  const enabled = settingsAmong(reader.files)
    .map(({ value }) => asObject(value.enabledPlugins))
    .reduce<JsonObject>(mergeDeep, {});
  const projectOf = (dir: string) => pathIdentity(mainCheckout({ ...reader.site, dir }) ?? dir);
  const index = pluginFile(reader, inPlugins(reader, 'installed_plugins.json'));
  const installed = Object.entries(asObject(index?.value.plugins)).flatMap(([id, installs]) => {
    const install = [installs]
      .flat()
      .filter(isObject)
      .find(
        ({ projectPath }) => typeof projectPath !== 'string' || projectOf(projectPath) === projectOf(reader.site.dir),
      );
    const root = asText(install?.installPath);
    return root !== undefined && enabled[id] ? pluginAt(reader, id, root) : [];
  });
  const amongSkills = reader.foldersWith(join(userFolder(reader.site), 'skills'), MANIFEST).map((root) => {
    const name = asText(pluginFile(reader, join(root, MANIFEST))?.value.name) ?? basename(root);
    return pluginAt(reader, `${name}@${AMONG_SKILLS}`, root);
  });
  return [...installed, ...amongSkills.filter(({ id }) => enabled[id] !== false)];
}

/** Whether it brings hooks, a language server, programs, monitors or output styles, which work with no call. */
export const actsUncalled = ({ root, manifest, listing }: Plugin): boolean =>
  ['hooks', '.lsp.json', 'bin', 'monitors', 'output-styles', 'settings.json'].some((name) =>
    existsSync(join(root, name)),
  ) || ['hooks', 'lspServers', 'monitors', 'outputStyles'].some((key) => manifest?.value[key] ?? listing?.entry[key]);

/** Whether a skill's folder is a plugin, whose skill is then listed as the plugin's. */
export const isPluginFolder = (reader: Reader, skillFile: string): boolean =>
  pluginFile(reader, join(dirname(skillFile), MANIFEST)) !== undefined;
