import type { Call, Outcome } from '../../core/calls.ts';
import { TareError } from '../../core/errors.ts';
import { asObject, type Json, type JsonObject } from '../../core/json.ts';
import { type Caller, errorResult, resultValue, type ToolResult, textResult } from '../../core/tools.ts';
import { advance, type Run, viewOf } from '../../flow/run.ts';
import { endText } from '../../flow/step-text.ts';
import { entriesFor, isGated, takes } from '../../flow/steps.ts';
import { isHostTool } from '../../policy/access.ts';
import type { FlowContext, Flows } from '../flow-port.ts';
import { audienceOf, checkCall } from './gate.ts';
import {
  beginRun,
  claimTelling,
  endByWord,
  gatewayText,
  noSuchRun,
  openRuns,
  type RunContext,
  standingOf,
  stepData,
} from './runs.ts';
import { updateRun } from './stored-runs.ts';
import { endingAt } from './wording.ts';

const MOST_CALLERS = 10_000;

async function startFlow(context: RunContext, caller: Caller, args: JsonObject): ReturnType<Flows['start']> {
  const { name, run: id, done, choice } = args;
  function answer(run: Run, withSkeleton: boolean): ToolResult {
    if (context.lastRuns.size >= MOST_CALLERS) context.lastRuns.clear();
    context.lastRuns.set(caller.id, run.id);
    const meta = { 'tare/run': run.id, 'tare/step': stepData(context, run) };
    return textResult(gatewayText(context, caller, run, { withSkeleton }), meta);
  }
  if (!id) {
    if (done) return errorResult('`done` needs `run`, the id that start_flow gave.');
    try {
      return answer(await beginRun(context, caller, String(name ?? ''), 'gateway'), true);
    } catch (error) {
      if (error instanceof TareError) return errorResult(`No run was started: ${error.message}`);
      throw error;
    }
  }
  const before = await standingOf(context, caller, String(id));
  if (!before) return errorResult(`${noSuchRun(String(id))} Leave \`run\` out to begin one.`);
  const audience = before.run.startedBy === 'conversation' ? 'conversation' : 'gateway';
  const stopped = done
    ? await endByWord(context, caller, before, String(done), audience, choice ? String(choice) : undefined)
    : undefined;
  if (stopped) return 'waiting' in stopped ? stopped : errorResult(stopped.refusal.reason);
  const { run } = (await standingOf(context, caller, before.run.id)) ?? before;
  if (audience === 'conversation')
    return textResult(run.status === 'active' ? `The run is at step "${run.step}".` : endText(run));
  await claimTelling(context, run);
  return answer(run, !done);
}

/** What a successful call does to a run: moves it, nothing, or fails to end its step for a reason. */
function afterSuccess(context: RunContext, call: Call, reads: boolean, run: Run, given: ToolResult) {
  const ending = endingAt(context, call.caller, run);
  if (ending.by !== 'call' || entriesFor(ending.of, call.tool).length === 0) return undefined;
  // With no `until`, a step ends on a gated tool; a read that a glob takes along is not one.
  const named = run.steps.some(({ id, until }) => id === run.step && until);
  if (reads && !named && !ending.of.some(({ tool }) => tool === call.tool)) return undefined;
  const { tool, args } = call;
  const result = resultValue(given);
  const ends = takes(ending.of, tool, { args, result, run: viewOf(run) }, context.holds);
  if (ends === true) return advance(run, { tool, args, result }, context.holds);
  if (ends) return { stuck: `its \`when\` cannot be evaluated: ${ends.problem}` };
  // Most calls of a shell are not the one that its step waits for.
  return isHostTool(context.config, tool)
    ? undefined
    : { stuck: `\`${entriesFor(ending.of, tool)[0]?.when}\` does not hold` };
}

const UNREPORTED =
  'the host did not report whether that call succeeded. A command counts only if it ends in the foreground, in a session that keeps a transcript';

/** Whether a call of unknown outcome is one that its step waits for. */
function isAwaited(context: RunContext, { caller, tool, args }: Call, run: Run): boolean {
  const ending = endingAt(context, caller, run);
  return ending.by === 'call' && takes(ending.of, tool, { args, run: viewOf(run) }, context.holds) !== false;
}

async function settleCall(context: RunContext, call: Call, ticket: Json, outcome: Outcome, result?: ToolResult) {
  const { run: id, moves, spends, reads, notice }: JsonObject = asObject(ticket);
  if (typeof notice === 'string') return outcome === 'ok' ? [notice] : [];
  const notices: string[] = [];
  if (spends && outcome === 'denied') {
    const release = (run: Run) => ({ ...run, spent: run.spent.filter((tool) => tool !== call.tool) });
    await updateRun(context.store, String(id), release);
  } else if (spends && outcome !== 'ok') {
    notices.push(`${call.tool} may have had its effect, so run ${id} cannot call it again. Tell the user.`);
  }
  const before = await standingOf(context, call.caller, String(id));
  let stuck: string | undefined;
  if (before && result && outcome === 'ok') {
    await updateRun(context.store, before.run.id, (run) => {
      // Evidence counts only for the step that admitted the call.
      const current = run.status === 'active' && run.moves === moves;
      const moved = current ? afterSuccess(context, call, reads === true, run, result) : undefined;
      stuck = moved && 'stuck' in moved ? moved.stuck : undefined;
      return moved && 'run' in moved ? moved.run : undefined;
    });
  }
  const { run } = (await standingOf(context, call.caller, String(id))) ?? {};
  const unreported = call.via === 'hook' && outcome === 'unknown' && !spends;
  if (unreported && run?.status === 'active' && isAwaited(context, call, run)) stuck = UNREPORTED;
  if (stuck) notices.push(`Run ${id} stays at step "${run?.step}": ${stuck}.`);
  if (run && audienceOf(call, run) === 'gateway' && (await claimTelling(context, run)))
    notices.push(gatewayText(context, call.caller, run));
  return notices;
}

/** The flows of one config, for the pipeline. */
export async function openFlows(given: FlowContext): Promise<Flows> {
  const context = await openRuns(given);
  const steps = [...given.config.flows.values()].flatMap((flow) => flow.steps);
  return {
    gates: (tool) => isGated(steps, tool),
    start: (caller, args) => startFlow(context, caller, args),
    check: (call, target) => checkCall(context, call, target),
    settle: (call, ticket, outcome, result) => settleCall(context, call, ticket, outcome, result),
  };
}
