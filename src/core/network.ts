// Every request of tare's goes through this file: by the environment's proxy, and trusting what the system trusts.
import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import tls, { type SecureContext } from 'node:tls';
import { type Dispatcher, EnvHttpProxyAgent, fetch } from 'undici';
import { systemCode } from './errors.ts';
import type { Env } from './locations.ts';

/** Below the 5 s after which many servers drop an idle socket: a request that meets the drop would be in doubt. */
const IDLE_SOCKET_MS = 4000;
const REQUEST_MS = 20_000;

const trusted = new WeakMap<Env, Promise<SecureContext>>();

/** Node reads the system's store from 22.15 on. Before that, only these files of Linux can be read. */
const SYSTEM_BUNDLES = ['/etc/ssl/certs/ca-certificates.crt', '/etc/pki/tls/certs/ca-bundle.crt'];
const { getCACertificates }: { rootCertificates: unknown; getCACertificates?(type: 'system'): string[] } = tls;

/** Node's own certificates, the system's, and those that the environment names. A file that cannot be read adds none. */
async function loadTrust({ SSL_CERT_FILE, NODE_EXTRA_CA_CERTS }: Env): Promise<SecureContext> {
  const paths = [SSL_CERT_FILE, NODE_EXTRA_CA_CERTS, ...SYSTEM_BUNDLES];
  const files = await Promise.all(paths.map((path = '') => readFile(path, 'utf8').catch(() => [])));
  return tls.createSecureContext({
    ca: [...tls.rootCertificates, ...(getCACertificates?.('system') ?? []), ...files.flat()],
  });
}

const isThisMachine = (address: string) =>
  URL.canParse(address) && /^(?:localhost|127\.[\d.]+|\[::1\])$/.test(new URL(address).hostname);

/** A proxy on another machine cannot reach this one's loopback, and is not shown what was meant to stay here. */
function proxyFor(url: URL, env: Env, name: string): string {
  const given = env[name.toLowerCase()] ?? env[name] ?? '';
  const address = given === '' || given.includes('://') ? given : `http://${given}`;
  return isThisMachine(url.href) && !isThisMachine(address) ? '' : address;
}

/** Certificates take long to load, so they are left out where neither `url` nor its proxy needs them. */
export async function openDispatcher(url: URL, env: Env): Promise<Dispatcher> {
  const httpProxy = proxyFor(url, env, 'HTTP_PROXY');
  const httpsProxy = proxyFor(url, env, 'HTTPS_PROXY');
  if ((url.protocol === 'https:' || httpProxy.startsWith('https:')) && !trusted.has(env))
    trusted.set(env, loadTrust(env));
  const trust = { secureContext: await trusted.get(env) };
  return new EnvHttpProxyAgent({
    httpProxy,
    httpsProxy,
    noProxy: env.no_proxy ?? env.NO_PROXY ?? '',
    proxyTunnel: false,
    connect: trust,
    requestTls: trust,
    proxyTls: trust,
    headersTimeout: 0,
    bodyTimeout: 0,
    keepAliveTimeout: IDLE_SOCKET_MS,
    keepAliveMaxTimeout: IDLE_SOCKET_MS,
  });
}

/** `fetch` by way of `env`. Read or cancel the body, which frees the connection. */
export async function fetchThrough(env: Env, url: string | URL, init: RequestInit = {}): Promise<Response> {
  const dispatcher = await openDispatcher(new URL(url), env);
  try {
    // Node's types for a request and undici's own differ in name only.
    const answer = await fetch(url, { ...init, dispatcher } as Parameters<typeof fetch>[1]);
    return new Response(answer.body, { status: answer.status, headers: [...answer.headers] });
  } finally {
    void dispatcher.close();
  }
}

/** For an authorization server, which must not be able to keep us waiting. */
export const boundedFetch =
  (env: Env) =>
  (url: string | URL, init?: RequestInit): Promise<Response> =>
    fetchThrough(env, url, {
      ...init,
      signal: AbortSignal.any([AbortSignal.timeout(REQUEST_MS), ...(init?.signal ? [init.signal] : [])]),
    });

const RETRIES = 4;
const FIRST_WAIT_MS = 500;
/** A limit by the minute asks for up to this. */
const LONGEST_WAIT_MS = 60_000;
const BUSY = [408, 429, 500, 502, 503, 504, 529];
/** A service that refuses the connection is not there, and is not waited for. */
const DROPPED = ['ECONNRESET', 'EPIPE', 'UND_ERR_SOCKET'];

const wasDropped = (error: unknown) => error instanceof Error && DROPPED.includes(systemCode(error.cause) ?? '');

function waitAskedBy({ headers }: Response): number | undefined {
  const asked = headers.get('retry-after') ?? '';
  const ms = /^[\d.]+$/.test(asked) ? Number(asked) * 1000 : Date.parse(asked) - Date.now();
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}

/** For a request that changes nothing. While the service is busy or drops it, it is sent again, after as long as is asked. */
export async function fetchPatiently(env: Env, url: string | URL, init: RequestInit = {}): Promise<Response> {
  for (let retry = 0; ; retry++) {
    const isLast = retry === RETRIES;
    const response = await fetchThrough(env, url, init).catch((error) => {
      if (isLast || !wasDropped(error)) throw error;
    });
    let waitMs = FIRST_WAIT_MS * 2 ** retry;
    if (response) {
      waitMs = waitAskedBy(response) ?? waitMs;
      if (!BUSY.includes(response.status) || isLast || waitMs > LONGEST_WAIT_MS) return response;
      await response.body?.cancel();
    }
    await sleep(waitMs, undefined, { signal: init.signal ?? undefined });
  }
}
