import type { IncomingMessage, ServerResponse } from 'node:http';
import type { AuthenticatedCaller } from './callers.ts';
import type { Responder } from './responder.ts';

/** One admitted request to the MCP endpoint. */
export interface HttpRequestContext {
  request: IncomingMessage;
  response: ServerResponse;
  responder: Responder;
  pass: AuthenticatedCaller;
  /** Set once the response needs no status or header of its own any more, so that it may be kept alive. */
  mayStream?: boolean;
}

export function headerOf({ request }: HttpRequestContext, name: string): string | undefined {
  const value = request.headers[name];
  return Array.isArray(value) ? value.join(', ') : value;
}

/** The body as text, or undefined once it is past the limit. The rest is then thrown away as it comes. */
export function readBody(request: IncomingMessage, limit: number): Promise<string | undefined> {
  return new Promise((resolve, reject) => {
    let chunks: Buffer[] = [];
    let size = 0;
    if (Number(request.headers['content-length']) > limit) resolve(undefined);
    request.on('data', (chunk: Buffer) => {
      size += chunk.length;
      chunks.push(chunk);
      if (size <= limit) return;
      chunks = [];
      resolve(undefined);
    });
    request.on('end', () => resolve(Buffer.concat(chunks).toString().trimStart())).on('error', reject);
  });
}
