import { isObject } from '../../core/json.ts';
import type { ToolResult } from '../../core/tools.ts';
import type { StoredImage } from '../../runtime/results/result-store.ts';
import { option, optionsCheck } from '../options.ts';
import { type Conversation, internalsOfConversation, type OfferedTool } from './conversation.ts';
import { type HistoryEdits, historyEdits, withAdded, withJoined } from './history-edits.ts';
import { makeCalls } from './replies.ts';
import { partsOf, plainText } from './result-parts.ts';
import {
  CLAUDE_NOT_TRIMMED,
  goesToClaude,
  type ResultMapper,
  readParts,
  TRIM_OPTION,
  type TrimOptions,
  type TrimSettings,
  trimmed,
  trimSettings,
} from './trim.ts';

export interface OpenAIChatRequest {
  model?: string;
  messages: readonly unknown[];
  tools?: readonly unknown[];
}

interface ChatMessage {
  refusal?: string | null;
  tool_calls?: readonly { id: string; function?: { name: string; arguments: string } }[] | null;
}

export interface OpenAIChatOptions {
  /** Cuts old results, rarely and in bulk. Each stays within reach of `read_result`. */
  trim?: boolean | TrimOptions;
}

export interface OpenAIChatAdapter {
  /** A verified copy of a request, with the tools and the flow's current step. Send it, and keep the original. */
  prepare<Request extends OpenAIChatRequest>(request: Request): Promise<Request>;
  /**
   * Makes a reply's calls, and gives the messages to append after it. Rejects with `reply-unfinished`, and makes none,
   * where the reply was cut off, refused or filtered. Pass the whole completion: a message alone does not say how it
   * ended, so only its arguments are judged, and it gives no turn record.
   */
  answer(
    message:
      | ChatMessage
      | {
          choices: readonly { message: ChatMessage; finish_reason?: string | null }[];
          model?: string;
          usage?: unknown;
        },
    signal?: AbortSignal,
  ): Promise<{ role: 'tool'; tool_call_id: string; content: string }[]>;
}

/** The API refuses an empty list. */
const toolsField = (tools: readonly unknown[]) => (tools.length > 0 ? { tools } : {});

function imageIn(part: unknown): StoredImage | undefined {
  const given = isObject(part) ? part.image_url : undefined;
  const url = String(isObject(given) ? given.url : given);
  const [head, mimeType] = /^data:(image\/[\w+.-]+);base64,/.exec(url) ?? [];
  return head && mimeType ? { mimeType, data: url.slice(head.length) } : undefined;
}

/** For messages that have a call's id under `idKey`, and under `resultKey` a text or a list of parts. */
const resultsUnder =
  (idKey: string, resultKey: string, textType: string): ResultMapper<unknown> =>
  (message, stubFor) => {
    if (!isObject(message) || typeof message[idKey] !== 'string') return message;
    const result = typeof message[resultKey] === 'string' ? [{ text: message[resultKey] }] : message[resultKey];
    if (!Array.isArray(result)) return message;
    const { others, ...content } = readParts(result, imageIn);
    const stub = stubFor(message[idKey], content);
    if (stub === undefined) return message;
    return { ...message, [resultKey]: others.length > 0 ? [{ type: textType, text: stub }, ...others] : stub };
  };

/** Trims a history, unless it is Claude's. */
function trimmer(conversation: Conversation, edits: HistoryEdits, map: ResultMapper<unknown>, settings?: TrimSettings) {
  let hasWarned = false;
  return async (messages: readonly unknown[], model: string | undefined): Promise<readonly unknown[]> => {
    if (!settings) return messages;
    if (!goesToClaude(conversation, model)) return trimmed(conversation, edits, messages, map, settings);
    if (!hasWarned) internalsOfConversation(conversation).warn(CLAUDE_NOT_TRIMMED);
    hasWarned = true;
    return messages;
  };
}

function joinStep(message: unknown, text: string): unknown {
  if (!isObject(message) || (message.role !== 'user' && message.role !== 'tool')) return undefined;
  const { content } = message;
  return {
    ...message,
    content: Array.isArray(content) ? [...content, { type: 'text', text }] : `${content ?? ''}\n\n${text}`,
  };
}

/** OpenAI's reasons for a reply that is whole, and those of servers that speak its API. A forced call ends with `stop`. */
const FINISHED = ['tool_calls', 'stop', 'function_call', 'tool_call', 'tool_use', 'end_turn', 'eos', 'eos_token'];

function unfinishedChat({ refusal }: ChatMessage, reason: string | null | undefined): string | undefined {
  if (refusal) return 'it is a refusal';
  return reason === undefined || FINISHED.includes(String(reason).toLowerCase())
    ? undefined
    : `its finish_reason is ${reason}`;
}

export function readChatReply(reply: Parameters<OpenAIChatAdapter['answer']>[0]) {
  const { choices, model, usage } =
    'choices' in reply
      ? reply
      : { choices: [{ message: reply, finish_reason: undefined }], model: undefined, usage: undefined };
  const { message = {}, finish_reason } = choices[0] ?? {};
  const calls = (message.tool_calls ?? []).flatMap(({ id, function: called }) =>
    called ? { id, name: called.name, args: called.arguments } : [],
  );
  const unfinished = unfinishedChat(message, finish_reason);
  return { model, usage, calls, unfinished, saysEnding: finish_reason !== undefined };
}

const chatTool = ({ name, description, inputSchema: parameters }: OfferedTool) => ({
  type: 'function',
  function: { name, description, parameters },
});

const checkChatOptions = optionsCheck<OpenAIChatOptions>({ trim: TRIM_OPTION });

/** For Chat Completions, which local models speak too. It has no deferred loading, so `search_tools` does that job. */
export function openaiChatAdapter(conversation: Conversation, options: OpenAIChatOptions = {}): OpenAIChatAdapter {
  checkChatOptions(options);
  const edits = historyEdits(conversation);
  const trim = trimmer(
    conversation,
    edits,
    resultsUnder('tool_call_id', 'content', 'text'),
    trimSettings(options.trim),
  );
  return {
    async prepare(request) {
      const step = await conversation.render();
      const given = request.messages;
      const kept = await trim(given, request.model);
      const steps = step ? await edits.steps(given, given.length - 1, step) : new Map();
      const messages = withJoined(kept, steps, joinStep, (content) => ({ role: 'user', content }));
      const { fixed, added } = await internalsOfConversation(conversation).toolsFor(given);
      const tools = [...fixed.map(chatTool), ...(request.tools ?? []), ...added.map(chatTool)];
      const prepared = { ...request, messages, ...toolsField(tools) };
      await conversation.verify(prepared);
      return prepared;
    },
    async answer(reply, signal) {
      const calls = await makeCalls(conversation, readChatReply(reply), signal);
      return calls.map(({ id, result }) => ({ role: 'tool', tool_call_id: id, content: plainText(result) }));
    },
  };
}

export interface OpenAIResponsesRequest {
  model?: string;
  input?: string | readonly unknown[];
  tools?: readonly unknown[];
  instructions?: string | null;
  previous_response_id?: string | null;
  conversation?: unknown;
  context_management?: unknown;
}

type OutputPart = { type: 'input_text'; text: string } | { type: 'input_image'; image_url: string };

interface ModelResponse {
  output: readonly {
    type: string;
    call_id?: string | null;
    name?: string;
    arguments?: unknown;
    status?: string | null;
    content?: unknown;
  }[];
  status?: string | null;
  incomplete_details?: { reason?: string | null } | null;
  error?: unknown;
  model?: string;
  usage?: unknown;
}

export interface OpenAIResponsesAdapter {
  /** A verified copy of a request, with the tools and the flow's current step. Send it, and keep the original. */
  prepare<Request extends OpenAIResponsesRequest>(request: Request): Promise<Request>;
  /**
   * Makes a response's calls, and gives the items to append after its output. Rejects with `reply-unfinished`, and makes
   * none, where the response was cut off, refused or filtered.
   */
  answer(
    response: ModelResponse,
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
function forStoredHistory(request: OpenAIResponsesRequest, step: string | undefined, trim: TrimSettings | undefined) {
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

function unfinishedResponse({ output, status, incomplete_details, error }: ModelResponse): string | undefined {
  if (incomplete_details?.reason) return `it is incomplete, for ${incomplete_details.reason}`;
  if (error) return 'it has an error';
  const statuses = [status, ...output.filter(({ type }) => type === 'function_call').map((call) => call.status)];
  const other = statuses.find((each) => each && each !== 'completed');
  if (other) return `its status is ${other}`;
  const parts = output.flatMap(({ content }) => content);
  return parts.some((part) => isObject(part) && part.type === 'refusal') ? 'it is a refusal' : undefined;
}

export function readResponse(response: ModelResponse) {
  const calls = response.output.flatMap(({ type, call_id: id, name = '', arguments: args }) =>
    type === 'function_call' ? { id, name, args } : [],
  );
  const { model, usage, status } = response;
  return { model, usage, calls, unfinished: unfinishedResponse(response), saysEnding: Boolean(status) };
}

const responsesTool = ({ name, description, inputSchema: parameters, deferred }: OfferedTool) => ({
  type: 'function',
  name,
  description,
  parameters,
  strict: false,
  ...(deferred && { defer_loading: true }),
});

const checkResponsesOptions = optionsCheck<OpenAIResponsesOptions>({
  deferLoading: option.flag,
  storedHistory: option.flag,
  trim: TRIM_OPTION,
});

/** For the Responses API. */
export function openaiResponsesAdapter(
  conversation: Conversation,
  options: OpenAIResponsesOptions = {},
): OpenAIResponsesAdapter {
  checkResponsesOptions(options);

  async function toolsOf({ input, tools: own = [] }: OpenAIResponsesRequest): Promise<unknown[]> {
    const { fixed, added } = await internalsOfConversation(conversation).toolsFor(input, options.deferLoading);
    const search = fixed.some(({ deferred }) => deferred) ? [{ type: 'tool_search' }] : [];
    return [...search, ...fixed.map(responsesTool), ...own, ...added.map(responsesTool)];
  }

  const edits = historyEdits(conversation);
  const settings = trimSettings(options.trim);
  const trim = trimmer(conversation, edits, resultsUnder('call_id', 'output', 'input_text'), settings);

  async function forOwnHistory({ input = [], model }: OpenAIResponsesRequest, step: string | undefined) {
    if (!step && !settings) return {};
    const given = typeof input === 'string' ? [{ role: 'user', content: input }] : input;
    const kept = await trim(given, model);
    const steps = step ? await edits.steps(given, given.length - 1, step) : new Map();
    return { input: withAdded(kept, steps, (content) => ({ role: 'developer', content })) };
  }

  return {
    async prepare(request) {
      const step = await conversation.render();
      const isStored = options.storedHistory || request.previous_response_id || request.conversation;
      const added = isStored ? forStoredHistory(request, step, settings) : await forOwnHistory(request, step);
      const prepared = { ...request, ...added, ...toolsField(await toolsOf(request)) };
      await conversation.verify(prepared);
      return prepared;
    },
    async answer(response, signal) {
      const calls = await makeCalls(conversation, readResponse(response), signal);
      return calls.map(({ id, result }) => ({
        type: 'function_call_output',
        call_id: id ?? '',
        output: outputOf(result),
      }));
    },
  };
}
