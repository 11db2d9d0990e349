import type { Config } from '../../config/load.ts';
import { toolFields } from '../../config/lookup.ts';
import type { Caller, Effect, ToolId } from '../../core/tools.ts';
import { isHostTool } from '../../policy/access.ts';
import type { CalledTool } from '../flow-port.ts';

/** A tool that is in no catalog. `effect` is what it is taken for where the config does not say. */
export function targetOutside(config: Config, id: ToolId, effect: Effect): CalledTool {
  const fields = { effect, ...toolFields(config, id) };
  return { id, effect: fields.effect, scope: fields.scope ?? (fields.effect === 'read' ? 'read' : 'write') };
}

/** In a hook, a role that names no `host.` tool is about servers, and leaves the host's tools to the host's permissions. */
export function callerOfTool(config: Config, caller: Caller, id: ToolId): Caller {
  const role = caller.role === undefined ? undefined : config.roles.get(caller.role);
  const namesHostTools = role && [...role.tools, ...role.onDemand].some((entry) => /^!?host\./.test(entry));
  return isHostTool(config, id) && !namesHostTools ? { ...caller, role: undefined } : caller;
}
