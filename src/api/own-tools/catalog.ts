import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { messageOf, TareError } from '../../core/errors.ts';
import { isObject, type JsonObject } from '../../core/json.ts';
import type { Effect, InProcessCatalog, InProcessTool, ToolDefinition } from '../../core/tools.ts';
import { option, optionsCheck, type Warn } from '../options.ts';
import { inOwnForm } from './frameworks.ts';
import { lastYielded, reportsError, resultOf, resultOfModelOutput, resultOfThrown } from './result.ts';
import { readInputSchema } from './schema.ts';
import type { OwnTools } from './types.ts';

/** Tare's own form of a tool and the AI SDK's, as one. */
interface GivenTool {
  description?: string | ((options: { context: undefined }) => string);
  inputSchema: unknown;
  jsonSchema?: JsonObject;
  effect?: Effect;
  execute(args: unknown, context: object): unknown;
  needsApproval?: boolean | ((args: unknown, context: object) => unknown);
  toModelOutput?(call: object): JsonObject | Promise<JsonObject>;
}

/** What an AI SDK tool may also have. None of it limits a call, so tare can do without it. */
const UNREAD_FIELDS = [
  ...[
    'name',
    'title',
    'type',
    'metadata',
    '_meta',
    'outputSchema',
    'inputExamples',
    'strict',
    'deferLoading',
    'replay',
  ],
  ...['providerOptions', 'onInputStart', 'onInputDelta', 'onInputAvailable'],
];

const checkFields = optionsCheck<GivenTool & { contextSchema: never }>({
  description: z.union([z.string(), option.callback], 'expected text or a function').optional(),
  inputSchema: z.unknown().optional(),
  jsonSchema: option.object,
  effect: z.enum(['read', 'write', 'irreversible']).optional(),
  execute: option.callback,
  needsApproval: z.union([z.boolean(), option.callback], 'expected true, false or a function').optional(),
  toModelOutput: option.callback,
  contextSchema: z.never('tare has no context to give it. Let `execute` close over what it needs').optional(),
  ...Object.fromEntries(UNREAD_FIELDS.map((name) => [name, z.unknown().optional()])),
});

const canExecute = (tool: unknown): tool is GivenTool => typeof Object(tool).execute === 'function';

async function readTool(name: string, given: unknown, warn: Warn) {
  const { tool, timeoutMs } = canExecute(given) ? { tool: given, timeoutMs: undefined } : await inOwnForm(given);
  if (!canExecute(tool)) throw new Error('`execute` must be a function');
  // The other fields of a class's instance are its state.
  const isInstance = ![Object.prototype, null].includes(Object.getPrototypeOf(tool));
  checkFields(isInstance ? { effect: tool.effect, needsApproval: tool.needsApproval } : tool);
  const schema = await readInputSchema(tool.inputSchema, tool.jsonSchema).catch((cause) => {
    throw new Error(`\`inputSchema\` cannot be read: ${messageOf(cause)}`);
  });
  if (!schema.json) warn(`the model is not told the arguments of ${name}: give it a \`jsonSchema\` beside its schema`);

  async function typed(args: JsonObject): Promise<unknown> {
    const parsed = await schema.parse(args);
    if ('faults' in parsed) throw new Error(parsed.faults.join('; '));
    return parsed.value;
  }

  const execute: InProcessTool['run'] = async (args, { caller: { id, role, scopes }, run, signal }) => {
    const input = await typed(args);
    const caller = { id, role, scopes: scopes === 'all' ? undefined : [...scopes] };
    const ofAiSdk = { toolCallId: randomUUID(), messages: [], abortSignal: signal };
    const output = await lastYielded(await tool.execute(input, { signal, caller, run, ...ofAiSdk }));
    if (!tool.toModelOutput) return resultOf(output);
    const shown = await resultOfModelOutput(
      await tool.toModelOutput({ toolCallId: ofAiSdk.toolCallId, input, output }),
    );
    return reportsError(output) ? { ...shown, isError: true } : shown;
  };

  const description =
    typeof tool.description === 'function' ? tool.description({ context: undefined }) : tool.description;
  const definition: ToolDefinition = { name, description, inputSchema: schema.json ?? {} };
  const behaviour: InProcessTool = {
    effect: tool.effect ?? 'write',
    timeoutMs,
    async faultsOf(args) {
      const parsed = await schema.parse(args);
      return 'faults' in parsed ? parsed.faults : [];
    },
    async needsApproval(args) {
      if (typeof tool.needsApproval !== 'function') return Boolean(tool.needsApproval);
      return Boolean(await tool.needsApproval(await typed(args), { toolCallId: randomUUID(), messages: [] }));
    },
    run: (args, context) => execute(args, context).catch(resultOfThrown),
  };
  return { definition, behaviour };
}

function byName(server: string, given: unknown): [name: string, tool: unknown][] {
  if (isObject(given) && !canExecute(given)) return Object.entries(given);
  const named = Array.isArray(given) ? given.map((tool): [string, unknown] => [tool?.name, tool]) : undefined;
  if (named?.every(([name]) => typeof name === 'string') && new Map(named).size === named.length) return named;
  const reason = `the tools of "${server}" must be an object of tools, by name, or a list of tools with different names`;
  throw new TareError('usage', reason);
}

/** A program's tools as one server's catalog. Rejects with `usage`, naming the tool that cannot be used. */
export async function ownCatalog(server: string, given: OwnTools, warn: Warn): Promise<InProcessCatalog> {
  const tools: ToolDefinition[] = [];
  const inProcess = new Map<string, InProcessTool>();
  for (const [name, tool] of byName(server, given)) {
    const { definition, behaviour } = await readTool(name, tool, warn).catch((cause) => {
      throw new TareError('usage', `in the tool ${server}.${name}, ${messageOf(cause)}`, { cause });
    });
    tools.push(definition);
    inProcess.set(name, behaviour);
  }
  return { server, tools, inProcess, prefix: server !== 'host' };
}
