import { randomUUID } from 'node:crypto';
import { isObject, type Json } from '../../core/json.ts';
import type { Caller } from '../../core/tools.ts';
import { notificationMessage } from '../wire/messages.ts';
import { LISTS, type Watch, watchChanges } from './changes.ts';
import { dispatchBody } from './dispatch.ts';
import { bareSession, type Peer } from './exchange.ts';
import type { ServerContext } from './server-context.ts';

/** A host whose messages all share one stream each way: stdio, or the HTTP+SSE transport of 2024-11-05. */
export interface ClientConnection {
  receive(body: Json): void;
  close(): void;
}

export interface ClientConnectionOptions {
  caller(): Caller;
  send(message: Json): boolean;
  /** Called after the handshake, and after each later change to the session. */
  onSession?(peer: Peer): void;
}

export function openConnection(
  serverContext: ServerContext,
  { caller, send, onSession }: ClientConnectionOptions,
): ClientConnection {
  let watch: Watch | undefined;
  let initialized = false;
  const session = bareSession();
  const peer: Peer = {
    id: randomUUID(),
    session,
    get caller() {
      return caller();
    },
    async update(change) {
      Object.assign(session, change(session));
      watch ??= watchChanges(serverContext.gateway, peer, LISTS, (method, params) =>
        send(notificationMessage(method, params)),
      );
      if (initialized) onSession?.(peer);
      await watch.follow(session.subscriptions);
    },
  };
  const line = { peer, send };
  const respond = (response: Json | undefined) => response && send(response);
  const ignore = () => {};

  return {
    receive(body) {
      if (isObject(body) && body.method === 'notifications/initialized') {
        initialized = true;
        onSession?.(peer);
      }
      // Only mail for another replica can fail, and all that concerns a connection is in this one.
      dispatchBody(serverContext, line, body).then(respond, ignore);
    },
    close() {
      watch?.stop();
      serverContext.asker.abandon(peer.id);
    },
  };
}
