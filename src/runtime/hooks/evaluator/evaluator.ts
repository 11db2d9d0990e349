import type { Run } from '../../../flow/run.ts';
import { claimTelling, endByWord, type RunPosition } from '../../flows/runs.ts';
import { awaitingApproval } from '../../pipeline/pipeline.ts';
import type { HookAnswer } from '../events.ts';
import type { SaidDone } from '../flow-moves.ts';
import { isMarked, owe, readLinks, unlink } from '../sessions.ts';
import type { HookMatch } from '../triage.ts';
import { admitHostCall, type HookContext, settleHostCall } from './host-calls.ts';
import { replayOf } from './replay.ts';
import { adoptRun, runForSkill, standingsOf } from './session-runs.ts';

async function hearDone(
  { context, caller }: HookContext,
  standings: readonly RunPosition[],
  { step, choice }: SaidDone,
): Promise<string[]> {
  const active = standings.filter(({ run }) => run.status === 'active');
  const standing = active.findLast(({ run }) => run.step === step) ?? active.at(-1);
  const stopped = standing && (await endByWord(context, caller, standing, step, 'hook', choice));
  if (!stopped) return [];
  if ('refusal' in stopped) return [stopped.refusal.reason];
  return [awaitingApproval(stopped.waiting, context.config, 'run that command again').reason];
}

/** Judges an event that a rule or a run concerns, through the same pipeline as every other path. */
export async function decide(hookContext: HookContext, found: HookMatch): Promise<HookAnswer> {
  const { context, caller } = hookContext;
  const { event, folder, config, callKey } = found;
  const standings = () =>
    standingsOf(
      context,
      caller,
      readLinks(folder).filter((link) => link.config === config),
    );
  if (event.kind === 'before') {
    const runs = (await standings()).map(({ run }) => run);
    return admitHostCall(hookContext, found, event.call, runs);
  }

  const isAfter = event.kind === 'after';
  const settled =
    isAfter && isMarked(folder, callKey) && (await settleHostCall(hookContext, found, event.call, event.ending));
  const notices = settled ? [...settled.notices] : [];
  if (isAfter && event.call.name.endsWith('__start_flow')) await adoptRun(context, caller, found, await event.ending());
  const asked: string[] = [];
  for (const flow of found.loads) asked.push(await runForSkill(context, caller, found, flow));
  if (found.done !== undefined) notices.push(...(await hearDone(hookContext, await standings(), found.done)));

  const restored = event.kind === 'session' || found.owed === 'all';
  const runs: Run[] = [];
  for (const { run } of await standings()) {
    const isNews = (await claimTelling(context, run)) || found.owed !== undefined;
    // A subagent shares the conversation's runs but not its history, so the main agent has yet to hear of this.
    if (event.subagent && isNews) owe(folder, 'step');
    if (!event.subagent && run.status !== 'active') unlink(folder, run.id);
    if (run.status === 'active' ? isNews || restored || asked.includes(run.id) : isNews && !restored) runs.push(run);
  }
  const { text } = replayOf(context, caller, { notices, runs, withSkeleton: restored }, found.fits);
  return { context: text || undefined, result: settled ? settled.result : undefined };
}
