import { randomBytes } from 'node:crypto';
import {
  exchangeAuthorization,
  registerClient,
  startAuthorization,
  validateAuthorizationResponseIssuer,
} from '@modelcontextprotocol/client';
import { formatDuration } from '../../../core/amounts.ts';
import type { Env } from '../../../core/locations.ts';
import { boundedFetch } from '../../../core/network.ts';
import type { RemoteLaunch } from '../http/client.ts';
import { within } from '../waiting.ts';
import { type Callback, listenForCallback } from './callback.ts';
import { type Credentials, tokenFields } from './credentials.ts';
import { type Authority, discoverAuthority } from './discovery.ts';
import type { LoginOptions } from './login-options.ts';

const WAIT_MS = 300_000;

function scopeFor({ metadata, scopes }: Authority, { oauth }: RemoteLaunch, more: readonly string[]) {
  const offline = metadata.scopes_supported?.includes('offline_access') ? ['offline_access'] : [];
  const wanted = [...(oauth?.scopes ?? scopes), ...more].filter(Boolean);
  // With no scope at all the server grants its default ones, which `offline_access` alone would replace.
  return wanted.length === 0 ? undefined : [...new Set([...wanted, ...offline])].join(' ');
}

/** The address of a Client ID Metadata Document is a client's id, where the authorization server reads such. */
async function register(
  { metadata }: Authority,
  { oauth }: RemoteLaunch,
  redirectUri: string,
  env: Env,
): Promise<Credentials['client']> {
  const readsDocuments = metadata.client_id_metadata_document_supported === true;
  if (readsDocuments && oauth?.clientMetadataUrl)
    return { client_id: oauth.clientMetadataUrl, token_endpoint_auth_method: 'none' };
  if (!metadata.registration_endpoint) {
    const other = readsDocuments ? ', or publish a Client ID Metadata Document and set `oauth.clientMetadataUrl`' : '';
    throw new Error(
      `${metadata.issuer} registers no clients by itself. Register one, and set \`oauth.clientId\`${other}`,
    );
  }
  const methods = metadata.token_endpoint_auth_methods_supported ?? ['none'];
  const { client_id, client_secret, token_endpoint_auth_method } = await registerClient(metadata.issuer, {
    metadata,
    fetchFn: boundedFetch(env),
    clientMetadata: {
      client_name: 'tare',
      application_type: 'native',
      redirect_uris: [redirectUri],
      grant_types: ['authorization_code', 'refresh_token'],
      response_types: ['code'],
      token_endpoint_auth_method: ['none', 'client_secret_basic', 'client_secret_post'].find((method) =>
        methods.includes(method),
      ),
    },
  });
  return { client_id, client_secret, token_endpoint_auth_method };
}

async function codeFrom(callback: Callback, { metadata }: Authority, timeoutMs: number) {
  const query = await within(timeoutMs, callback.arrived);
  if (!query) throw new Error(`nobody signed in within ${formatDuration(timeoutMs)}`);
  const iss = query.get('iss') ?? undefined;
  // First, because nothing else in an answer from another issuer may be used or shown.
  validateAuthorizationResponseIssuer({
    iss,
    expectedIssuer: metadata.issuer,
    issParameterSupported: metadata.authorization_response_iss_parameter_supported === true,
  });
  const authorizationCode = query.get('code');
  if (authorizationCode) return { authorizationCode, iss };
  throw new Error(`the sign-in was refused: ${query.get('error_description') ?? query.get('error') ?? 'no code came'}`);
}

/** The authorization code flow with PKCE. `earlier` are the credentials that it will replace. */
export async function signIn(
  launch: RemoteLaunch,
  earlier: Credentials | undefined,
  { env, openUrl, scopes = [], redirectUri: wantedUri, timeoutMs = WAIT_MS }: LoginOptions,
): Promise<Credentials> {
  const authority = await discoverAuthority(launch, env);
  const { metadata, resource } = authority;
  const { issuer } = metadata;
  const { clientId, clientSecret } = launch.oauth ?? {};
  if (clientId && earlier && earlier.issuer !== issuer) {
    throw new Error(
      `its client is one of ${earlier.issuer}, but it now names ${issuer}. If that is right, log out first`,
    );
  }
  const kept = scopes.length > 0 && earlier?.issuer === issuer ? (earlier.scope?.split(' ') ?? []) : [];
  const scope = scopeFor(authority, launch, [...kept, ...scopes]);
  const state = randomBytes(24).toString('base64url');
  const callback = await listenForCallback(state, wantedUri);
  try {
    const { redirectUri } = callback;
    const client = clientId ? { client_id: clientId } : await register(authority, launch, redirectUri, env);
    const common = { metadata, resource, clientInformation: { client_secret: clientSecret, ...client } };
    const started = await startAuthorization(issuer, { ...common, redirectUrl: redirectUri, scope, state });
    openUrl(started.authorizationUrl.href);
    const tokens = await exchangeAuthorization(issuer, {
      ...common,
      ...(await codeFrom(callback, authority, timeoutMs)),
      codeVerifier: started.codeVerifier,
      redirectUri,
      fetchFn: boundedFetch(env),
    });
    const { token_endpoint: tokenEndpoint, token_endpoint_auth_methods_supported: authMethods } = metadata;
    return {
      issuer,
      tokenEndpoint,
      authMethods,
      resource,
      client,
      scope: tokens.scope ?? scope,
      ...tokenFields(tokens),
    };
  } finally {
    callback.close();
  }
}
