import { messageOf, systemCode } from '../../../core/errors.ts';
import type { Env } from '../../../core/locations.ts';
import { boundedFetch } from '../../../core/network.ts';
import { maskText } from '../../../core/secrets.ts';
import type { Bearer, RemoteLaunch } from '../http/client.ts';
import { type Credentials, credentialsPath, readCredentials, tokenFields, writeCredentials } from './credentials.ts';
import { withFileLock } from './lock.ts';

const SIGN_IN_ENDED = new Set(['invalid_grant', 'invalid_client', 'unauthorized_client']);

/** Throws where the authorization server cannot be reached. A refresh token that it refuses is dropped. */
async function refreshed(
  old: Credentials,
  refreshToken: string,
  env: Env,
  configuredSecret?: string,
): Promise<Credentials> {
  const { refreshAuthorization } = await import('@modelcontextprotocol/client');
  const client = { client_secret: configuredSecret, ...old.client };
  try {
    const tokens = await refreshAuthorization(old.issuer, {
      metadata: {
        issuer: old.issuer,
        token_endpoint: old.tokenEndpoint,
        token_endpoint_auth_methods_supported: old.authMethods,
        authorization_endpoint: old.issuer,
        response_types_supported: ['code'],
      },
      clientInformation: client,
      refreshToken,
      resource: old.resource,
      fetchFn: boundedFetch(env),
    });
    return { ...old, ...tokenFields(tokens) };
  } catch (error) {
    if (SIGN_IN_ENDED.has(systemCode(error) ?? '')) return { ...old, refreshToken: undefined };
    throw new Error(maskText(messageOf(error), [refreshToken, client.client_secret ?? '']));
  }
}

const isDue = (credentials: Credentials): boolean => (credentials.renewAt ?? Number.POSITIVE_INFINITY) <= Date.now();

/** The tokens that `tare login` stored for a server. A refresh token may be good for one use, hence the lock. */
export function storedBearer(launch: RemoteLaunch, env: Env, signIn: string): Bearer {
  const path = credentialsPath(launch, env);
  let held = readCredentials(path);
  let renewing: Promise<void> | undefined;

  async function renewUnderLock(spent: string | undefined): Promise<void> {
    held = readCredentials(path);
    if (!held?.refreshToken || (held.accessToken !== spent && !isDue(held))) return;
    try {
      held = await refreshed(held, held.refreshToken, env, launch.oauth?.clientSecret);
    } catch (error) {
      throw new Error(`its sign-in could not be renewed: ${messageOf(error)}. If that lasts, run \`${signIn}\``);
    }
    writeCredentials(path, held);
  }

  function renew(spent: string | undefined): Promise<void> {
    renewing ??= withFileLock(path, () => renewUnderLock(spent)).finally(() => {
      renewing = undefined;
    });
    return renewing;
  }

  return {
    held: () => held?.accessToken,
    async current() {
      // The old token may yet be taken, and if it is not, `replace` says why there is no other.
      if (held?.refreshToken && isDue(held)) await renew(held.accessToken).catch(() => {});
      return held?.accessToken;
    },
    async replace(refused) {
      held = readCredentials(path);
      if (held?.refreshToken) await renew(refused);
      return held?.accessToken === refused ? undefined : held?.accessToken;
    },
  };
}
