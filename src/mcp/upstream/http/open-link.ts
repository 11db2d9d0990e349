import type { Env } from '../../../core/locations.ts';
import type { Link, LinkEvents } from '../link.ts';
import { storedBearer } from '../oauth/bearer.ts';
import { hasAuthorizationHeader, httpClient, type RemoteLaunch } from './client.ts';
import { sseLink } from './sse-link.ts';
import { streamableLink } from './streamable-link.ts';

/** `command` signs in to the server. Throws for an address that is not one of HTTP. */
export function openHttpLink(command: string, launch: RemoteLaunch, env: Env, events: LinkEvents): Link {
  const signIn = hasAuthorizationHeader(launch) ? undefined : command;
  const bearer = signIn === undefined ? undefined : storedBearer(launch, env, signIn);
  const open = launch.transport === 'sse' ? sseLink : streamableLink;
  return { ...open(httpClient(launch, env, bearer), signIn, events), accessToken: bearer?.held };
}
