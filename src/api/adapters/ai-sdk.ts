import { isObject } from '../../core/json.ts';
import type { ToolResult } from '../../core/tools.ts';
import { option, optionsCheck } from '../options.ts';
import {
  type CallOptions,
  joinStep,
  mapResults,
  withClearing,
  withoutImages,
  withStepsCleared,
} from './ai-sdk-prompt.ts';
import { type Conversation, internalsOfConversation, type OfferedTool } from './conversation.ts';
import { historyEdits, withAdded, withJoined } from './history-edits.ts';
import { notRun } from './replies.ts';
import { partsOf, plainText } from './result-parts.ts';
import { CLAUDE_NOT_TRIMMED, goesToClaude, TRIM_OPTION, type TrimOptions, trimmed, trimSettings } from './trim.ts';

interface Model {
  provider: string;
  modelId: string;
}

interface Part {
  type: string;
  toolCallId?: string;
  toolName?: string;
  input?: unknown;
  usage?: unknown;
  finishReason?: unknown;
  modelId?: string;
}

export interface AiSdkMiddleware {
  specificationVersion: 'v3';
  transformParams<Params extends CallOptions>(options: { params: Params; model?: Model }): Promise<Params>;
  wrapGenerate?<
    Result extends { content: readonly Part[]; usage: unknown; finishReason: unknown; response?: { modelId?: string } },
  >(options: { doGenerate(): PromiseLike<Result>; model: Model }): Promise<Result>;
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
  execute(input: unknown, options: { toolCallId?: string; abortSignal?: AbortSignal }): Promise<ToolResult>;
  toModelOutput(options: { output: ToolResult }): ModelOutput;
}

export interface AiSdkOptions<Schema> {
  /** The SDK's own `jsonSchema`, so that tare needs no copy of the SDK. */
  jsonSchema(schema: OfferedTool['inputSchema']): Schema;
  /** Marks on-demand tools for Anthropic's and OpenAI's deferred loading. Add that provider's search tool beside them. */
  deferLoading?: boolean;
  /** For a Claude model that has `clear_at`: the step is a system message on each turn, and the API drops the earlier ones. */
  clearAt?: boolean;
  /** For Claude it has Anthropic's API clear old results. For other models it cuts them here, rarely and in bulk. */
  trim?: boolean | TrimOptions;
}

export interface AiSdkAdapter<Schema> {
  tools: Record<string, AiSdkTool<Schema>>;
  /** For `wrapLanguageModel`. It preselects, adds and verifies the flow's step, and keeps the calls of an unfinished reply from running. */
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

/** Google's provider has such a name too, and speaks its own API. */
const speaksChatCompletions = (provider = '') => provider.endsWith('.chat') && !provider.startsWith('google');

/** The SDK reports these of Anthropic's as `stop`, though they may fall in the middle of a call. */
const CUTS_SHORT = ['stop_sequence', 'pause_turn'];

function isFinished(reason: unknown): boolean {
  const { unified, raw } = isObject(reason) ? reason : { unified: reason, raw: undefined };
  return (unified === 'stop' || unified === 'tool-calls') && !CUTS_SHORT.includes(String(raw));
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

const checkOptions = optionsCheck<AiSdkOptions<unknown>>({
  jsonSchema: option.callback.unwrap(),
  deferLoading: option.flag,
  clearAt: option.flag,
  trim: TRIM_OPTION,
});

/** For the Vercel AI SDK. Middleware sees the prompt after `prepareStep`, so no compaction there can remove the step. */
export function aiSdkAdapter<Schema>(conversation: Conversation, options: AiSdkOptions<Schema>): AiSdkAdapter<Schema> {
  checkOptions(options);
  const edits = historyEdits(conversation);
  const trim = trimSettings(options.trim);
  let hasWarned = false;
  /** By a call's id, whether its reply was finished. Some versions of the SDK run a call before the stream has ended. */
  const finished = new Map<string | undefined, boolean | Promise<boolean>>();

  const { preselectable, callableTools, toolsFor } = internalsOfConversation(conversation);

  /** The SDK runs only the tools that it was given, so it has all that a prompt may add. The model gets the chosen ones. */
  async function withPreselected<Params extends CallOptions>(params: Params): Promise<Params> {
    if (preselectable.size === 0 || !params.tools) return params;
    const { added } = await toolsFor(params.prompt, options.deferLoading);
    const given = new Set(params.tools.map(({ name }) => name));
    const chosen = added.filter(({ name }) => given.has(name));
    const others = params.tools.filter(({ name }) =>
      options.deferLoading ? !chosen.some((tool) => tool.name === name) : !preselectable.has(name),
    );
    const listed = chosen.map(({ name, description, inputSchema }) => ({
      type: 'function',
      name,
      description,
      inputSchema,
    }));
    return { ...params, tools: [...others, ...listed] };
  }

  async function withTrim<Params extends CallOptions>(params: Params, { provider, modelId }: Model): Promise<Params> {
    if (!trim) return params;
    if (!goesToClaude(conversation, provider, modelId))
      return { ...params, prompt: await trimmed(conversation, edits, params.prompt, mapResults, trim) };
    // Vercel's gateway passes Anthropic's options on.
    if (provider.includes('anthropic') || provider === 'gateway') return withClearing(params, trim);
    if (!hasWarned) internalsOfConversation(conversation).warn(CLAUDE_NOT_TRIMMED);
    hasWarned = true;
    return params;
  }

  async function prepared<Params extends CallOptions>(given: Params, model: Model): Promise<Params> {
    const isChat = speaksChatCompletions(model.provider);
    const params = await withTrim(isChat ? { ...given, prompt: given.prompt.map(withoutImages) } : given, model);
    const step = await conversation.render();
    if (!step) return params;
    // A reply that the caller has begun for the model stays last.
    const end = given.prompt.findLastIndex(({ role }) => role !== 'assistant');
    const clears = options.clearAt && model.provider.includes('anthropic');
    const steps = await edits.steps(given.prompt, end, step, clears);
    if (clears) return withStepsCleared(params, steps, end);
    const add = (text: string) => ({ role: 'user', content: [{ type: 'text', text }] });
    const prompt = isChat ? withJoined(params.prompt, steps, joinStep, add) : withAdded(params.prompt, steps, add);
    return { ...params, prompt };
  }

  /** `named` is the model that the reply names, where `model` may be a proxy's alias. */
  const record = (model: Model, named: string | undefined, usage: unknown, parts: readonly Part[]) =>
    conversation.record({
      model: named || model.modelId,
      usage: usageOf(usage),
      calls: parts.flatMap(({ type, toolName: name = '', input: args }) =>
        type === 'tool-call' ? { name, args } : [],
      ),
    });

  function noteEnding(parts: readonly Part[], isWhole: boolean): void {
    for (const { type, toolCallId } of parts) {
      if (type !== 'tool-call') continue;
      if (isWhole) finished.delete(toolCallId);
      else finished.set(toolCallId, false);
    }
  }

  /** Passes a stream on as it comes, and holds its calls until it has ended. */
  function watched(model: Model): TransformStream<Part, Part> {
    const calls: Part[] = [];
    let named: string | undefined;
    let hasFailed = false;
    let isWhole = false;
    let settle = (_isWhole: boolean) => {};
    const ending = new Promise<boolean>((resolve) => {
      settle = resolve;
    });
    function end(): void {
      noteEnding(calls, isWhole);
      settle(isWhole);
    }
    return new TransformStream({
      async transform(part, controller) {
        if (part.type === 'response-metadata') named = part.modelId ?? named;
        if (part.type === 'error') hasFailed = true;
        if (part.type === 'tool-call') {
          calls.push(part);
          finished.set(part.toolCallId, ending);
        }
        if (part.type === 'finish') {
          isWhole = !hasFailed && isFinished(part.finishReason);
          end();
          await record(model, named, part.usage, calls);
        }
        controller.enqueue(part);
      },
      flush: end,
    });
  }

  const toolOf = ({ name, description, inputSchema, deferred }: OfferedTool): AiSdkTool<Schema> => ({
    description,
    inputSchema: options.jsonSchema(inputSchema),
    ...(deferred && { providerOptions: { anthropic: { deferLoading: true }, openai: { deferLoading: true } } }),
    async execute(input, { toolCallId, abortSignal }) {
      if ((await finished.get(toolCallId)) === false) return notRun('it was cut off, refused or filtered');
      return conversation.call(name, input, abortSignal);
    },
    toModelOutput: ({ output }) => modelOutput(output),
  });

  async function verified<Params extends CallOptions>(params: Params): Promise<Params> {
    await conversation.verify(params.prompt);
    return params;
  }

  return {
    tools: Object.fromEntries(callableTools(options.deferLoading).map((tool) => [tool.name, toolOf(tool)])),
    middleware: {
      specificationVersion: 'v3',
      transformParams: async ({ params, model = { provider: '', modelId: '' } }) =>
        verified(await prepared(await withPreselected(params), model)),
      async wrapGenerate({ doGenerate, model }) {
        const result = await doGenerate();
        noteEnding(result.content, isFinished(result.finishReason));
        await record(model, result.response?.modelId, result.usage, result.content);
        return result;
      },
      async wrapStream({ doStream, model }) {
        const result = await doStream();
        return { ...result, stream: result.stream.pipeThrough(watched(model)) };
      },
    },
    verifier: { specificationVersion: 'v3', transformParams: ({ params }) => verified(params) },
  };
}
