import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { serializeTable } from '../../config/edit/toml.ts';
import { asObject, type Json } from '../../core/json.ts';
import { commandAndArgs, envTable, type HostInstaller, type ServerAllowance, SIGNS_IN } from '../installer.ts';
import { valuesOf } from '../reading/config-file.ts';
import { openReader } from '../reading/reader.ts';
import { keyOf } from '../reading/servers.ts';
import type { HostSetup } from '../setup.ts';
import { codexHome, managedFolder } from './settings.ts';

const fromSeconds = (value: Json | undefined) => (typeof value === 'number' ? value * 1000 : undefined);

const serializeServer = ({ server, allowed, asked }: ServerAllowance) => [
  serializeTable(['mcp_servers', server], { enabled_tools: [...allowed] }),
  ...asked.map((tool) => serializeTable(['mcp_servers', server, 'tools', tool], { approval_mode: 'prompt' })),
];

const hooksFile = ({ site }: HostSetup, scope: 'user' | 'project') =>
  join(scope === 'user' ? codexHome(site) : join(site.dir, '.codex'), 'hooks.json');

/** It keeps the person's verdict on each hook under `FILE:event:group:entry`. */
const isGateTrusted = ({ files }: HostSetup, path: string) =>
  valuesOf(files, 'hooks', 'state')
    .flatMap(({ value }) => Object.entries(asObject(value)))
    .filter(([key]) => key.startsWith(`${path}:pre_tool_use:`))
    .some(([, state]) => asObject(state).trusted_hash !== undefined && asObject(state).enabled !== false);

export const codexInstaller: HostInstaller = {
  command: commandAndArgs,
  environment: (env) => ({ ...(env.passed.length > 0 && { env_vars: [...env.passed] }), ...envTable()(env) }),
  disabled: () => ({ enabled: false }),
  hostOnlyKeys: {
    oauth: SIGNS_IN,
    oauth_resource: SIGNS_IN,
    scopes: SIGNS_IN,
    auth: SIGNS_IN,
    http_headers_helper: 'the host runs its http_headers_helper',
    environment_id: 'the host runs it in another environment',
  },
  timeoutsOf: ({ entry, startTimeoutMs }) => ({ call: fromSeconds(entry.tool_timeout_sec), start: startTimeoutMs }),
  settings: (servers, { call, start }) => ({
    startup_timeout_sec: Math.ceil(start / 1000),
    tool_timeout_sec: Math.ceil(call / 1000),
    ...(servers.some(({ entry }) => entry.required) && { required: true }),
    ...(servers.some(({ entry }) => entry.default_tools_approval_mode === 'writes') && {
      default_tools_approval_mode: 'writes',
    }),
  }),
  // `writes` asks unless the tool only reads. Whoever sets it on one tool takes that tool for a write.
  callRules: (server) =>
    Object.entries(asObject(server.entry.tools))
      .filter(([, own]) => asObject(own).approval_mode === 'writes')
      .map(([pattern]) => ({ ...keyOf(server, 'tools'), pattern, qualified: false, action: 'ask' })),
  approve: () => ({ entry: { default_tools_approval_mode: 'approve' } }),
  allowTools: (_slot, _setup, tools) => ({
    entry: { tools: Object.fromEntries(tools.map((tool) => [tool, { approval_mode: 'approve' }])) },
  }),
  toolMarks: {
    prefix: 'openai/',
    alwaysAsk: [],
    harmless: ['openai/toolInvocation/invoking', 'openai/toolInvocation/invoked'],
  },
  closed({ site }) {
    const path = join(managedFolder(site), 'requirements.toml');
    const file = openReader(site, []).config({ path, scope: 'managed', format: 'toml' });
    if (!file)
      return existsSync(path) ? `${path} cannot be read, and may allow only the servers that it names` : undefined;
    return file.value.mcp_servers === undefined ? undefined : `${path} allows only the servers that it names`;
  },
  knownProjects: ({ files }) => valuesOf(files, 'projects').flatMap(({ value }) => Object.keys(asObject(value))),
  hooks: {
    file: hooksFile,
    note: (setup, scope, isNew) =>
      isNew || !isGateTrusted(setup, hooksFile(setup, scope))
        ? 'Codex skips new hooks in silence until you trust them: start it, and trust them under /hooks.'
        : undefined,
  },
  allowlist: {
    file: '.codex/config.toml',
    inEntries: true,
    asks: true,
    serialize: (servers) => servers.flatMap(serializeServer).join('\n\n'),
  },
};
