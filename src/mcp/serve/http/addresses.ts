import type { IncomingHttpHeaders } from 'node:http';
import { isIP } from 'node:net';
import { hostname } from 'node:os';
import { matchesGlob } from '../../../core/globs.ts';
import type { Rejection } from './responder.ts';

export interface AddressRules {
  /** The gateway's address for hosts, where a proxy stands before it. */
  url?: URL;
  hosts: readonly string[];
  origins: readonly string[];
  /** Whether it listens beyond loopback. */
  exposed: boolean;
}

export const isLoopback = (name: string): boolean =>
  /^(?:localhost|127(?:\.\d{1,3}){3}|::1|\[::1\])$/.test(name.toLowerCase());

const HOST_HEADER = /^(\[[\da-f:.]+\]|[\w.-]+)(?::\d+)?$/;

/** A page can point a name of its own at this machine, but not an IP address or a name that the config lists. */
function isOurs(name: string, { url, hosts, exposed }: AddressRules): boolean {
  if (isLoopback(name) || name === url?.hostname || hosts.some((pattern) => matchesGlob(pattern, name))) return true;
  return exposed && (isIP(name.replace(/^\[|\]$/g, '')) !== 0 || name === hostname().toLowerCase());
}

/** Whether pages of an origin may read answers, as only the config can allow. */
export const isListedOrigin = (origin: string, { origins }: AddressRules): boolean =>
  origins.some((pattern) => matchesGlob(pattern, origin.toLowerCase()));

export function checkAddresses({ host = '', origin }: IncomingHttpHeaders, rules: AddressRules): Rejection | undefined {
  const [, name] = HOST_HEADER.exec(host.toLowerCase()) ?? [];
  if (name === undefined || !isOurs(name, rules)) {
    return { status: 403, message: 'This Host is not allowed. The config lists more names under `http.hosts`.' };
  }
  if (origin === undefined || origin === rules.url?.origin || isListedOrigin(origin, rules)) return undefined;
  if (URL.canParse(origin) && isLoopback(new URL(origin).hostname)) return undefined;
  return { status: 403, message: 'This Origin is not allowed. The config lists more under `http.origins`.' };
}
