import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { Json } from '../../../core/json.ts';
import type { RpcError } from '../../../core/source.ts';
import { errorMessage, type RequestId, RPC_ERROR } from '../../wire/messages.ts';
import { encodeMessage } from '../encode.ts';

/** A host that reads nothing while this much waits for it is cut off. */
const MOST_UNREAD_BYTES = 64 * 1024 * 1024;
const STREAM_HEADERS = { 'content-type': 'text/event-stream', 'cache-control': 'no-store', 'x-accel-buffering': 'no' };

/** An HTTP request that is not served. */
export interface Rejection {
  status: number;
  message: string;
  headers?: OutgoingHttpHeaders;
}

export function sendJson(response: ServerResponse, status: number, body: Json, headers?: OutgoingHttpHeaders): void {
  const text = encodeMessage(body);
  const length = Buffer.byteLength(text);
  response.writeHead(status, { 'content-type': 'application/json', 'content-length': length, ...headers }).end(text);
}

export function reject(response: ServerResponse, { status, message, headers }: Rejection, id?: RequestId): void {
  const error: RpcError = { code: status >= 500 ? RPC_ERROR.internal : RPC_ERROR.invalidRequest, message };
  if (response.headersSent) response.end();
  else sendJson(response, status, errorMessage(id, error), headers);
}

/** One response. It is plain JSON unless something comes before the answer, which makes it an event stream. */
export interface Responder {
  send(message: Json, event?: string): boolean;
  /** Starts the stream, or keeps a proxy from closing a quiet one. */
  touch(): void;
  /** Without a body, the host is owed no answer. */
  finish(body?: Json, status?: number): void;
  /** For when the response closes: before `finish`, the host has hung up. Gives the function that stops the listener. */
  onClose(listener: () => void): () => void;
}

export function responderFor(request: IncomingMessage, response: ServerResponse): Responder {
  const streams = /text\/event-stream|\*\/\*/.test(request.headers.accept ?? '*/*');

  function write(text: string): boolean {
    if (response.writableLength > MOST_UNREAD_BYTES) response.destroy();
    if (!streams || response.writableEnded || response.destroyed) return false;
    if (!response.headersSent) response.writeHead(200, STREAM_HEADERS);
    response.write(text);
    return true;
  }

  const send = (message: Json, event = 'message') =>
    write(`event: ${event}\ndata: ${typeof message === 'string' ? message : encodeMessage(message)}\n\n`);

  return {
    send,
    touch: () => void write(':\n\n'),
    finish(body, status = 200) {
      if (response.writableEnded) return;
      if (!response.headersSent && body !== undefined) return sendJson(response, status, body);
      if (body !== undefined) send(body);
      if (!response.headersSent) response.writeHead(202);
      response.end();
    },
    onClose(listener) {
      response.once('close', listener);
      if (response.destroyed) queueMicrotask(listener);
      return () => void response.off('close', listener);
    },
  };
}
