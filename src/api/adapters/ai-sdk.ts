import type { ToolResult } from '../../core/tools.ts';
import type { Conversation, OfferedTool } from './conversation.ts';
import { partsOf, plainText } from './result-parts.ts';

interface PromptMessage {
  role: string;
  providerOptions?: Record<string, object | undefined>;
}

interface CallOptions {
  prompt: readonly PromptMessage[];
  providerOptions?: Record<string, Record<string, unknown> | undefined>;
}

export interface AiSdkMiddleware {
  specificationVersion: 'v3';
  transformParams<Params extends CallOptions>(options: { params: Params }): Promise<Params>;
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

function withStep({ prompt, providerOptions }: CallOptions, text: string) {
  const { cacheControl, ...anthropic } = providerOptions?.anthropic ?? {};
  // A reply that the caller has begun for the model stays last.
  const end = prompt.findLastIndex(({ role }) => role !== 'assistant') + 1;
  // Anthropic's automatic caching would mark the step, which the next request no longer has in that place.
  const mark = (message: PromptMessage) => ({
    ...message,
    providerOptions: { ...message.providerOptions, anthropic: { cacheControl, ...message.providerOptions?.anthropic } },
  });
  const before = prompt.slice(0, end).map((message, i) => (cacheControl && i === end - 1 ? mark(message) : message));
  return {
    prompt: [...before, { role: 'user', content: [{ type: 'text', text }] }, ...prompt.slice(end)],
    ...(cacheControl ? { providerOptions: { ...providerOptions, anthropic } } : {}),
  };
}

/** For the Vercel AI SDK. Middleware sees the prompt after `prepareStep`, so no compaction there can remove the step. */
export function aiSdkAdapter<Schema>(conversation: Conversation, options: AiSdkOptions<Schema>): AiSdkAdapter<Schema> {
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
      async transformParams({ params }) {
        const step = await conversation.render();
        return verified(step ? { ...params, ...withStep(params, step) } : params);
      },
    },
    verifier: { specificationVersion: 'v3', transformParams: ({ params }) => verified(params) },
  };
}
