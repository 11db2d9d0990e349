// Token revocation, RFC 7009. A token that is only deleted stays good in every copy of its file.
import { discoverAuthorizationServerMetadata, selectClientAuthMethod } from '@modelcontextprotocol/client';
import type { Env } from '../../../core/locations.ts';
import { boundedFetch } from '../../../core/network.ts';
import type { Credentials } from './credentials.ts';
import { requireSecure } from './discovery.ts';

/** Asks the issuer of the tokens to end them. Throws where it cannot be asked, or refuses. */
export async function revoke(credentials: Credentials, env: Env, configuredSecret?: string): Promise<void> {
  const fetchFn = boundedFetch(env);
  const metadata = await discoverAuthorizationServerMetadata(credentials.issuer, { fetchFn });
  const endpoint = metadata && 'revocation_endpoint' in metadata ? metadata.revocation_endpoint : undefined;
  if (typeof endpoint !== 'string') throw new Error('it offers no way to do so');
  requireSecure(endpoint);

  const client = { client_secret: configuredSecret, ...credentials.client };
  const { client_id, client_secret = '' } = client;
  const method = selectClientAuthMethod(client, credentials.authMethods ?? []);
  const basic = Buffer.from([client_id, client_secret].map(encodeURIComponent).join(':')).toString('base64');
  const headers = method === 'client_secret_basic' ? { authorization: `Basic ${basic}` } : undefined;
  const tokens = { refresh_token: credentials.refreshToken, access_token: credentials.accessToken };
  for (const [kind, token] of Object.entries(tokens)) {
    if (!token) continue;
    const body = new URLSearchParams({ token, token_type_hint: kind, client_id });
    if (method === 'client_secret_post') body.set('client_secret', client_secret);
    const response = await fetchFn(endpoint, { method: 'POST', headers, body, redirect: 'error' });
    const answer = await response.text();
    // An access token that the issuer keeps no record of runs out by itself, and can no longer be renewed.
    const runsOut = kind === 'access_token' && credentials.refreshToken && answer.includes('unsupported_token_type');
    if (!response.ok && !runsOut) throw new Error(`it answered ${response.status}`);
  }
}
