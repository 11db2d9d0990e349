import type { JsonObject } from '../../core/json.ts';
import type { Delivery } from '../../core/source.ts';
import type { HeaderParam } from '../wire/headers.ts';
import type { RequestId, RpcMessage } from '../wire/messages.ts';

export type RpcAnswer = Delivery<JsonObject>;
export type Failure = Extract<RpcAnswer, { reason: string }>;

export const notSent = (reason: string): Failure => ({ kind: 'not-sent', reason });
export const lost = (reason: string): Failure => ({ kind: 'lost', reason });

/** Why a request has no result, as a clause. */
export function reasonOf(answer: Exclude<RpcAnswer, { kind: 'answered' }>): string {
  if (answer.kind === 'input-required') return 'it asked for input';
  return answer.kind === 'rejected' ? `${answer.error.message} (error ${answer.error.code})` : answer.reason;
}

/** What a transport reports. Its texts may still hold secrets. */
export interface LinkEvents {
  /** `cause` is the request on whose own stream the message came, where the transport has such streams. */
  message(message: RpcMessage, cause?: number): void;
  /** This request will get no answer. */
  failed(id: RequestId, failure: Failure): void;
  /** The link takes no more requests, though those under way may still be answered. */
  stale(reason: string): void;
  /** The link has ended, and with it every request under way. */
  closed(reason: string): void;
  /** Something that a person should know, and that harms no request. */
  notice(text: string): void;
}

/** A transport to one server. */
export interface Link {
  /** A failure goes to the events. A transport that can reorder messages resolves when the next may follow. */
  send(message: JsonObject, marked?: readonly HeaderParam[]): Promise<void> | undefined;
  /** Takes the version that the handshake settled on. */
  agreed?(version: string): void;
  /** What the server last wrote for people, to explain a failure. */
  lastWords?(): string;
  /** The token of a stored sign-in, which the server may echo. */
  accessToken?(): string | undefined;
  /** Resolves when nothing of it is left. With `gently`, the server first has a moment to finish. */
  close(gently: boolean): Promise<void>;
}
