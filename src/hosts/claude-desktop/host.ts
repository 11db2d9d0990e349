import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { platformConfigFolder } from '../../core/locations.ts';
import type { Host } from '../host.ts';
import { plainWording } from '../plain-wording.ts';
import { plainServers } from '../reading/servers.ts';
import { plainText } from '../reading/templates.ts';
import type { Site } from '../setup.ts';

const toolName = (server: string, tool: string) => `${server}:${tool}`;

/** The install from the Microsoft Store keeps its files in a folder of its package. */
function configFolders({ env, platform }: Site): string[] {
  const packages = platform === 'win32' && env.LOCALAPPDATA ? join(env.LOCALAPPDATA, 'Packages') : '';
  const names = existsSync(packages) ? readdirSync(packages).filter((name) => name.startsWith('Claude_')) : [];
  return [platformConfigFolder(env, platform), ...names.map((name) => join(packages, name, 'LocalCache', 'Roaming'))];
}

/** From its documentation. Its skills, memory and connectors are kept in the account, out of reach. */
export const claudeDesktop: Host = {
  id: 'claude-desktop',
  name: 'Claude Desktop',
  locations: (site) =>
    configFolders(site).map((folder) => ({
      path: join(folder, 'Claude', 'claude_desktop_config.json'),
      scope: 'user',
      format: 'json',
      serversAt: ['mcpServers'],
    })),
  marks: () => [],
  find: (reader) => ({ servers: plainServers(reader, plainText) }),
  unsetVariable: 'literal',
  passesEnvironment: 'none',
  hidesUnticked: true,
  toolName,
  wording: () => plainWording(toolName),
  loadInstaller: async () => (await import('./installer.ts')).claudeDesktopInstaller,
};
