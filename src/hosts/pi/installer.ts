import { join } from 'node:path';
import { sha256 } from '../../core/crypto.ts';
import { asNumber, stringifyJson } from '../../core/json.ts';
import { commandAndArgs, envTable, type HostInstaller, type ServerAllowance, SIGNS_IN } from '../installer.ts';
import { extensionText } from './extension.ts';
import { preselectExtensionText } from './preselect-extension.ts';
import { isDirect } from './servers.ts';
import { isTrusted, projectFolder, userFolder } from './settings.ts';

const DEFAULT_TIMEOUT_SECONDS = 60;
const DIRECT = { exposure: 'direct' };

function serializeExposure(servers: readonly ServerAllowance[]): string {
  const entries = servers.map(({ server, allowed }) => [
    server,
    { exposure: 'hidden', toolExposure: Object.fromEntries(allowed.map((tool) => [tool, 'direct'])) },
  ]);
  return stringifyJson({ mcpServers: Object.fromEntries(entries) }, 2);
}

export const piInstaller: HostInstaller = {
  command: commandAndArgs,
  environment: envTable(),
  disabled: () => ({ enabled: false }),
  hostOnlyKeys: { oauth: SIGNS_IN, auth: SIGNS_IN },
  timeoutsOf: ({ entry }) => ({ call: 1000 * (asNumber(entry.timeout) ?? DEFAULT_TIMEOUT_SECONDS) }),
  settings: (servers, { call }) => ({
    timeout: Math.ceil(call / 1000),
    ...(servers.length > 0 && servers.every(isDirect) && DIRECT),
  }),
  directEntry: DIRECT,
  runsUnasked: () => true,
  approve: () => ({}),
  hooks: {
    file: ({ site }, scope) => join(scope === 'user' ? userFolder(site) : projectFolder(site), 'extensions', 'tare.js'),
    note: (setup, scope) =>
      scope === 'project' && !isTrusted(setup)
        ? 'pi loads this extension only once you trust the project: type /trust in pi. Until then no rule holds, and `pi -p` does not say so.'
        : undefined,
    plugin: extensionText,
    subfoldersFile: ({ site }, root) =>
      join(userFolder(site), 'extensions', `tare-${sha256(root).slice(0, 8)}.subfolders.js`),
    preselection: preselectExtensionText,
  },
  allowlist: { file: '.pi/mcp.json', inEntries: true, asks: false, serialize: serializeExposure },
};
