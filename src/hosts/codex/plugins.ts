import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { asObject, asText, type JsonObject } from '../../core/json.ts';
import type { Reader } from '../reading/reader.ts';
import { mergeDeep } from '../reading/values.ts';
import { activeFiles, codexHome } from './settings.ts';

export interface Plugin {
  /** As under `plugins`: `name@marketplace`. */
  id: string;
  name: string;
  /** The folder of its skills, and the file of its servers. */
  skills: string;
  servers: string;
  /** It brings hooks or apps, whose use no transcript shows. */
  actsUncalled: boolean;
}

/** The newest installed version of each plugin that the settings enable. */
export function findPlugins(reader: Reader): Plugin[] {
  const settings = activeFiles(reader)
    .map(({ value }) => asObject(value.plugins))
    .reduce<JsonObject>(mergeDeep, {});
  return Object.entries(settings).flatMap(([id, own]) => {
    const [, name, marketplace] = /^([\w-][\w.-]*)@([\w-][\w.-]*)$/.exec(id) ?? [];
    if (!name || !marketplace || asObject(own).enabled === false) return [];
    const path = reader
      .filesIn(join(codexHome(reader.site), 'plugins', 'cache', marketplace, name), 'plugin.json', 2)
      .sort((a, b) => a.localeCompare(b, 'en', { numeric: true }))
      .at(-1);
    const manifest = path && reader.config({ path, scope: 'plugin', format: 'json' });
    if (!manifest) return [];
    // The manifest lies in a hidden folder, or in the root itself.
    const isInRoot = !basename(dirname(manifest.path)).startsWith('.');
    const root = isInRoot ? dirname(manifest.path) : dirname(dirname(manifest.path));
    const inRoot = (key: string, usual: string) => resolve(root, asText(manifest.value[key]) ?? usual);
    const servers = inRoot('mcpServers', isInRoot ? 'mcp.json' : '.mcp.json');
    const actsUncalled = [inRoot('hooks', 'hooks'), inRoot('apps', '.app.json')].some(existsSync);
    return {
      id,
      name,
      skills: inRoot('skills', 'skills'),
      servers,
      actsUncalled: actsUncalled || 'hooks' in manifest.value,
    };
  });
}
