import { type Json, tryParseJson } from '../../../core/json.ts';
import { HEADER } from '../../wire/headers.ts';
import { readMessage } from '../../wire/messages.ts';
import { LEGACY_VERSIONS, MODERN_VERSION } from '../../wire/protocol.ts';
import { parseFailure, unsupportedVersion, versionInMeta } from '../dispatch.ts';
import { responseTo } from '../exchange.ts';
import type { ServerContext } from '../server-context.ts';
import { CONNECTION_PARAM, legacyTransport } from './legacy.ts';
import { serveModern } from './modern.ts';
import { rateLimitOf } from './rate-limit.ts';
import { type HttpRequestContext, headerOf, readBody } from './request-context.ts';
import { type Rejection, reject } from './responder.ts';

export const METHODS = 'GET, POST, DELETE';
const notAllowed = (message: string): Rejection => ({ status: 405, message, headers: { allow: METHODS } });

/** Serves an admitted request to /mcp, or gives why not. Rejects when the store is down. */
export type Endpoint = (requestContext: HttpRequestContext, query: string) => Promise<Rejection | undefined>;

/** `publicPath` is where hosts reach /mcp. */
export function endpointOf(serverContext: ServerContext, publicPath: () => string): Endpoint {
  const legacy = legacyTransport(serverContext);
  const rateLimit = rateLimitOf(serverContext.gateway);

  async function serveBody(
    requestContext: HttpRequestContext,
    body: Json,
    query: string,
  ): Promise<Rejection | undefined> {
    const messages = [body].flat().map((item) => readMessage(item));
    // Answers and cancellations are not counted: they end work.
    for (const message of messages.filter((each) => each.kind === 'request')) {
      const refused = await rateLimit(requestContext.pass.caller().id);
      if (refused) return void reject(requestContext.response, refused, message.id);
    }
    const connection = query && new URLSearchParams(query).get(CONNECTION_PARAM);
    if (connection) return legacy.postTo(requestContext, connection, body);
    const version = headerOf(requestContext, HEADER.version);
    const [request] = Array.isArray(body) ? [] : messages.filter((each) => each.kind === 'request');
    if (request && (versionInMeta(request) !== undefined || version === MODERN_VERSION)) {
      return void (await serveModern(serverContext, requestContext, request));
    }
    if (version === MODERN_VERSION && !Array.isArray(body) && messages[0]?.kind === 'notification') {
      return void requestContext.responder.finish();
    }
    const known = version === undefined || LEGACY_VERSIONS.includes(version) || request?.method === 'initialize';
    if (known) return legacy.post(requestContext, body);
    if (request) return void requestContext.responder.finish(responseTo(request.id, unsupportedVersion(version)), 400);
    return { status: 400, message: 'The body is not a message that this protocol version has.' };
  }

  async function post(requestContext: HttpRequestContext, query: string): Promise<Rejection | undefined> {
    // A page of another origin can send any other type without asking first.
    if (!/^application\/json\b/i.test(headerOf(requestContext, 'content-type') ?? '')) {
      return { status: 415, message: 'The Content-Type must be application/json.' };
    }
    const { maxBody } = serverContext.gateway.config.http;
    const text = await readBody(requestContext.request, maxBody);
    if (text === undefined) return { status: 413, message: `A body may have ${maxBody} bytes (\`http.maxBody\`).` };
    const body = tryParseJson(text);
    return body === undefined
      ? void requestContext.responder.finish(parseFailure(), 400)
      : serveBody(requestContext, body, query);
  }

  async function get(requestContext: HttpRequestContext): Promise<Rejection | undefined> {
    const session = headerOf(requestContext, HEADER.session);
    const wantsStream = headerOf(requestContext, 'accept')?.includes('text/event-stream');
    const hasVersion = headerOf(requestContext, HEADER.version) !== undefined;
    if (!wantsStream || (!session && hasVersion))
      return notAllowed('This is an MCP endpoint: POST a JSON-RPC request.');
    if (serverContext.closing.signal.aborted) return { status: 503, message: 'The gateway is shutting down.' };
    if (session) return legacy.listen(requestContext, session);
    return (await rateLimit(requestContext.pass.caller().id)) ?? legacy.connect(requestContext, publicPath());
  }

  return async (requestContext, query) => {
    const { method } = requestContext.request;
    if (method === 'POST') return post(requestContext, query);
    if (method === 'GET') return get(requestContext);
    const session = headerOf(requestContext, HEADER.session);
    return method === 'DELETE' && session
      ? legacy.end(requestContext, session)
      : notAllowed(`${method} is not served here.`);
  };
}
