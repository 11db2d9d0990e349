// A module's tools run in a process of their own, and keep what they have in a program: their checks and their caller.
import type { Call } from '../core/calls.ts';
import { isObject, type JsonObject, valueAt } from '../core/json.ts';
import { MODULE_META, type ModuleRequest } from '../core/module-server.ts';
import type { Channel, Delivery, SourceCall, ToolSource } from '../core/source.ts';
import { type ArgumentChecks, textOf } from '../core/tools.ts';

/** Each check is a question to the module's process. One that gets no answer rejects, and so refuses the call. */
export function moduleChecks(source: ToolSource, server: string, tool: string): ArgumentChecks {
  async function verdict(judge: ModuleRequest['judge'], args: JsonObject): Promise<JsonObject> {
    const delivery = await source.call({ server, tool, args }, { meta: { [MODULE_META]: { judge } } });
    if (delivery.kind !== 'answered')
      throw new Error('reason' in delivery ? delivery.reason : `the module of ${server} could not check it`);
    const { structuredContent } = delivery.result;
    if (!isObject(structuredContent)) throw new Error(textOf(delivery.result));
    return structuredContent;
  }
  return {
    async faultsOf(args) {
      const { faults } = await verdict('faults', args);
      return Array.isArray(faults) ? faults.map(String) : [];
    },
    needsApproval: async (args) => (await verdict('approval', args)).needsApproval !== false,
  };
}

/** It replaces whatever a host sent under that key, so no host can name another caller. */
function withCaller(channel: Channel, { caller: { id, role, scopes }, run }: Call): Channel {
  const request: ModuleRequest = { caller: { id, role, scopes: scopes === 'all' ? undefined : [...scopes] }, run };
  return { ...channel, meta: { ...channel.meta, [MODULE_META]: request } };
}

/** A tool that passed its own time limit is lost, as it is in a program. */
export async function callModule(
  source: ToolSource,
  sent: SourceCall,
  channel: Channel,
  call: Call,
): Promise<Delivery> {
  const delivery = await source.call(sent, withCaller(channel, call));
  const reason = delivery.kind === 'answered' && valueAt(delivery.result._meta, [MODULE_META, 'lost']);
  return typeof reason === 'string' ? { kind: 'lost', reason } : delivery;
}
