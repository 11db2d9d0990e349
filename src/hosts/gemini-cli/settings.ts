import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { matchesGlob } from '../../core/globs.ts';
import { asTexts, valueAt } from '../../core/json.ts';
import { hooksOffBy, type SetValue, settingAt, strongest, valuesOf } from '../reading/config-file.ts';
import { inHome, isInside, resolveFrom, systemFolder, withSlashes } from '../reading/places.ts';
import { openReader, type Reader } from '../reading/reader.ts';
import { isOff, isOn } from '../reading/values.ts';
import type { ConfigFile, ConfigLocation, HooksOff, HostSetup, Scope, Site } from '../setup.ts';

const MANIFEST = 'gemini-extension.json';
const INSTALL_RECORD = '.gemini-extension-install.json';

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

/** The file that takes the place of its own prompt. */
export function systemFile(site: Site): string | undefined {
  const value = site.env.GEMINI_SYSTEM_MD;
  if (!value || isOff(value)) return undefined;
  return resolveFrom(site, site.dir, isOn(value) ? join('.gemini', 'system.md') : value);
}

const extensionsFolder = (site: Site) => join(userFolder(site), 'extensions');

export const extensionName = ({ value, path }: ConfigFile): string => String(value.name ?? basename(dirname(path)));

/** Whether it brings hooks, policies, exclusions, themes or commands to type, which work with no call. */
export const actsUncalled = ({ path, value }: ConfigFile): boolean =>
  (value.excludeTools ?? value.themes) !== undefined ||
  ['hooks', 'policies', 'commands'].some((name) => existsSync(join(dirname(path), name)));

/** An extension's own variables. A linked one keeps them where it is installed, and not beside its manifest. */
export const extensionEnvFile = (site: Site, name: string): string => join(extensionsFolder(site), name, '.env');

/** The manifests of the extensions that are enabled here. The last override that matches the folder decides. */
export function findExtensions(reader: Reader): ConfigFile[] {
  const folder = extensionsFolder(reader.site);
  const read = (path: string) => reader.config({ path, scope: 'plugin', format: 'json' });
  const switches = read(join(folder, 'extension-enablement.json'));
  const here = `${withSlashes(reader.site.dir)}/`;
  const linked = reader.foldersWith(folder, INSTALL_RECORD).flatMap((installed) => {
    const { type, source } = read(join(installed, INSTALL_RECORD))?.value ?? {};
    return type === 'link' && typeof source === 'string' ? source : [];
  });
  return [...reader.foldersWith(folder, MANIFEST), ...linked]
    .flatMap((root) => read(join(root, MANIFEST)) ?? [])
    .filter((manifest) => {
      const overrides = asTexts(valueAt(switches?.value, [extensionName(manifest), 'overrides']));
      return !overrides.findLast((rule) => matchesGlob(rule.replace(/^!/, ''), here))?.startsWith('!');
    });
}

/** What marks the folder as untrusted. With no verdict yet, the host does not start before it has one. */
export function distrust({ site, files }: Pick<HostSetup, 'site' | 'files'>): SetValue | undefined {
  const { GEMINI_RESTRICTED_MODE: restricted, GEMINI_CLI_TRUST_WORKSPACE: trusted } = site.env;
  if (restricted === 'true') return { value: restricted, at: { keys: ['GEMINI_RESTRICTED_MODE'] } };
  if (trusted === 'false') return { value: trusted, at: { keys: ['GEMINI_CLI_TRUST_WORKSPACE'] } };
  const own = files.filter(({ scope }) => scope !== 'project');
  if (trusted === 'true' || strongest(own, 'security', 'folderTrust', 'enabled')?.value === false) return undefined;
  const path = site.env.GEMINI_CLI_TRUSTED_FOLDERS_PATH || join(userFolder(site), 'trustedFolders.json');
  const file = openReader(site, []).config({ path, scope: 'user', format: 'json' });
  const [[folder, level] = []] = Object.entries(file?.value ?? {})
    .filter(([each, value]) => isInside(value === 'TRUST_PARENT' ? dirname(each) : each, site.dir))
    .sort(([a], [b]) => b.length - a.length);
  return file && folder && level === 'DO_NOT_TRUST' ? { value: level, at: settingAt(file, [folder]) } : undefined;
}

/** In a folder that it does not trust, it runs not even the user's own hooks. */
export function hooksOff(setup: HostSetup): HooksOff | undefined {
  const untrusted = distrust(setup);
  if (untrusted) return hooksOffBy(untrusted);
  const enabled = strongest(setup.files, 'hooksConfig', 'enabled');
  const isManaged = ({ at }: SetValue) => setup.files.find(({ path }) => path === at.path)?.scope === 'managed';
  if (enabled?.value === false) return hooksOffBy(enabled, isManaged(enabled));
  // A hook with no name is switched off by its command.
  const named = valuesOf(setup.files, 'hooksConfig', 'disabled').find(({ value }) =>
    asTexts(value).some((command) => command.includes(' hook --host gemini-cli')),
  );
  return named && { ...hooksOffBy(named, isManaged(named)), reason: "hooksConfig.disabled names tare's hook" };
}
