import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { asText, asTexts } from '../../core/json.ts';
import { hooksOffBy, strongest } from '../reading/config-file.ts';
import { isInside, projectFolders, projectRoot } from '../reading/places.ts';
import { openReader } from '../reading/reader.ts';
import type { ConfigLocation, HooksOff, HostSetup, Scope, Site, ToolSearch } from '../setup.ts';
import { copilotHome } from './folders.ts';

/** It holds servers' tools back above 30 tools in all, and has 17 of its own. */
const MOST_TOOLS_SENT = 13;
const SEARCHING_OPENAI_MODELS = /gpt-(?:5\.[4-9]|[6-9])/;

export const userFolder = (site: Site): string => copilotHome(site.env);
export const rootOf = (site: Site): string => projectRoot(site) ?? site.dir;
export const freshStartFile = ({ site }: HostSetup): string => join(userFolder(site), 'hooks', 'tare-fresh-start.json');

export function locations(site: Site): ConfigLocation[] {
  const at = (scope: Scope, ...path: string[]): ConfigLocation => ({ path: join(...path), scope, format: 'json' });
  const serversAt = ['mcpServers'];
  const [user, root] = [userFolder(site), rootOf(site)];
  function serversIn(folder: string): ConfigLocation {
    const common = join(folder, '.mcp.json');
    return existsSync(common)
      ? { ...at('project', common), serversAt, shared: true }
      : { ...at('project', folder, '.github', 'mcp.json'), serversAt };
  }
  return [
    at('user', user, 'settings.json'),
    { ...at('user', user, 'mcp-config.json'), serversAt },
    at('project', root, '.github', 'copilot', 'settings.json'),
    at('local', root, '.github', 'copilot', 'settings.local.json'),
    ...projectFolders(site).map(serversIn),
  ];
}

/** Until then it starts none of the project's servers and hooks. */
export function isTrusted(site: Site): boolean {
  const path = join(userFolder(site), 'config.json');
  const state = openReader(site, []).config({ path, scope: 'user', format: 'json' });
  return asTexts(state?.value.trustedFolders).some((folder) => isInside(folder, site.dir));
}

/** The provider holds the tools back, so a provider of the user's own must speak the model's own API. */
export function findToolSearch({ site: { env }, files }: Pick<HostSetup, 'site' | 'files'>, model: string): ToolSearch {
  const isOwnProvider = Boolean(env.COPILOT_PROVIDER_BASE_URL);
  const canSearch = model.includes('claude')
    ? !isOwnProvider || env.COPILOT_PROVIDER_TYPE === 'anthropic'
    : SEARCHING_OPENAI_MODELS.test(model) && (!isOwnProvider || env.COPILOT_PROVIDER_WIRE_API === 'responses');
  if (!canSearch) return { state: 'absent' };
  // It ignores this key in a project's files.
  const usersFiles = files.filter(({ scope }) => scope === 'user');
  const choice = strongest(usersFiles, 'toolSearch');
  if (choice?.value !== false) return { state: 'on', aboveCount: MOST_TOOLS_SENT };
  return { state: 'off', setBy: { ...choice.at, reason: 'toolSearch is false', fix: 'Remove that setting.' } };
}

export const modelOf = ({ site, files }: Pick<HostSetup, 'site' | 'files'>): string | undefined =>
  site.env.COPILOT_PROVIDER_MODEL_ID || site.env.COPILOT_MODEL || asText(strongest(files, 'model')?.value);

export function hooksOff({ files }: HostSetup): HooksOff | undefined {
  const set = strongest(files, 'disableAllHooks');
  return set?.value === true ? hooksOffBy(set) : undefined;
}
