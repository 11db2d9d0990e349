import { asNumber } from '../../core/json.ts';
import type { HistoryHabits, OwnLoad, RequestFacts, Wording } from '../host.ts';
import { measuredLoad, measuredModel, switchesOf, tableOf } from '../own-load.ts';
import { skillElement } from '../plain-wording.ts';
import { strongest } from '../reading/config-file.ts';
import type { HostSetup } from '../setup.ts';
import { OWN_PROMPT } from './files.ts';
import MEASURED from './measured.json' with { type: 'json' };
import { exposes, exposureOf, isDirect } from './servers.ts';
import { activeFiles, activeTools, DEFAULT_TOOLS } from './settings.ts';

const COMPACTION_RESERVE = 16_384;
const CONNECTING = 'connecting: its tools are not listed yet; a call to one by name waits for it';

const legal = (name: string) => name.replace(/\W/g, '_');
export const toolName = (server: string, tool: string): string => `mcp__${legal(server)}__${legal(tool)}`;

const running = ({ servers }: HostSetup) => servers.filter(({ off }) => !off);

/** A server with no entry, such as one of saved tools, has the default exposure. */
function hasCodeMode(setup: HostSetup, { defers, hasServers }: Omit<RequestFacts, 'hasResources'>): boolean {
  const servers = running(setup);
  const byDefault = defers && hasServers && servers.every(isDirect);
  return byDefault || activeTools(setup).has('codemode') || servers.some((server) => exposes(server, 'codemode'));
}

function ownLoad(setup: HostSetup, request: RequestFacts): OwnLoad[] {
  const table = tableOf(setup, MEASURED);
  const tools = activeTools(setup);
  const switches = switchesOf(table, {
    valueAt: (keys) => strongest(activeFiles(setup), ...keys)?.value,
    isOff: (_kind, name) => DEFAULT_TOOLS.includes(name) && !tools.has(name),
    on: {
      ...Object.fromEntries([...tools].map((name) => [name, true])),
      codemode: hasCodeMode(setup, request),
      'tool search': tools.has('tool_search') || running(setup).some((server) => exposes(server, 'deferred')),
      resources: request.hasResources && running(setup).some((server) => exposes(server, 'direct')),
      'base instructions': setup.memory.some(({ role }) => role === OWN_PROMPT),
    },
  });
  return measuredLoad(table, measuredModel(table, setup.model), switches);
}

export function historyHabits(setup: HostSetup): HistoryHabits {
  const setting = (key: string) => strongest(activeFiles(setup), 'compaction', key)?.value;
  const reserve = asNumber(setting('reserveTokens')) ?? COMPACTION_RESERVE;
  const { window = 0 } = setup;
  return {
    compactsAt: setting('enabled') !== false && window > reserve ? window - reserve : undefined,
    cacheLifetime: setup.site.env.PI_CACHE_RETENTION === 'long' ? '1h' : undefined,
  };
}

export function wording(setup: HostSetup): Wording {
  const entryOf = (name: string) => setup.servers.find((server) => server.name === name);
  const allDirect = running(setup).every(isDirect);
  return {
    own: (request) => ownLoad(setup, request),
    headings: { instructions: 30, skill: 72, memory: 17 },
    schemaKey: 'parameters',
    tool: (server, { name, description, inputSchema }) => ({
      name: toolName(server, name),
      description,
      inputSchema: { ...inputSchema, type: 'object', properties: inputSchema.properties ?? {} },
    }),
    // It says of each tool how a script calls it.
    addedToEachTool: hasCodeMode(setup, { defers: false, hasServers: true }) ? 32 : 0,
    alwaysLoads: ({ name }, server) => !allDirect && server !== undefined && exposureOf(server, name) === 'direct',
    // It lists a server when the first prompt is sent, by which time few have connected.
    server(server, _instructions, deferred) {
      const entry = entryOf(server);
      const isListed = deferred && (allDirect || !entry || !isDirect(entry));
      return isListed ? `- mcp__${legal(server)} (${CONNECTING})\n` : '';
    },
    listings: (listed) => listed.map((file) => ({ text: skillElement(file) })),
    memory: ({ path, role }, text) =>
      role ? `${text}\n` : `<project_instructions path="${path}">\n${text}\n</project_instructions>\n\n`,
  };
}
