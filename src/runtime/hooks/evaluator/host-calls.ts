import { toolFields } from '../../../config/lookup.ts';
import type { Call } from '../../../core/calls.ts';
import { canonicalJson, type JsonObject, stringifyJson } from '../../../core/json.ts';
import { type Caller, type Tool, type ToolResult, textOf, textResult } from '../../../core/tools.ts';
import type { Run } from '../../../flow/run.ts';
import { callerOfTool, targetOutside } from '../../flows/host-tools.ts';
import type { RunContext } from '../../flows/runs.ts';
import { awaitingApproval, newAttempt, type Pipeline } from '../../pipeline/pipeline.ts';
import { steppedTools, toolIdOf } from '../digest.ts';
import type { HookAnswer, HostCall, HostEnding } from '../events.ts';
import { callKeyOf, markCall, unmarkCall } from '../sessions.ts';
import type { HookMatch } from '../triage.ts';
import { withinBudget } from './host-budget.ts';
import { runForCall } from './session-runs.ts';

/** A host may wait this long for its user's own permission, or for the tool. After that the call is logged as unknown. */
const HELD_MS = 6 * 3600 * 1000;

export interface HookContext {
  pipeline: Pipeline;
  context: RunContext;
  caller: Caller;
  /** The tools of the config's servers, as far as they are known. */
  tools: readonly Tool[];
}

export const idOf = ({ digest, links }: HookMatch, call: HostCall, tools: readonly Tool[] = []): string =>
  toolIdOf(
    call.name,
    [...tools.map(({ id }) => id), ...digest.ruled, ...steppedTools(digest), ...links.flatMap((link) => link.tools)],
    digest.servers,
  );

/** For a host that cannot be given other arguments: the model must send what the `before` commands made of its call. */
const asAsked = (tool: string, asked: JsonObject) => async (args: JsonObject) =>
  canonicalJson(args) === canonicalJson(asked)
    ? { args }
    : {
        problem: `${tool} did not run, since a \`before\` command changes it. Make this call instead: ${stringifyJson(args)}`,
      };

/** The first half of the pipeline, for a call that the host will make itself. */
export async function admitHostCall(
  hookContext: HookContext,
  found: HookMatch,
  asked: HostCall,
  runs: readonly Run[],
): Promise<HookAnswer> {
  const { pipeline, context } = hookContext;
  const { args, useId } = asked;
  const tool = idOf(found, asked, hookContext.tools);
  const run = runForCall(context, runs, tool, args)?.id;
  const call: Call = {
    caller: callerOfTool(hookContext.context.config, hookContext.caller, tool),
    tool,
    args,
    via: 'hook',
    run,
    toolUseId: useId,
  };
  const target =
    hookContext.tools.find(({ id }) => id === tool) ??
    targetOutside(context.config, tool, asked.reads ? 'read' : 'write');
  const [attempt, heldUntil] = [newAttempt(), Date.now() + HELD_MS];
  const admitted = toolFields(context.config, tool).manual
    ? { refusal: { rule: 'manual', reason: `${tool} is for a person to call, with \`tare call\`. Tell the user.` } }
    : await pipeline.admit(call, target, attempt, {
        heldUntil,
        validate: found.event.keepsArgs ? asAsked(tool, args) : undefined,
      });
  if (!('admission' in admitted)) {
    const { rule, reason } =
      'waiting' in admitted ? awaitingApproval(admitted.waiting, context.config) : admitted.refusal;
    await pipeline.log(call, attempt, 'denied', { rule });
    return { deny: reason };
  }
  const { admission } = admitted;
  // A call with no id is known afterwards by the arguments that it ran with.
  const callKey = callKeyOf(found.config, found.event.session, { ...asked, args: admission.args });
  await pipeline.hold(callKey, call, { admission, note: { tool, run } }, heldUntil);
  markCall(found.folder, callKey);
  return canonicalJson(admission.args) === canonicalJson(args) ? {} : { args: admission.args };
}

/** The second half, in the process of the event after the call. */
export async function settleHostCall(
  hookContext: HookContext,
  found: HookMatch,
  made: HostCall,
  ending: () => Promise<HostEnding>,
) {
  const held = await hookContext.pipeline.take(found.callKey);
  unmarkCall(found.folder, found.callKey);
  if (!held) return { notices: [] };
  const { admission, note } = held;
  const [tool, run] = [String(note.tool), typeof note.run === 'string' ? note.run : undefined];
  const call: Call = {
    caller: callerOfTool(hookContext.context.config, hookContext.caller, tool),
    tool,
    args: admission.args,
    via: 'hook',
    run,
    toolUseId: made.useId,
  };
  const given = await ending();
  const { resultBudget: budget } = toolFields(hookContext.context.config, tool);
  async function shape(whole: ToolResult) {
    const text = (whole === given.result ? given.text : undefined) ?? textOf(whole);
    const where = { firstLine: given.firstLine, folder: found.folder, name: admission.id };
    // Too long is better than lost.
    const cut = budget && (await withinBudget(text, { budget, ...where }).catch(() => undefined));
    if (!cut) return { result: whole, details: {} };
    const details = { resultBytes: Buffer.byteLength(text), shownBytes: Buffer.byteLength(cut) };
    return { result: { ...textResult(cut), isError: whole.isError }, details };
  }
  const { result, notices } = await hookContext.pipeline.settle(
    call,
    admission,
    { ...given, answered: true },
    { shape },
  );
  return { notices, result: result === given.result ? undefined : result };
}
