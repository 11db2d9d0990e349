import type { Conversation } from './conversation.ts';
import { type ImageType, partsOf, type ResultPart } from './result-parts.ts';

interface Message {
  role: string;
  content: string | readonly object[];
}

export interface AnthropicRequest {
  messages: readonly Message[];
  tools?: readonly unknown[];
  cache_control?: unknown;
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
  /** Makes a reply's calls, and gives the message to append after it. Undefined where it makes none. */
  answer(
    reply: { content: readonly { type: string; id?: string; name?: string; input?: unknown }[] },
    signal?: AbortSignal,
  ): Promise<AnthropicResults | undefined>;
}

const SEARCH = { type: 'tool_search_tool_bm25_20251119', name: 'tool_search_tool_bm25' };

const blockOf = (part: ResultPart): Block =>
  part.type === 'text'
    ? part
    : { type: 'image', source: { type: 'base64', media_type: part.mediaType, data: part.data } };

/** The step ends the last user message, so all before it is the same on the next turn. */
function withStep({ messages, cache_control }: AnthropicRequest, text: string) {
  const at = messages.findLastIndex(({ role }) => role === 'user');
  const { content = [] } = messages[at] ?? {};
  const blocks = typeof content === 'string' ? [{ type: 'text', text: content }] : content;
  // Automatic caching would mark the step, which the next request no longer has in that place.
  const marked = blocks.map((block, i) =>
    cache_control && i === blocks.length - 1 ? { cache_control, ...block } : block,
  );
  const message = { ...messages[at], role: 'user', content: [...marked, { type: 'text', text }] };
  return {
    messages: at === -1 ? [message, ...messages] : messages.with(at, message),
    ...(cache_control ? { cache_control: undefined } : {}),
  };
}

/** For the Messages API. With `deferLoading`, on-demand tools go as `defer_loading`, behind the API's own search. */
export function anthropicAdapter(
  conversation: Conversation,
  options: { deferLoading?: boolean } = {},
): AnthropicAdapter {
  const offered = conversation.tools(options);
  const tools = [
    ...(offered.some(({ deferred }) => deferred) ? [SEARCH] : []),
    ...offered.map(({ name, description, inputSchema, deferred }) => ({
      name,
      description,
      input_schema: inputSchema,
      ...(deferred && { defer_loading: true }),
    })),
  ];
  return {
    async prepare(request) {
      const step = await conversation.render();
      const prepared = {
        ...request,
        ...(step && withStep(request, step)),
        tools: [...tools, ...(request.tools ?? [])],
      };
      await conversation.verify(prepared);
      return prepared;
    },
    async answer({ content }, signal) {
      const calls = content.filter(({ type }) => type === 'tool_use');
      const results = calls.map(async ({ id = '', name = '', input }) => {
        const result = await conversation.call(name, input, signal);
        return {
          type: 'tool_result' as const,
          tool_use_id: id,
          content: partsOf(result).map(blockOf),
          is_error: result.isError === true,
        };
      });
      return calls.length > 0 ? { role: 'user', content: await Promise.all(results) } : undefined;
    },
  };
}
