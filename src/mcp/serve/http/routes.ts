import type { IncomingMessage, ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../../core/errors.ts';
import type { JsonObject } from '../../../core/json.ts';
import { maskText } from '../../../core/secrets.ts';
import { HEADER } from '../../wire/headers.ts';
import type { ServerContext } from '../server-context.ts';
import { checkAddresses, isListedOrigin } from './addresses.ts';
import type { Authenticator } from './callers.ts';
import { endpointOf, METHODS } from './endpoint.ts';
import type { HttpRequestContext } from './request-context.ts';
import { type Rejection, reject, responderFor, sendJson } from './responder.ts';
import { type HttpRules, isWebUrl } from './rules.ts';

export const MCP_PATH = '/mcp';
const METADATA_PATH = '/.well-known/oauth-protected-resource';
const STORE_PROBE_MS = 2000;

async function health({ gateway, closing }: ServerContext): Promise<JsonObject> {
  const probe = gateway.store.get('serve', 'health').then(
    () => 'ok',
    () => 'down',
  );
  const store = await Promise.race([probe, sleep(STORE_PROBE_MS, 'down', { ref: false })]);
  return { status: closing.signal.aborted ? 'draining' : store, store };
}

function resourceOf({ headers }: IncomingMessage, { url, auth }: HttpRules): URL {
  const scheme = headers['x-forwarded-proto'] === 'https' ? 'https' : 'http';
  const audience = auth && isWebUrl(auth.audience) ? new URL(auth.audience) : undefined;
  return (
    url ?? (audience?.host === headers.host ? audience : undefined) ?? new URL(`${scheme}://${headers.host}${MCP_PATH}`)
  );
}

/** RFC 9728. */
const metadataOf = (request: IncomingMessage, rules: HttpRules): JsonObject => ({
  resource: resourceOf(request, rules).href,
  resource_name: 'tare',
  authorization_servers: rules.auth && [rules.auth.issuer],
  scopes_supported: rules.auth?.scopes.length ? [...rules.auth.scopes] : undefined,
  bearer_methods_supported: ['header'],
});

function withChallenge(refused: Rejection, request: IncomingMessage, rules: HttpRules): Rejection {
  const { origin, pathname } = resourceOf(request, rules);
  const cause = refused.status === 403 ? 'insufficient_scope' : request.headers.authorization && 'invalid_token';
  const metadata = `resource_metadata="${origin}${METADATA_PATH}${pathname.replace(/\/$/, '')}"`;
  return { ...refused, headers: { 'www-authenticate': `Bearer ${cause ? `error="${cause}", ` : ''}${metadata}` } };
}

/** Lets a page of a listed origin read the answer. Gives whether the request was only the browser's own question. */
function answersPreflight({ method, headers }: IncomingMessage, response: ServerResponse, rules: HttpRules): boolean {
  if (headers.origin === undefined || !isListedOrigin(headers.origin, rules)) return false;
  response.setHeader('access-control-allow-origin', headers.origin).setHeader('vary', 'origin');
  response.setHeader('access-control-expose-headers', `${HEADER.session}, www-authenticate, retry-after`);
  if (method !== 'OPTIONS') return false;
  const asked = headers['access-control-request-headers'] ?? '';
  response.writeHead(204, { 'access-control-allow-methods': METHODS, 'access-control-allow-headers': asked }).end();
  return true;
}

export interface Routes {
  /** Never rejects. */
  handle(request: IncomingMessage, response: ServerResponse): Promise<void>;
  /** The admitted requests whose response is still open. */
  visits: ReadonlySet<HttpRequestContext>;
}

export function routesOf(serverContext: ServerContext, authenticator: Authenticator): Routes {
  const endpoint = endpointOf(serverContext, () => authenticator.rules().url?.pathname ?? MCP_PATH);
  const visits = new Set<HttpRequestContext>();

  async function route(request: IncomingMessage, response: ServerResponse): Promise<Rejection | undefined> {
    const [path = '', query = ''] = (request.url ?? '').split('?');
    // A balancer probes by whatever address it has, and the answer tells nothing of the tools.
    if (path === '/health') {
      const state = await health(serverContext);
      return void sendJson(response, state.status === 'ok' ? 200 : 503, state, { 'cache-control': 'no-store' });
    }
    const rules = authenticator.rules();
    const foreign = checkAddresses(request.headers, rules);
    if (foreign || answersPreflight(request, response, rules)) return foreign;
    if (rules.guarded && path.startsWith(METADATA_PATH))
      return void sendJson(response, 200, metadataOf(request, rules));
    if (path !== MCP_PATH && path !== `${MCP_PATH}/`) return { status: 404, message: `MCP is served at ${MCP_PATH}.` };
    const pass = await authenticator.admit(request.headers.authorization);
    if ('status' in pass) return withChallenge(pass, request, rules);
    const requestContext = { request, response, responder: responderFor(request, response), pass };
    visits.add(requestContext);
    requestContext.responder.onClose(() => visits.delete(requestContext));
    return endpoint(requestContext, query);
  }

  async function handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (serverContext.closing.signal.aborted) response.setHeader('connection', 'close');
    const refused = await route(request, response).catch(
      (error): Rejection => ({ status: 503, message: maskText(messageOf(error)), headers: { 'retry-after': '1' } }),
    );
    if (refused) reject(response, refused);
  }

  return { handle, visits };
}
