import { isObject } from '../../core/json.ts';
import type { ToolResult } from '../../core/tools.ts';
import { checkOptions } from '../options.ts';
import { type Conversation, makeCalls } from './conversation.ts';
import { historyEdits, type ResultMapper, type TrimOptions, trimSettings, withAdded } from './history-edits.ts';
import { partsOf, plainText } from './result-parts.ts';

export interface OpenAIChatRequest {
  messages: readonly unknown[];
  tools?: readonly unknown[];
}

interface ChatMessage {
  tool_calls?: readonly { id: string; function?: { name: string; arguments: string } }[] | null;
}

export interface OpenAIChatOptions {
  /** Cuts old results, rarely and in bulk. Each stays within reach of `read_result`. */
  trim?: boolean | TrimOptions;
}

export interface OpenAIChatAdapter {
  /** A verified copy of a request, with the tools and the flow's current step. Send it, and keep the original. */
  prepare<Request extends OpenAIChatRequest>(request: Request): Promise<Request>;
  /** Makes a message's calls, and gives the messages to append after it. A whole completion also gives a turn record. */
  answer(
    message: ChatMessage | { choices: readonly { message: ChatMessage }[]; model?: string; usage?: unknown },
    signal?: AbortSignal,
  ): Promise<{ role: 'tool'; tool_call_id: string; content: string }[]>;
}

/** The API refuses an empty list. */
const toolsField = (tools: readonly unknown[]) => (tools.length > 0 ? { tools } : {});

/** For messages whose result is the text under `textKey`, and whose call's id is under `idKey`. */
const resultsUnder =
  (idKey: string, textKey: string): ResultMapper<unknown> =>
  (message, change) => {
    const [id, text] = isObject(message) ? [message[idKey], message[textKey]] : [];
    const isResult = isObject(message) && typeof id === 'string' && typeof text === 'string';
    return isResult ? { ...message, [textKey]: change(id, text) } : message;
  };

/** For Chat Completions, which local models speak too. It has no deferred loading, so `search_tools` does that job. */
export function openaiChatAdapter(conversation: Conversation, options: OpenAIChatOptions = {}): OpenAIChatAdapter {
  checkOptions(options, ['trim']);
  const [edits, trim] = [historyEdits(conversation), trimSettings(options.trim)];
  const tools = conversation.tools().map(({ name, description, inputSchema: parameters }) => ({
    type: 'function',
    function: { name, description, parameters },
  }));
  return {
    async prepare(request) {
      const step = await conversation.render();
      const given = request.messages;
      const kept = trim ? await edits.trimmed(given, resultsUnder('tool_call_id', 'content'), trim) : given;
      const steps = step ? await edits.steps(given, given.length - 1, step) : new Map();
      // Many chat templates take a system message only at the start.
      const messages = withAdded(kept, steps, (content) => ({ role: 'user', content }));
      const prepared = { ...request, messages, ...toolsField([...tools, ...(request.tools ?? [])]) };
      await conversation.verify(prepared);
      return prepared;
    },
    async answer(reply, signal) {
      const [message, turn] = 'choices' in reply ? [reply.choices[0]?.message, reply] : [reply, {}];
      const asked = (message?.tool_calls ?? []).flatMap(({ id, function: called }) =>
        called ? { id, name: called.name, args: called.arguments } : [],
      );
      const calls = await makeCalls(conversation, turn, asked, signal);
      return calls.map(({ id, result }) => ({ role: 'tool', tool_call_id: id, content: plainText(result) }));
    },
  };
}

export interface OpenAIResponsesRequest {
  input?: string | readonly unknown[];
  tools?: readonly unknown[];
  instructions?: string | null;
  previous_response_id?: string | null;
  conversation?: unknown;
  context_management?: unknown;
}

type OutputPart = { type: 'input_text'; text: string } | { type: 'input_image'; image_url: string };

export interface OpenAIResponsesAdapter {
  /** A verified copy of a request, with the tools and the flow's current step. Send it, and keep the original. */
  prepare<Request extends OpenAIResponsesRequest>(request: Request): Promise<Request>;
  /** Makes a response's calls, and gives the items to append after its output. */
  answer(
    response: {
      output: readonly { type: string; call_id?: string | null; name?: string; arguments?: unknown }[];
      model?: string;
      usage?: unknown;
    },
    signal?: AbortSignal,
  ): Promise<{ type: 'function_call_output'; call_id: string; output: string | OutputPart[] }[]>;
}

export interface OpenAIResponsesOptions {
  /** On-demand tools go as `defer_loading`, behind the API's own search. */
  deferLoading?: boolean;
  /** Set where the API keeps the history, through `previous_response_id`. It cannot be told from a first request. */
  storedHistory?: boolean;
  /** Cuts old results, rarely and in bulk. A history that the API keeps is compacted by the API. */
  trim?: boolean | TrimOptions;
}

/** Input would stay in a history that the API keeps, until it compacts. Instructions stand in each request. */
function forStoredHistory(
  request: OpenAIResponsesRequest,
  step: string | undefined,
  trim: Required<TrimOptions> | undefined,
) {
  const { instructions, context_management = trim && [{ type: 'compaction', compact_threshold: trim.trigger }] } =
    request;
  return {
    ...(step && { instructions: instructions ? `${instructions}\n\n${step}` : step }),
    ...(context_management ? { context_management } : {}),
  };
}

function outputOf(result: ToolResult): string | OutputPart[] {
  const parts = partsOf(result);
  if (result.isError || parts.every(({ type }) => type === 'text')) return plainText(result);
  return parts.map((part) =>
    part.type === 'text'
      ? { type: 'input_text', text: part.text }
      : { type: 'input_image', image_url: `data:${part.mediaType};base64,${part.data}` },
  );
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

  checkOptions(options, ['deferLoading', 'storedHistory', 'trim']);
  const [edits, trim] = [historyEdits(conversation), trimSettings(options.trim)];

  async function forOwnHistory({ input = [] }: OpenAIResponsesRequest, step: string | undefined) {
    if (!step && !trim) return {};
    const given = typeof input === 'string' ? [{ role: 'user', content: input }] : input;
    const kept = trim ? await edits.trimmed(given, resultsUnder('call_id', 'output'), trim) : given;
    const steps = step ? await edits.steps(given, given.length - 1, step) : new Map();
    return { input: withAdded(kept, steps, (content) => ({ role: 'developer', content })) };
  }

  return {
    async prepare(request) {
      const step = await conversation.render();
      const isStored = options.storedHistory || request.previous_response_id || request.conversation;
      const added = isStored ? forStoredHistory(request, step, trim) : await forOwnHistory(request, step);
      const prepared = { ...request, ...added, ...toolsField([...tools, ...(request.tools ?? [])]) };
      await conversation.verify(prepared);
      return prepared;
    },
    async answer(response, signal) {
      const asked = response.output.flatMap(({ type, call_id: id, name = '', arguments: args }) =>
        type === 'function_call' ? { id, name, args } : [],
      );
      const calls = await makeCalls(conversation, response, asked, signal);
      return calls.map(({ id, result }) => ({
        type: 'function_call_output',
        call_id: id ?? '',
        output: outputOf(result),
      }));
    },
  };
}
