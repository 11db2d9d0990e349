import { TareError } from '../core/errors.ts';
import { type Json, type JsonObject, stringifyJson } from '../core/json.ts';
import type { ToolId } from '../core/tools.ts';
import { exitsOf, type Holds, type Step } from './steps.ts';

/** What ended a step: a call's arguments and result. Both are absent after a word or an approval. */
export interface Evidence extends JsonObject {
  tool?: ToolId;
  args?: JsonObject;
  result?: Json;
  /** The branch that the model chose with its word. */
  choice?: string;
}

/** One passage through a flow. It carries its own copy of the order, so an edit to the config never moves it. */
export interface Run {
  id: string;
  owner: string;
  flow: string;
  /** The folder of its wording, as the config gave it. */
  skill: string;
  steps: Step[];
  /** A conversation adds the wording to each request, so no result may carry it into history. */
  startedBy: 'gateway' | 'hook' | 'conversation';
  status: 'active' | 'done' | 'aborted';
  /** The step that it is at, or was at last. */
  step: string;
  /** How many steps it has ended. It tells two visits to one step apart. */
  moves: number;
  /** Whether the model has been given the text of where it now stands. */
  told: boolean;
  /** By step id, for the latest visit. */
  seen: Record<string, Evidence>;
  /** The irreversible tools that it has called. */
  spent: ToolId[];
  /** What its confirm tokens are made from. */
  secret: string;
  startedAt: number;
  expiresAt: number;
}

/** A larger result is not kept, and a later rule that reads it refuses its call. */
const KEPT_RESULT_CHARACTERS = 1024 * 1024;

export function currentStep(run: Run): Step {
  const step = run.steps.find(({ id }) => id === run.step);
  if (!step) throw new TareError('store-failed', `run ${run.id} is at a step that its flow does not have`);
  return step;
}

/** What rules and commands know as `run`. */
export const viewOf = ({ id, flow, step, seen }: Run): JsonObject => ({ id, flow, step, steps: seen });

/** Ends the current step and takes the first way out that holds. `stuck` says why there is none. */
export function advance(run: Run, evidence: Evidence, holds: Holds): { run: Run } | { stuck: string } {
  const { args, result } = evidence;
  const variables = { args, result, run: viewOf({ ...run, seen: { ...run.seen, [run.step]: evidence } }) };
  for (const { when, choice, to } of exitsOf(run.steps, currentStep(run))) {
    if (choice !== undefined && choice !== evidence.choice) continue;
    const verdict = !when || holds(when, variables);
    if (verdict === false) continue;
    if (verdict !== true) return { stuck: `the rule \`${when}\` cannot be evaluated: ${verdict.problem}` };
    const kept = stringifyJson(result).length > KEPT_RESULT_CHARACTERS ? { ...evidence, result: undefined } : evidence;
    const moved = { ...run, told: false, moves: run.moves + 1, seen: { ...run.seen, [run.step]: kept } };
    return { run: to ? { ...moved, step: to.id } : { ...moved, status: 'done' } };
  }
  const rules = currentStep(run).next?.map(({ when, choice }) => `\`${when ?? `choice: ${choice}`}\``);
  return { stuck: `none of its ways on holds (${rules?.join(', ')})` };
}
