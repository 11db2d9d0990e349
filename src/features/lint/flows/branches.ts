import { choicesAt, reachableFrom, type Step, type StepEnding } from '../../../flow/steps.ts';
import type { FlowNote } from './note.ts';

type Branch = NonNullable<Step['next']>[number];
type Fault = [why: string, fix: string];

const STRING = /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'/g;
const CALL_VARIABLE = /(?<![.\w])(?:args|result)\b/;
/** `run.steps.verify.result` or `run.steps["look-up"].args`. */
const STEP_FIELD = /\brun\.steps(?:\.(\w+)|\[\s*["']([^"']+)["']\s*\])\.(\w+)/g;
/** A rule that tests for a step before it reads it may well be evaluated. */
const GUARDED = /\bhas\(|\bin\b|\|\||\?/;

const HOW_IT_ENDS = { word: "the model's word", approval: 'an approval', call: 'a call' };

function shadowed({ choice, when }: Branch, earlier: readonly Branch[]): Fault | undefined {
  const takesAll = (other: Branch) =>
    (!other.choice || other.choice === choice) && (!other.when || other.when.trim() === 'true' || other.when === when);
  return earlier.some(takesAll)
    ? ['an earlier branch always takes its place', 'Put it first, or remove it.']
    : undefined;
}

function lacksEvidence({ choice, when = '' }: Branch, ending: StepEnding): Fault | undefined {
  if (ending.by === 'call')
    return choice
      ? ['the step ends on a call, so the model is never asked to choose', 'Choose in a step with no gated tools.']
      : undefined;
  const [variable] = CALL_VARIABLE.exec(when.replace(STRING, '""')) ?? [];
  if (!variable) return undefined;
  return [
    `it reads \`${variable}\`, and the step ends on ${HOW_IT_ENDS[ending.by]}, with no call`,
    `Give the step an \`until\`, read \`run.steps.ID.${variable}\` of an earlier step, or let the model pick with \`choice\`.`,
  ];
}

function readsUnseen(
  when: string,
  step: Step,
  steps: readonly Step[],
  endingOf: (step: Step) => StepEnding,
): Fault | undefined {
  if (GUARDED.test(when)) return undefined;
  for (const [, plain, quoted, field] of when.matchAll(STEP_FIELD)) {
    const source = steps.find(({ id }) => id === (plain ?? quoted));
    if (!source) continue;
    if (!reachableFrom(steps, source).has(step))
      return [`it reads step "${source.id}", which never comes before it`, 'Read an earlier step.'];
    const { by } = endingOf(source);
    const kept = by === 'call' ? ['tool', 'args', 'result'] : choicesAt(steps, source).length > 0 ? ['choice'] : [];
    if (!kept.includes(field ?? ''))
      return [
        `step "${source.id}" ends on ${HOW_IT_ENDS[by]}, and keeps no \`${field}\``,
        kept.length > 0 ? `It keeps ${kept.join(', ')}.` : 'Give that step an `until`, or branches with `choice`.',
      ];
  }
  return undefined;
}

/** The branches of a flow that no run can evaluate or take. */
export function* branchNotes(
  name: string,
  steps: readonly Step[],
  endingOf: (step: Step) => StepEnding,
): Iterable<FlowNote> {
  for (const [i, step] of steps.entries()) {
    const { id, next = [] } = step;
    for (const [j, branch] of next.entries()) {
      const [why, fix] =
        shadowed(branch, next.slice(0, j)) ??
        lacksEvidence(branch, endingOf(step)) ??
        readsUnseen(branch.when ?? '', step, steps, endingOf) ??
        [];
      if (!why) continue;
      const message = `the branch from step "${id}" to "${branch.to}" of flow "${name}" is never taken: ${why}`;
      yield { rule: 'flow-dead-branch', keys: ['steps', i, 'next', j], message, fix };
    }
  }
}
