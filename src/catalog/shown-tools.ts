import type { Config } from '../config/load.ts';
import { type ListingSettings, listingSettings, toolEntries } from '../config/lookup.ts';
import type { Role } from '../config/sections/roles.ts';
import { sha256 } from '../core/crypto.ts';
import { matchesList } from '../core/globs.ts';
import { groupBy } from '../core/group-by.ts';
import { type JsonObject, stringifyJson } from '../core/json.ts';
import type { Expose, ServerCatalog, Tool, ToolDefinition, ToolId } from '../core/tools.ts';
import type { TokenCounter } from '../tokens/budget/budget-counter.ts';
import { modelText } from './definitions.ts';
import { ALWAYS_LOAD, type GatewayToolName, gatewayToolDefinitions } from './gateway-tools.ts';
import { byCodeUnits, headedInstructions } from './prose.ts';
import { listedSchema } from './schema/listed.ts';
import { minify } from './schema/minify.ts';
import { serverWithTopics } from './server-topics.ts';

export interface ShownToolsRequest {
  config: Config;
  role?: string;
  /** The caller's tools: in its role, within its scopes, and none manual. */
  tools: readonly Tool[];
  servers: readonly ServerCatalog[];
  /** Tools that a flow's step brings. They are never listed. */
  gated?: ReadonlySet<ToolId>;
  skills?: readonly { name: string; summary: string }[];
  tokenCounter: TokenCounter;
}

/** What one caller is shown. */
export interface ShownTools {
  /** Equal hashes mean equal bytes. */
  hash: string;
  /** The mode in force, so never `auto`. */
  expose: Exclude<Expose, 'auto'>;
  /** The gateway's own tools, then `listed`. */
  definitions: ToolDefinition[];
  /** Those of the servers that have a listed tool. Other servers' come with a search. */
  instructions?: string;
  listed: Tool[];
  /** All the caller's other tools, gated ones too. */
  onDemand: Tool[];
  /** The names of the gateway's own tools that are listed. */
  own: ReadonlySet<string>;
  /** Set where the skills' summaries are over their half of the budget, and so left to a search. */
  hidesSkills?: boolean;
}

type Layout = Pick<ShownTools, 'expose' | 'definitions' | 'instructions' | 'listed' | 'own'>;

interface Plan extends ShownToolsRequest {
  settings: ListingSettings;
  /** What read_skill says of the skills. Absent where it is not listed. */
  skillsText?: string;
  /** The tools that the role lists under `tools`. */
  chosen: ReadonlySet<Tool>;
  define(tool: Tool): ToolDefinition;
}

/** Ordinary definitions have about four characters a token, so a text this much longer is all but surely too long. */
const CHARACTERS_PAST_BUDGET = 8;
const LEAST_TOKENS_OF_A_TOOL = 10;
/** A server's topics cost about ten tokens on every turn. */
const MOST_SERVERS_WITH_TOPICS = 40;

/** The server's hints, but for where the config or the tool's past says otherwise. */
function annotationsOf({ definition: { annotations }, effect }: Tool): JsonObject | undefined {
  if (effect === 'irreversible') return { ...annotations, readOnlyHint: false, destructiveHint: true };
  const readOnlyHint = effect === 'read';
  return readOnlyHint === (annotations?.readOnlyHint === true) ? annotations : { ...annotations, readOnlyHint };
}

export function listedDefinition(tool: Tool, config: Config, settings: ListingSettings): ToolDefinition {
  // `execution` offers tasks, which the gateway does not relay.
  const { outputSchema, execution: _, description: _given, ...rest } = tool.definition;
  const passesWhole = settings.resultBudget === 'off' && !toolEntries(config, tool.id).some(([, { after }]) => after);
  const annotations = annotationsOf(tool);
  return {
    ...rest,
    name: tool.wireName,
    ...(tool.description !== '' && { description: tool.description }),
    inputSchema: listedSchema(tool, settings.refs),
    ...(passesWhole && outputSchema?.type === 'object' && { outputSchema: minify(outputSchema) }),
    ...(annotations && { annotations }),
  };
}

function ownToolsOf({ config, settings, skillsText }: Plan, expose: ShownTools['expose']): Set<GatewayToolName> {
  const own = new Set<GatewayToolName>();
  if (expose === 'search') own.add('search_tools').add('call_tool').add('call_readonly_tool');
  if (expose === 'code') own.add('search_tools');
  if (expose === 'code' || settings.code) own.add('run_code');
  if (config.flows.size > 0) own.add('start_flow').add('call_tool');
  if (settings.resultBudget !== 'off') own.add('read_result');
  if (skillsText) own.add('read_skill');
  return own;
}

export function instructionsFor(listed: readonly Tool[], servers: readonly ServerCatalog[]): string {
  const shown = new Set(listed.map(({ server }) => server));
  return servers
    .filter(({ server, instructions }) => shown.has(server) && instructions?.trim())
    .sort((a, b) => byCodeUnits(a.server, b.server))
    .map(({ server, instructions }) => headedInstructions(server, instructions))
    .join('\n\n');
}

/** The instructions that preselected tools bring: those of their servers that the list does not have. */
export function addedInstructions(
  { listed }: Pick<ShownTools, 'listed'>,
  added: readonly Tool[],
  servers: readonly ServerCatalog[],
): string {
  const known = new Set(listed.map(({ server }) => server));
  return instructionsFor(
    added.filter(({ server }) => !known.has(server)),
    servers,
  );
}

function describedServers({ tools, config }: Plan): string[] {
  const servers = [...groupBy(tools, ({ server }) => server)].sort(([a], [b]) => byCodeUnits(a, b));
  return servers.map(([server, its]) =>
    serverWithTopics(
      server,
      servers.length > MOST_SERVERS_WITH_TOPICS ? [] : its,
      config.servers.get(server)?.description,
    ),
  );
}

function layOut(plan: Plan, expose: ShownTools['expose'], listed: Tool[]): Layout {
  const own = ownToolsOf(plan, expose);
  const hasChoices = [...plan.config.flows.values()].some(({ steps }) =>
    steps.some(({ next }) => next?.some(({ choice }) => choice)),
  );
  const servers = own.has('search_tools') ? describedServers(plan) : [];
  const theirs = listed.map((tool) => {
    const definition = plan.define(tool);
    const staysLoaded = expose !== 'static' && plan.chosen.has(tool);
    return staysLoaded ? { ...definition, _meta: { ...definition._meta, ...ALWAYS_LOAD } } : definition;
  });
  const definitions = [
    ...gatewayToolDefinitions({
      listed: own,
      servers,
      flows: [...plan.config.flows.keys()],
      skills: plan.skillsText,
      hasChoices,
    }),
    ...theirs,
  ];
  const instructions = instructionsFor(listed, plan.servers);
  return { expose, definitions, listed, own, ...(instructions && { instructions }) };
}

const fits = ({ tokenCounter, settings }: Plan, text: string) =>
  tokenCounter.fits(text, settings.budget, { remember: true });

/** What a budget counts: the definitions as hosts send them to a model, and the instructions. */
export const listingText = ({ definitions, instructions = '' }: Layout): string =>
  `[${definitions.map(modelText).join(',')}]${instructions}`;

const layoutFits = (plan: Plan, layout: Layout) => fits(plan, listingText(layout));

/** Looks at no more tools than it takes to pass the budget, so that a large catalog starts as fast as a small one. */
async function overflows(plan: Plan, tools: readonly Tool[], textOf: (tool: Tool) => string): Promise<boolean> {
  let text = '';
  let checkAt = plan.settings.budget * CHARACTERS_PAST_BUDGET;
  for (const tool of tools) {
    text += `${textOf(tool)},`;
    if (text.length < checkAt) continue;
    if (!(await fits(plan, text))) return true;
    checkAt = text.length * 2;
  }
  return false;
}

/** The static list where it fits. Names and descriptions alone often show that it cannot, with no schema minified. */
async function staticWithinBudget(plan: Plan, tools: Tool[]): Promise<Layout | undefined> {
  const wording = ({ wireName, description }: Tool) => modelText({ name: wireName, description, inputSchema: {} });
  if (await overflows(plan, tools, wording)) return undefined;
  if (await overflows(plan, tools, (tool) => modelText(plan.define(tool)))) return undefined;
  const layout = layOut(plan, 'static', tools);
  return tools.length === 0 || (await layoutFits(plan, layout)) ? layout : undefined;
}

/** As many of the role's tools as fit beside search: first those that it names outright, and the smallest first. */
async function searchWithinBudget(plan: Plan, wanted: Tool[], role: Role | undefined): Promise<Layout> {
  const bySize = wanted
    .map((tool) => ({ tool, size: modelText({ ...tool.definition, description: tool.description }).length }))
    .sort((a, b) => a.size - b.size)
    .map(({ tool }) => tool);
  const layoutOf = (tools: readonly Tool[]) => {
    const listed = new Set(tools);
    return layOut(
      plan,
      'search',
      wanted.filter((tool) => listed.has(tool)),
    );
  };
  const named = new Set(role?.tools);
  let kept: Tool[] = [];
  for (const outright of [true, false]) {
    const candidates = bySize.filter(({ id }) => named.has(id) === outright);
    const withFirst = (count: number) => [...kept, ...candidates.slice(0, count)];
    let within = 0;
    let over = Math.min(candidates.length, Math.ceil(plan.settings.budget / LEAST_TOKENS_OF_A_TOOL)) + 1;
    for (let count = over - 1; count > within; count = Math.floor((within + over) / 2)) {
      if (await layoutFits(plan, layoutOf(withFirst(count)))) within = count;
      else over = count;
    }
    kept = withFirst(within);
  }
  return layoutOf(kept);
}

async function chooseLayout(plan: Plan, role: Role | undefined): Promise<Layout> {
  const { expose } = plan.settings;
  const open = plan.tools.filter(({ id }) => !plan.gated?.has(id));
  const wanted = open.filter((tool) => plan.chosen.has(tool));
  if (expose === 'code') return layOut(plan, expose, []);
  if (expose !== 'auto') return layOut(plan, expose, expose === 'search' ? wanted : open);
  const whole = await staticWithinBudget(plan, open);
  if (whole) return whole;
  // With no role to choose by, a program's few tools stay listed beside the servers' many.
  const ofProgram = role ? [] : open.filter(({ inProcess }) => inProcess);
  const beside = ofProgram.length > 0 && layOut(plan, 'search', ofProgram);
  return beside && (await layoutFits(plan, beside)) ? beside : searchWithinBudget(plan, wanted, role);
}

async function describeSkills({ skills = [], tools, tokenCounter }: ShownToolsRequest, budget: number) {
  if (skills.length === 0 || tools.some(({ wireName }) => wireName === 'read_skill')) return {};
  const summaries = ['Skills:', ...skills.map(({ name, summary }) => `- ${name}: ${summary}`)].join('\n');
  if (await tokenCounter.fits(summaries, Math.floor(budget / 2), { remember: true })) return { skillsText: summaries };
  const skillsText = `There are ${skills.length} skills. Give keywords as the name to find the best for a task.`;
  return { skillsText, hidesSkills: true };
}

/** The tool list of one caller: a pure function of the catalog, the config, the role and the scopes. */
export async function planShownTools(request: ShownToolsRequest): Promise<ShownTools> {
  const { config } = request;
  const settings = listingSettings(config, request.role);
  const role = request.role === undefined ? undefined : config.roles.get(request.role);
  const tools = request.tools.toSorted((a, b) => byCodeUnits(a.id, b.id) || byCodeUnits(a.wireName, b.wireName));
  const isChosen = ({ id }: Tool) => role !== undefined && matchesList(role.tools, id);
  const defined = new Map<Tool, ToolDefinition>();
  const define = (tool: Tool) => {
    const definition = defined.get(tool) ?? listedDefinition(tool, config, settings);
    defined.set(tool, definition);
    return definition;
  };
  const { skillsText, hidesSkills } = await describeSkills(request, settings.budget);
  const plan = { ...request, skillsText, tools, settings, chosen: new Set(tools.filter(isChosen)), define };
  const layout = await chooseLayout(plan, role);
  const listed = new Set(layout.listed);
  const hash = sha256(stringifyJson([layout.definitions, layout.instructions]));
  return { ...layout, hash, hidesSkills, onDemand: tools.filter((tool) => !listed.has(tool)) };
}
