import { join } from 'node:path';
import { isObject } from '../../core/json.ts';
import type { Found } from '../host.ts';
import { type SetValue, strongest } from '../reading/config-file.ts';
import { inHome, pathIdentity, projectFolders, resolveFrom, systemFolder } from '../reading/places.ts';
import type { Reader } from '../reading/reader.ts';
import { asObject, asText } from '../reading/values.ts';
import type { ConfigFile, ConfigLocation, HostSetup, Scope, Site } from '../setup.ts';

type Settings = Pick<HostSetup, 'site' | 'files'>;

export const codexHome = (site: Site): string => site.env.CODEX_HOME || inHome(site, '.codex');

export const managedFolder = (site: Site): string =>
  systemFolder(site, { linux: '/etc/codex', darwin: '/etc/codex', win32: 'C:\\ProgramData\\OpenAI\\Codex' });

export function locations(site: Site): ConfigLocation[] {
  const at = (path: string, scope: Scope): ConfigLocation => ({
    path,
    scope,
    format: 'toml',
    serversAt: ['mcp_servers'],
  });
  return [
    at(join(managedFolder(site), 'config.toml'), 'managed'),
    at(join(codexHome(site), 'config.toml'), 'user'),
    ...projectFolders(site).map((folder) => at(join(folder, '.codex', 'config.toml'), 'project')),
    at(join(managedFolder(site), 'managed_config.toml'), 'managed'),
  ];
}

/** The files in force: a project's are not, where the user has marked it untrusted. */
export function activeFiles({ site, files }: Settings): ConfigFile[] {
  const own = files.filter(({ scope }) => scope !== 'project');
  const folders = projectFolders(site).map((folder) => pathIdentity(folder, site.platform));
  const untrusted = own
    .flatMap(({ value }) => Object.entries(asObject(value.projects)))
    .some(
      ([path, state]) =>
        asObject(state).trust_level === 'untrusted' && folders.includes(pathIdentity(path, site.platform)),
    );
  return untrusted ? own : [...files];
}

export const setting = (settings: Settings, ...keys: string[]): SetValue | undefined =>
  strongest(activeFiles(settings), ...keys);

/** The models that it ships with, all of which can search for tools. A longer name that starts so counts too. */
const CATALOGUE = /^(?:gpt-5\.5|gpt-(?:5\.6|6(?:\.\d)?)-(?:astra|sol|terra|luna)|gpt-daybreak-|codex-auto-review)/;

function canSearch(reader: Reader, model: string): boolean {
  const { site } = reader;
  const path = asText(setting(reader, 'model_catalog_json')?.value) ?? 'models_cache.json';
  const catalogue = reader.config({ path: resolveFrom(site, codexHome(site), path), scope: 'user', format: 'json' });
  const bare = model.slice(model.indexOf('/') + 1);
  const entry = [catalogue?.value.models]
    .flat()
    .filter(isObject)
    .find(({ slug }) => slug === model || slug === bare);
  return entry ? entry.supports_search_tool === true : CATALOGUE.test(bare);
}

/** A profile is the file NAME.config.toml, which `codex -p NAME` chooses. */
export function reportProfileKey(reader: Reader): void {
  const key = setting(reader, 'profile');
  const message =
    'Codex refuses the key `profile`. Move the profile to NAME.config.toml, and choose it with `codex -p NAME`';
  if (key) reader.report('config-ignored', message, key.at);
}

export function findModel(reader: Reader): Pick<Found, 'model' | 'toolSearch'> {
  const named = reader.model === undefined ? setting(reader, 'model') : undefined;
  const model = reader.model ?? asText(named?.value);
  if (model === undefined || canSearch(reader, model)) return { model, toolSearch: { state: 'on' } };
  const setBy = {
    ...(named?.at ?? { keys: ['model'] }),
    reason: `the model ${model} is not in its catalogue`,
    fix: 'Codex has no switch for this; the gateway gives any model a search.',
  };
  return { model, toolSearch: { state: 'absent', setBy } };
}
