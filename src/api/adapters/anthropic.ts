import { isObject } from '../../core/json.ts';
import { option, optionsCheck } from '../options.ts';
import { type Conversation, internalsOfConversation, type OfferedTool } from './conversation.ts';
import { historyEdits, withAdded } from './history-edits.ts';
import { makeCalls } from './replies.ts';
import { type ImageType, partsOf, type ResultPart } from './result-parts.ts';
import { TRIM_OPTION, type TrimOptions, type TrimSettings, trimSettings } from './trim.ts';

interface Message {
  role: string;
  content: string | readonly object[];
}

export interface AnthropicRequest {
  messages: readonly Message[];
  tools?: readonly unknown[];
  cache_control?: unknown;
  betas?: readonly string[];
  context_management?: unknown;
}

/** `clearAt` and `trim` use betas, so send their requests with `client.beta.messages`. */
export interface AnthropicOptions {
  /** On-demand tools go as `defer_loading`, behind the API's own search. */
  deferLoading?: boolean;
  /** For a model that has `clear_at`: the step is a system message on each turn, and the API drops the earlier ones. */
  clearAt?: boolean;
  /** Has the API clear old results. */
  trim?: boolean | TrimOptions;
}

type Block =
  { type: 'text'; text: string } | { type: 'image'; source: { type: 'base64'; media_type: ImageType; data: string } };

export interface AnthropicResults {
  role: 'user';
  content: { type: 'tool_result'; tool_use_id: string; content: Block[]; is_error: boolean }[];
}

export interface AnthropicAdapter {
  /** A verified copy of a request, with the tools and the flow's current step. Send it, and keep the original. */
  prepare<Request extends AnthropicRequest>(request: Request): Promise<Request>;
  /**
   * Makes a reply's calls, and gives the message to append after it. Undefined where it has none. Rejects with
   * `reply-unfinished`, and makes none, unless the reply stopped for them.
   */
  answer(
    reply: {
      content: readonly { type: string; id?: string | null; name?: string; input?: unknown }[];
      stop_reason: string | null;
      model?: string;
      usage?: unknown;
    },
    signal?: AbortSignal,
  ): Promise<AnthropicResults | undefined>;
}

const SEARCH = { type: 'tool_search_tool_bm25_20251119', name: 'tool_search_tool_bm25' };

const toolOf = ({ name, description, inputSchema, deferred }: OfferedTool) => ({
  name,
  description,
  input_schema: inputSchema,
  ...(deferred && { defer_loading: true }),
});

const blockOf = (part: ResultPart): Block =>
  part.type === 'text'
    ? part
    : { type: 'image', source: { type: 'base64', media_type: part.mediaType, data: part.data } };

const BETAS = { clearAt: 'mid-conversation-system-clear-at-2026-08-21', trim: 'context-management-2025-06-27' };

const blocksOf = ({ content }: Message) => (typeof content === 'string' ? [{ type: 'text', text: content }] : content);

/** Each step ends the user's message after which it was first given. */
function withStepsKept(messages: readonly Message[], steps: ReadonlyMap<number, string>): Message[] {
  const first = steps.get(-1);
  const edited = messages.map((message, i) => {
    const text = steps.get(i);
    return text === undefined ? message : { ...message, content: [...blocksOf(message), { type: 'text', text }] };
  });
  return first === undefined ? edited : [{ role: 'user', content: first }, ...edited];
}

/** Automatic caching would mark the last step, which the next request no longer shows. So the mark goes before it. */
function withStepsCleared(
  { messages, cache_control }: AnthropicRequest,
  steps: ReadonlyMap<number, string>,
  end: number,
) {
  const marked = messages.map((message, i) => {
    const blocks = blocksOf(message);
    const content = cache_control && i === end ? blocks.with(-1, { cache_control, ...blocks.at(-1) }) : blocks;
    return { ...message, content };
  });
  return {
    messages: withAdded<object>(marked, steps, (content) => ({
      role: 'system',
      content,
      clear_at: 'next_user_message',
    })),
    ...(cache_control ? { cache_control: undefined } : {}),
  };
}

function withClearing({ context_management: given }: AnthropicRequest, trim: TrimSettings) {
  const edit = {
    type: 'clear_tool_uses_20250919',
    trigger: { type: 'input_tokens', value: trim.trigger },
    keep: { type: 'tool_uses', value: trim.keep },
    clear_at_least: { type: 'input_tokens', value: trim.atLeast },
    exclude_tools: ['read_skill'],
  };
  return { context_management: { edits: [...[(isObject(given) && given.edits) || []].flat(), edit] } };
}

export function readAnthropicReply({ content, stop_reason, model, usage }: Parameters<AnthropicAdapter['answer']>[0]) {
  const calls = content.flatMap(({ type, id, name = '', input: args }) =>
    type === 'tool_use' ? { id, name, args } : [],
  );
  // The SDK parses arguments that break off as if they were whole, so only the stop reason tells.
  const isFinished = stop_reason === (calls.length > 0 ? 'tool_use' : 'end_turn');
  const unfinished = isFinished ? undefined : `its stop_reason is ${stop_reason}`;
  return { model, usage, calls, unfinished, saysEnding: true };
}

const checkOptions = optionsCheck<AnthropicOptions>({
  deferLoading: option.flag,
  clearAt: option.flag,
  trim: TRIM_OPTION,
});

/** For the Messages API. */
export function anthropicAdapter(conversation: Conversation, options: AnthropicOptions = {}): AnthropicAdapter {
  checkOptions(options);
  const edits = historyEdits(conversation);
  const trim = trimSettings(options.trim);
  const betas = [...(options.clearAt ? [BETAS.clearAt] : []), ...(trim ? [BETAS.trim] : [])];

  async function withStep(request: AnthropicRequest, step: string) {
    const end = request.messages.findLastIndex(({ role }) => role === 'user');
    const steps = await edits.steps(request.messages, end, step, options.clearAt);
    return options.clearAt
      ? withStepsCleared(request, steps, end)
      : { messages: withStepsKept(request.messages, steps) };
  }

  async function toolsOf({ messages, tools: own = [] }: AnthropicRequest): Promise<unknown[]> {
    const { fixed, added } = await internalsOfConversation(conversation).toolsFor(messages, options.deferLoading);
    const search = fixed.some(({ deferred }) => deferred) ? [SEARCH] : [];
    return [...search, ...fixed.map(toolOf), ...own, ...added.map(toolOf)];
  }

  return {
    async prepare(request) {
      const step = await conversation.render();
      const prepared = {
        ...request,
        ...(step && (await withStep(request, step))),
        ...(trim && withClearing(request, trim)),
        ...(betas.length > 0 && { betas: [...new Set([...(request.betas ?? []), ...betas])] }),
        tools: await toolsOf(request),
      };
      await conversation.verify(prepared);
      return prepared;
    },
    async answer(reply, signal) {
      const content = (await makeCalls(conversation, readAnthropicReply(reply), signal)).map(({ id, result }) => ({
        type: 'tool_result' as const,
        tool_use_id: id ?? '',
        content: partsOf(result).map(blockOf),
        is_error: result.isError === true,
      }));
      return content.length > 0 ? { role: 'user', content } : undefined;
    },
  };
}
