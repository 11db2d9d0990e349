import { join } from 'node:path';
import { asNumber, asObject, asText, asTexts } from '../../core/json.ts';
import { foldersUpward } from '../../core/locations.ts';
import { strongest } from '../reading/config-file.ts';
import { inHome, pathIdentity, resolveFrom } from '../reading/places.ts';
import { openReader, type Reader } from '../reading/reader.ts';
import type { ConfigFile, ConfigLocation, HooksOff, HostSetup, Scope, Site } from '../setup.ts';

type Settings = Pick<HostSetup, 'site' | 'files'>;

export const DEFAULT_TOOLS = ['read', 'bash', 'edit', 'write'];

export const userFolder = (site: Site): string =>
  site.env.PI_CODING_AGENT_DIR
    ? resolveFrom(site, site.dir, site.env.PI_CODING_AGENT_DIR)
    : inHome(site, '.pi', 'agent');

/** Only that of the working folder is read, and none above it. */
export const projectFolder = ({ dir }: Site): string => join(dir, '.pi');

export function locations(site: Site): ConfigLocation[] {
  const pair = (folder: string, scope: Scope): ConfigLocation[] => [
    { path: join(folder, 'settings.json'), scope, format: 'json' },
    { path: join(folder, 'mcp.json'), scope, format: 'json', serversAt: ['mcpServers'] },
  ];
  return [...pair(userFolder(site), 'user'), ...pair(projectFolder(site), 'project')];
}

const userFile = (site: Site, name: string) =>
  openReader(site, []).config({ path: join(userFolder(site), name), scope: 'user', format: 'json' });

/** The user's verdict on the project's own files. Undefined where it will ask, or skip them when it has no terminal. */
export function isTrusted({ site, files }: Settings): boolean | undefined {
  const verdicts = userFile(site, 'trust.json')?.value ?? {};
  const saved = foldersUpward(pathIdentity(site.dir))
    .map((folder) => verdicts[folder])
    .find((verdict) => typeof verdict === 'boolean');
  const own = files.filter(({ scope }) => scope === 'user');
  const usual = strongest(own, 'defaultProjectTrust')?.value;
  return saved ?? (usual === 'always' || usual === 'never' ? usual === 'always' : undefined);
}

export const activeFiles = (settings: Settings): ConfigFile[] =>
  settings.files.filter(({ scope }) => scope !== 'project' || isTrusted(settings) !== false);

/** Plain names replace the default tools, `+name` adds one and `-name` removes one. */
export function activeTools(settings: Settings): Set<string> {
  const given = strongest(activeFiles(settings), 'defaultTools')?.value;
  const entries = asTexts(given);
  const named = entries.filter((entry) => !/^[+-]/.test(entry));
  const replaces = named.length > 0 || (Array.isArray(given) && given.length === 0);
  const tools = new Set(replaces ? named : DEFAULT_TOOLS);
  for (const entry of entries) {
    if (entry.startsWith('+')) tools.add(entry.slice(1));
    if (entry.startsWith('-')) tools.delete(entry.slice(1));
  }
  return tools;
}

/** A model's entry in the user's own `models.json`. */
export const ownModel = (site: Site, model: string | undefined) =>
  Object.values(asObject(userFile(site, 'models.json')?.value.providers))
    .flatMap((provider) => [asObject(provider).models].flat().map(asObject))
    .find(({ id }) => id !== undefined && id === model);

/** The window is known only for a model of the user's own `models.json`. */
export function findModel(reader: Reader): Pick<HostSetup, 'model' | 'window'> {
  const model = reader.model ?? asText(strongest(activeFiles(reader), 'defaultModel')?.value);
  return { model, window: asNumber(ownModel(reader.site, model)?.contextWindow) };
}

export function hooksOff(setup: HostSetup, scope: 'user' | 'project'): HooksOff | undefined {
  if (scope === 'user' || isTrusted(setup) !== false) return undefined;
  const path = join(userFolder(setup.site), 'trust.json');
  return { path, reason: 'this project is not trusted', fix: 'Type /trust in pi.' };
}
