import { isObject, type JsonObject } from '../../../core/json.ts';
import { RPC_ERROR } from '../../wire/messages.ts';
import type { Connection } from '../connection/connection.ts';
import { lost, type RpcAnswer } from '../link.ts';
import { backoff, pause, within } from '../waiting.ts';

/**
 * Keeps a `subscriptions/listen` open until the signal aborts or the connection ends. Resolves with what the server
 * first said to it. `resumed` follows each later acknowledgement, since events may have been missed before it.
 */
export function listen(
  connection: Connection,
  notifications: JsonObject,
  signal: AbortSignal,
  resumed?: () => void,
): Promise<RpcAnswer> {
  async function keepOpen(said: (answer: RpcAnswer) => void): Promise<void> {
    for (let tries = 0, failures = 0; connection.usable && !signal.aborted; tries++) {
      const opened = Date.now();
      const acknowledged = (result: JsonObject) => {
        said({ kind: 'answered', result });
        if (tries > 0) resumed?.();
      };
      const end = await connection.request('subscriptions/listen', { notifications }, { signal, acknowledged });
      said(end);
      if (end.kind === 'rejected') return;
      failures = Date.now() - opened > backoff(failures + 1) ? 1 : failures + 1;
      await pause(backoff(failures), connection.signal);
    }
    said(lost('its connection has ended'));
  }
  return new Promise(keepOpen);
}

async function subscribeOn(
  connection: Connection,
  uri: string,
  stop: AbortSignal,
  timeoutMs: number,
): Promise<RpcAnswer> {
  if (connection.greeting?.era === 'legacy') {
    const unsubscribe = () => connection.request('resources/unsubscribe', { uri }, { timeoutMs });
    stop.addEventListener('abort', unsubscribe, { signal: connection.signal });
    return connection.request('resources/subscribe', { uri }, { timeoutMs });
  }
  const said = await within(timeoutMs, listen(connection, { resourceSubscriptions: [uri] }, stop));
  if (said?.kind !== 'answered') return said ?? lost('it did not acknowledge the subscription');
  const { notifications } = said.result;
  if (isObject(notifications) && notifications.resourceSubscriptions) return { kind: 'answered', result: {} };
  return { kind: 'rejected', error: { code: RPC_ERROR.methodNotFound, message: 'The server takes no subscriptions' } };
}

type Listener = (params: JsonObject) => void;

interface Subscription {
  listeners: Set<Listener>;
  stopping: AbortController;
  made?: { on: Connection; accepted: Promise<RpcAnswer> };
}

export interface Subscriptions {
  /** Gives the function that removes the listener. The last one to go ends the subscription. */
  add(uri: string, listener: Listener): () => void;
  /** Subscribes on this connection, unless that has been done. */
  make(connection: Connection, uri: string): Promise<RpcAnswer>;
  makeAll(connection: Connection): void;
  updated(params: JsonObject): void;
  any(): boolean;
}

/** The resources of one server that somebody follows. They outlive its connections. */
export function trackSubscriptions(timeoutMs: () => number): Subscriptions {
  const byUri = new Map<string, Subscription>();

  function add(uri: string, listener: Listener): () => void {
    const subscription = byUri.get(uri) ?? { listeners: new Set(), stopping: new AbortController() };
    const own: Listener = (params) => listener(params);
    byUri.set(uri, subscription);
    subscription.listeners.add(own);
    return () => {
      if (!subscription.listeners.delete(own) || subscription.listeners.size > 0) return;
      byUri.delete(uri);
      subscription.stopping.abort();
    };
  }

  async function make(on: Connection, uri: string): Promise<RpcAnswer> {
    const subscription = byUri.get(uri);
    if (!subscription) return lost('the subscription was stopped');
    if (subscription.made?.on !== on) {
      subscription.made = { on, accepted: subscribeOn(on, uri, subscription.stopping.signal, timeoutMs()) };
    }
    return subscription.made.accepted;
  }

  function updated(params: JsonObject): void {
    const changed = String(params.uri);
    for (const [uri, { listeners }] of byUri) {
      // An update may name a resource within the one that was subscribed to.
      if (changed !== uri && !changed.startsWith(uri.endsWith('/') ? uri : `${uri}/`)) continue;
      for (const listener of listeners) listener(params);
    }
  }

  return {
    add,
    make,
    updated,
    any: () => byUri.size > 0,
    makeAll(connection) {
      for (const uri of byUri.keys()) make(connection, uri);
    },
  };
}
