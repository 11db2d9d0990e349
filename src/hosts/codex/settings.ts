import { join } from 'node:path';
import { isObject } from '../../core/json.ts';
import type { Found } from '../host.ts';
import { hooksOffBy, type SetValue, strongest } from '../reading/config-file.ts';
import {
  inHome,
  mainCheckout,
  pathIdentity,
  projectFolders,
  projectRoot,
  resolveFrom,
  systemFolder,
} from '../reading/places.ts';
import { openReader, type Reader } from '../reading/reader.ts';
import { asObject, asText } from '../reading/values.ts';
import type { ConfigFile, ConfigLocation, HooksOff, HostSetup, Scope, Site } from '../setup.ts';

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

/** The user's verdict on the project: that on its folder, else on its repository, else on a worktree's main checkout. */
export function trustLevel({ site, files }: Settings): SetValue | undefined {
  const own = files.filter(({ scope }) => scope !== 'project');
  const known = own.flatMap(({ value }) => Object.keys(asObject(value.projects)));
  const folders = [site.dir, projectRoot(site), mainCheckout(site)].filter((folder) => folder !== undefined);
  return folders
    .flatMap((folder) =>
      known.filter((path) => pathIdentity(path, site.platform) === pathIdentity(folder, site.platform)),
    )
    .map((path) => strongest(own, 'projects', path, 'trust_level'))
    .find(Boolean);
}

/** The files in force: a project's are not, where the user has marked it untrusted. */
export const activeFiles = (settings: Settings): ConfigFile[] =>
  settings.files.filter(({ scope }) => scope !== 'project' || trustLevel(settings)?.value !== 'untrusted');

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

export function hooksOff(settings: Settings, scope: 'user' | 'project'): HooksOff | undefined {
  const path = join(managedFolder(settings.site), 'requirements.toml');
  const required = openReader(settings.site, [{ path, scope: 'managed', format: 'toml' }]).files;
  const feature = (files: readonly ConfigFile[]) => {
    const set = strongest(files, 'features', 'hooks') ?? strongest(files, 'features', 'codex_hooks');
    return set?.value === false ? set : undefined;
  };
  const managedOnly = strongest(required, 'allow_managed_hooks_only');
  const byPolicy = managedOnly?.value === true ? managedOnly : feature(required);
  if (byPolicy) return hooksOffBy(byPolicy, true);
  const own = feature(activeFiles(settings));
  if (own) return hooksOffBy(own);
  const trust = trustLevel(settings);
  if (scope === 'user' || trust?.value !== 'untrusted') return undefined;
  return { ...hooksOffBy(trust), reason: "the project's trust_level is untrusted", fix: 'Trust the project in Codex.' };
}
