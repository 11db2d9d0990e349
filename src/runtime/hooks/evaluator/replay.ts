import { stepFile } from '../../../config/skill-paths.ts';
import type { Caller } from '../../../core/tools.ts';
import type { Run } from '../../../flow/run.ts';
import { endText, type StepParts, stepText } from '../../../flow/step-text.ts';
import { type RunContext, unreadableText } from '../../flows/runs.ts';
import { folderOf, partsAt, readSkeleton, skillFileIn } from '../../flows/wording.ts';
import type { Fits } from '../events.ts';
import { pointerTo } from '../split-skills.ts';

/** A run's text, from the whole of it down to a pointer. Whatever is left out is named, with where to find it. */
function versionsOf(context: RunContext, caller: Caller, run: Run, withSkeleton: boolean): string[] {
  if (run.status !== 'active') return [endText(run)];
  try {
    const folder = folderOf(context, run);
    const parts = { ...partsAt(context, caller, run), folder };
    const pointer = withSkeleton ? `The skill's other rules are in ${skillFileIn(folder)}; read it again.` : undefined;
    const names = parts.signatures.length > 0 ? ['(They are left out for length; search_tools gives them.)'] : [];
    const versions: Partial<StepParts>[] = [
      { skeleton: withSkeleton ? readSkeleton(folder) : undefined },
      { skeleton: pointer },
      { skeleton: pointer, signatures: names },
      { skeleton: pointer, signatures: names, wording: pointerTo(stepFile(folder, run.step), 'This step') },
    ];
    return versions.map((version) => stepText(run, { ...parts, ...version }, 'hook'));
  } catch (error) {
    return [unreadableText(run, error)];
  }
}

/** Notices and the steps of some runs, as one text within a host's limit. Older runs give way first. */
export function replayText(
  context: RunContext,
  caller: Caller,
  { notices, runs, withSkeleton }: { notices: readonly string[]; runs: readonly Run[]; withSkeleton: boolean },
  fits: Fits,
): string {
  const isFirstOfSkill = (run: Run) =>
    runs.find(({ skill, status }) => skill === run.skill && status === 'active') === run;
  const choices = runs.map((run) => versionsOf(context, caller, run, withSkeleton && isFirstOfSkill(run)));
  const joined = () => [...notices, ...choices.map(([text]) => text)].join('\n\n');
  while (!fits(joined())) {
    const longest = Math.max(...choices.map(({ length }) => length));
    const next = longest > 1 && choices.find(({ length }) => length === longest);
    if (!next)
      return `${runs.length} runs are under way, too many to give here. \`tare flow list\` shows each with its step.`;
    next.shift();
  }
  return joined();
}
