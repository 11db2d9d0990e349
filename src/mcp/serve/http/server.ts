import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Config } from '../../../config/load.ts';
import { messageOf, systemCode, TareError } from '../../../core/errors.ts';
import type { Env } from '../../../core/locations.ts';
import type { Caller } from '../../../core/tools.ts';
import type { ServedGateway } from '../exchange.ts';
import { drain, openServerContext } from '../lifecycle.ts';
import { isLoopback } from './addresses.ts';
import { createAuthenticator } from './callers.ts';
import type { HttpRequestContext } from './request-context.ts';
import { MCP_PATH, routesOf } from './routes.ts';

/** Proxies close a response that is quiet for 30 to 60 s. */
const KEEP_ALIVE_MS = 10_000;
/** Longer than balancers keep an idle connection, so that they never write to one that is closing. */
const IDLE_CONNECTION_MS = 75_000;
const FLUSH_MS = 2000;

export interface HttpOptions {
  /** The default is 127.0.0.1. Any address beyond loopback needs `callers` or `auth` in the config. */
  host?: string;
  /** 0 takes a free one. */
  port: number;
  env: Env;
  /** Who calls where the config names no callers. Otherwise its role is the default, and its scopes are the most. */
  caller: Caller;
}

export interface HttpGateway {
  /** Of the MCP endpoint. */
  readonly url: string;
  /** Whether a request needs a token. */
  readonly guarded: boolean;
  /** Puts an edited config in force, here and in the gateway. Rejects with `bad-config` and keeps the last good one. */
  reload(config: Config): Promise<void>;
  /** Takes no more connections and lets the calls under way end, for `http.drain` or until `signal`. The gateway stays open. */
  close(signal?: AbortSignal): Promise<void>;
}

const WHY_NOT: Readonly<Record<string, string>> = {
  EADDRINUSE: 'the port is in use',
  EACCES: 'this user may not use the port',
  EADDRNOTAVAIL: 'this machine has no such address',
};

async function listenAt(server: Server, host: string, port: number): Promise<string> {
  const shown = host.includes(':') ? `[${host}]` : host;
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    const reason = WHY_NOT[systemCode(error) ?? ''] ?? messageOf(error);
    throw new TareError('usage', `cannot listen on ${shown}:${port}: ${reason}`, { cause: error });
  }
  const address = server.address();
  return `http://${shown}:${typeof address === 'object' ? address?.port : port}${MCP_PATH}`;
}

/** Ends the streams of tokens that no longer hold. A call under way was admitted, and gets its answer. */
function endLapsed(visits: Iterable<HttpRequestContext>): void {
  for (const { request, responder, pass } of visits) {
    const onlyListens = request.method === 'GET' || request.headers['mcp-method'] === 'subscriptions/listen';
    if (onlyListens && !pass.holds()) responder.finish();
  }
}

/** Gives the function that stops it. */
function keepAlive(visits: ReadonlySet<HttpRequestContext>): () => void {
  let seen = new Set<HttpRequestContext>();
  const timer = setInterval(() => {
    endLapsed(visits);
    for (const requestContext of visits)
      if (seen.has(requestContext) && requestContext.mayStream) requestContext.responder.touch();
    seen = new Set(visits);
  }, KEEP_ALIVE_MS);
  return () => clearInterval(timer);
}

/** Serves any number of hosts at /mcp. */
export async function serveHttp(gateway: ServedGateway, options: HttpOptions): Promise<HttpGateway> {
  const { host = '127.0.0.1', port, env, caller } = options;
  const authenticator = createAuthenticator({
    config: () => gateway.config,
    env,
    exposed: !isLoopback(host),
    local: caller,
  });
  const { guarded, exposed } = await authenticator.prepare(gateway.config);
  if (exposed && !guarded) {
    throw new TareError('usage', `will not serve on ${host} without auth. Add \`callers\` or \`auth\` to the config.`);
  }
  const serverContext = openServerContext(gateway, gateway.store);
  const { handle, visits } = routesOf(serverContext, authenticator);
  const server = createServer({ keepAliveTimeout: IDLE_CONNECTION_MS }, handle);
  const url = await listenAt(server, host, port);
  const stopKeepingAlive = keepAlive(visits);

  async function reload(config: Config): Promise<void> {
    const next = await authenticator.prepare(config);
    if (authenticator.rules().guarded && !next.guarded) {
      const reason = 'has neither `callers` nor `auth` any more. Serving without auth takes a restart.';
      throw new TareError('bad-config', reason, { path: config.path });
    }
    await gateway.reload(config);
    endLapsed(visits);
  }

  async function close(signal?: AbortSignal): Promise<void> {
    const closed = once(server.close(), 'close');
    await drain(serverContext, { withinMs: gateway.config.http.drain, signal, answerable: gateway.store.shared });
    stopKeepingAlive();
    for (const { request, responder } of visits) if (request.method === 'GET') responder.finish();
    for (const end = Date.now() + FLUSH_MS; visits.size > 0 && Date.now() < end; ) await sleep(10);
    server.closeAllConnections();
    await closed;
  }

  return { url, guarded, reload, close };
}
