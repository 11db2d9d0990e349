import { basename, dirname, join } from 'node:path';
import { matchesGlob } from '../../core/globs.ts';
import { valueAt } from '../../core/json.ts';
import { inHome, systemFolder, withSlashes } from '../reading/places.ts';
import type { Reader } from '../reading/reader.ts';
import { asTexts } from '../reading/values.ts';
import type { ConfigFile, ConfigLocation, Scope, Site } from '../setup.ts';

export const geminiHome = (site: Site): string => site.env.GEMINI_CLI_HOME || inHome(site);
export const userFolder = (site: Site): string => join(geminiHome(site), '.gemini');

export const managedFolder = (site: Site): string =>
  systemFolder(site, {
    linux: '/etc/gemini-cli',
    darwin: '/Library/Application Support/GeminiCli',
    win32: 'C:\\ProgramData\\gemini-cli',
  });

export function locations(site: Site): ConfigLocation[] {
  const at = (path: string, scope: Scope): ConfigLocation => ({
    path,
    scope,
    format: 'json',
    serversAt: ['mcpServers'],
  });
  const system = site.env.GEMINI_CLI_SYSTEM_SETTINGS_PATH || join(managedFolder(site), 'settings.json');
  return [
    at(site.env.GEMINI_CLI_SYSTEM_DEFAULTS_PATH || join(dirname(system), 'system-defaults.json'), 'managed'),
    at(join(userFolder(site), 'settings.json'), 'user'),
    at(join(site.dir, '.gemini', 'settings.json'), 'project'),
    at(system, 'managed'),
  ];
}

/** The manifests of the extensions that are enabled here. The last override that matches the folder decides. */
export function findExtensions(reader: Reader): ConfigFile[] {
  const folder = join(userFolder(reader.site), 'extensions');
  const read = (path: string) => reader.config({ path, scope: 'plugin', format: 'json' });
  const switches = read(join(folder, 'extension-enablement.json'));
  const here = `${withSlashes(reader.site.dir)}/`;
  return reader
    .filesIn(folder, 'gemini-extension.json', 1)
    .flatMap((path) => read(path) ?? [])
    .filter(({ value, path }) => {
      const overrides = asTexts(valueAt(switches?.value, [String(value.name ?? basename(dirname(path))), 'overrides']));
      return !overrides.findLast((rule) => matchesGlob(rule.replace(/^!/, ''), here))?.startsWith('!');
    });
}
