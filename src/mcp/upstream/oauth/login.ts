import { existsSync, rmSync } from 'node:fs';
import { messageOf, TareError } from '../../../core/errors.ts';
import type { Env } from '../../../core/locations.ts';
import type { ServerLaunch } from '../../../core/source.ts';
import { hasAuthorizationHeader, type RemoteLaunch } from '../http/client.ts';
import { safeLine, secretsOfLaunch } from '../masking.ts';
import { credentialsPath, readCredentials, writeCredentials } from './credentials.ts';
import { withFileLock } from './lock.ts';
import type { LoginOptions } from './login-options.ts';

function remote(name: string, launch: ServerLaunch): RemoteLaunch {
  if (launch.transport !== 'stdio') return launch;
  throw new TareError('usage', `${name} is started by a command, and takes its credentials from \`env\``);
}

/** Signs in to a server with OAuth, and stores the tokens where its connections find them. Throws `server-failed`. */
export async function login(
  name: string,
  launch: ServerLaunch,
  options: LoginOptions,
): Promise<{ issuer: string; scope?: string }> {
  const server = remote(name, launch);
  if (hasAuthorizationHeader(server)) {
    throw new TareError('usage', `${name} has an Authorization header, which would be sent instead. Remove it first.`);
  }
  const path = credentialsPath(server, options.env);
  const { signIn } = await import('./sign-in.ts');
  const credentials = await signIn(server, readCredentials(path), options).catch((error: unknown) => {
    if (error instanceof TareError) throw error;
    const cause = error instanceof Error && error.cause ? ` (${messageOf(error.cause)})` : '';
    const reason = safeLine(messageOf(error) + cause, secretsOfLaunch(server));
    throw new TareError('server-failed', `cannot sign in to ${name}: ${reason}`);
  });
  await withFileLock(path, () => writeCredentials(path, credentials));
  return { issuer: credentials.issuer, scope: credentials.scope };
}

/**
 * Revokes a server's stored tokens, and deletes them whether or not that worked. Undefined where there were none.
 * `unrevoked` says why they may still be good.
 */
export async function logout(
  name: string,
  launch: ServerLaunch,
  env: Env,
): Promise<{ unrevoked?: string } | undefined> {
  const server = remote(name, launch);
  const path = credentialsPath(server, env);
  if (!existsSync(path)) return undefined;
  const credentials = await withFileLock(path, () => {
    const stored = readCredentials(path);
    rmSync(path, { force: true });
    return stored;
  });
  if (!credentials) return { unrevoked: 'their file was damaged' };
  try {
    const { revoke } = await import('./revoke.ts');
    await revoke(credentials, env, server.oauth?.clientSecret);
    return {};
  } catch (error) {
    return {
      unrevoked: `${credentials.issuer} did not end them: ${safeLine(messageOf(error), secretsOfLaunch(server))}`,
    };
  }
}
