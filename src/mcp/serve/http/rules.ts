import { createHash } from 'node:crypto';
import type { Config } from '../../../config/load.ts';
import { expandVariables, resolveConfigPath } from '../../../config/variables.ts';
import { TareError } from '../../../core/errors.ts';
import type { Env } from '../../../core/locations.ts';
import type { Caller } from '../../../core/tools.ts';
import { scopesOfTools } from '../scopes.ts';
import type { AddressRules } from './addresses.ts';

export interface Issuer {
  issuer: string;
  audience: string;
  /** A URL or an absolute path. */
  jwks?: string;
  /** Those that a host should ask for. */
  scopes: readonly string[];
  claims: { role?: string; scopes?: string };
}

/** What a config says of who may call, with its variables filled in. */
export interface HttpRules extends AddressRules {
  config: Config;
  tokens: readonly { digest: Buffer; caller: Caller }[];
  auth?: Issuer;
  /** False when anyone who reaches the port is served. */
  guarded: boolean;
}

export const digestOf = (token: string): Buffer => createHash('sha256').update(token).digest();

export const isWebUrl = (text: string): boolean => /^https?:\/\//.test(text) && URL.canParse(text);

/** A host that signs in asks for these, and without them its token would open no tool. */
function scopesToAskFor(config: Config, { scopes, claims }: NonNullable<Config['auth']>): readonly string[] {
  // Any other claim, such as a list of permissions, is not filled from what a host asks for.
  return scopes ?? (['scope', 'scp'].includes(claims.scopes ?? 'scope') ? scopesOfTools(config) : []);
}

/** Throws `bad-config` with the line. */
export function rulesOf(config: Config, env: Env, exposed: boolean): HttpRules {
  const expand = (text: string, ...keys: string[]) => expandVariables(text, env, () => config.placeOf(keys));
  const mistake = (reason: string, ...keys: string[]) =>
    new TareError('bad-config', `${keys.join('.')}: ${reason}`, config.placeOf(keys));

  const tokens: { digest: Buffer; caller: Caller }[] = [];
  for (const [id, { token, role, scopes }] of config.callers) {
    const text = expand(token, 'callers', id, 'token').trim();
    if (!/^[!-~]+$/.test(text)) throw mistake('is empty, or holds what a header cannot', 'callers', id, 'token');
    const digest = digestOf(text);
    const twin = tokens.find((known) => known.digest.equals(digest));
    if (twin) throw mistake(`is the token of ${twin.caller.id} too`, 'callers', id, 'token');
    tokens.push({ digest, caller: { id, role, scopes: new Set(scopes) } });
  }

  function issuerOf(given: NonNullable<Config['auth']>): Issuer {
    const { issuer, audience, jwks, claims } = given;
    const filled = {
      issuer: expand(issuer, 'auth', 'issuer'),
      audience: expand(audience, 'auth', 'audience'),
      claims,
      scopes: scopesToAskFor(config, given),
    };
    // An empty value would switch its check off.
    for (const key of ['issuer', 'audience'] as const) if (!filled[key]) throw mistake('is empty', 'auth', key);
    if (jwks === undefined) {
      if (isWebUrl(filled.issuer)) return filled;
      throw mistake('must be a URL, unless `jwks` names the keys', 'auth', 'issuer');
    }
    const location = expand(jwks, 'auth', 'jwks');
    return { ...filled, jwks: isWebUrl(location) ? location : resolveConfigPath(config, jwks, env) };
  }

  const { http, auth } = config;
  const url = http.url && expand(http.url, 'http', 'url');
  if (url && !isWebUrl(url)) throw mistake('must be an http or https URL', 'http', 'url');
  const patterns = (key: 'hosts' | 'origins') =>
    http[key].map((text) => expand(text, 'http', key).toLowerCase().replace(/\/$/, ''));
  return {
    config,
    tokens,
    auth: auth && issuerOf(auth),
    guarded: tokens.length > 0 || auth !== undefined,
    url: url ? new URL(url) : undefined,
    hosts: patterns('hosts').map((host) => host.replace(/:\d+$/, '')),
    origins: patterns('origins'),
    exposed,
  };
}
