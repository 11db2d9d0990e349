// The tool objects of OpenAI's Agents SDK, LangChain and the Claude Agent SDK, in tare's own form.
import * as z from 'zod';
import { type JsonObject, stringifyJson } from '../../core/json.ts';
import { readInputSchema } from './schema.ts';
import type { ToolContext } from './types.ts';

interface AgentsTool {
  description: string;
  parameters: object;
  invoke(runContext: object, input: string, details: object): Promise<unknown>;
  needsApproval(runContext: object, input: unknown): Promise<boolean>;
  isEnabled?(runContext: object): Promise<boolean>;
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
  inputSchema: z.ZodRawShape;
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
      return typeof output === 'string' && output.startsWith(AGENTS_FAILURE) ? new Error(output) : output;
    },
  };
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
    execute: (args: unknown, { signal }: ToolContext) => tool.invoke(args, { signal }),
  };
}

const ofClaudeAgent = (tool: ClaudeAgentTool) => ({
  description: tool.description,
  inputSchema: z.object(tool.inputSchema),
  effect: tool.annotations?.readOnlyHint ? 'read' : 'write',
  execute: (args: unknown, { signal }: ToolContext) => tool.handler(args, { signal }),
});

/** Gives any other value back as it is. */
export async function inOwnForm(tool: unknown): Promise<unknown> {
  if (isAgentsTool(tool)) return ofAgents(tool);
  if (isLangChainTool(tool)) return ofLangChain(tool);
  return isClaudeAgentTool(tool) ? ofClaudeAgent(tool) : tool;
}
