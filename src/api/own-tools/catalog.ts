import { randomUUID } from 'node:crypto';
import { messageOf, TareError } from '../../core/errors.ts';
import { isObject, type JsonObject } from '../../core/json.ts';
import type { Effect, InProcessCatalog, InProcessTool, ToolDefinition } from '../../core/tools.ts';
import { checkOptions, oneOf, type Warn } from '../options.ts';
import { reportsError, resultOf, resultOfModelOutput } from './result.ts';
import { readInputSchema } from './schema.ts';
import type { OwnTools } from './types.ts';

/** Tare's own form of a tool and the AI SDK's, as one. */
interface GivenTool {
  description?: string;
  inputSchema: unknown;
  jsonSchema?: JsonObject;
  effect?: Effect;
  execute(args: unknown, context: object): unknown;
  needsApproval?: boolean | ((args: unknown, context: object) => unknown);
  toModelOutput?(call: object): JsonObject | Promise<JsonObject>;
}

const FIELDS = ['description', 'inputSchema', 'jsonSchema', 'effect', 'execute', 'needsApproval', 'toModelOutput'];

const canExecute = (tool: unknown): tool is GivenTool => typeof Object(tool).execute === 'function';
const streams = (value: unknown): value is AsyncIterable<unknown> => Symbol.asyncIterator in Object(value);

/** An AI SDK tool may yield its progress. The last value is its result. */
async function finalValue(returned: unknown): Promise<unknown> {
  if (!streams(returned)) return returned;
  let last: unknown;
  for await (const value of returned) last = value;
  return last;
}

async function readTool(name: string, tool: unknown, warn: Warn) {
  if (!canExecute(tool)) throw new Error('`execute` must be a function');
  // A tool often carries fields for the rest of its program, so only a near miss is worth a word.
  checkOptions(tool, FIELDS, { kinds: { effect: oneOf(['read', 'write', 'irreversible']) }, warn: () => {} });
  const schema = await readInputSchema(tool.inputSchema, tool.jsonSchema).catch((cause) => {
    throw new Error(`\`inputSchema\` cannot be read: ${messageOf(cause)}`);
  });
  if (!schema.json) warn(`the model is not told the arguments of ${name}: give it a \`jsonSchema\` beside its schema`);

  async function typed(args: JsonObject): Promise<unknown> {
    const parsed = await schema.parse(args);
    if ('faults' in parsed) throw new Error(parsed.faults.join('; '));
    return parsed.value;
  }

  const definition: ToolDefinition = { name, description: tool.description, inputSchema: schema.json ?? {} };
  const behaviour: Omit<InProcessTool, 'keepsName'> = {
    effect: tool.effect ?? 'write',
    async faultsOf(args) {
      const parsed = await schema.parse(args);
      return 'faults' in parsed ? parsed.faults : [];
    },
    async needsApproval(args) {
      if (typeof tool.needsApproval !== 'function') return Boolean(tool.needsApproval);
      return Boolean(await tool.needsApproval(await typed(args), { toolCallId: randomUUID(), messages: [] }));
    },
    async run(args, { caller: { id, role, scopes }, run, signal }) {
      const input = await typed(args);
      const caller = { id, role, scopes: scopes === 'all' ? undefined : [...scopes] };
      const ofAiSdk = { toolCallId: randomUUID(), messages: [], abortSignal: signal };
      const output = await finalValue(await tool.execute(input, { signal, caller, run, ...ofAiSdk }));
      if (!tool.toModelOutput) return resultOf(output);
      const shown = resultOfModelOutput(await tool.toModelOutput({ toolCallId: ofAiSdk.toolCallId, input, output }));
      return reportsError(output) ? { ...shown, isError: true } : shown;
    },
  };
  return { definition, behaviour };
}

/** A program's tools as one server's catalog. Rejects with `usage`, naming the tool that cannot be used. */
export async function ownCatalog(
  server: string,
  given: OwnTools,
  { keepsName, warn }: { keepsName: boolean; warn: Warn },
): Promise<InProcessCatalog> {
  if (!isObject(given) || canExecute(given))
    throw new TareError('usage', `the tools of "${server}" must be an object of tools, by name`);
  const tools: ToolDefinition[] = [];
  const inProcess = new Map<string, InProcessTool>();
  for (const [name, tool] of Object.entries(given)) {
    const { definition, behaviour } = await readTool(name, tool, warn).catch((cause) => {
      throw new TareError('usage', `in the tool ${server}.${name}, ${messageOf(cause)}`, { cause });
    });
    tools.push(definition);
    inProcess.set(name, { ...behaviour, keepsName });
  }
  return { server, tools, inProcess };
}
