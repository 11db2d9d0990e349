import { timingSafeEqual } from 'node:crypto';
import type { Config } from '../../../config/load.ts';
import { asTexts, isObject } from '../../../core/json.ts';
import type { Env } from '../../../core/locations.ts';
import type { Caller } from '../../../core/tools.ts';
import type { Verify } from './jwt.ts';
import type { Rejection } from './responder.ts';
import { digestOf, type HttpRules, rulesOf } from './rules.ts';

type Claims = Readonly<Record<string, unknown>>;

/** Who sent a request. A stream outlives edits to the config, so both members follow the config in force. */
export interface AuthenticatedCaller {
  caller(): Caller;
  /** False once the token has expired or has been taken out of the config. */
  holds(): boolean;
}

export interface Authenticator {
  /** Those of the config in force. */
  rules(): HttpRules;
  /** Readies a config before it is put in force. Rejects with `bad-config`. */
  prepare(config: Config): Promise<HttpRules>;
  /** Rejects when a token cannot be checked. */
  admit(authorization: string | undefined): Promise<AuthenticatedCaller | Rejection>;
}

/** A claim by its name, which may hold dots, or else by a path such as `realm_access.roles`. */
const claimAt = (claims: Claims, name: string): unknown =>
  claims[name] ?? name.split('.').reduce<unknown>((at, key) => (isObject(at) ? at[key] : undefined), claims);

function callerOfClaims(claims: Claims, { config, auth }: HttpRules): Caller | Rejection {
  const [subject] = asTexts([claims.sub, claims.client_id]).filter(Boolean);
  if (!auth || !subject) return { status: 401, message: 'The token names no subject.' };
  const claimed = asTexts(claimAt(claims, auth.claims.role ?? 'role'));
  const role = claimed.find((name) => config.roles.has(name));
  // A caller without a role has every tool, so a role that is expected but not known must not fall back to none.
  const expected = auth.claims.role !== undefined || (claimed.length > 0 && config.roles.size > 0);
  if (role === undefined && expected) return { status: 403, message: 'The token has no role that the config knows.' };
  const scopes = auth.claims.scopes ? claimAt(claims, auth.claims.scopes) : (claims.scope ?? claims.scp);
  return { id: `jwt:${subject}`, role, scopes: new Set(asTexts(scopes).flatMap((text) => text.split(' '))) };
}

/** Compares with every token, each in constant time. */
function callerOfToken(digest: Buffer, { tokens }: HttpRules): Caller | undefined {
  return tokens.filter((known) => timingSafeEqual(known.digest, digest))[0]?.caller;
}

/** The command's own role is for callers that have none, and its scopes bound everyone's. */
function within(local: Caller, caller: Caller): Caller {
  const [most, own] = [local.scopes, caller.scopes];
  const scopes = most === 'all' || own === 'all' ? own : new Set([...own].filter((scope) => most.has(scope)));
  return { id: caller.id, role: caller.role ?? local.role, scopes };
}

export interface AuthenticatorOptions {
  config(): Config;
  env: Env;
  exposed: boolean;
  /** The caller where the config names none. */
  local: Caller;
}

export function createAuthenticator({ config, env, exposed, local }: AuthenticatorOptions): Authenticator {
  const known = new WeakMap<Config, HttpRules>();
  const verifiers = new WeakMap<HttpRules, Verify>();

  function rulesFor(of: Config): HttpRules {
    const found = known.get(of) ?? rulesOf(of, env, exposed);
    known.set(of, found);
    return found;
  }
  const rules = () => rulesFor(config());

  async function verifierOf(of: HttpRules): Promise<Verify | undefined> {
    if (of.auth && !verifiers.has(of)) verifiers.set(of, (await import('./jwt.ts')).verifierFor(of.auth, env));
    return verifiers.get(of);
  }

  function passOf(
    first: Caller,
    identify: (now: HttpRules) => Caller | undefined,
    expiresAt = Infinity,
  ): AuthenticatedCaller {
    let seen = { config: config(), caller: within(local, first), holds: true };
    const now = () => {
      if (seen.config === config()) return seen;
      const caller = identify(rules());
      const powerless = { id: first.id, scopes: new Set<string>() };
      const holds = caller?.id === first.id;
      seen = { config: config(), caller: caller && holds ? within(local, caller) : powerless, holds };
      return seen;
    };
    return { caller: () => now().caller, holds: () => now().holds && Date.now() < expiresAt };
  }

  async function admitJwt(token: string, then: HttpRules): Promise<AuthenticatedCaller | Rejection> {
    const verdict = await (await verifierOf(then))?.(token);
    if (!verdict) return { status: 401, message: 'The token is not known.' };
    if ('problem' in verdict) return { status: 401, message: `The token is not valid: ${verdict.problem}.` };
    const identify = (now: HttpRules) => {
      const sameIssuer = now.auth?.issuer === then.auth?.issuer && now.auth?.audience === then.auth?.audience;
      const caller = sameIssuer ? callerOfClaims(verdict.claims, now) : undefined;
      return caller && 'id' in caller ? caller : undefined;
    };
    const caller = callerOfClaims(verdict.claims, rules());
    return 'id' in caller ? passOf(caller, identify, Number(verdict.claims.exp) * 1000) : caller;
  }

  return {
    rules,

    async prepare(next) {
      const prepared = rulesFor(next);
      await verifierOf(prepared);
      return prepared;
    },

    async admit(authorization = '') {
      const now = rules();
      if (!now.guarded) return passOf(local, ({ guarded }) => (guarded ? undefined : local));
      const [, token] = /^Bearer +(\S+)$/i.exec(authorization) ?? [];
      if (token === undefined) return { status: 401, message: 'A bearer token is needed.' };
      const digest = digestOf(token);
      const caller = callerOfToken(digest, now);
      return caller ? passOf(caller, (later) => callerOfToken(digest, later)) : admitJwt(token, now);
    },
  };
}
