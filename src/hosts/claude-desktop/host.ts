import { join } from 'node:path';
import { platformConfigFolder } from '../../core/locations.ts';
import type { Host } from '../host.ts';
import { plainWording } from '../plain-wording.ts';
import { plainServers } from '../reading/servers.ts';
import { plainText } from '../reading/templates.ts';

const toolName = (server: string, tool: string) => `${server}:${tool}`;

/** From its documentation. Its skills, memory and connectors are kept in the account, out of reach. */
export const claudeDesktop: Host = {
  id: 'claude-desktop',
  name: 'Claude Desktop',
  locations: ({ env, platform }) => [
    {
      path: join(platformConfigFolder(env, platform), 'Claude', 'claude_desktop_config.json'),
      scope: 'user',
      format: 'json',
      serversAt: ['mcpServers'],
    },
  ],
  marks: () => [],
  find: (reader) => ({ servers: plainServers(reader, plainText) }),
  unsetVariable: 'literal',
  passesEnvironment: 'none',
  toolName,
  wording: () => plainWording(toolName),
  loadInstaller: async () => (await import('./installer.ts')).claudeDesktopInstaller,
};
