import type { Call, Refusal } from '../../core/calls.ts';
import { hashJson } from '../../core/json.ts';
import { currentStep, type Run, viewOf } from '../../flow/run.ts';
import { type Audience, nextMove, stepText } from '../../flow/step-text.ts';
import { entriesFor, laterClaim, type Step, stepsGating, takes } from '../../flow/steps.ts';
import { isHostTool } from '../../policy/access.ts';
import type { CalledTool, FlowPermit, Flows } from '../flow-port.ts';
import {
  gatewayText,
  heldBack,
  noSuchRun,
  type RunContext,
  type RunPosition,
  standingOf,
  stepRefusal,
} from './runs.ts';
import { readRun, runChange } from './stored-runs.ts';
import { endingAt, partsAt } from './wording.ts';

export function audienceOf({ via }: Pick<Call, 'via'>, { startedBy }: Run): Audience {
  if (via === 'hook') return 'hook';
  return startedBy === 'conversation' && (via === 'library' || via === 'code') ? 'conversation' : 'gateway';
}

/** A step that claims a call. */
interface Claim {
  flow: string;
  step: Step;
}

function claimsOn(context: RunContext, { tool, args }: Call, { effect }: CalledTool, run?: Run): Claim[] {
  if (effect === 'read') return [];
  const within = (flow: string, steps: readonly Step[]) =>
    stepsGating(steps, tool, args, context.holds).map((step) => ({ flow, step }));
  const own = run ? within(run.flow, run.steps) : [];
  // A conversation has no life apart from its run, so its own tools stay shut once the run is over.
  if (isHostTool(context.config, tool)) return run?.status === 'active' || run?.startedBy === 'conversation' ? own : [];
  return [...own, ...[...context.config.flows].flatMap(([flow, { steps }]) => within(flow, steps))];
}

const belongsTo = ({ tool }: Call, { flow, step }: Claim) => `${tool} belongs to step "${step.id}" of flow "${flow}"`;

function howToStart({ via }: Call, { flow }: Claim): string {
  if (via === 'hook') return `Load the skill of flow "${flow}" to begin one, unless a finished run has done this task.`;
  return `Call start_flow with {"name":"${flow}"}, and pass the id that it gives as \`run\`.`;
}

/** The step's whole text where a refusal is the only way to bring it back; elsewhere the next move alone. */
function reminderOf(context: RunContext, call: Call, run: Run): string {
  const audience = audienceOf(call, run);
  if (audience === 'gateway') return `\n\n${gatewayText(context, call.caller, run)}`;
  return ` ${nextMove(run, endingAt(context, call.caller, run), audience)}`;
}

/** Why a claimed call may not be made at a run's step, or undefined where it may. */
function outOfStep(context: RunContext, call: Call, run: Run, claim: Claim): string | undefined {
  const { tool, args } = call;
  const step = currentStep(run);
  const admitted = takes(step.tools, tool, { args }, context.holds);
  if (typeof admitted === 'object') return `Step "${step.id}" cannot judge this call of ${tool}: ${admitted.problem}.`;
  const later = isHostTool(context.config, tool) ? laterClaim(run.steps, step, tool, args, context.holds) : undefined;
  if (admitted && !later) return undefined;
  const owner = later ? { flow: run.flow, step: later } : claim;
  const flow = owner.flow === run.flow ? '' : ` of flow "${run.flow}"`;
  return `${belongsTo(call, owner)}; run ${run.id} is at step "${step.id}"${flow}.`;
}

/** Irreversible calls happen once a run, so a token needs no record of its own to serve only once. */
const confirmToken = ({ secret, moves }: Run, { tool, args }: Call) =>
  hashJson([secret, moves, tool, args]).slice(0, 16);

/** Refuses an irreversible call until the model has had its step's text before it. */
function unconfirmed(context: RunContext, call: Call, run: Run): Refusal | undefined {
  const audience = audienceOf(call, run);
  if (audience === 'conversation' && !run.told) {
    const reason = `${call.tool} has not run: step "${run.step}" began after you wrote this call. Read the step, then call it again.`;
    return { rule: 'confirm', reason };
  }
  const token = confirmToken(run, call);
  if (audience !== 'gateway' || call.confirm === token) return undefined;
  const stale = call.confirm === undefined ? '' : ' The token that you passed is not for this call.';
  const reason = [
    `${call.tool} cannot be undone, and has not run.${stale} Check it against this step.`,
    stepText(run, partsAt(context, call.caller, run), 'gateway'),
    `If the call is right, make it again with the same arguments, run: "${run.id}" and confirm: "${token}".`,
  ].join('\n\n');
  return { rule: 'confirm', reason, meta: { 'tare/confirm': token, 'tare/run': run.id } };
}

function passageOf(
  context: RunContext,
  call: Call,
  target: CalledTool,
  { run, version }: RunPosition,
  spends: boolean,
) {
  return {
    run: viewOf(run),
    ticket: { run: run.id, moves: run.moves, spends, reads: target.effect === 'read' },
    reminder: () => (audienceOf(call, run) === 'gateway' ? reminderOf(context, call, run) : ''),
    async claim() {
      if (!spends) return { changes: [] };
      const refusal = unconfirmed(context, call, run);
      return refusal ? { refusal } : { changes: [runChange({ ...run, spent: [...run.spent, call.tool] }, version)] };
    },
  } satisfies FlowPermit;
}

/** A listed tool has no parameter for a run, so a model may leave out the one that it has begun. */
async function runLeftOut(context: RunContext, call: Call): Promise<Run | undefined> {
  const id = call.via === 'mcp' ? context.lastRuns.get(call.caller.id) : undefined;
  const run = id === undefined ? undefined : (await readRun(context.store, id))?.run;
  return run?.status === 'active' ? run : undefined;
}

const howToNameRun = ({ id }: Run) => `through call_tool, with run: "${id}"`;

async function checkWithoutRun(
  context: RunContext,
  call: Call,
  target: CalledTool,
  claim: Claim | undefined,
): ReturnType<Flows['check']> {
  const isAwaitedBy = (step: Step) => entriesFor(step.until ? [step.until] : step.tools, call.tool).length > 0;
  if (!claim && ![...context.config.flows.values()].some(({ steps }) => steps.some(isAwaitedBy))) return undefined;
  const open = await runLeftOut(context, call);
  if (claim) {
    const next =
      open?.flow === claim.flow
        ? `Run ${open.id} is open, at step "${open.step}". ${nextMove(open, endingAt(context, call.caller, open), 'gateway')} Make its calls ${howToNameRun(open)}. Only for another task, call start_flow again.`
        : howToStart(call, claim);
    return stepRefusal(`${belongsTo(call, claim)}, and this call names no run of it. ${next}`);
  }
  if (!open || !isAwaitedBy(currentStep(open))) return undefined;
  const again =
    target.effect === 'read' ? `make it again ${howToNameRun(open)}` : 'do not repeat it, but tell the user';
  const notice = `This call named no run, so run ${open.id} is still at step "${open.step}". If it was for that run, ${again}.`;
  return { ticket: { notice }, reminder: () => '', claim: async () => ({ changes: [] }) };
}

/** The step gate. */
export async function checkCall(context: RunContext, call: Call, target: CalledTool): ReturnType<Flows['check']> {
  const standing = call.run === undefined ? undefined : await standingOf(context, call.caller, call.run);
  const [claim] = claimsOn(context, call, target, standing?.run);
  if (!standing) {
    if (call.run === undefined) return checkWithoutRun(context, call, target, claim);
    const next = claim ? ` ${howToStart(call, claim)}` : '';
    return stepRefusal(`${call.tool} did not run. ${noSuchRun(call.run)}${next}`);
  }
  const { run, approval } = standing;
  const narrowedOut = !claim && run.steps.some(({ tools }) => entriesFor(tools, call.tool).length > 0);
  const spends = target.effect === 'irreversible' && !narrowedOut;
  if (spends && run.spent.includes(call.tool)) {
    const reason = `${call.tool} cannot be undone, and run ${run.id} has already called it.`;
    return stepRefusal(`${reason} Do not repeat it; check what that call did, or tell the user.`);
  }
  if (run.status !== 'active') {
    const over = `run ${run.id} ${run.status === 'done' ? 'is complete' : 'was aborted'}`;
    if (claim) return stepRefusal(`${belongsTo(call, claim)}, and ${over}. Begin a new run only for a new task.`);
    return spends ? stepRefusal(`${call.tool} cannot be undone, and ${over}. Tell the user.`) : undefined;
  }
  const reason = claim && outOfStep(context, call, run, claim);
  if (!reason) return passageOf(context, call, target, standing, spends);
  return approval ? heldBack(context, run, approval) : stepRefusal(reason + reminderOf(context, call, run));
}
