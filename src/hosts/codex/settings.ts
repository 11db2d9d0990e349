import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { asObject, asText, asTexts, isObject } from '../../core/json.ts';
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

/** The user's verdict on a folder of the project: its own, else the repository's, else a worktree's main checkout's. */
export function trustLevel({ site, files }: Settings, folder = site.dir): SetValue | undefined {
  const own = files.filter(({ scope }) => scope !== 'project');
  const known = own.flatMap(({ value }) => Object.keys(asObject(value.projects)));
  return asTexts([folder, projectRoot(site) ?? null, mainCheckout(site) ?? null])
    .map((each) => pathIdentity(each, site.platform))
    .flatMap((identity) => known.filter((path) => pathIdentity(path, site.platform) === identity))
    .map((path) => strongest(own, 'projects', path, 'trust_level'))
    .find(Boolean);
}

/** Whether it loads a folder's `.codex`. Where it has never run, as in CI, the bill is that of a user who trusts it. */
export const isTrusted = (settings: Settings, folder: string): boolean =>
  !existsSync(codexHome(settings.site)) || trustLevel(settings, folder)?.value === 'trusted';

const activeAmong = new WeakMap<Settings['files'], ConfigFile[]>();

/** The files in force. Each setting asks for them, and a user may have hundreds of projects, so they are kept. */
export function activeFiles(settings: Settings): ConfigFile[] {
  const { files } = settings;
  const active =
    activeAmong.get(files) ??
    files.filter(({ scope, path }) => scope !== 'project' || isTrusted(settings, dirname(dirname(path))));
  activeAmong.set(files, active);
  return active;
}

export function reportUntrusted(reader: Reader): void {
  for (const file of reader.files) {
    if (activeFiles(reader).includes(file)) continue;
    const message = 'Codex does not load this file until you trust the project, so it is not in the bill';
    reader.report('config-ignored', message, { path: file.path });
  }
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
