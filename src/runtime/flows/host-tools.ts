import type { Config } from '../../config/load.ts';
import { toolFields } from '../../config/lookup.ts';
import type { Caller, Effect, ToolId } from '../../core/tools.ts';
import type { CalledTool } from '../flow-port.ts';

/** Whether a tool is a host's or a library user's own, which no server offers. */
export const isHostTool = (config: Config, id: ToolId): boolean =>
  id.startsWith('host.') && !config.servers.has('host');

/** A tool that is in no catalog. `effect` is what it is taken for where the config does not say. */
export function targetOutside(config: Config, id: ToolId, effect: Effect): CalledTool {
  const fields = { effect, ...toolFields(config, id) };
  return { id, effect: fields.effect, scope: fields.scope ?? (fields.effect === 'read' ? 'read' : 'write') };
}

/** A role that names no `host.` tool is about servers, and leaves all of those tools to its caller. */
export function callerOfTool(config: Config, caller: Caller, id: ToolId): Caller {
  const role = caller.role === undefined ? undefined : config.roles.get(caller.role);
  const namesHost = [...(role?.tools ?? []), ...(role?.onDemand ?? [])].some((entry) => /^!?host\./.test(entry));
  return isHostTool(config, id) && !namesHost ? { ...caller, role: undefined } : caller;
}
