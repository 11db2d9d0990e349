import {
  type AuthorizationServerMetadata,
  checkResourceAllowed,
  discoverOAuthServerInfo,
} from '@modelcontextprotocol/client';
import { stringifyJson } from '../../../core/json.ts';
import type { Env } from '../../../core/locations.ts';
import { boundedFetch } from '../../../core/network.ts';
import { requestMessage } from '../../wire/messages.ts';
import { httpClient, type RemoteLaunch } from '../http/client.ts';
import { challengeParam } from '../http/refusals.ts';

/** Who grants access to a server, and to what. */
export interface Authority {
  metadata: AuthorizationServerMetadata;
  resource: string | undefined;
  /** Those that the server asks for. */
  scopes: string[];
}

const CHALLENGE_MS = 10_000;

/** What the server says to a request that has no token. */
async function challengeOf(launch: RemoteLaunch, env: Env): Promise<{ metadataUrl?: string; scope?: string }> {
  const client = httpClient(launch, env);
  try {
    const outcome = await client.send({
      headers: { 'content-type': 'application/json', accept: 'application/json, text/event-stream' },
      signal: AbortSignal.timeout(CHALLENGE_MS),
      ...(launch.transport === 'sse'
        ? { method: 'GET' }
        : { method: 'POST', body: stringifyJson(requestMessage(1, 'tools/list')) }),
    });
    if (outcome.kind !== 'response') throw new Error(outcome.reason);
    const { response } = outcome;
    return { metadataUrl: challengeParam(response, 'resource_metadata'), scope: challengeParam(response, 'scope') };
  } finally {
    client.close();
  }
}

/** The browser is sent to one of these, and secrets to the others. */
export function requireSecure(endpoint: string): void {
  const { protocol, hostname } = new URL(endpoint);
  if (protocol === 'https:' || (protocol === 'http:' && ['127.0.0.1', 'localhost', '[::1]'].includes(hostname))) return;
  throw new Error(`its authorization server uses ${endpoint}, which is not https`);
}

/** Throws where the server has no authorization server, or one that is not safe to use. */
export async function discoverAuthority(launch: RemoteLaunch, env: Env): Promise<Authority> {
  const { metadataUrl, scope } = await challengeOf(launch, env);
  const { authorizationServerMetadata: metadata, resourceMetadata } = await discoverOAuthServerInfo(launch.url, {
    resourceMetadataUrl: metadataUrl === undefined ? undefined : new URL(metadataUrl, launch.url),
    fetchFn: boundedFetch(env),
  });
  if (!metadata) throw new Error('it names no OAuth authorization server. If it takes a key, set that under `headers`');
  const resource = resourceMetadata?.resource;
  if (resource && !checkResourceAllowed({ requestedResource: launch.url, configuredResource: resource })) {
    throw new Error(`it asks for a token that is meant for another server, ${resource}`);
  }
  if (!metadata.code_challenge_methods_supported?.includes('S256')) {
    throw new Error('its authorization server does not declare PKCE with S256, which MCP requires');
  }
  const { authorization_endpoint, token_endpoint, registration_endpoint = token_endpoint } = metadata;
  for (const endpoint of [authorization_endpoint, token_endpoint, registration_endpoint]) requireSecure(endpoint);
  return { metadata, resource, scopes: scope?.split(' ') ?? resourceMetadata?.scopes_supported ?? [] };
}
