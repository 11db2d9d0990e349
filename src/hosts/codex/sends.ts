import { stringifyJson } from '../../core/json.ts';
import type { ListedSummary, Wording } from '../host.ts';
import { forAppsOnly } from '../plain-wording.ts';
import { withSlashes } from '../reading/places.ts';
import type { HostSetup, ListedFile } from '../setup.ts';
import { describesSkills, modelId, ownLoad, sendsOwnTool, windowOf } from './own-load.ts';
import { sentSchema } from './schema.ts';

const LONGEST_SUMMARY = 250;

/** The skill listing may take this share of the window, at four bytes a token. */
const LISTING_SHARE = 0.02;

const legal = (name: string) => name.replace(/\W/g, '_');
const namespaceOf = (server: string) => `mcp__${legal(server)}`;
export const toolName = (server: string, tool: string): string => `${namespaceOf(server)}__${legal(tool)}`;

function serverText(server: string, instructions: string, deferred: boolean): string {
  const name = namespaceOf(server);
  if (!deferred) return stringifyJson({ name, description: instructions || `Tools in the ${name} namespace.` });
  const [firstLine = ''] = instructions.trim().split('\n', 1);
  return `- ${name}${firstLine && `: ${firstLine.slice(0, LONGEST_SUMMARY)}`}\n`;
}

const listingTokens = (setup: HostSetup) => Math.floor(windowOf(setup) * LISTING_SHARE);

/** A skill's path is given from one of a few numbered roots, each of which is named once. */
function listings(setup: HostSetup, files: readonly ListedFile[]): ListedSummary[] {
  const described = describesSkills(setup);
  const sendsRoles = files.some(({ kind }) => kind === 'agent') && sendsOwnTool(setup, 'spawn_agent');
  const roots = new Set<string>();
  let left = listingTokens(setup);
  return files.map(({ kind, name, description, path }) => {
    if (kind === 'agent' && !sendsRoles) return { text: '', note: 'it stands in spawn_agent, which is not listed' };
    if (kind === 'agent') return { text: `${name}: {\n${description}\n}\n` };
    const [, root = '', rest = ''] =
      /^(.*?\/\.?(?:codex|agents)\/skills|.*\/skills)\/(.*)$/.exec(withSlashes(path)) ?? [];
    const line = `- ${name}: ${described ? `${description} ` : ''}(file: r${roots.size}/${rest})\n`;
    const text = roots.has(root) ? line : `- \`r${roots.size}\` = \`${root}\`\n${line}`;
    roots.add(root);
    left -= Math.ceil(Buffer.byteLength(text) / 4);
    return left >= 0 ? { text } : { text: '', note: 'the listing is full, so it is left out' };
  });
}

export function wording(setup: HostSetup): Wording {
  return {
    own: (request) => ownLoad(setup, request),
    model: modelId(setup),
    window: windowOf(setup),
    headings: { memory: 30, agent: 330 },
    schemaKey: 'parameters',
    tool: (_server, { name, description = '', inputSchema }) => ({
      name: legal(name),
      description,
      inputSchema: sentSchema(inputSchema),
    }),
    drops: forAppsOnly,
    server: serverText,
    listings: (files) => listings(setup, files),
    listingLimit: listingTokens(setup) * 4,
    memory: (_file, text) => `${text}\n\n`,
  };
}
