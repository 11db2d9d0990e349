import type { ToolId } from '../../core/tools.ts';
import { HOST_SERVER, type ToolName } from '../../hosts/transcripts/events.ts';

/** The name of the gateway's entry in a host's config. */
export const GATEWAY = 'tare';

const OWN_TOOL = /^(?:search_tools|call_tool|call_readonly_tool|run_code|start_flow|read_result)$/;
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

/** One spelling for a thing that a conversation used. A plugin's skill is `plugin:name` in a call, and `name` by its folder. */
export function usedKey(kind: 'tool' | 'server' | 'skill' | 'agent', name: string): string {
  const isListed = kind === 'skill' || kind === 'agent';
  return `${kind} ${looseName(isListed ? name.slice(name.lastIndexOf(':') + 1) : name)}`;
}
