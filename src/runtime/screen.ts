import { validateArguments } from '../catalog/arguments/check.ts';
import type { Config } from '../config/load.ts';
import { toolFields } from '../config/lookup.ts';
import type { Refusal } from '../core/calls.ts';
import { matchesGlob } from '../core/globs.ts';
import type { Caller } from '../core/tools.ts';
import { authorize } from '../policy/access.ts';
import type { Decision, PlannedCall } from './contract.ts';
import { toolAsks } from './pipeline/admit.ts';
import { findDuplicate } from './pipeline/once.ts';
import type { GatewayDeps } from './request.ts';
import { resolveTool } from './resolve.ts';

/** Whether an id is one of a host's or of the user's own records, and so needs no server. A slip in a name is neither. */
const needsNoServer = ({ servers, tools }: Config, id: string) =>
  ![...servers.keys()].some((server) => id.startsWith(`${server}.`)) &&
  (id.startsWith('host.') || [...tools.keys()].some((key) => !key.startsWith('*') && matchesGlob(key, id)));

const deny = ({ rule, reason }: Refusal): Decision => ({ kind: 'deny', rule, reason });

/**
 * What roles, scopes, schemas and rules would say to each call of a batch, made in this order. It runs no tool and no
 * command, and claims and logs nothing.
 */
export async function screen(
  parts: GatewayDeps,
  caller: Caller,
  calls: readonly PlannedCall[],
  now: Date,
): Promise<Decision[]> {
  const { config, store, pipeline } = parts;
  const takenInBatch = new Set<string>();

  async function decide({ tool: name, args: given = {}, run }: PlannedCall): Promise<Decision> {
    await parts.settled({ caller, tool: name });
    const resolved = resolveTool(parts, { caller, tool: name, args: given, via: 'library' });
    if ('refusal' in resolved && !needsNoServer(config, name)) return deny(resolved.refusal);
    const tool = 'refusal' in resolved ? undefined : resolved;
    const id = tool?.id ?? name;
    const { effect, scope = effect === 'read' ? 'read' : 'write' } = tool ?? toolFields(config, id);
    const refusal = authorize(config, caller, { id, scope });
    if (refusal) return deny(refusal);
    const checked = tool ? await validateArguments(tool, given) : { args: given };
    if ('problem' in checked) return deny({ rule: 'arguments', reason: checked.problem });
    const verdict = pipeline.rulesOf(id).judge({ args: checked.args, caller, now, run });
    if (verdict.refusal) return deny(verdict.refusal);
    const repeated = verdict.once.find(({ key }) => takenInBatch.has(key));
    if (repeated) return deny({ rule: 'once', reason: `An earlier call of this batch has the same ${repeated.per}.` });
    const duplicate = store.exists() ? await findDuplicate(store, id, verdict.once) : undefined;
    if (duplicate) return deny(duplicate.refusal);
    for (const { key } of verdict.once) takenInBatch.add(key);
    const reason = verdict.ask ?? (tool && (await toolAsks(tool, checked.args)));
    return reason ? { kind: 'ask', reason } : { kind: 'allow' };
  }

  const decisions: Decision[] = [];
  for (const call of calls) decisions.push(await decide(call));
  return decisions;
}
