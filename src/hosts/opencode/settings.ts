import { join, resolve } from 'node:path';
import { matchesGlob } from '../../core/globs.ts';
import { asObject, asText, isObject, type Json, valueAt } from '../../core/json.ts';
import { foldersUpward } from '../../core/locations.ts';
import { hooksOffBy, settingAt, strongest, valuesOf } from '../reading/config-file.ts';
import type { ScopedFolder } from '../reading/listed.ts';
import { foldersDown, inHome, projectRoot, systemFolder } from '../reading/places.ts';
import { isOn } from '../reading/values.ts';
import type { ConfigFile, ConfigLocation, HooksOff, HostSetup, Scope, Setting, Site, ToolRule } from '../setup.ts';
import { compareVersions, versionOf } from '../versions.ts';
import { RENAMED_TOOLS } from './hooks.ts';

/** Both major versions take the same files, so only the program tells them apart. */
export const isVersion2 = (site: Site): boolean =>
  compareVersions(versionOf({ host: 'opencode', site }) ?? '1', '2') >= 0;

/** Version 2 would hand the run to a background service, which has neither its variables nor its lifetime. */
export const runCommand = (site: Site): string[] => (isVersion2(site) ? ['run', '--standalone'] : ['run']);

/** The same on every platform. Version 1 reads the folder that the variable names beside its usual one. */
export function userFolder(site: Site): string {
  const { OPENCODE_CONFIG_DIR: chosen, XDG_CONFIG_HOME: configs } = site.env;
  return chosen && isVersion2(site) ? resolve(site.dir, chosen) : join(configs || inHome(site, '.config'), 'opencode');
}

const foldersUpTo = (site: Site, top: string | undefined) =>
  isOn(site.env.OPENCODE_DISABLE_PROJECT_CONFIG) ? [] : foldersDown(site, top);

const isBelowHome = (site: Site) => foldersUpward(site.dir).includes(inHome(site));

/** Where it looks for memory. Outside a repository version 1 looks all the way up. Version 2 goes up to the home folder. */
export function memoryFolders(site: Site): string[] {
  if (!isVersion2(site)) return foldersUpTo(site, projectRoot(site));
  return foldersUpTo(site, isBelowHome(site) ? inHome(site) : (projectRoot(site) ?? site.dir));
}

/** Where it looks for settings, skills and agents. Version 2 does not stop at the repository's root. */
export const searchedFolders = (site: Site): string[] =>
  isVersion2(site) ? foldersUpTo(site, undefined) : memoryFolders(site);

/** The folders besides the user's that hold settings, agents, commands and skills, weakest first. */
export function ownFolders(site: Site): ScopedFolder[] {
  const chosen = site.env.OPENCODE_CONFIG_DIR;
  const user = [
    ...(isVersion2(site) && !isBelowHome(site) ? [] : [inHome(site, '.opencode')]),
    ...(chosen ? [resolve(site.dir, chosen)] : []),
  ];
  return [
    ...searchedFolders(site).map((folder): ScopedFolder => ({ path: join(folder, '.opencode'), scope: 'project' })),
    ...user.map((path): ScopedFolder => ({ path, scope: 'user' })),
  ];
}

export function locations(site: Site): ConfigLocation[] {
  const at = (path: string, scope: Scope): ConfigLocation => ({ path, scope, format: 'json', serversAt: ['mcp'] });
  const pair = (folder: string, scope: Scope) =>
    ['opencode.json', 'opencode.jsonc'].map((name) => at(join(folder, name), scope));
  const managed = systemFolder(site, {
    linux: '/etc/opencode',
    darwin: '/Library/Application Support/opencode',
    win32: 'C:\\ProgramData\\opencode',
  });
  const chosen = site.env.OPENCODE_CONFIG;
  return [
    at(join(userFolder(site), 'config.json'), 'user'),
    ...pair(userFolder(site), 'user'),
    ...(chosen ? [at(resolve(site.dir, chosen), 'user')] : []),
    ...searchedFolders(site).flatMap((folder) => pair(folder, 'project')),
    ...ownFolders(site).flatMap(({ path, scope }) => pair(path, scope)),
    ...pair(managed, 'managed'),
  ];
}

/** One line of `tools` or `permission`: a glob of tools, and a glob of what the tool is used on. */
interface Permission {
  tool: string;
  subject: string;
  action: ToolRule['action'];
  at: Setting;
}

function actionOf(value: Json | undefined): ToolRule['action'] | undefined {
  if (typeof value === 'boolean') return value ? 'allow' : 'deny';
  return value === 'allow' || value === 'ask' || value === 'deny' ? value : undefined;
}

/** Files merge key by key, so a key keeps the place that the weakest file gave it. */
function permissionsAt(files: readonly ConfigFile[], keys: string[]): Permission[] {
  const merged = new Map<string, Permission>();
  const byKey = (value: Json | undefined) => Object.entries(isObject(value) ? value : { '*': value });
  for (const file of files) {
    for (const [tool, value] of byKey(valueAt(file.value, keys))) {
      for (const [subject, written] of byKey(value)) {
        const action = actionOf(written);
        if (action) merged.set(`${tool} ${subject}`, { tool, subject, action, at: settingAt(file, [...keys, tool]) });
      }
    }
  }
  return [...merged.values()];
}

/** Version 2 also takes a list of rules. */
const listedPermissions = (files: readonly ConfigFile[], keys: string[]): Permission[] =>
  valuesOf(files, ...keys).flatMap(({ value, at }) =>
    [value].flat().flatMap((rule) => {
      const { action: tool, resource, effect } = asObject(rule);
      const action = actionOf(effect);
      return action && typeof tool === 'string' ? { tool, subject: asText(resource) ?? '*', action, at } : [];
    }),
  );

/** Those of the top level, then those of the agent that it starts with. The last that matches decides. */
export function permissions(files: readonly ConfigFile[]): Permission[] {
  const agent = asText(strongest(files, 'default_agent')?.value) ?? 'build';
  const tables = (...keys: string[]) => ['tools', 'permission'].flatMap((key) => permissionsAt(files, [...keys, key]));
  return [
    ...tables(),
    ...listedPermissions(files, ['permissions']),
    ...tables('agent', agent),
    ...listedPermissions(files, ['agents', agent, 'permissions']),
  ];
}

/** Version 2 takes a rule on a tool that it renamed under either name. */
const namesTool = ({ tool: glob }: Permission, tool: string) =>
  (RENAMED_TOOLS.find((names) => names.includes(tool)) ?? [tool]).some((name) => matchesGlob(glob, name));

export const isDenied = (rules: readonly Permission[], tool: string, subject: string): boolean =>
  rules.findLast((rule) => namesTool(rule, tool) && matchesGlob(rule.subject, subject))?.action === 'deny';

/** A tool is not sent at all where its last rule denies every use of it. */
export function isRemoved(rules: readonly Permission[], tool: string): boolean {
  const last = rules.findLast((rule) => namesTool(rule, tool));
  return last?.action === 'deny' && last.subject === '*';
}

export function hooksOff({ site: { env } }: HostSetup, scope: 'user' | 'project'): HooksOff | undefined {
  const switches = ['OPENCODE_PURE', ...(scope === 'project' ? ['OPENCODE_DISABLE_PROJECT_CONFIG'] : [])];
  const name = switches.find((each) => isOn(env[each]));
  return name === undefined ? undefined : hooksOffBy({ value: env[name] ?? '', at: { keys: [name] } });
}
