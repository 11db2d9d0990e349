import { isObject, stringifyJson } from '../../core/json.ts';
import type { ToolResult } from '../../core/tools.ts';
import { checkOptions } from '../options.ts';
import { type Conversation, loopPartsOf, type OfferedTool } from './conversation.ts';
import { historyEdits, type ResultMapper, type TrimOptions, trimSettings, withAdded } from './history-edits.ts';
import { partsOf, plainText } from './result-parts.ts';

interface PromptMessage {
  role: string;
  content?: unknown;
  providerOptions?: Record<string, object | undefined>;
}

interface CallOptions {
  prompt: readonly PromptMessage[];
  providerOptions?: Record<string, Record<string, unknown> | undefined>;
}

interface Model {
  provider: string;
  modelId: string;
}

interface Part {
  type: string;
  toolName?: string;
  input?: unknown;
  usage?: unknown;
}

export interface AiSdkMiddleware {
  specificationVersion: 'v3';
  transformParams<Params extends CallOptions>(options: { params: Params; model?: Model }): Promise<Params>;
  wrapGenerate?<Result extends { content: readonly Part[]; usage: unknown }>(options: {
    doGenerate(): PromiseLike<Result>;
    model: Model;
  }): Promise<Result>;
  wrapStream?<Result extends { stream: ReadableStream<Part> }>(options: {
    doStream(): PromiseLike<Result>;
    model: Model;
  }): Promise<Result>;
}

type ModelOutput =
  | { type: 'text' | 'error-text'; value: string }
  | {
      type: 'content';
      value: ({ type: 'text'; text: string } | { type: 'image-data'; data: string; mediaType: string })[];
    };

export interface AiSdkTool<Schema> {
  description: string;
  inputSchema: Schema;
  providerOptions?: Record<string, { deferLoading: boolean }>;
  execute(input: unknown, options: { abortSignal?: AbortSignal }): Promise<ToolResult>;
  toModelOutput(options: { output: ToolResult }): ModelOutput;
}

export interface AiSdkOptions<Schema> {
  /** The SDK's own `jsonSchema`, so that tare needs no copy of the SDK. */
  jsonSchema(schema: OfferedTool['inputSchema']): Schema;
  /** Marks on-demand tools for Anthropic's and OpenAI's deferred loading. Add that provider's search tool beside them. */
  deferLoading?: boolean;
  /** For a Claude model that has `clear_at`: the step is a system message on each turn, and the API drops the earlier ones. */
  clearAt?: boolean;
  /** Has Anthropic's API clear old results. For other providers it cuts them here, rarely and in bulk. */
  trim?: boolean | TrimOptions;
}

export interface AiSdkAdapter<Schema> {
  tools: Record<string, AiSdkTool<Schema>>;
  /** For `wrapLanguageModel`. It adds the flow's current step to each call of the model, and verifies it. */
  middleware: AiSdkMiddleware;
  /** Verifies only. Put it last, where other middleware may trim a prompt after `middleware` has run. */
  verifier: AiSdkMiddleware;
}

function modelOutput(result: ToolResult): ModelOutput {
  const parts = partsOf(result);
  if (result.isError) return { type: 'error-text', value: plainText({ ...result, isError: false }) };
  if (parts.every(({ type }) => type === 'text')) return { type: 'text', value: plainText(result) };
  return {
    type: 'content',
    value: parts.map((part) => (part.type === 'text' ? part : { ...part, type: 'image-data' })),
  };
}

const mapResults: ResultMapper<PromptMessage> = (message, change) => {
  if (message.role !== 'tool' || !Array.isArray(message.content)) return message;
  const content = message.content.map((part) => {
    const { type, value } = isObject(part) && isObject(part.output) ? part.output : { type: '', value: '' };
    if (type !== 'text' && type !== 'json') return part;
    const text = typeof value === 'string' ? value : stringifyJson(value);
    const changed = change(String(part.toolCallId), text);
    return changed === text ? part : { ...part, output: { type: 'text', value: changed } };
  });
  return { ...message, content };
};

const withAnthropic = <Holder extends Pick<PromptMessage, 'providerOptions'>>(
  holder: Holder,
  more: object,
): Holder => ({
  ...holder,
  providerOptions: { ...holder.providerOptions, anthropic: { ...holder.providerOptions?.anthropic, ...more } },
});

function withClearing<Params extends CallOptions>(params: Params, trim: Required<TrimOptions>): Params {
  const given = params.providerOptions?.anthropic?.contextManagement;
  const edit = {
    type: 'clear_tool_uses_20250919',
    trigger: { type: 'input_tokens', value: trim.trigger },
    keep: { type: 'tool_uses', value: trim.keep },
    clearAtLeast: { type: 'input_tokens', value: trim.atLeast },
    excludeTools: ['read_skill'],
  };
  return withAnthropic(params, {
    contextManagement: { edits: [...[(isObject(given) && given.edits) || []].flat(), edit] },
  });
}

/** Automatic caching would mark the last step, which the next request no longer shows. So the mark goes before it. */
function withStepsCleared<Params extends CallOptions>(
  params: Params,
  steps: ReadonlyMap<number, string>,
  end: number,
): Params {
  const cacheControl = params.providerOptions?.anthropic?.cacheControl;
  const marked = params.prompt.map((message, i) =>
    cacheControl && i === end ? withAnthropic(message, { cacheControl }) : message,
  );
  const providerOptions = { anthropic: { clearAt: 'next_user_message' } };
  const prompt = withAdded(marked, steps, (content) => ({ role: 'system', content, providerOptions }));
  return withAnthropic({ ...params, prompt }, { cacheControl: undefined });
}

/** The SDK's own counts, which are the same for every provider, in the form that its results give them. */
function usageOf(usage: unknown): object {
  const [input, output] = ['inputTokens', 'outputTokens'].map((key) =>
    isObject(usage) && isObject(usage[key]) ? usage[key] : {},
  );
  const raw = isObject(usage) && isObject(usage.raw) ? usage.raw : {};
  // Only Anthropic's own object tells the two lifetimes of its cache apart.
  if ('cache_creation' in raw) return raw;
  return {
    inputTokens: input?.total ?? 0,
    inputTokenDetails: { cacheReadTokens: input?.cacheRead, cacheWriteTokens: input?.cacheWrite },
    outputTokens: output?.total,
    outputTokenDetails: { reasoningTokens: output?.reasoning },
  };
}

/** For the Vercel AI SDK. Middleware sees the prompt after `prepareStep`, so no compaction there can remove the step. */
export function aiSdkAdapter<Schema>(conversation: Conversation, options: AiSdkOptions<Schema>): AiSdkAdapter<Schema> {
  checkOptions(options, ['jsonSchema', 'deferLoading', 'clearAt', 'trim']);
  const [edits, trim] = [historyEdits(conversation), trimSettings(options.trim)];

  async function prepared<Params extends CallOptions>(given: Params, model: Model | undefined): Promise<Params> {
    const isAnthropic = model?.provider.includes('anthropic') === true;
    let params = trim && isAnthropic ? withClearing(given, trim) : given;
    if (trim && !isAnthropic) params = { ...given, prompt: await edits.trimmed(given.prompt, mapResults, trim) };
    const step = await conversation.render();
    if (!step) return params;
    // A reply that the caller has begun for the model stays last.
    const end = given.prompt.findLastIndex(({ role }) => role !== 'assistant');
    const clears = options.clearAt && isAnthropic;
    const steps = await edits.steps(given.prompt, end, step, clears);
    if (clears) return withStepsCleared(params, steps, end);
    return {
      ...params,
      prompt: withAdded(params.prompt, steps, (text) => ({ role: 'user', content: [{ type: 'text', text }] })),
    };
  }

  const record = ({ modelId: model }: Model, usage: unknown, parts: readonly Part[]) =>
    loopPartsOf(conversation)?.record({
      model,
      usage: usageOf(usage),
      calls: parts.flatMap(({ type, toolName: name = '', input: args }) =>
        type === 'tool-call' ? { name, args } : [],
      ),
    });

  const toolOf = ({ name, description, inputSchema, deferred }: OfferedTool): AiSdkTool<Schema> => ({
    description,
    inputSchema: options.jsonSchema(inputSchema),
    ...(deferred && { providerOptions: { anthropic: { deferLoading: true }, openai: { deferLoading: true } } }),
    execute: (input, { abortSignal }) => conversation.call(name, input, abortSignal),
    toModelOutput: ({ output }) => modelOutput(output),
  });

  async function verified<Params extends CallOptions>(params: Params): Promise<Params> {
    await conversation.verify(params.prompt);
    return params;
  }

  return {
    tools: Object.fromEntries(conversation.tools(options).map((tool) => [tool.name, toolOf(tool)])),
    middleware: {
      specificationVersion: 'v3',
      transformParams: async ({ params, model }) => verified(await prepared(params, model)),
      async wrapGenerate({ doGenerate, model }) {
        const result = await doGenerate();
        await record(model, result.usage, result.content);
        return result;
      },
      async wrapStream({ doStream, model }) {
        const result = await doStream();
        const calls: Part[] = [];
        const recording = new TransformStream<Part, Part>({
          async transform(part, controller) {
            if (part.type === 'tool-call') calls.push(part);
            if (part.type === 'finish') await record(model, part.usage, calls);
            controller.enqueue(part);
          },
        });
        return { ...result, stream: result.stream.pipeThrough(recording) };
      },
    },
    verifier: { specificationVersion: 'v3', transformParams: ({ params }) => verified(params) },
  };
}
