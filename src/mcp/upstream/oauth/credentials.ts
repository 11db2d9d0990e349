import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { TareError } from '../../../core/errors.ts';
import { writeFileAtomic } from '../../../core/files.ts';
import { hashJson, isObject, tryParseJson } from '../../../core/json.ts';
import { type Env, tareHome } from '../../../core/locations.ts';
import type { RemoteLaunch } from '../http/client.ts';

const VERSION = 1;

const credentialsSchema = z.object({
  /** The client and the tokens are this issuer's, and go to no endpoint but the one that it named at sign-in. */
  issuer: z.string(),
  tokenEndpoint: z.string(),
  authMethods: z.array(z.string()).optional(),
  resource: z.string().optional(),
  /** A secret from the config is not stored. */
  client: z.object({
    client_id: z.string(),
    client_secret: z.string().optional(),
    token_endpoint_auth_method: z.string().optional(),
  }),
  scope: z.string().optional(),
  accessToken: z.string(),
  refreshToken: z.string().optional(),
  /** When to get a new access token, in milliseconds since 1970. */
  renewAt: z.number().optional(),
});

export type Credentials = z.output<typeof credentialsSchema>;

/** One sign-in serves every config that names the same address and client. */
export const credentialsPath = ({ url, oauth }: RemoteLaunch, env: Env): string =>
  join(tareHome(env), 'oauth', `${hashJson([url, oauth?.clientId ?? null]).slice(0, 32)}.json`);

/** Undefined where there are none, or the file is damaged. Throws for a file of a newer tare. */
export function readCredentials(path: string): Credentials | undefined {
  const value = existsSync(path) ? tryParseJson(readFileSync(path, 'utf8')) : undefined;
  if (isObject(value) && typeof value.version === 'number' && value.version > VERSION) {
    throw new TareError('bad-input', 'was written by a newer tare. Upgrade tare to use this sign-in.', { path });
  }
  return credentialsSchema.safeParse(value).data;
}

export function writeCredentials(path: string, credentials: Credentials): void {
  writeFileAtomic(path, `${JSON.stringify({ version: VERSION, ...credentials }, undefined, 2)}\n`, 0o600);
}

const EARLY_MS = 30_000;

/** A token endpoint's answer, as it is stored. */
export function tokenFields(tokens: { access_token: string; refresh_token?: string; expires_in?: number }) {
  const lifeMs = tokens.expires_in ? tokens.expires_in * 1000 : undefined;
  return {
    accessToken: tokens.access_token,
    refreshToken: tokens.refresh_token,
    renewAt: lifeMs && Math.round(Date.now() + lifeMs - Math.min(EARLY_MS, lifeMs / 10)),
  };
}
