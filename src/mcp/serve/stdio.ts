import type { Readable, Writable } from 'node:stream';
import { isObject, type Json, tryParseJson } from '../../core/json.ts';
import { LIMITS } from '../../core/limits.ts';
import type { Caller } from '../../core/tools.ts';
import { lineReader } from '../wire/lines.ts';
import { errorMessage, notificationMessage, RPC_ERROR } from '../wire/messages.ts';
import { tellLog } from './channel.ts';
import { openConnection } from './connection.ts';
import { parseFailure } from './dispatch.ts';
import { encodeMessage } from './encode.ts';
import type { Peer, ServedGateway } from './exchange.ts';
import { drain, openServerContext } from './lifecycle.ts';

/** How long the calls under way may take once the host has gone. */
const GRACE_MS = 3000;

/** With this much output unread, no further request is read, and notifications are dropped. */
const MOST_UNREAD = 8 * 1024 * 1024;

export interface StdioOptions {
  caller: Caller;
  input: Readable;
  output: Writable;
  /** Ends serving at once, as the end of input does after a short grace. */
  signal?: AbortSignal;
}

/** Serves one host on a pair of streams, and resolves when it has gone. The gateway stays open. */
export async function serveStdio(gateway: ServedGateway, options: StdioOptions): Promise<void> {
  const { caller, input, output, signal } = options;
  const serverContext = openServerContext(gateway);

  function send(message: Json): boolean {
    if (!output.writable) return false;
    const isBehind = output.writableLength > MOST_UNREAD;
    if (isBehind && isObject(message) && /^notifications\/(?:progress|message)$/.test(String(message.method)))
      return false;
    output.write(`${encodeMessage(message)}\n`);
    if (isBehind && !input.isPaused()) {
      input.pause();
      output.once('drain', () => input.listenerCount('data') > 0 && input.resume());
    }
    return true;
  }

  function onSession(peer: Peer): void {
    const { capabilities, logLevel } = peer.session;
    gateway.servers.setHost({
      origin: peer.id,
      capabilities,
      logLevel,
      log: (params) => tellLog({ send, logLevel: logLevel ?? 'debug' }, params),
      ask: (question, withdrawn?: AbortSignal) => serverContext.asker.ask(peer, question, send, [withdrawn]),
    });
  }

  // A host of 2026-07-28 has no session, and can be asked only within a call. It is still the only host.
  gateway.servers.setHost({});
  const connection = openConnection(serverContext, { caller: () => caller, send, onSession });
  const stopListening = gateway.servers.onNotification(({ method, params }) => {
    if (method === 'notifications/elicitation/complete') send(notificationMessage(method, params));
  });
  const tooLarge = {
    code: RPC_ERROR.invalidRequest,
    message: `A message may have ${LIMITS.messageBytes} bytes at most.`,
  };
  const reader = lineReader({
    onLine(line) {
      const body = tryParseJson(line);
      if (body === undefined) send(parseFailure());
      // Only here: over HTTP, one caller could otherwise make a server that all share take that caller's roots.
      else if (isObject(body) && body.method === 'notifications/roots/list_changed') gateway.servers.rootsChanged();
      else connection.receive(body);
    },
    onOversized: (id) => send(errorMessage(id ?? null, tooLarge)),
  });

  await new Promise((gone) => {
    input.on('data', reader.push).on('end', gone).on('close', gone).on('error', gone);
    output.on('error', gone);
    signal?.addEventListener('abort', gone);
    if (signal?.aborted) gone(undefined);
  });
  input.off('data', reader.push).pause();
  reader.end();
  // Requests piped in from a shell end their input long before the servers have listed their tools.
  if (serverContext.running.size > 0 && !signal?.aborted) await gateway.servers.ready();
  await drain(serverContext, { withinMs: GRACE_MS, signal });
  stopListening();
  connection.close();
  gateway.servers.setHost(undefined);
}
