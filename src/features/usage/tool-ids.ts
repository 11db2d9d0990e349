import { groupBy } from '../../core/group-by.ts';
import type { ServerCatalog, ToolId } from '../../core/tools.ts';
import { HOST_SERVER, type ToolName } from '../../hosts/transcripts/events.ts';

/** The name of the gateway's entry in a host's config. */
export const GATEWAY = 'tare';

const OWN_TOOL = /^(?:search_tools|call_tool|call_readonly_tool|run_code|start_flow|read_result|read_skill)$/;
export const isGatewayTool = (id: ToolId): boolean => OWN_TOOL.test(id);

/** Neither the host's own nor the gateway's. */
export const isServerTool = (id: ToolId): boolean => !isGatewayTool(id) && !id.startsWith(`${HOST_SERVER}.`);

/** Hosts spell separators in their own ways, so `my-srv.get-sum` and `my_srv__get_sum` must compare as equal. */
export const looseName = (name: string): string => name.replace(/[^\p{L}\p{N}]+/gu, '');

/** The id of a tool as a host lists it: behind the gateway, `tare` and `tasks__list` are `tasks.list`. */
export function idOfListed({ server, tool }: ToolName): ToolId {
  if (server !== GATEWAY) return `${server}.${tool}`;
  return tool.includes('.') ? tool : tool.replace('__', '.');
}

/** A server's name may hold dots, so the known ones are tried first. */
export function serverOf(id: ToolId, servers: readonly string[]): string {
  const [known] = servers.filter((server) => id.startsWith(`${server}.`)).sort((a, b) => b.length - a.length);
  return known ?? (id.includes('.') ? id.slice(0, id.indexOf('.')) : GATEWAY);
}

/**
 * One spelling for a thing that was offered or used. A plugin's skill is `plugin:name` in a call, and `name` by its
 * folder. In a tool's name, hosts write `_` for a letter beyond ASCII.
 */
export function usedKey(kind: 'tool' | 'server' | 'skill' | 'agent', name: string): string {
  const isListed = kind === 'skill' || kind === 'agent';
  const spelling = isListed
    ? looseName(name.slice(name.lastIndexOf(':') + 1).normalize())
    : name.replace(/[^A-Za-z\d]+/g, '');
  return `${kind} ${spelling.toLowerCase()}`;
}

/** A program's own log may name a tool bare, or as a host does. A name that two tools have is left as it is. */
export function withToolIds<Call extends { tool: string }>(calls: Call[], catalogs: readonly ServerCatalog[]): Call[] {
  if (catalogs.length === 0) return calls;
  const spellings = catalogs.flatMap(({ server, tools }) =>
    tools.flatMap(({ name }) =>
      [name, `${HOST_SERVER}.${name}`, `${server}__${name}`, `mcp__${server}__${name}`].map((as) => ({
        as,
        id: `${server}.${name}`,
      })),
    ),
  );
  const named = groupBy(spellings, ({ as }) => as);
  return calls.map((call) => {
    const [only, other] = isGatewayTool(call.tool) ? [] : (named.get(call.tool) ?? []);
    return only && !other ? { ...call, tool: only.id } : call;
  });
}

/** The calls of some callers together. */
export function callsByLooseName(callers: readonly { calls: ReadonlyMap<string, number> }[]): Map<string, number> {
  const calls = new Map<string, number>();
  for (const [id, count] of callers.flatMap((caller) => [...caller.calls]))
    calls.set(looseName(id), (calls.get(looseName(id)) ?? 0) + count);
  return calls;
}
