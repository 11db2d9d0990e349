import type { Config } from '../config/load.ts';
import type { Role } from '../config/sections/roles.ts';
import type { Refusal } from '../core/calls.ts';
import { matchesList } from '../core/globs.ts';
import type { Caller, Tool, ToolId } from '../core/tools.ts';

export const roleHas = ({ tools, onDemand }: Role, id: ToolId): boolean =>
  matchesList(tools, id) || matchesList(onDemand, id);

/** Whether a tool is a host's or a conversation's own, which no server offers. */
export const isHostTool = (config: Config, id: ToolId): boolean =>
  id.startsWith('host.') && !config.servers.has('host');

/** With no role, all tools are the caller's. A role that the config does not have holds none. */
function inRole(config: Config, { role }: Caller, id: ToolId): boolean {
  if (role === undefined) return true;
  const settings = config.roles.get(role);
  return settings !== undefined && roleHas(settings, id);
}

export const hasScope = ({ scopes }: Caller, scope: string): boolean => scopes === 'all' || scopes.has(scope);

/** Whether a tool is both in the caller's role and within its scopes. */
export const mayUse = (config: Config, caller: Caller, tool: Pick<Tool, 'id' | 'scope'>): boolean =>
  hasScope(caller, tool.scope) && inRole(config, caller, tool.id);

/** Whether a caller's role could have a tool of this server, judged from its name alone. */
export function mayUseServer(config: Config, { role }: Caller, server: string): boolean {
  if (role === undefined) return true;
  const { tools = [], onDemand = [] } = config.roles.get(role) ?? {};
  const names = (list: readonly string[]) =>
    list.some((id) => id.startsWith(`${server}.`)) || matchesList(list, `${server}.*`);
  return names(tools) || names(onDemand);
}

/** The tools that a caller's model may see and find. */
export const visibleTools = (config: Config, caller: Caller, tools: readonly Tool[]): Tool[] =>
  tools.filter((tool) => !tool.manual && mayUse(config, caller, tool));

/** Why a caller may not use a tool, or undefined where it may. */
export function authorize(config: Config, caller: Caller, tool: Pick<Tool, 'id' | 'scope'>): Refusal | undefined {
  if (!inRole(config, caller, tool.id)) {
    const owners = [...config.roles].filter(([, role]) => roleHas(role, tool.id)).map(([name]) => `"${name}"`);
    const next =
      owners.length > 0
        ? `It belongs to the role ${owners.join(' or ')}; ask the user to switch, or use another tool.`
        : 'No role has it; ask the user to add it to one, or use another tool.';
    return { rule: 'role', reason: `${tool.id} is not in the role "${caller.role}". ${next}` };
  }
  if (hasScope(caller, tool.scope)) return undefined;
  const held = [...caller.scopes].join(', ') || 'none';
  return {
    rule: 'scope',
    reason: `${tool.id} needs the scope "${tool.scope}", and this caller has: ${held}. Ask the user to grant it, or use another tool.`,
  };
}
