// What OpenCode 2 sends. Version 1 is in sends.ts.
import { searchUnlessAllDirect, staysDirect } from '../direct-servers.ts';
import type { OwnLoad, Wording } from '../host.ts';
import { measuredLoad, measuredModel, switchesOf, tableOf } from '../own-load.ts';
import { strongest } from '../reading/config-file.ts';
import type { ConfigFile, HostServer, HostSetup, ToolSearch } from '../setup.ts';
import { catalogueOf, escapeTags } from './code-mode.ts';
import MEASURED from './measured-2.json' with { type: 'json' };
import { modelFamily, toolName } from './sends.ts';
import { isDenied, isRemoved, permissions } from './settings.ts';

const isDirect = ({ entry }: HostServer) => entry.codemode === false;

export function findToolSearch(files: readonly ConfigFile[], servers: readonly HostServer[]): ToolSearch {
  const rules = permissions(files);
  const at = isRemoved(rules, 'execute') && rules.findLast(({ tool }) => tool === 'execute' || tool === '*')?.at;
  if (!at) return searchUnlessAllDirect(servers, 'codemode', isDirect);
  return { state: 'off', setBy: { ...at, reason: 'the tool execute is denied', fix: 'Allow `execute`.' } };
}

function ownLoad(setup: HostSetup): OwnLoad[] {
  const { model, files } = setup;
  const table = tableOf(setup, MEASURED);
  const rules = permissions(files);
  const switches = switchesOf(table, {
    valueAt: (keys) => strongest(files, ...keys)?.value,
    isOff(kind, name) {
      if (kind === 'tool') return isRemoved(rules, name);
      if (kind === 'skill') return isDenied(rules, 'skill', name);
      const isDisabled = strongest(files, 'agent', name, 'disable') ?? strongest(files, 'agents', name, 'disabled');
      return isDenied(rules, 'subagent', name) || isDisabled?.value === true;
    },
  });
  return measuredLoad(table, measuredModel(table, modelFamily(model)), switches);
}

export function wordingOfVersion2(setup: HostSetup): Wording {
  const entryOf = (name: string) => setup.servers.find((server) => server.name === name);
  return {
    own: () => ownLoad(setup),
    headings: { instructions: 24 },
    schemaKey: 'parameters',
    tool: (server, { name, description = '', inputSchema }) => ({
      name: toolName(server, name),
      description,
      inputSchema,
    }),
    alwaysLoads: (_tool, server) => staysDirect(setup, server, isDirect),
    heldBack: (tools) => catalogueOf(tools, !isRemoved(permissions(setup.files), 'opencode_models')),
    server(server, instructions, deferred) {
      if (instructions === '') return '';
      const inCode = deferred && !staysDirect(setup, entryOf(server), isDirect);
      const how = inCode ? `Use tools from this server through \`execute\` under \`tools["${server}"]\`.\n` : '';
      return escapeTags(`  <server name="${server}">\n${(how + instructions).replace(/^/gm, '    ')}\n  </server>\n`);
    },
    listings: (listed) =>
      listed.map(({ kind, name, description }) => ({
        text:
          kind === 'skill'
            ? `  <skill>\n    <id>${name}</id>\n    <name>${name}</name>\n    <description>${description}</description>\n  </skill>\n`
            : `- ${name}: ${description}\n`,
      })),
    memory: ({ path }, text) => `Instructions from: ${path}\n${text}\n`,
  };
}
