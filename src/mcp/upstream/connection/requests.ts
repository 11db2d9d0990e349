import { formatDuration } from '../../../core/amounts.ts';
import type { Signal } from '../../../core/cancellation.ts';
import { messageOf } from '../../../core/errors.ts';
import type { JsonObject } from '../../../core/json.ts';
import { LONGEST_TIMER_MS } from '../../../core/limits.ts';
import type { Channel } from '../../../core/source.ts';
import type { HeaderParam } from '../../wire/headers.ts';
import { notificationMessage, type RequestId, requestMessage } from '../../wire/messages.ts';
import { type Failure, type Link, lost, notSent, type RpcAnswer } from '../link.ts';
import { onAbort } from '../waiting.ts';

export interface RequestOptions {
  /** Absent on the gateway's own requests. */
  channel?: Channel;
  /** Without it, the request waits as long as the link lasts. */
  timeoutMs?: number;
  signal?: Signal;
  /** The tool that it calls. */
  tool?: string;
  /** The arguments that HTTP mirrors in headers. */
  marked?: readonly HeaderParam[];
  /** Called when the server says that this `subscriptions/listen` has begun. */
  acknowledged?: (params: JsonObject) => void;
}

/** A request that has been sent and not answered. */
export interface Pending {
  id: number;
  method: string;
  options: RequestOptions;
  /** How many questions to a person it may be waiting on. Its clock stands while there are any. */
  questions: number;
  leftMs: number;
  /** When its clock last started or stopped. */
  since: number;
  timer: NodeJS.Timeout | undefined;
  cancel(): void;
  resolve(answer: RpcAnswer): void;
}

export interface RequestEvents {
  /** We stopped waiting, but the server may still be at work on it. */
  abandoned(request: Pending, timedOut: boolean): void;
  /** No caller's request is left. */
  idle(): void;
}

export interface Requests {
  pending: ReadonlyMap<RequestId, Pending>;
  /** Sets `params._meta`, from `meta` and the channel's own `_meta` and progress. */
  send(method: string, params: JsonObject, meta: JsonObject | undefined, options: RequestOptions): Promise<RpcAnswer>;
  settle(id: RequestId, answer: RpcAnswer): void;
  failAll(failure: Failure): void;
  /** Stops a request's clock, and gives the function that starts it again. */
  hold(request: Pending): () => void;
  /** Gives a request its whole time again, since its server has shown that it is at work. */
  renew(id: RequestId): void;
  hasCallers(): boolean;
}

/** The requests under way on one link, with their clocks and their cancellation. */
export function trackRequests(send: Link['send'], events: RequestEvents): Requests {
  const pending = new Map<RequestId, Pending>();
  let lastId = 0;
  let callers = 0;

  function settle(id: RequestId, answer: RpcAnswer): void {
    const request = pending.get(id);
    if (!request) return;
    pending.delete(id);
    clearTimeout(request.timer);
    request.options.signal?.removeEventListener('abort', request.cancel);
    request.resolve(answer);
    if (request.options.channel && --callers === 0) events.idle();
  }

  function abandon(request: Pending, reason: string, timedOut: boolean): void {
    send(notificationMessage('notifications/cancelled', { requestId: request.id, reason }));
    events.abandoned(request, timedOut);
    settle(request.id, lost(reason));
  }

  function expire(request: Pending): void {
    abandon(request, `it gave no answer within ${formatDuration(request.options.timeoutMs ?? 0)}`, true);
  }

  function startClock(request: Pending): void {
    if (request.options.timeoutMs === undefined) return;
    request.since = Date.now();
    request.timer = setTimeout(expire, Math.min(request.leftMs, LONGEST_TIMER_MS), request);
  }

  function hold(request: Pending): () => void {
    if (request.questions++ === 0) {
      clearTimeout(request.timer);
      request.leftMs = Math.max(1, request.leftMs - (Date.now() - request.since));
      request.since = Date.now();
    }
    return () => {
      if (--request.questions === 0 && pending.has(request.id)) startClock(request);
    };
  }

  function renew(id: RequestId): void {
    const request = pending.get(id);
    if (!request) return;
    request.leftMs = request.options.timeoutMs ?? 0;
    clearTimeout(request.timer);
    if (request.questions === 0) startClock(request);
  }

  const sendRequest: Requests['send'] = (method, params, meta, options) =>
    new Promise((resolve) => {
      const { channel, signal, timeoutMs = 0, marked } = options;
      if (signal?.aborted) return resolve(notSent('the call was cancelled'));
      const id = ++lastId;
      const cancel = () => abandon(request, 'the call was cancelled', false);
      const request: Pending = {
        id,
        method,
        options,
        questions: 0,
        leftMs: timeoutMs,
        since: 0,
        timer: undefined,
        cancel,
        resolve,
      };
      const needsMeta = meta ?? channel?.meta ?? channel?.progress;
      params._meta = needsMeta && { ...channel?.meta, ...meta, progressToken: channel?.progress && id };
      pending.set(id, request);
      if (channel) callers++;
      try {
        send(requestMessage(id, method, params), marked);
      } catch (error) {
        settle(id, notSent(`the request cannot be written: ${messageOf(error)}`));
      }
      // After the write, so that the server works meanwhile.
      if (!pending.has(id)) return;
      startClock(request);
      if (signal) onAbort(signal, cancel);
    });

  return {
    pending,
    send: sendRequest,
    settle,
    hold,
    renew,
    hasCallers: () => callers > 0,
    failAll(failure) {
      for (const id of [...pending.keys()]) settle(id, failure);
    },
  };
}
