import type { JsonObject } from '../../../core/json.ts';
import { type Caller, type ToolId, textOf } from '../../../core/tools.ts';
import { currentStep, type Run } from '../../../flow/run.ts';
import { entriesFor, namedBy, stepsGating, takes, toolPatterns } from '../../../flow/steps.ts';
import { beginRun, type RunContext, type RunPosition, standingOf } from '../../flows/runs.ts';
import { abortRun } from '../../flows/stored-runs.ts';
import { endingAt } from '../../flows/wording.ts';
import type { FlowDigest } from '../digest.ts';
import type { HostEnding } from '../events.ts';
import { link, linkNewRun, type RunLink, unlink } from '../sessions.ts';
import type { HookMatch } from '../triage.ts';

/** Where each run of a conversation stands. One that is linked but not in the store begins now. */
export async function standingsOf(
  context: RunContext,
  caller: Caller,
  links: readonly RunLink[],
): Promise<RunPosition[]> {
  const standings: RunPosition[] = [];
  for (const { run, flow } of links) {
    const known = await standingOf(context, caller, run);
    if (!known && context.config.flows.has(flow)) await beginRun(context, caller, flow, 'hook', run);
    const standing = known ?? (await standingOf(context, caller, run));
    if (standing) standings.push(standing);
  }
  return standings;
}

/** A run whose step waits only for irreversible calls that it has made in vain. */
function isSpent(context: RunContext, caller: Caller, run: Run): boolean {
  const ending = endingAt(context, caller, run);
  return ending.by === 'call' && ending.of.every(({ tool }) => run.spent.includes(tool));
}

/** The run that loading a flow's skill leads to: the one that is under way, else a new one. */
export async function runForSkill(
  context: RunContext,
  caller: Caller,
  found: HookMatch,
  flow: FlowDigest,
): Promise<string> {
  const { folder, config, links } = found;
  const ofFlow = links.filter((entry) => entry.flow === flow.name);
  for (const { run } of (await standingsOf(context, caller, ofFlow)).toReversed()) {
    if (run.status === 'active' && !isSpent(context, caller, run)) return run.id;
    unlink(folder, run.id);
  }
  return linkNewRun(folder, config, flow);
}

/** Makes a run that the model began at the gateway the conversation's own, in place of one that it never used. */
export async function adoptRun(
  context: RunContext,
  caller: Caller,
  found: HookMatch,
  ending: HostEnding,
): Promise<void> {
  const { folder, config, links } = found;
  const [, id] = /^Flow ".*", run (\w+), is at step/m.exec(textOf(ending.result)) ?? [];
  const adopted = id === undefined ? undefined : (await standingOf(context, caller, id))?.run;
  if (!adopted || links.some(({ run }) => run === id)) return;
  const { flow, steps, expiresAt } = adopted;
  link(folder, { run: adopted.id, flow, config, tools: toolPatterns(steps), expiresAt });
  for (const { run } of await standingsOf(context, caller, links)) {
    if (run.flow !== flow || run.startedBy !== 'hook' || run.moves > 0 || run.spent.length > 0) continue;
    unlink(folder, run.id);
    await abortRun(context.store, run.id);
  }
}

/** The run that a host's call belongs to, since such a call cannot name one. Of equals, the newest. */
export function runForCall(
  { holds }: RunContext,
  runs: readonly Run[],
  tool: ToolId,
  args: JsonObject,
): Run | undefined {
  const active = runs.filter(({ status }) => status === 'active');
  const gating = active.filter(({ steps }) => stepsGating(steps, tool, args, holds).length > 0);
  return (
    gating.findLast((run) => takes(currentStep(run).tools, tool, { args }, holds) === true) ??
    gating.at(-1) ??
    active.findLast((run) => entriesFor(namedBy(currentStep(run)), tool).length > 0) ??
    active.at(-1)
  );
}
