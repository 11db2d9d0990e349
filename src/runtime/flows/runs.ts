import { randomBytes } from 'node:crypto';
import type { Refusal } from '../../core/calls.ts';
import { messageOf, TareError } from '../../core/errors.ts';
import type { JsonObject } from '../../core/json.ts';
import { nearestNames } from '../../core/nearest.ts';
import type { Caller } from '../../core/tools.ts';
import { advance, currentStep, type Run } from '../../flow/run.ts';
import { type Audience, endText, nextMove, stepText } from '../../flow/step-text.ts';
import { choicesOf, waitsForPerson } from '../../flow/steps.ts';
import type { Approval } from '../approvals.ts';
import type { FlowContext, Waiting } from '../flow-port.ts';
import { type Conditions, compileConditions } from './conditions.ts';
import { newRunId } from './run-id.ts';
import { readRun, runChange, type StoredRun, updateRun } from './stored-runs.ts';
import { endingAt, folderOf, partsAt, readSkeleton, readWording } from './wording.ts';

/** All that the runs of one config are moved with. */
export interface RunContext extends FlowContext, Conditions {
  /** By caller, the run that `start_flow` last told it of in this process. It only words a call that names none. */
  lastRuns: Map<string, string>;
}

export const openRuns = async (context: FlowContext): Promise<RunContext> => ({
  ...context,
  lastRuns: new Map(),
  ...(await compileConditions(context.config)),
});

/** Where a run stands. At a step that waits for a person, `approval` is the request that holds it there. */
export interface RunPosition extends StoredRun {
  approval?: Approval;
}

export const stepRefusal = (reason: string): { refusal: Refusal } => ({ refusal: { rule: 'step', reason } });

export const noSuchRun = (id: string): string => `This caller has no run "${id}": it never began, or it has expired.`;

/**
 * Beginning one id twice makes one run.
 * Throws `usage` for an unknown flow, and `bad-input` where a file of its wording cannot be read.
 */
export async function beginRun(
  context: RunContext,
  caller: Caller,
  flow: string,
  startedBy: Audience,
  id = newRunId(),
): Promise<Run> {
  const { flows } = context.config;
  const settings = flows.get(flow);
  const [first] = settings?.steps ?? [];
  if (!settings || !first) {
    const [nearest] = nearestNames(flow, flows.keys());
    const next = nearest ? `Did you mean ${nearest}?` : `Flows: ${[...flows.keys()].join(', ') || 'none'}.`;
    throw new TareError('usage', `there is no flow "${flow}". ${next}`);
  }
  const { skill, steps, expires } = settings;
  // A run that would stop halfway for want of a file is better not begun.
  const folder = folderOf(context, settings);
  readSkeleton(folder);
  for (const step of steps) readWording(folder, step);
  const startedAt = Date.now();
  const run: Run = {
    id,
    owner: caller.id,
    flow,
    skill,
    steps,
    startedBy,
    status: 'active',
    step: first.id,
    moves: 0,
    told: startedBy !== 'hook',
    seen: {},
    spent: [],
    secret: randomBytes(16).toString('hex'),
    startedAt,
    expiresAt: startedAt + expires,
  };
  await context.store.commit([runChange(run)]);
  return run;
}

const requestApproval = ({ approvals }: RunContext, run: Run) =>
  approvals.request({
    caller: run.owner,
    subject: `step "${run.step}" of flow "${run.flow}"`,
    args: run.seen,
    run: run.id,
    why: 'until: approval',
  });

const offersChoices = (run: Run) => choicesOf(currentStep(run)).length > 0;

/**
 * Reads a caller's run. At a step that waits for a person it files the request, and moves on where that has been
 * approved, since `tare approve` itself knows nothing of flows. Where the step offers choices, the model's word must follow.
 */
export async function standingOf(context: RunContext, caller: Caller, id: string): Promise<RunPosition | undefined> {
  const stored = await readRun(context.store, id);
  if (stored?.run.owner !== caller.id) return undefined;
  const { run, version } = stored;
  await context.prepare(run.steps);
  if (run.status !== 'active' || !waitsForPerson(currentStep(run))) return stored;
  const approval = await requestApproval(context, run);
  const moved = approval.state === 'approved' && !offersChoices(run) && advance(run, {}, context.holds);
  if (!moved || 'stuck' in moved) return { ...stored, approval };
  await context.store.commit([runChange(moved.run, version), approval.use]);
  return standingOf(context, caller, id);
}

/** The answer to a move that needs a step's approval first. */
export async function heldBack(context: RunContext, run: Run, approval: Approval) {
  if (approval.state === 'waiting') return { waiting: approval };
  const step = `step "${run.step}" of run ${run.id}`;
  if (approval.state === 'approved' && offersChoices(run))
    return stepRefusal(`A person approved ${step}. ${nextMove(run, { by: 'word' }, run.startedBy)}`);
  if (approval.state === 'approved') return stepRefusal(`No way on holds from ${step}. Tell the user.`);
  // The run stays where it is, since ending it would open the gates on a host's own tools.
  await context.store.commit([approval.use]);
  return stepRefusal(`A person declined ${step}. Do not go on unless the user asks.`);
}

/** The model's word that a step is done. Gives undefined where the run is past that step, by this word or before it. */
export async function endByWord(
  context: RunContext,
  caller: Caller,
  { run, version, approval }: RunPosition,
  stepId: string,
  audience: Audience,
  choice?: string,
): Promise<{ refusal: Refusal } | Waiting | undefined> {
  if (run.status !== 'active' || (stepId !== run.step && Object.hasOwn(run.seen, stepId))) return undefined;
  const ending = endingAt(context, caller, run);
  const granted = approval?.state === 'approved' && offersChoices(run) ? approval : undefined;
  const move = nextMove(run, granted ? { by: 'word' } : ending, audience);
  if (stepId !== run.step) return stepRefusal(`Run ${run.id} is at step "${run.step}", not "${stepId}". ${move}`);
  if (approval && !granted) return heldBack(context, run, approval);
  if (ending.by === 'call') return stepRefusal(`Step "${run.step}" cannot be ended by saying so. ${move}`);
  const choices = choicesOf(currentStep(run));
  if (choice && choices.length > 0 && !choices.includes(choice))
    return stepRefusal(`Step "${run.step}" offers no choice "${choice}". ${move}`);
  const moved = advance(run, choice && choices.length > 0 ? { choice } : {}, context.holds);
  if ('stuck' in moved && !choice && choices.length > 0)
    return stepRefusal(`Step "${run.step}" needs a choice. ${move}`);
  if ('stuck' in moved) return stepRefusal(`Step "${run.step}" does not end: ${moved.stuck}. Tell the user.`);
  if (granted) {
    // One approval ends one visit, so that a branch back to this step asks again.
    await context.store.commit([runChange(moved.run, version), granted.use]);
    return undefined;
  }
  await updateRun(context.store, run.id, (now) =>
    now.status === 'active' && now.moves === run.moves ? { ...moved.run, spent: now.spent } : undefined,
  );
  return undefined;
}

/** Whether the model has yet to hear where a run stands. Of several who ask at once, only one is told so. */
export async function claimTelling({ store }: RunContext, run: Run): Promise<boolean> {
  if (run.told) return false;
  const claim = (now: Run) => (now.told || now.moves !== run.moves ? undefined : { ...now, told: true });
  return (await updateRun(store, run.id, claim)) !== undefined;
}

export const unreadableText = (run: Run, error: unknown): string =>
  `Run ${run.id} is at step "${run.step}", whose wording cannot be read (${messageOf(error)}). Stop, and tell the user.`;

/** The same as data, for a client that replays the step itself. `text` is the step's file, byte for byte. */
export function stepData(context: RunContext, run: Run): JsonObject {
  const { id, flow, status, step } = run;
  try {
    const folder = folderOf(context, run);
    const text = status === 'active' ? readWording(folder, currentStep(run)) : undefined;
    return { run: id, flow, status, step, skeleton: readSkeleton(folder), text };
  } catch (error) {
    return { run: id, flow, status, step, error: messageOf(error) };
  }
}

/** Where a run stands, for a result of the gateway. */
export function gatewayText(context: RunContext, caller: Caller, run: Run, { withSkeleton = false } = {}): string {
  if (run.status !== 'active') return endText(run);
  try {
    const skeleton = withSkeleton ? readSkeleton(folderOf(context, run)) : undefined;
    return stepText(run, { ...partsAt(context, caller, run), skeleton }, 'gateway');
  } catch (error) {
    return unreadableText(run, error);
  }
}
