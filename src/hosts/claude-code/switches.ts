import { join } from 'node:path';
import type { Json } from '../../core/json.ts';
import { strongest } from '../reading/config-file.ts';
import type { HostSetup } from '../setup.ts';
import {
  appendIn,
  type Entry,
  type Reach,
  type SettingsFile,
  type Switch,
  setAllIn,
  settingWriter,
} from '../tuning.ts';
import { locations, settingsAmong, userFolder, variableOf } from './settings.ts';

/** Neither file is committed. */
export function ownFile({ site }: HostSetup, reach: Reach): SettingsFile {
  const local = reach === 'project' ? locations(site).findLast(({ scope }) => scope === 'local') : undefined;
  return { path: local?.path ?? join(userFolder(site), 'settings.json'), format: 'json', reach };
}

export const set = settingWriter(locations, ownFile, ({ files }) => settingsAmong(files));

/** Sets a key, or the variable that beats it where that is set. A file's `env` beats the environment. */
export const setOrVariable = (setup: HostSetup, key: string, value: Json, variable: string, text: string) =>
  variableOf(setup, variable) ? set(setup, ['env', variable], text) : set(setup, [key], value);

export function deny(setup: HostSetup, rules: readonly string[], reach: Reach = 'user'): Switch | undefined {
  const managed = setup.files.filter(({ scope }) => scope === 'managed');
  if (strongest(managed, 'allowManagedPermissionRulesOnly')?.value === true) return undefined;
  return appendIn(ownFile(setup, reach), ['permissions', 'deny'], rules);
}

/** Sets several keys in one file, which is the project's if any of them needs that. */
export function setAll(setup: HostSetup, entries: readonly Entry[]): Switch | undefined {
  const places = entries.map(([keys, value]) => set(setup, keys, value)?.reach);
  if (places.includes(undefined)) return undefined;
  return setAllIn(ownFile(setup, places.includes('project') ? 'project' : 'user'), entries);
}
