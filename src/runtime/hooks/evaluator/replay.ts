import { stepFile } from '../../../config/skill-paths.ts';
import type { Caller } from '../../../core/tools.ts';
import type { Run } from '../../../flow/run.ts';
import { endText, stepText } from '../../../flow/step-text.ts';
import { type RunContext, unreadableText } from '../../flows/runs.ts';
import { folderOf, partsAt, readSkeleton, skillFileIn } from '../../flows/wording.ts';
import type { Fits } from '../events.ts';
import { pointerTo, type Replay } from '../split-skills.ts';

/** A run's text, from the whole of it down to a pointer. Whatever is left out is named, with where to find it. */
function versionsOf(context: RunContext, caller: Caller, run: Run, withSkeleton: boolean): Replay[] {
  if (run.status !== 'active') return [{ text: endText(run), leftOut: [] }];
  try {
    const folder = folderOf(context, run);
    const parts = { ...partsAt(context, caller, run), folder };
    const skeleton = withSkeleton ? { path: skillFileIn(folder), text: readSkeleton(folder) } : undefined;
    const step = { path: stepFile(folder, run.step), text: parts.wording };
    const noSignatures =
      parts.signatures.length > 0 ? ['(They are left out for length; search_tools gives them.)'] : [];
    const version = (...without: ('signatures' | 'skeleton' | 'step')[]): Replay => {
      const given = { ...parts, skeleton: skeleton?.text };
      const leftOut = [];
      if (without.includes('signatures')) given.signatures = noSignatures;
      if (without.includes('skeleton') && skeleton) {
        given.skeleton = `The skill's other rules are in ${skeleton.path}. Unless notes beside this one give them, read that file.`;
        leftOut.push(skeleton);
      }
      if (without.includes('step')) {
        given.wording = pointerTo(step.path, 'This step');
        leftOut.push(step);
      }
      return { text: stepText(run, given, 'hook'), leftOut };
    };
    return [
      version(),
      version('signatures'),
      version('skeleton'),
      version('skeleton', 'signatures'),
      version('step', 'signatures'),
      version('skeleton', 'step', 'signatures'),
    ];
  } catch (error) {
    return [{ text: unreadableText(run, error), leftOut: [] }];
  }
}

/** Notices and the steps of some runs, as one text within a host's limit. Older runs give way first. */
export function replayOf(
  context: RunContext,
  caller: Caller,
  { notices, runs, withSkeleton }: { notices: readonly string[]; runs: readonly Run[]; withSkeleton: boolean },
  fits: Fits,
): Replay {
  const isFirstOfSkill = (run: Run) =>
    runs.find(({ skill, status }) => skill === run.skill && status === 'active') === run;
  const choices = runs.map((run) => versionsOf(context, caller, run, withSkeleton && isFirstOfSkill(run)));
  const joined = () => [...notices, ...choices.map(([version]) => version?.text)].join('\n\n');
  const leftOut = () => choices.flatMap(([version]) => version?.leftOut ?? []);
  while (!fits(joined())) {
    const longest = Math.max(...choices.map(({ length }) => length));
    const next = longest > 1 && choices.find(({ length }) => length === longest);
    if (!next) {
      const text = `${runs.length} runs are under way, too many to give here. \`tare flow list\` shows each with its step.`;
      return { text, leftOut: leftOut() };
    }
    next.shift();
  }
  return { text: joined(), leftOut: leftOut() };
}
