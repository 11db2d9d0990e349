import { join, resolve } from 'node:path';
import { matchesGlob } from '../../core/globs.ts';
import { isObject, type Json, valueAt } from '../../core/json.ts';
import { hooksOffBy, settingAt, strongest } from '../reading/config-file.ts';
import type { ScopedFolder } from '../reading/listed.ts';
import { foldersDown, inHome, projectRoot, systemFolder } from '../reading/places.ts';
import { asText, isOn } from '../reading/values.ts';
import type { ConfigFile, ConfigLocation, HooksOff, HostSetup, Scope, Setting, Site, ToolRule } from '../setup.ts';

/** The same on every platform. */
export const userFolder = (site: Site): string => join(site.env.XDG_CONFIG_HOME || inHome(site, '.config'), 'opencode');

/** Outside a repository it looks all the way up. */
export const searchedFolders = (site: Site): string[] =>
  isOn(site.env.OPENCODE_DISABLE_PROJECT_CONFIG) ? [] : foldersDown(site, projectRoot(site));

/** The folders besides the user's that hold settings, agents, commands and skills, weakest first. */
export function ownFolders(site: Site): ScopedFolder[] {
  const chosen = site.env.OPENCODE_CONFIG_DIR;
  const user = [inHome(site, '.opencode'), ...(chosen ? [resolve(site.dir, chosen)] : [])];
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

/** Those of the top level, then those of the agent that it starts with. The last that matches decides. */
export function permissions(files: readonly ConfigFile[]): Permission[] {
  const agent = ['agent', asText(strongest(files, 'default_agent')?.value) ?? 'build'];
  return [[], agent].flatMap((keys) => ['tools', 'permission'].flatMap((key) => permissionsAt(files, [...keys, key])));
}

export const isDenied = (rules: readonly Permission[], tool: string, subject: string): boolean =>
  rules.findLast((rule) => matchesGlob(rule.tool, tool) && matchesGlob(rule.subject, subject))?.action === 'deny';

/** A tool is not sent at all where its last rule denies every use of it. */
export function isRemoved(rules: readonly Permission[], tool: string): boolean {
  const last = rules.findLast((rule) => matchesGlob(rule.tool, tool));
  return last?.action === 'deny' && last.subject === '*';
}

export function hooksOff({ site: { env } }: HostSetup, scope: 'user' | 'project'): HooksOff | undefined {
  const switches = ['OPENCODE_PURE', ...(scope === 'project' ? ['OPENCODE_DISABLE_PROJECT_CONFIG'] : [])];
  const name = switches.find((each) => isOn(env[each]));
  return name === undefined ? undefined : hooksOffBy({ value: env[name] ?? '', at: { keys: [name] } });
}
