import { join } from 'node:path';
import { isObject, type JsonObject } from '../../core/json.ts';
import { isInside } from '../reading/places.ts';
import type { Reader } from '../reading/reader.ts';
import { asObject, asText, mergeDeep } from '../reading/values.ts';
import type { ConfigFile } from '../setup.ts';
import { settingsAmong, userFolder } from './settings.ts';

export interface Plugin {
  name: string;
  root: string;
  manifest: ConfigFile | undefined;
}

export const pluginFile = (reader: Reader, path: string): ConfigFile | undefined =>
  reader.config({ path, scope: 'plugin', format: 'json' });

/** The plugins that are both installed for this project and enabled. */
export function findPlugins(reader: Reader): Plugin[] {
  const enabled = settingsAmong(reader.files)
    .map(({ value }) => asObject(value.enabledPlugins))
    .reduce<JsonObject>(mergeDeep, {});
  const index = pluginFile(reader, join(userFolder(reader.site), 'plugins', 'installed_plugins.json'));
  return Object.entries(asObject(index?.value.plugins)).flatMap(([id, installs]) => {
    const install = [installs]
      .flat()
      .filter(isObject)
      .find(({ projectPath }) => typeof projectPath !== 'string' || isInside(projectPath, reader.site.dir));
    const root = asText(install?.installPath);
    if (root === undefined || !enabled[id]) return [];
    const manifest = pluginFile(reader, join(root, '.claude-plugin', 'plugin.json'));
    return { name: asText(manifest?.value.name) ?? id.replace(/@.*/, ''), root, manifest };
  });
}
