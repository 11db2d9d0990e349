// The tool objects of OpenAI's Agents SDK, LangChain and the Claude Agent SDK, in tare's own form.
import * as z from 'zod';
import { type JsonObject, stringifyJson } from '../../core/json.ts';
import { withImages } from './framework-images.ts';
import { readInputSchema } from './schema.ts';
import type { ToolContext } from './types.ts';

interface AgentsTool {
  description: string;
  parameters: object;
  invoke(runContext: object, input: string, details: object): Promise<unknown>;
  needsApproval(runContext: object, input: unknown): Promise<boolean>;
  isEnabled?(runContext: object): Promise<boolean>;
  timeoutMs?: number;
  inputGuardrails?: unknown[];
  outputGuardrails?: unknown[];
}

interface LangChainTool {
  description: string;
  schema: object;
  invoke(input: unknown, config: object): Promise<unknown>;
}

interface ClaudeAgentTool {
  description: string;
  inputSchema: Record<string, object>;
  annotations?: { readOnlyHint?: boolean };
  handler(args: unknown, extra: object): Promise<unknown>;
}

const has = (tool: unknown, method: string, field: string) =>
  typeof Object(tool)[method] === 'function' && field in Object(tool);
const isAgentsTool = (tool: unknown): tool is AgentsTool => has(tool, 'invoke', 'parameters');
const isLangChainTool = (tool: unknown): tool is LangChainTool => has(tool, 'invoke', 'schema');
const isClaudeAgentTool = (tool: unknown): tool is ClaudeAgentTool => has(tool, 'handler', 'inputSchema');

/** The SDK catches what a tool throws and returns this, with no other sign. It must not count as a success. */
const AGENTS_FAILURE = 'An error occurred while running the tool.';

function ofAgents(tool: AgentsTool) {
  if (tool.inputGuardrails?.length || tool.outputGuardrails?.length)
    throw new Error("its guardrails would not run. Write them as the config's rules");
  const runContext = { context: undefined };
  return {
    description: tool.description,
    inputSchema: tool.parameters,
    needsApproval: (args: unknown) => tool.needsApproval(runContext, args),
    async execute(args: unknown, { signal }: ToolContext) {
      if ((await tool.isEnabled?.(runContext)) === false) return new Error('This tool is not enabled.');
      const output = await tool.invoke(runContext, stringifyJson(args), { signal });
      return typeof output === 'string' && output.startsWith(AGENTS_FAILURE) ? new Error(output) : withImages(output);
    },
  };
}

/** A tool may give a whole `ToolMessage`, whose status is its only sign of a failure. */
function outputOfLangChain(output: unknown): unknown {
  const { type, status, content } = Object(output);
  if (type !== 'tool' || !has(output, 'toDict', 'tool_call_id')) return withImages(output);
  return status === 'error'
    ? new Error(typeof content === 'string' ? content : stringifyJson(content))
    : withImages(content);
}

/** `invoke` parses the arguments itself, so it gets them as they came: a transform must not run twice. */
async function ofLangChain(tool: LangChainTool) {
  const { json, parse } = await readInputSchema(tool.schema);
  async function validate(args: JsonObject) {
    const parsed = await parse(args);
    return 'faults' in parsed ? { issues: parsed.faults.map((message) => ({ message })) } : { value: args };
  }
  return {
    description: tool.description,
    inputSchema: { '~standard': { vendor: 'tare', validate } },
    jsonSchema: json,
    execute: async (args: unknown, { signal }: ToolContext) => outputOfLangChain(await tool.invoke(args, { signal })),
  };
}

/** The SDK takes the fields of an object in Zod 3 or 4, or the whole object. */
async function schemaOfFields(fields: Record<string, object>): Promise<unknown> {
  if ('~standard' in fields) return fields;
  const isZod4 = Object.values(fields).every((field) => '_zod' in field);
  return isZod4 ? z.object(fields) : (await import('zod/v3')).object(Object(fields));
}

const ofClaudeAgent = async (tool: ClaudeAgentTool) => ({
  description: tool.description,
  inputSchema: await schemaOfFields(tool.inputSchema),
  effect: tool.annotations?.readOnlyHint ? 'read' : 'write',
  execute: (args: unknown, { signal }: ToolContext) => tool.handler(args, { signal }),
});

/**
 * Gives any other value back as it is. The Agents SDK words a timeout as a success, so tare holds the same limit, and
 * its timer starts first.
 */
export async function inOwnForm(tool: unknown): Promise<{ tool: unknown; timeoutMs?: number }> {
  if (isAgentsTool(tool)) return { tool: ofAgents(tool), timeoutMs: tool.timeoutMs };
  if (isLangChainTool(tool)) return { tool: await ofLangChain(tool) };
  return { tool: isClaudeAgentTool(tool) ? await ofClaudeAgent(tool) : tool };
}
