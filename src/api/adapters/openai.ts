import type { Conversation } from './conversation.ts';
import { partsOf, plainText } from './result-parts.ts';

export interface OpenAIChatRequest {
  messages: readonly unknown[];
  tools?: readonly unknown[];
}

export interface OpenAIChatAdapter {
  /** A verified copy of a request, with the tools and the flow's current step. Send it, and keep the original. */
  prepare<Request extends OpenAIChatRequest>(request: Request): Promise<Request>;
  /** Makes a message's calls, and gives the messages to append after it. */
  answer(
    message: { tool_calls?: readonly { id: string; function?: { name: string; arguments: string } }[] | null },
    signal?: AbortSignal,
  ): Promise<{ role: 'tool'; tool_call_id: string; content: string }[]>;
}

/** The API refuses an empty list. */
const toolsField = (tools: readonly unknown[]) => (tools.length > 0 ? { tools } : {});

/** For Chat Completions, which local models speak too. It has no deferred loading, so `search_tools` does that job. */
export function openaiChatAdapter(conversation: Conversation): OpenAIChatAdapter {
  const tools = conversation.tools().map(({ name, description, inputSchema: parameters }) => ({
    type: 'function',
    function: { name, description, parameters },
  }));
  return {
    async prepare(request) {
      const step = await conversation.render();
      // Many chat templates take a system message only at the start.
      const messages = step ? [...request.messages, { role: 'user', content: step }] : request.messages;
      const prepared = { ...request, messages, ...toolsField([...tools, ...(request.tools ?? [])]) };
      await conversation.verify(prepared);
      return prepared;
    },
    answer({ tool_calls: calls }, signal) {
      const answers = (calls ?? []).flatMap(({ id, function: called }) =>
        called
          ? conversation
              .call(called.name, called.arguments, signal)
              .then((result) => ({ role: 'tool' as const, tool_call_id: id, content: plainText(result) }))
          : [],
      );
      return Promise.all(answers);
    },
  };
}

export interface OpenAIResponsesRequest {
  input?: string | readonly unknown[];
  tools?: readonly unknown[];
  instructions?: string | null;
  previous_response_id?: string | null;
  conversation?: unknown;
}

type OutputPart = { type: 'input_text'; text: string } | { type: 'input_image'; image_url: string };

export interface OpenAIResponsesAdapter {
  /** A verified copy of a request, with the tools and the flow's current step. Send it, and keep the original. */
  prepare<Request extends OpenAIResponsesRequest>(request: Request): Promise<Request>;
  /** Makes a response's calls, and gives the items to append after its output. */
  answer(
    response: { output: readonly { type: string; call_id?: string | null; name?: string; arguments?: unknown }[] },
    signal?: AbortSignal,
  ): Promise<{ type: 'function_call_output'; call_id: string; output: string | OutputPart[] }[]>;
}

export interface OpenAIResponsesOptions {
  /** On-demand tools go as `defer_loading`, behind the API's own search. */
  deferLoading?: boolean;
  /** Set where the API keeps the history, through `previous_response_id`. It cannot be told from a first request. */
  storedHistory?: boolean;
}

function withStep(request: OpenAIResponsesRequest, step: string, storedHistory: boolean) {
  const { input = [], instructions, previous_response_id, conversation } = request;
  // Input would stay in a history that the API keeps. Instructions never do, though a new step then voids the cache.
  if (storedHistory || previous_response_id || conversation)
    return { instructions: instructions ? `${instructions}\n\n${step}` : step };
  const items = typeof input === 'string' ? [{ role: 'user', content: input }] : input;
  return { input: [...items, { role: 'developer', content: step }] };
}

/** For the Responses API. */
export function openaiResponsesAdapter(
  conversation: Conversation,
  options: OpenAIResponsesOptions = {},
): OpenAIResponsesAdapter {
  const offered = conversation.tools(options);
  const tools = [
    ...(offered.some(({ deferred }) => deferred) ? [{ type: 'tool_search' }] : []),
    ...offered.map(({ name, description, inputSchema: parameters, deferred }) => ({
      type: 'function',
      name,
      description,
      parameters,
      strict: false,
      ...(deferred && { defer_loading: true }),
    })),
  ];

  async function outputOf(name: string, args: unknown, signal?: AbortSignal): Promise<string | OutputPart[]> {
    const result = await conversation.call(name, args, signal);
    const parts = partsOf(result);
    if (result.isError || parts.every(({ type }) => type === 'text')) return plainText(result);
    return parts.map((part) =>
      part.type === 'text'
        ? { type: 'input_text', text: part.text }
        : { type: 'input_image', image_url: `data:${part.mediaType};base64,${part.data}` },
    );
  }

  return {
    async prepare(request) {
      const step = await conversation.render();
      const added = step && withStep(request, step, options.storedHistory === true);
      const prepared = { ...request, ...added, ...toolsField([...tools, ...(request.tools ?? [])]) };
      await conversation.verify(prepared);
      return prepared;
    },
    answer({ output }, signal) {
      const calls = output.filter(({ type }) => type === 'function_call');
      return Promise.all(
        calls.map(async ({ call_id, name = '', arguments: args }) => ({
          type: 'function_call_output' as const,
          call_id: call_id ?? '',
          output: await outputOf(name, args, signal),
        })),
      );
    },
  };
}
