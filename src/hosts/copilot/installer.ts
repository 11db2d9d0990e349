import { basename } from 'node:path';
import { asNumber, stringifyJson } from '../../core/json.ts';
import { commandAndArgs, envTable, type HostInstaller, SIGNS_IN } from '../installer.ts';
import { hookFiles } from './folders.ts';
import { freshStartFile, isTrusted, rootOf } from './settings.ts';

export const copilotInstaller: HostInstaller = {
  command: commandAndArgs,
  environment: envTable((name) => `\${${name}:-}`),
  hostOnlyKeys: { oauth: SIGNS_IN, oauthClientId: SIGNS_IN, oidc: SIGNS_IN },
  keepsDirect: ({ path }) =>
    basename(path) === '.mcp.json'
      ? "Claude Code reads that file too, and its rules on the server would not reach a gateway of Copilot CLI's"
      : undefined,
  timeoutsOf: ({ entry }) => ({ call: asNumber(entry.timeout) }),
  settings: (_servers, { call }) => ({ tools: ['*'], timeout: call }),
  notes: () => ['Rules that you pass as --allow-tool or --deny-tool name the servers, and will not reach the gateway.'],
  hooks: {
    file: ({ site }, scope) => hookFiles(site.env, rootOf(site))[scope],
    freshStartFile,
    note: ({ site }, scope) =>
      scope === 'project' && !isTrusted(site)
        ? 'Copilot CLI runs these hooks only once you trust the folder, which it asks at its start. Until then no rule holds, and `copilot -p` does not say so.'
        : undefined,
  },
  allowlist: {
    file: '.github/mcp.json',
    inEntries: true,
    asks: false,
    serialize: (servers) =>
      stringifyJson(
        { mcpServers: Object.fromEntries(servers.map(({ server, allowed }) => [server, { tools: allowed }])) },
        2,
      ),
  },
};
