import { isObject, type Json, type JsonObject, tryParseJson } from './json.ts';

/** `server.tool`. A server's name may hold dots too, so look an id up; never split it. */
export type ToolId = string;
export type Effect = 'read' | 'write' | 'irreversible';
export type Expose = 'auto' | 'static' | 'native' | 'search' | 'code';

/** A tool as MCP lists it. Fields that tare does not know are kept. */
export interface ToolDefinition extends JsonObject {
  name: string;
  description?: string;
  inputSchema: JsonObject;
  outputSchema?: JsonObject;
  annotations?: JsonObject;
  _meta?: JsonObject;
}

/** What one server offers. */
export interface ServerCatalog {
  server: string;
  tools: readonly ToolDefinition[];
  instructions?: string;
  /** The capabilities that it declared, where known. */
  capabilities?: JsonObject;
  /** Whether it has prompts, which a person types as commands. Many servers declare them and have none. */
  hasPrompts?: boolean;
  /** Names of tools that it once listed without `readOnlyHint`. They stay writes. */
  seenAsWrite?: readonly string[];
}

/** What a program's own tool has beyond its definition. */
export interface InProcessTool extends ArgumentChecks {
  /** Where the config does not say. */
  effect: Effect;
  /** Its framework's limit on a call, which holds beside the config's. */
  timeoutMs?: number;
  run(args: JsonObject, context: { caller: Caller; run?: string; signal: AbortSignal }): Promise<ToolResult>;
}

/** What a program's own tool, or a module's, says of a call before it runs. */
export interface ArgumentChecks {
  /** What its own schema finds wrong with arguments that its JSON Schema has passed. */
  faultsOf(args: JsonObject): Promise<string[]>;
  needsApproval(args: JsonObject): Promise<boolean>;
}

/** A program's own tools, as a server. */
export interface InProcessCatalog extends ServerCatalog {
  /** As a server's setting: without it, the tools are listed under their bare names. */
  prefix: boolean;
  inProcess: ReadonlyMap<string, InProcessTool>;
}

/** A server's tool, with what the config says of it. */
export interface Tool {
  id: ToolId;
  server: string;
  /** The name that a host sees. */
  wireName: string;
  /** As the server gave it; arguments are validated against this. */
  definition: ToolDefinition;
  /** The wording that a model sees, after `description` and `detail`. */
  description: string;
  detail: 'full' | 'brief';
  effect: Effect;
  scope: string;
  /** For `tare call` only. */
  manual: boolean;
  inProcess?: InProcessTool;
  checks?: ArgumentChecks;
}

export interface Caller {
  id: string;
  role?: string;
  scopes: ReadonlySet<string> | 'all';
  /** The tools that its program brings. They join the servers' in its catalog, where its role and scopes bind them. */
  ownTools?: readonly InProcessCatalog[];
}

export interface ToolResult extends JsonObject {
  content: JsonObject[];
  structuredContent?: Json;
  isError?: boolean;
  _meta?: JsonObject;
}

export const textResult = (text: string, meta?: JsonObject): ToolResult => ({
  content: [{ type: 'text', text }],
  ...(meta && { _meta: meta }),
});

export const errorResult = (text: string, meta?: JsonObject): ToolResult => ({
  ...textResult(text, meta),
  isError: true,
});

/** A result's text blocks, a line break between each two. */
export const textOf = (result: ToolResult): string =>
  result.content.flatMap(({ type, text }) => (type === 'text' && typeof text === 'string' ? text : [])).join('\n');

/** A result as programs and rules see it: its `structuredContent`, else its text parsed as JSON, else its text. */
export function resultValue(result: ToolResult): Json {
  if (result.structuredContent !== undefined) return result.structuredContent;
  const text = textOf(result);
  const parsed = tryParseJson(text);
  return parsed === undefined ? text : parsed;
}

/** The gateway's own tools. */
export const OWN_TOOLS = [
  'search_tools',
  'call_tool',
  'call_readonly_tool',
  'run_code',
  'start_flow',
  'read_result',
] as const;

/** MCP Apps lets a server keep a tool for its own user interface. */
export function isForAppOnly({ _meta }: ToolDefinition): boolean {
  const visibility = isObject(_meta?.ui) ? _meta.ui.visibility : undefined;
  return Array.isArray(visibility) && !visibility.includes('model');
}
