// For a framework that runs the loop itself. Its client's `fetch` is the one place that sees each request as it is sent.
import { createParser } from 'eventsource-parser';
import * as z from 'zod';
import { groupBy } from '../../core/group-by.ts';
import { hashJson, isObject, type JsonObject, stringifyJson, tryParseJson, valueAt } from '../../core/json.ts';
import type { ToolResult } from '../../core/tools.ts';
import { objectsIn } from '../../hosts/model-apis/model-api.ts';
import { option, optionsCheck } from '../options.ts';
import { anthropicAdapter } from './anthropic.ts';
import { type Conversation, internalsOfConversation } from './conversation.ts';
import { openaiChatAdapter, openaiResponsesAdapter } from './openai.ts';
import { breaksOff, notRun } from './replies.ts';
import { plainText } from './result-parts.ts';
import { TRIM_OPTION, type TrimOptions } from './trim.ts';
import { type ReplyReader, readAnthropicEvents, readChatEvents, readResponsesEvents } from './wire-replies.ts';

export interface FetchOptions {
  /** What sends the requests. The default is the global one. */
  fetch?: typeof globalThis.fetch;
  /** As in the adapter of the request's API. */
  trim?: boolean | TrimOptions;
}

export interface FrameworkTool {
  /** Its wire name, with underscores for hyphens. */
  name: string;
  description: string;
  /** It allows any arguments, so that the framework leaves their check to tare. `fetch` sends the tool's real schema. */
  inputSchema: { type: 'object'; properties: Record<string, never>; required: never[]; additionalProperties: true };
  /** Gives the result as text. A refusal or a failure begins with "Error: ". */
  execute(args: unknown, signal?: AbortSignal): Promise<string>;
  /** The same, with the whole result and its images. */
  call(args: unknown, signal?: AbortSignal): Promise<ToolResult>;
}

export interface FetchAdapter {
  /** Give them all to the framework. `fetch` shows the model only those that are listed or preselected. */
  tools: FrameworkTool[];
  /** For a client of Anthropic's Messages API, or of OpenAI's Chat Completions or Responses. */
  fetch: typeof globalThis.fetch;
}

interface WireApi {
  path: RegExp;
  prepare(body: JsonObject): Promise<object>;
  read: ReplyReader;
}

const withMessages = z.looseObject({
  messages: z.array(z.looseObject({ role: z.string(), content: z.union([z.string(), z.array(z.looseObject({}))]) })),
});
/** It only checks: the parsed copy has its keys in another order. */
const hasMessages = (body: JsonObject): body is JsonObject & z.output<typeof withMessages> =>
  withMessages.safeParse(body).success;

function apisOf(conversation: Conversation, { trim }: FetchOptions): WireApi[] {
  const anthropic = anthropicAdapter(conversation, { trim });
  const chat = openaiChatAdapter(conversation, { trim });
  const responses = openaiResponsesAdapter(conversation, { trim });
  return [
    {
      path: /\/messages$/,
      prepare: async (body) => (hasMessages(body) ? anthropic.prepare(body) : body),
      read: readAnthropicEvents,
    },
    {
      path: /\/chat\/completions$/,
      prepare: (body) => chat.prepare({ ...body, messages: objectsIn(body.messages) }),
      read: readChatEvents,
    },
    { path: /\/responses$/, prepare: (body) => responses.prepare(body), read: readResponsesEvents },
  ];
}

const nameOf = (tool: JsonObject): string => String(valueAt(tool, ['function', 'name']) ?? tool.name);

const withName = (tool: JsonObject, name: string): JsonObject =>
  isObject(tool.function) ? { ...tool, function: { ...tool.function, name } } : { ...tool, name };

/** With a hash after it, such a name is no longer than a wire name may be. */
const KEPT_BEFORE_HASH = 43;

/** For each wire name, one that no framework changes. OpenAI's Agents SDK would respell a hyphen, also where that makes twins. */
function frameworkNames(wireNames: readonly string[]): Map<string, string> {
  const bySpelling = groupBy(wireNames, (name) => name.replaceAll('-', '_'));
  return new Map(
    [...bySpelling].flatMap(([plain, names]) =>
      names.map((name) => {
        const isFree = names.length === 1 || name === plain;
        return [name, isFree ? plain : `${plain.slice(0, KEPT_BEFORE_HASH)}_${hashJson(name).slice(0, 6)}`] as const;
      }),
    ),
  );
}

const isStream = ({ headers }: Response) => headers.get('content-type')?.includes('text/event-stream') === true;

async function eventsOf(response: Response): Promise<JsonObject[]> {
  const text = await response.text();
  if (!isStream(response)) return objectsIn(tryParseJson(text));
  const events: JsonObject[] = [];
  createParser({ onEvent: ({ data }) => events.push(...objectsIn(tryParseJson(data))) }).feed(`${text}\n\n`);
  return events;
}

/** `prefix` is what the framework puts before each tool's name, as a host does for an MCP server's. */
export function wrapFetch(conversation: Conversation, options: FetchOptions, prefix = ''): FetchAdapter {
  const apis = apisOf(conversation, options);
  const offered = internalsOfConversation(conversation).callableTools();
  const spellings = frameworkNames(offered.map(({ name }) => name));
  const spelt = (wireName: string) => spellings.get(wireName) ?? wireName;
  /** Wire names, by the names that stand in the framework's requests. */
  const ours = new Map(offered.map(({ name }) => [prefix + spelt(name), name]));
  /**
   * The replies that a call may come from: the latest, and those that ran beside it, as subagents' do. A framework may
   * run a call before the stream has ended.
   */
  const replies = new Set<{ isWhole: Promise<boolean>; hasEnded: boolean }>();
  const allWhole = async () => (await Promise.all([...replies].map(({ isWhole }) => isWhole))).every(Boolean);

  /** The framework's copies of our tools give way to the list of the adapter, less those that the framework left out. */
  async function prepared(api: WireApi, body: JsonObject): Promise<JsonObject> {
    const given = objectsIn(body.tools);
    const names = new Set(given.map(nameOf));
    const theirs = new Set(given.filter((tool) => !ours.has(nameOf(tool))));
    const request = await api.prepare({ ...body, tools: [...theirs] });
    if (!isObject(request)) return body;
    const tools = objectsIn(request.tools).flatMap((tool): JsonObject[] => {
      if (theirs.has(tool)) return [tool];
      const name = prefix + spelt(nameOf(tool));
      return names.has(name) ? [withName(tool, name)] : [];
    });
    return { ...request, tools: tools.length > 0 ? tools : undefined };
  }

  async function noteReply(api: WireApi, response: Response): Promise<boolean> {
    const reply = api.read(await eventsOf(response));
    const isWhole = reply.unfinished === undefined && !breaksOff(reply);
    const calls = reply.calls.map(({ name, args }) => ({ name: ours.get(name) ?? name, args }));
    await conversation.record({ model: reply.model, usage: reply.usage, calls: isWhole ? calls : [] });
    return isWhole;
  }

  const wrapped: typeof globalThis.fetch = async (input, init) => {
    const send = options.fetch ?? globalThis.fetch;
    const url = input instanceof Request ? input.url : String(input);
    const api = apis.find(({ path }) => path.test(new URL(url).pathname));
    if (!api) return send(input, init);
    const request = new Request(input, init);
    const text = await request.text();
    const headers = new Headers(request.headers);
    const post = (body: string) =>
      send(url, {
        ...init,
        method: request.method,
        headers,
        signal: init?.signal ?? request.signal,
        body: body || undefined,
      });
    const given = tryParseJson(text);
    // A request without our tools is beside the conversation, such as one for a summary or a title.
    if (!isObject(given) || !objectsIn(given.tools).some((tool) => ours.has(nameOf(tool)))) return post(text);

    const earlier = [...replies].filter(({ hasEnded }) => hasEnded);
    const { betas, ...body } = await prepared(api, given);
    if (Array.isArray(betas)) headers.append('anthropic-beta', betas.join(','));
    headers.delete('content-length');
    const response = await post(stringifyJson(body));
    if (!response.ok || !response.body) return response;
    const reply = { isWhole: noteReply(api, response.clone()).catch(() => false), hasEnded: false };
    const noted = reply.isWhole.then(() => {
      reply.hasEnded = true;
    });
    for (const each of earlier) replies.delete(each);
    replies.add(reply);
    if (!isStream(response)) return noted.then(() => response);
    return new Response(response.body.pipeThrough(new TransformStream({ flush: () => noted })), response);
  };

  const tools = offered.map(({ name, description }): FrameworkTool => {
    const call: FrameworkTool['call'] = async (args, signal) =>
      (await allWhole())
        ? conversation.call(name, args, signal)
        : notRun('it, or one beside it, was cut off, refused or filtered');
    return {
      name: spelt(name),
      description,
      inputSchema: { type: 'object', properties: {}, required: [], additionalProperties: true },
      call,
      execute: async (args, signal) => plainText(await call(args, signal)),
    };
  });
  return { tools, fetch: wrapped };
}

export const FETCH_OPTIONS = { fetch: option.callback, trim: TRIM_OPTION };
const checkOptions = optionsCheck<FetchOptions>(FETCH_OPTIONS);

/** For OpenAI's Agents SDK, LangChain, and any other framework whose model client takes a `fetch`. */
export function fetchAdapter(conversation: Conversation, options: FetchOptions = {}): FetchAdapter {
  checkOptions(options);
  return wrapFetch(conversation, options);
}
