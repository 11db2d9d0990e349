import { sumBy } from '../../core/amounts.ts';
import { asNumber, asText, asTexts } from '../../core/json.ts';
import { hasEarlierTokenizer } from '../../tokens/estimates/claude.ts';
import type { ListedSummary, Wording } from '../host.ts';
import { forAppsOnly } from '../plain-wording.ts';
import { isForUserOnly } from '../reading/listed.ts';
import type { HostSetup, ListedFile, Scope } from '../setup.ts';
import { OUTPUT_STYLE } from './output-style.ts';
import { modelId, ownLoad, windowOf } from './own-load.ts';
import { rejection, sentTool } from './schema.ts';
import { settingOf, skillOverride, variableOf } from './settings.ts';

const LONGEST_DESCRIPTION = 4096;
const LONGEST_LISTING = 1536;
/** Characters of the listing that the bundled skills take. */
const BUNDLED_SKILLS = 6320;

const legal = (name: string) => name.replace(/[^\w-]/g, '_');
export const toolName = (server: string, tool: string): string => `mcp__${legal(server)}__${legal(tool)}`;

function agentLine({ name, description, frontMatter }: ListedFile): string {
  const tools = asTexts(frontMatter.tools).join(', ') || 'All tools';
  return `- ${name}: ${description.replaceAll('\\n', '\n')} (Tools: ${tools})\n`;
}

/** A bundled skill that is switched off leaves its room to the others. */
function bundledCharacters(setup: HostSetup): number {
  const skills = ownLoad(setup).flatMap(({ parts = [] }) => parts.filter(({ skill }) => skill));
  const sum = (field: 'tokens' | 'everyTurn') => sumBy(skills, (part) => part[field]);
  return (BUNDLED_SKILLS * sum('everyTurn')) / (sum('tokens') || 1);
}

function listingLimit(setup: HostSetup): number {
  const charactersPerToken = hasEarlierTokenizer(modelId(setup)) ? 4 : 3;
  const share = asNumber(settingOf(setup, 'skillListingBudgetFraction')) ?? 0.01;
  const stated = Number(variableOf(setup, 'SLASH_COMMAND_TOOL_CHAR_BUDGET')?.value);
  const budget = stated || windowOf(setup) * charactersPerToken * share;
  return Math.max(0, Math.floor(budget - bundledCharacters(setup)));
}

/** Every name is listed. Descriptions share what is left of the budget, and one that does not fit is left out. */
function listings(setup: HostSetup, files: readonly ListedFile[], limit: number): ListedSummary[] {
  const longest = asNumber(settingOf(setup, 'skillListingMaxDescChars')) ?? LONGEST_LISTING;
  const skills = files.filter(({ kind }) => kind !== 'agent');
  let left = limit - sumBy(skills, ({ name }) => `- ${name}\n`.length);
  return files.map((file) => {
    if (file.kind === 'agent') return { text: agentLine(file) };
    const bare = `- ${file.name}\n`;
    if (!file.plugin && skillOverride(setup, file.name) === 'name-only') return { text: bare };
    const summary = [file.description, asText(file.frontMatter.when_to_use)]
      .filter(Boolean)
      .join(' - ')
      .slice(0, longest);
    const text = `- ${file.name}: ${summary}\n`;
    if (text.length - bare.length > left)
      return { text: bare, note: 'the listing is full, so its description is left out' };
    left -= text.length - bare.length;
    return { text: text.replaceAll('<', '&lt;').replaceAll('>', '&gt;') };
  });
}

/** What stands in brackets after a memory file's path. */
const MEMORY_LABELS: Partial<Record<Scope, string>> = {
  project: 'project instructions, checked into the codebase',
  local: "user's private project instructions, not checked in",
};

export function wording(setup: HostSetup): Wording {
  const limit = listingLimit(setup);
  return {
    own: (request) => ownLoad(setup, request),
    headings: { instructions: 24, memory: 45 },
    model: modelId(setup),
    window: windowOf(setup),
    schemaKey: 'input_schema',
    tool(server, tool) {
      const { description, inputSchema } = sentTool(tool);
      return { name: toolName(server, tool.name), description: description.slice(0, LONGEST_DESCRIPTION), inputSchema };
    },
    drops: (tool) => forAppsOnly(tool) ?? rejection(tool.inputSchema),
    heldBack: (tools) => ({ texts: tools.map(({ server, tool }) => `${toolName(server, tool.name)}\n`), around: 0 }),
    alwaysLoads: ({ _meta }, server) => _meta?.['anthropic/alwaysLoad'] === true || server?.entry.alwaysLoad === true,
    server: (server, instructions) => instructions && `## ${server}\n${instructions.slice(0, LONGEST_DESCRIPTION)}\n\n`,
    listings: (files) => listings(setup, files, limit),
    listingLimit: limit,
    hides: isForUserOnly,
    memory({ path, scope, role }, text) {
      if (role === OUTPUT_STYLE) return text;
      const label = MEMORY_LABELS[scope] ?? "user's private global instructions for all projects";
      return `Contents of ${path} (${label}):\n\n${text.trim()}\n\n`;
    },
  };
}
