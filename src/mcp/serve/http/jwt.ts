import {
  createLocalJWKSet,
  createRemoteJWKSet,
  customFetch,
  errors,
  type JWTPayload,
  type JWTVerifyGetKey,
  jwtVerify,
} from 'jose';
import { messageOf, TareError } from '../../../core/errors.ts';
import { readTextFile } from '../../../core/files.ts';
import { isObject, tryParseJson } from '../../../core/json.ts';
import type { Env } from '../../../core/locations.ts';
import { boundedFetch, fetchThrough } from '../../../core/network.ts';
import { type Issuer, isWebUrl } from './rules.ts';

const FETCH_MS = 5000;
const CLOCK_SKEW_S = 30;

/** The claims of a good token, else what is wrong with it. Rejects when the issuer's keys cannot be had. */
export type Verify = (token: string) => Promise<{ claims: JWTPayload } | { problem: string }>;

const keysFromAddress = (address: string, env: Env) =>
  createRemoteJWKSet(new URL(address), { timeoutDuration: FETCH_MS, [customFetch]: boundedFetch(env) });

async function keysFromMetadata(issuer: string, env: Env): Promise<JWTVerifyGetKey> {
  const { origin, pathname } = new URL(issuer);
  const path = pathname.replace(/\/$/, '');
  const places = [
    `${origin}/.well-known/oauth-authorization-server${path}`,
    `${origin}${path}/.well-known/openid-configuration`,
  ];
  for (const place of places) {
    const response = await fetchThrough(env, place, { signal: AbortSignal.timeout(FETCH_MS), redirect: 'manual' });
    const metadata = tryParseJson(await response.text());
    if (isObject(metadata) && metadata.issuer === issuer && typeof metadata.jwks_uri === 'string') {
      return keysFromAddress(metadata.jwks_uri, env);
    }
  }
  throw new Error('it publishes no metadata that names them; set `auth.jwks`');
}

function keysFromFile(path: string): JWTVerifyGetKey {
  const { text } = readTextFile(path);
  try {
    return createLocalJWKSet(JSON.parse(text));
  } catch {
    throw new TareError('bad-config', 'is not a JSON Web Key Set', { path });
  }
}

function keysOf({ issuer, jwks }: Issuer, env: Env): JWTVerifyGetKey {
  if (jwks) return isWebUrl(jwks) ? keysFromAddress(jwks, env) : keysFromFile(jwks);
  let found: Promise<JWTVerifyGetKey> | undefined;
  return async (header, token) => {
    found ??= keysFromMetadata(issuer, env).catch((error) => {
      found = undefined;
      throw error;
    });
    return (await found)(header, token);
  };
}

const FAULTS_OF_THE_ISSUER = new Set(['ERR_JOSE_GENERIC', errors.JWKSTimeout.code, errors.JWKSInvalid.code]);

/** A key set holds public keys only, so `none` and the HMAC algorithms are refused. */
export function verifierFor(auth: Issuer, env: Env): Verify {
  const keys = keysOf(auth, env);
  const expected = {
    issuer: auth.issuer,
    audience: auth.audience,
    requiredClaims: ['exp'],
    clockTolerance: CLOCK_SKEW_S,
  };
  return async (token) => {
    try {
      return { claims: (await jwtVerify(token, keys, expected)).payload };
    } catch (error) {
      if (error instanceof errors.JOSEError && !FAULTS_OF_THE_ISSUER.has(error.code)) return { problem: error.message };
      throw new Error(`The keys of the token issuer cannot be read: ${messageOf(error)}`, { cause: error });
    }
  };
}
