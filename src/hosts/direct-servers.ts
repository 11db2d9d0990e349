// For hosts that hold a server's tools back unless its own entry asks for them to be sent.
import { keyOf } from './reading/servers.ts';
import type { HostServer, HostSetup, ToolSearch } from './setup.ts';
import { fileOf, type Switch } from './tuning.ts';

type IsDirect = (server: HostServer) => boolean;

const running = (servers: readonly HostServer[]) => servers.filter(({ off }) => !off);

/** The search counts as switched off where every server asks so, by its entry's `key`. */
export function searchUnlessAllDirect(servers: readonly HostServer[], key: string, isDirect: IsDirect): ToolSearch {
  const [first] = running(servers);
  if (!first || !running(servers).every(isDirect)) return { state: 'on' };
  const reason = `each server has ${key}: ${JSON.stringify(first.entry[key])}`;
  return { state: 'off', setBy: { ...keyOf(first, key), reason, fix: `Remove \`${key}\` from the servers' entries.` } };
}

/** Whether a server stays direct beside others that are held back. Where all are direct, the search's state says so. */
export const staysDirect = ({ servers }: HostSetup, server: HostServer | undefined, isDirect: IsDirect): boolean =>
  server !== undefined && isDirect(server) && !running(servers).every(isDirect);

/** Takes `key` out of the entries in the file that switched the search off. */
export function holdBackAll({ servers, toolSearch: { setBy } }: HostSetup, key: string): Switch | undefined {
  const direct = running(servers).filter(({ path, entry }) => path === setBy?.path && key in entry);
  const [first] = direct;
  if (!first || setBy?.keys.at(-1) !== key) return undefined;
  return { ...fileOf(first), edits: direct.map(({ keys }) => ({ op: 'remove', keys: [...keys, key] })) };
}
