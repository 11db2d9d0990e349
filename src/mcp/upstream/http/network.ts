// How remote servers are reached: through the environment's proxy, and trusting what the system trusts.
import { readFile } from 'node:fs/promises';
import tls, { type SecureContext } from 'node:tls';
import { type Dispatcher, EnvHttpProxyAgent, fetch } from 'undici';
import type { Env } from '../../../core/locations.ts';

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

function proxyIn(env: Env, name: string): string {
  const address = env[name.toLowerCase()] ?? env[name] ?? '';
  return address === '' || address.includes('://') ? address : `http://${address}`;
}

/** Certificates take long to load, so they are left out where neither `url` nor its proxy needs them. */
export async function openDispatcher(url: URL, env: Env): Promise<Dispatcher> {
  const [httpProxy, httpsProxy] = [proxyIn(env, 'HTTP_PROXY'), proxyIn(env, 'HTTPS_PROXY')];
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

/** `fetch` for an authorization server, which must not be able to keep us waiting. */
export const boundedFetch =
  (env: Env) =>
  async (url: string | URL, init?: RequestInit): Promise<Response> => {
    const dispatcher = await openDispatcher(new URL(url), env);
    try {
      const options = { ...init, dispatcher, signal: AbortSignal.timeout(REQUEST_MS) } as Parameters<typeof fetch>[1];
      const answer = await fetch(url, options);
      const body = await answer.arrayBuffer();
      return new Response(body.byteLength > 0 ? body : null, { status: answer.status, headers: [...answer.headers] });
    } finally {
      await dispatcher.destroy();
    }
  };
