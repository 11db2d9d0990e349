import type { JsonObject } from '../core/json.ts';
import { OWN_TOOLS, type ToolDefinition } from '../core/tools.ts';

const LISTED_IN_ORDER = [...OWN_TOOLS, 'read_skill'] as const;

export type GatewayToolName = (typeof LISTED_IN_ORDER)[number];

/** Keeps a tool out of a host's own tool search. */
export const ALWAYS_LOAD = { 'anthropic/alwaysLoad': true } as const;

export interface GatewayToolContext {
  /** The own tools that are listed together; each speaks only of those. */
  listed: ReadonlySet<GatewayToolName>;
  /** The servers that a search covers, each with what it is for. */
  servers: readonly string[];
  flows: readonly string[];
  /** What read_skill says of the skills. */
  skills?: string;
  /** Whether some step lets the model choose a branch. */
  hasChoices?: boolean;
}

interface ToolWording {
  description: string;
  properties: JsonObject;
  required?: string[];
  annotations: JsonObject;
}

const text = (description: string) => ({ type: 'string', description });
const sentences = (...parts: (string | false)[]) => parts.filter(Boolean).join(' ');

const LOCAL_READ = { readOnlyHint: true, openWorldHint: false };
const ANY_EFFECT = { readOnlyHint: false, destructiveHint: true, openWorldHint: true };

const TARGET = {
  name: text('Tool id, as server.tool'),
  // Said outright, since some hosts and APIs close an object that does not say so.
  arguments: { type: 'object', additionalProperties: true },
};

const flowFields = ({ flows }: GatewayToolContext) =>
  flows.length > 0 && {
    run: text('The run id from start_flow, for a call that is part of a flow'),
    confirm: text('The token that the first try of an irreversible call returned'),
  };

const WORDINGS: Record<GatewayToolName, (context: GatewayToolContext) => ToolWording> = {
  search_tools: ({ servers, listed }) => ({
    description: sentences(
      `Find tools of these servers: ${servers.join(', ') || 'none yet'}.`,
      'Search here before you conclude that something cannot be done.',
      `Gives signatures, best first, ready for ${listed.has('call_readonly_tool') ? 'call_tool' : 'run_code'}.`,
    ),
    properties: {
      query: text("Keywords for one action, or a tool's exact name for its whole definition"),
      server: text("Only this server. With no query, lists its tools' names"),
      limit: { type: 'integer', minimum: 1, description: 'Default 5' },
    },
    annotations: LOCAL_READ,
  }),
  call_tool: (context) => ({
    description: `Call a tool that ${[
      context.listed.has('search_tools') && 'search_tools found',
      context.flows.length > 0 && 'a step of a flow names',
    ]
      .filter(Boolean)
      .join(' or ')}, with the arguments of its signature.`,
    properties: { ...TARGET, ...flowFields(context) },
    required: ['name'],
    annotations: ANY_EFFECT,
  }),
  call_readonly_tool: (context) => ({
    description: 'Like call_tool, for tools marked [read] only. Prefer it for those: it changes nothing.',
    properties: { ...TARGET, ...(context.flows.length > 0 && { run: text('The run id, as for call_tool') }) },
    required: ['name'],
    annotations: { readOnlyHint: true, openWorldHint: true },
  }),
  run_code: (context) => ({
    description: sentences(
      'Run a program that calls tools, to chain calls or to filter large results: only what it returns or logs comes back.',
      'Call a tool as `await tools.server.tool(args)` or `await tools["my-server"]["my-tool"](args)`;',
      context.listed.has('search_tools')
        ? 'search_tools gives the signatures.'
        : 'the listed tool server__tool is tools.server.tool.',
      'A call gives its structured result, else its text parsed as JSON, else its text, and throws if it fails.',
      context.listed.has('read_result') && '`await readResult(handle)` gives a stored result.',
      '`csv.parse(text)` gives rows as objects whose values are all strings. There is no network, file system or import.',
    ),
    properties: {
      code: text('TypeScript or JavaScript: the body of an async function. End with `return`'),
      ...flowFields(context),
    },
    required: ['code'],
    annotations: ANY_EFFECT,
  }),
  start_flow: ({ flows, hasChoices }) => ({
    description: sentences(
      'Start a flow: a task whose steps must go in order, and whose tools are refused outside their step.',
      "Gives a run id with the first step's instructions and tools. Pass that id as `run` on each call of the flow.",
    ),
    properties: {
      name: { type: 'string', enum: [...flows] },
      run: text('A run that has started: shows its current step again'),
      done: text("With run: a step's id, only where that step tells you to"),
      ...(hasChoices && { choice: text('With done: one of the choices that the step offers') }),
    },
    required: ['name'],
    annotations: { readOnlyHint: false, destructiveHint: false, openWorldHint: false },
  }),
  read_skill: ({ skills }) => ({
    description: `Read a skill before a task that it covers, then the files that it names as you need them. ${skills}`,
    properties: { name: text("The skill's name"), file: text('A path inside the skill, such as references/api.md') },
    required: ['name'],
    annotations: LOCAL_READ,
  }),
  read_result: () => ({
    description: 'Read more of a result that was shortened. Prefer grep or query to paging through all of it.',
    properties: {
      handle: text('From the shortened result'),
      cursor: text('From the last page, to go on'),
      grep: text('A regular expression: gives only the lines that match'),
      query: text('JMESPath, for a JSON result'),
    },
    required: ['handle'],
    annotations: LOCAL_READ,
  }),
};

/** The definitions of the gateway's own tools, in one fixed order. */
export function gatewayToolDefinitions(context: GatewayToolContext): ToolDefinition[] {
  return LISTED_IN_ORDER.filter((name) => context.listed.has(name)).map((name) => {
    const { description, properties, required, annotations } = WORDINGS[name](context);
    const inputSchema = { type: 'object', properties, ...(required && { required }) };
    return { name, description, inputSchema, annotations, _meta: ALWAYS_LOAD };
  });
}
