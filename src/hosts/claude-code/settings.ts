import { existsSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { isFile } from '../../core/files.ts';
import { groupBy } from '../../core/group-by.ts';
import { asObject, asTexts, type Json, type JsonObject } from '../../core/json.ts';
import { hooksOffBy, type SetValue, strongest, valuesOf } from '../reading/config-file.ts';
import { foldersDown, inHome, mainCheckout, pathIdentity, systemFolder } from '../reading/places.ts';
import { isOff, isOn } from '../reading/values.ts';
import type { ConfigFile, ConfigLocation, HooksOff, HostSetup, Scope, Site, ToolSearch } from '../setup.ts';

type Settings = Pick<HostSetup, 'site' | 'files'>;

export const userFolder = (site: Site): string => site.env.CLAUDE_CONFIG_DIR || inHome(site, '.claude');

export const managedFolder = (site: Site): string =>
  systemFolder(site, {
    linux: '/etc/claude-code',
    darwin: '/Library/Application Support/ClaudeCode',
    win32: 'C:\\Program Files\\ClaudeCode',
  });

function managedSettings(site: Site): string[] {
  const pieces = join(managedFolder(site), 'managed-settings.d');
  const names = existsSync(pieces) && !isFile(pieces) ? readdirSync(pieces).sort() : [];
  return [
    join(managedFolder(site), 'managed-settings.json'),
    ...names.filter((name) => name.endsWith('.json')).map((name) => join(pieces, name)),
  ];
}

export function locations(site: Site): ConfigLocation[] {
  const settings = (path: string, scope: Scope): ConfigLocation => ({ path, scope, format: 'json' });
  const servers = (path: string, scope: Scope) => ({ ...settings(path, scope), serversAt: ['mcpServers'] });
  return [
    servers(join(site.env.CLAUDE_CONFIG_DIR || inHome(site), '.claude.json'), 'user'),
    settings(join(userFolder(site), 'settings.json'), 'user'),
    ...foldersDown(site).map((folder) => servers(join(folder, '.mcp.json'), 'project')),
    settings(join(site.dir, '.claude', 'settings.json'), 'project'),
    ...[...new Set([site.dir, mainCheckout(site) ?? site.dir])].map((folder) =>
      settings(join(folder, '.claude', 'settings.local.json'), 'local'),
    ),
    ...managedSettings(site).map((path) => settings(path, 'managed')),
    servers(join(managedFolder(site), 'managed-mcp.json'), 'managed'),
  ];
}

export const settingsAmong = (files: readonly ConfigFile[]): ConfigFile[] => files.filter((file) => !file.serversAt);

/** The keys of `projects` by the folder that each means. There may be thousands, and each is looked up once. */
const projectKeys = new WeakMap<ConfigFile, Map<string, string[]>>();

/** Where `.claude.json` keeps the user's own choices for this project. Worktrees share their main checkout's. */
export function projectState({ site, files }: Settings): { file: ConfigFile; keys: string[] } | undefined {
  const file = files.find(({ path }) => basename(path) === '.claude.json');
  if (!file) return undefined;
  const keys =
    projectKeys.get(file) ??
    groupBy(Object.keys(asObject(file.value.projects)), (path) => pathIdentity(path, site.platform));
  projectKeys.set(file, keys);
  const [key] = keys.get(pathIdentity(mainCheckout(site) ?? site.dir, site.platform)) ?? [];
  return key === undefined ? undefined : { file, keys: ['projects', key] };
}

export function projectChoice(settings: Settings, key: string): SetValue | undefined {
  const state = projectState(settings);
  return state && strongest([state.file], ...state.keys, key);
}

/** A settings file's `env` wins over the environment. */
export function variableOf({ site, files }: Settings, name: string): SetValue | undefined {
  const value = site.env[name];
  return strongest(settingsAmong(files), 'env', name) ?? (value ? { value, at: { keys: [name] } } : undefined);
}

export const settingOf = ({ files }: Settings, ...keys: string[]): Json | undefined =>
  strongest(settingsAmong(files), ...keys)?.value;

/** It does not reach a plugin's skills. */
export const skillOverride = (settings: Settings, name: string): Json | undefined =>
  settingOf(settings, 'skillOverrides', name);

/** The entries of one list under `permissions`, from every settings file. */
export const permissions = ({ files }: Settings, list: 'allow' | 'ask' | 'deny') =>
  valuesOf(settingsAmong(files), 'permissions', list).flatMap(({ value, at }) =>
    asTexts(value).map((rule) => ({ rule, at })),
  );

export function findToolSearch(settings: Settings, model = ''): ToolSearch {
  if (/claude-3|haiku-3/.test(model)) {
    const fix = 'The gateway gives any model a search.';
    return { state: 'absent', setBy: { keys: ['model'], reason: `the model ${model} has none`, fix } };
  }
  const setBy = ({ value, at }: SetValue) => {
    const name = at.keys.at(-1);
    const where = at.path ? '' : ' in the environment';
    return { ...at, reason: `${name}=${value}${where}`, fix: at.path ? `Remove ${name} there.` : `Unset ${name}.` };
  };
  const betas = variableOf(settings, 'CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS');
  if (betas && isOn(betas.value)) return { state: 'off', setBy: setBy(betas) };
  const denied = permissions(settings, 'deny').find(({ rule }) => rule === 'ToolSearch');
  if (denied) {
    return { state: 'off', setBy: { ...denied.at, reason: 'ToolSearch is denied', fix: 'Remove that rule.' } };
  }
  const choice = variableOf(settings, 'ENABLE_TOOL_SEARCH');
  if (choice && isOff(choice.value)) return { state: 'off', setBy: setBy(choice) };
  const [auto, percent = '10'] = /^auto(?::(\d+))?$/.exec(String(choice?.value)) ?? [];
  return choice && auto ? { state: 'on', aboveShare: Number(percent) / 100, setBy: setBy(choice) } : { state: 'on' };
}

export function hooksOff(settings: Settings): HooksOff | undefined {
  const all = settingsAmong(settings.files);
  const managed = all.filter(({ scope }) => scope === 'managed');
  const byPolicy = ['disableAllHooks', 'allowManagedHooksOnly', 'strictPluginOnlyCustomization']
    .map((key) => strongest(managed, key))
    .find((set) => set?.value === true || asTexts(set?.value).includes('hooks'));
  if (byPolicy) return hooksOffBy(byPolicy, true);
  const modes = ['CLAUDE_CODE_SIMPLE', 'CLAUDE_CODE_SAFE_MODE'].map((name) => variableOf(settings, name));
  const own = [strongest(all, 'disableAllHooks'), ...modes].find((set) => isOn(set?.value));
  return own && hooksOffBy(own);
}

/** Whether `paths` in a front matter holds a rule or a skill back until a file matches. `**` alone does not. */
export const waitsForPaths = ({ paths }: JsonObject): boolean =>
  asTexts(paths)
    .flatMap((text) => text.split(','))
    .map((pattern) => pattern.trim().replace(/\/\*\*$/, ''))
    .some((pattern) => pattern !== '' && pattern !== '**');
