import type { ListedSummary, OwnLoad, Wording } from '../host.ts';
import { measuredLoad, measuredModel, switchesOf, tableOf } from '../own-load.ts';
import { strongest } from '../reading/config-file.ts';
import type { HostSetup, ListedFile } from '../setup.ts';
import { listing } from './files.ts';
import { toolName } from './folders.ts';
import MEASURED from './measured.json' with { type: 'json' };

/** Characters of skills that it describes. It only names the rest. */
const LISTING_LIMIT = 15_000;
/** Its tool for the search, and what it says before the tools' names. */
const SEARCH_TOKENS = 385;

/** Which model an account gets by default is the service's choice. */
export const [ASSUMED_MODEL = ''] = Object.keys(MEASURED.models);

function ownLoad(setup: HostSetup): OwnLoad[] {
  const table = tableOf(setup, MEASURED);
  const switches = switchesOf(table, {
    valueAt: (keys) => strongest(setup.files, ...keys)?.value,
    isOff: (kind, name) => kind === 'skill' && listing(setup, 'disabledSkills', name) !== undefined,
  });
  const { model = ASSUMED_MODEL } = setup;
  const isKnown = Object.keys(table.models).some((id) => model.includes(id));
  const nearest = model.includes('claude') ? ASSUMED_MODEL : /gpt-(?:5\.|[6-9])/.test(model) ? 'gpt-5.5' : model;
  return measuredLoad(table, measuredModel(table, isKnown ? model : nearest), switches);
}

function listings(files: readonly ListedFile[]): ListedSummary[] {
  let used = 0;
  return files.map(({ kind, name, description, scope }) => {
    if (kind === 'agent') return { text: `- **${name}**: ${description}\n` };
    const text = `<skill>\n  <name>${name}</name>\n  <description>${description}</description>\n  <location>${scope}</location>\n</skill>\n`;
    used += text.length;
    if (used <= LISTING_LIMIT) return { text };
    return { text: ` ${name},`, note: `only its name is sent, since skills take over ${LISTING_LIMIT} characters` };
  });
}

export const wording = (setup: HostSetup): Wording => ({
  own: () => ownLoad(setup),
  model: setup.model ?? ASSUMED_MODEL,
  schemaKey: 'parameters',
  tool: (server, { name, description, inputSchema: schema }) => ({
    name: toolName(server, name),
    description,
    inputSchema: { ...schema, type: 'object', properties: schema.properties ?? {} },
  }),
  alwaysLoads: (_tool, server) => server?.entry.deferTools === 'never',
  heldBack: (tools) => ({ texts: tools.map(({ tool }) => `- ${tool.name}\n`), around: SEARCH_TOKENS }),
  // It sends a server's instructions only as this summary, but for a few servers of its own choosing.
  server(server, instructions, deferred) {
    const [opening = ''] = instructions.trim().split(/\n\s*\n/, 1);
    const summary = opening && ` - ${opening.replace(/\s+/g, ' ')}`;
    return deferred ? `${server} MCP server${summary}. Tools prefixed with \`${server}-\`:\n` : '';
  },
  listings,
  listingLimit: LISTING_LIMIT,
  memory: (_file, text) => `<custom_instruction>\n${text}\n</custom_instruction>\n`,
});
