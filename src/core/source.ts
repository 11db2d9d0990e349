import type { Signal } from './cancellation.ts';
import type { Json, JsonObject } from './json.ts';
import type { ServerCatalog, ToolResult } from './tools.ts';

/** How to reach a server, with every variable filled in. It may hold secrets, so it is never printed or stored. */
export type ServerLaunch =
  | {
      transport: 'stdio';
      command: string;
      args: readonly string[];
      /** Added to a safe base environment. */
      env: Readonly<Record<string, string>>;
      cwd: string;
      /**
       * It reads descriptor 3 and answers on 4, since its children share its stdio: they could take a request, or print
       * into an answer. One pipe would not do, for on Windows a read that waits on it holds up each write.
       */
      hasOwnPipes?: boolean;
    }
  | {
      transport: 'http' | 'sse';
      url: string;
      headers: Readonly<Record<string, string>>;
      oauth?: { clientId?: string; clientSecret?: string; clientMetadataUrl?: string; scopes?: readonly string[] };
    };

/** `elicitation/create`, `sampling/createMessage` or `roots/list`. */
export interface InputRequest extends JsonObject {
  method: string;
  params?: JsonObject;
}

/** MCP 2026-07-28's answer of a call that needs input first. The host calls again with the responses and the state. */
export interface InputRequired extends JsonObject {
  resultType: 'input_required';
  inputRequests?: JsonObject;
  requestState?: string;
}

export const isInputRequired = (answer: JsonObject): answer is InputRequired => answer.resultType === 'input_required';

/** The way back to whoever made one request. An empty channel is a caller that cannot be reached. */
export interface Channel {
  /** Equal for requests of one host connection or caller, so that a server's question never goes to a guess. */
  origin?: string;
  /** Tells apart the hosts of one origin, where they say who they are. */
  host?: string;
  signal?: Signal;
  /** The request's `_meta`, less the protocol's own keys and the progress token. */
  meta?: JsonObject;
  /** What the host can be asked: `elicitation`, `sampling`, `roots`. */
  capabilities?: JsonObject;
  /** Set when the host wants progress. Takes the notification's params, less the token. */
  progress?: (params: JsonObject) => void;
  /** Set when the host wants log messages, from `logLevel` up. */
  log?: (params: JsonObject) => void;
  logLevel?: string;
  ask?: AskHost;
  /** Puts one of tare's own approvals to a person, with its id, in place of elicitation. A server's never comes here. */
  approve?: (question: string, id: string) => boolean | Promise<boolean>;
  /** Set when the host takes `input_required` for an answer; on its retry, this holds what it brought. */
  rounds?: { inputResponses?: JsonObject; requestState?: string };
}

export interface RpcError {
  code: number;
  message: string;
  data?: Json;
}

/** What became of a request to a server. */
export type Delivery<Result = ToolResult> =
  | { kind: 'answered'; result: Result }
  /** Only where the channel has `rounds`; otherwise the source answers the server through `ask`. */
  | { kind: 'input-required'; result: InputRequired }
  /** The server answered with a protocol error. */
  | { kind: 'rejected'; error: RpcError }
  /** It certainly never reached the server. */
  | { kind: 'not-sent'; reason: string }
  /** It was sent and no answer came: a crash, a timeout, a cancellation, an oversized message. */
  | { kind: 'lost'; reason: string };

export interface SourceCall {
  server: string;
  tool: string;
  args: JsonObject;
  /** Replaces the server's own timeout. */
  timeoutMs?: number;
}

/** Where tools come from. The runtime knows servers only through this. */
export interface ToolSource {
  /** The known catalogs, in the order of the servers' names. The same array until one of them really changes. */
  catalogs(): readonly ServerCatalog[];
  /** Resolves once each server is known from the cache, has listed its tools, or has had its time. Never rejects. */
  ready(): Promise<void>;
  /** Why each configured server that has no catalog has none, by name. */
  failures(): ReadonlyMap<string, string>;
  /** Calls the listener after `catalogs()` has changed. Gives the function that stops it. */
  onChange(listener: () => void): () => void;
  /** Never rejects, and never sends a call twice. */
  call(call: SourceCall, channel: Channel): Promise<Delivery>;
  close(): Promise<void>;
}

/**
 * Asks the host while a request waits, and rejects when the host answers with an error. `withdrawn` aborts when the
 * server no longer waits for the answer.
 */
export type AskHost = (question: InputRequest, withdrawn?: AbortSignal) => Promise<JsonObject>;
