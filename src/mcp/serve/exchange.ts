import type { Cancellation } from '../../core/cancellation.ts';
import { isObject, type Json, type JsonObject } from '../../core/json.ts';
import type { RpcError } from '../../core/source.ts';
import type { Caller } from '../../core/tools.ts';
import type { Gateway } from '../../runtime/contract.ts';
import type { ServerPool } from '../upstream/contract.ts';
import { errorMessage, type RequestId, RPC_ERROR, resultMessage } from '../wire/messages.ts';

export interface ServedGateway extends Gateway {
  readonly servers: ServerPool;
}

/** What a host said of itself: in each request since 2026-07-28, and once for its session before that. */
export interface NegotiatedTerms {
  version: string;
  capabilities: JsonObject;
  logLevel?: string;
  /** The name in its `clientInfo`. */
  client?: string;
}

export interface Session extends NegotiatedTerms {
  subscriptions: string[];
}

/** One host, as its transport knows it. */
export interface Peer {
  /** Equal only for messages of one connection, one session or, without either, one caller. */
  readonly id: string;
  readonly caller: Caller;
  readonly session: Session;
  /** Resolves once the changed session holds for the host's next request. */
  update(change: (session: Session) => Partial<Session>): Promise<void>;
}

/** Sends a notification or a question. Gives false when the host can no longer be reached this way. */
export type Send = (message: JsonObject) => boolean;

/** The transport's side of one message. */
export interface ClientLink {
  peer: Peer;
  send: Send;
  /** Set where a host cancels by hanging up, and not by a notification. Gives the function that stops the listener. */
  onHangUp?(listener: () => void): () => void;
}

/** One request of a host, while it waits for its answer. */
export interface Exchange {
  peer: Peer;
  id: RequestId;
  method: string;
  params: JsonObject;
  modern: boolean;
  terms: NegotiatedTerms;
  controller: Cancellation;
  send: Send;
}

export type MethodResult = { result: JsonObject } | { error: RpcError };

export const failure = (code: number, message: string, data?: Json): MethodResult => ({
  error: { code, message, data },
});

export const badParams = (message: string, data?: Json): MethodResult =>
  failure(RPC_ERROR.invalidParams, message, data);

export const responseTo = (id: RequestId, answer: MethodResult): JsonObject =>
  'error' in answer ? errorMessage(id, answer.error) : resultMessage(id, answer.result);

/** A host of 2026-07-28 over HTTP, which has no connection or session that would tell it from its caller's others. */
export const statelessPeer = (caller: () => Caller): Peer => ({
  id: `caller ${caller().id}`,
  get caller() {
    return caller();
  },
  session: bareSession(),
  update: async () => {},
});

export const clientName = (clientInfo: Json | undefined): string | undefined =>
  isObject(clientInfo) && typeof clientInfo.name === 'string' ? clientInfo.name : undefined;

/** For a host that sends requests without a handshake. MCP has servers assume this version then. */
export const bareSession = (): Session => ({ version: '2025-03-26', capabilities: {}, subscriptions: [] });

/** The reason of a cancellation that is ours. Unlike one that the host asked for, the request still gets its answer. */
export const SHUTDOWN = new Error('The gateway is shutting down.');
