import { isObject, type Json, type JsonObject } from '../../core/json.ts';

/** A tool as a request to a model defines it. */
export interface SentTool {
  name: string;
  /** The group that it is called through, in OpenAI's Responses API. */
  namespace?: string;
  /** Sent, but kept out of the window by the provider until a search finds it. */
  deferred: boolean;
  /** `name`, `description` and the schema, under the API's own keys. */
  definition: JsonObject;
}

/** One request to a model, in the same shape for each API. */
export interface ModelRequest {
  model: string;
  tools: SentTool[];
  /** Each block of the system prompt and the conversation, in order, but for results of tools. */
  texts: string[];
  /** The text of each tool's result in the conversation, in order. */
  results: string[];
  body: JsonObject;
}

/** Cached tokens come on top of `input`, and only Anthropic's API reports them. */
interface ReplyUsage {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
}

export interface ModelReply {
  text?: string;
  /** Text for `args` calls a free-form tool of the Responses API. */
  call?: { name: string; namespace?: string; args: JsonObject | string };
  /** The tokens to report. A host compacts when `input` nears its window. */
  usage?: ReplyUsage;
}

/** A reply with all that an API needs to spell it. */
export interface FullReply extends ModelReply {
  id: string;
  model: string;
  usage: ReplyUsage;
}

export interface ModelApi {
  /** The paths that ask this API for a reply. */
  path: RegExp;
  read(body: JsonObject, path: string): ModelRequest;
  /** The reply as the events of a stream. An event's `type` is also its name. */
  events(reply: FullReply): (JsonObject | string)[];
  /** The reply to a request that wants no stream. */
  whole(reply: FullReply): JsonObject;
}

export const objectsIn = (value: Json | undefined): JsonObject[] => [value].flat().filter(isObject);

export const stringOr = (value: Json | undefined, fallback = ''): string =>
  typeof value === 'string' ? value : fallback;

/** The texts of a message's content, which is a string or a list of blocks. */
export const textsIn = (content: Json | undefined): string[] =>
  typeof content === 'string'
    ? [content]
    : objectsIn(content).flatMap(({ text }) => (typeof text === 'string' ? text : []));
