import { TareError } from '../../core/errors.ts';
import type { Caller, Tool } from '../../core/tools.ts';
import { currentStep, type Run } from '../../flow/run.ts';
import { endText, stepText } from '../../flow/step-text.ts';
import { waitsForPerson } from '../../flow/steps.ts';
import { holdsWording } from '../../flow/verify.ts';
import type { Gateway } from '../../runtime/contract.ts';
import { newRunId } from '../../runtime/flows/run-id.ts';
import { beginRun, claimTelling, openRuns, standingOf } from '../../runtime/flows/runs.ts';
import { folderOf, partsAt, readSkeleton, readWording } from '../../runtime/flows/wording.ts';

export interface FlowState {
  run: string;
  flow: string;
  status: 'active' | 'done' | 'aborted';
  /** The step that it is at, or was at last. */
  step: string;
}

/** The run of one conversation. */
export interface FlowInLoop {
  run: string;
  /** Whether some step is ended, or its approval asked for, through `start_flow`. */
  needsWord: boolean;
  state(): Promise<FlowState>;
  render(): Promise<string>;
  skeleton(): string;
  verify(request: unknown): Promise<void>;
}

export async function followFlow(
  gateway: Gateway,
  caller: Caller,
  tools: readonly Tool[],
  flow: string,
  id = newRunId(),
): Promise<FlowInLoop> {
  if (!/^[\w.:-]{1,100}$/.test(id))
    throw new TareError('usage', 'a run id is 1 to 100 letters, digits, or any of _ . : -');
  const { config, store, pipeline } = gateway;
  const context = await openRuns({ config, store, approvals: pipeline.approvals, toolsOf: () => tools });
  if (!(await standingOf(context, caller, id))) await beginRun(context, caller, flow, 'conversation', id);
  const first = (await standingOf(context, caller, id))?.run;
  if (first?.flow !== flow || first.startedBy !== 'conversation')
    throw new TareError('conflict', `run ${id} is not one that a conversation of this caller began for flow "${flow}"`);

  async function current(): Promise<Run> {
    const standing = await standingOf(context, caller, id);
    if (!standing) throw new TareError('step-lost', `run ${id} has expired`);
    return standing.run;
  }

  // An edit that is saved between `render` and `verify` must not fail the request.
  let rendered: { moves: number; skeleton: string; wording: string } | undefined;

  function expectedAt(run: Run) {
    if (rendered?.moves === run.moves) return rendered;
    const folder = folderOf(context, run);
    return { skeleton: readSkeleton(folder), wording: readWording(folder, currentStep(run)) };
  }

  return {
    run: id,
    needsWord: first.steps.some((step) => !step.until || waitsForPerson(step)),

    skeleton: () => rendered?.skeleton.trim() ?? '',

    async state() {
      const { status, step } = await current();
      return { run: id, flow, status, step };
    },

    async render() {
      const run = await current();
      // The reply after the last step is written under the same rules.
      if (run.status !== 'active') return `${readSkeleton(folderOf(context, run)).trim()}\n\n${endText(run)}`.trim();
      const parts = { ...partsAt(context, caller, run), skeleton: readSkeleton(folderOf(context, run)) };
      rendered = { ...parts, moves: run.moves };
      await claimTelling(context, run);
      return stepText(run, parts, 'conversation');
    },

    async verify(request) {
      const run = await current();
      if (run.status !== 'active') return;
      const { skeleton, wording } = expectedAt(run);
      const lost = (what: string) =>
        new TareError('step-lost', `the request does not hold ${what} of flow "${flow}" byte for byte (run ${id})`);
      if (!holdsWording(request, wording)) throw lost(`step "${run.step}"`);
      if (!holdsWording(request, skeleton.trim())) throw lost('the skeleton');
    },
  };
}
