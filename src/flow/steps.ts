import type { FlowSettings } from '../config/sections/flows.ts';
import { matchesGlob } from '../core/globs.ts';
import type { JsonObject } from '../core/json.ts';
import type { Tool, ToolId } from '../core/tools.ts';

export type Step = FlowSettings['steps'][number];
export type ToolMatch = Step['tools'][number];

/** Evaluates CEL. A rule that cannot be evaluated gives its problem. */
export type Holds = (rule: string, variables: JsonObject) => boolean | { problem: string };

/** How a step ends: on a call that succeeded, on a person's approval, or on the model's word. */
export type StepEnding = { by: 'call'; of: ToolMatch[] } | { by: 'approval' } | { by: 'word' };

export const isExclusion = ({ tool }: ToolMatch) => tool.startsWith('!');
export const waitsForPerson = ({ until }: Step): boolean => until?.tool === 'approval';

/** The entries of a list that name a tool. An exclusion wins wherever it stands. */
export function entriesFor(list: readonly ToolMatch[], id: ToolId): ToolMatch[] {
  const excluded = list.some((entry) => isExclusion(entry) && matchesGlob(entry.tool.slice(1), id));
  return excluded ? [] : list.filter((entry) => !isExclusion(entry) && matchesGlob(entry.tool, id));
}

/** Whether some step gates a tool, which is then listed only with that step. A read is never gated. */
export const isGated = (steps: readonly Step[], { id, effect }: Pick<Tool, 'id' | 'effect'>): boolean =>
  effect !== 'read' && steps.some(({ tools }) => entriesFor(tools, id).length > 0);

/** The ids of the tools that a config's flows gate. The gateway, the bill and lint all list by this. */
export function gatedIds(flows: ReadonlyMap<string, FlowSettings>, tools: readonly Tool[]): Set<ToolId> {
  const steps = [...flows.values()].flatMap((flow) => flow.steps);
  return new Set(tools.filter((tool) => isGated(steps, tool)).map(({ id }) => id));
}

/** The tools that a step admits or waits for. */
export const namedBy = (step: Step): ToolMatch[] =>
  step.until && !waitsForPerson(step) ? [...step.tools, step.until] : step.tools;

/** The ids and globs that some steps name, without exclusions. */
export const toolPatterns = (steps: readonly Step[]): string[] => [
  ...new Set(steps.flatMap(namedBy).flatMap((entry) => (isExclusion(entry) ? [] : entry.tool))),
];

/** `onlyReads` tells whether an id or glob takes nothing but reads. */
export function endingOf(step: Step, onlyReads: (pattern: string) => boolean): StepEnding {
  if (waitsForPerson(step)) return { by: 'approval' };
  if (step.until) return { by: 'call', of: [step.until] };
  const gated = step.tools.filter((entry) => isExclusion(entry) || !onlyReads(entry.tool));
  return gated.every(isExclusion) ? { by: 'word' } : { by: 'call', of: gated };
}

/** The steps that claim a call. A `when` that cannot be evaluated claims it, so that a fault never opens a gate. */
export const stepsGating = (steps: readonly Step[], id: ToolId, args: JsonObject, holds: Holds): Step[] =>
  steps.filter(({ tools }) => entriesFor(tools, id).some(({ when }) => !when || holds(when, { args }) !== false));

/** Whether some entry takes a call; else the problem of a `when` that could not be evaluated. */
export function takes(list: readonly ToolMatch[], id: ToolId, variables: JsonObject, holds: Holds): ReturnType<Holds> {
  const verdicts = entriesFor(list, id).map(({ when }) => !when || holds(when, variables));
  return verdicts.includes(true) || (verdicts.find(Boolean) ?? false);
}

/**
 * A later step whose `when` takes a call, and which this step does not repeat. One shell command can do two things, so
 * `git commit && git push` belongs to the step that pushes even while the step that commits admits it.
 */
export function laterClaim(steps: readonly Step[], step: Step, id: ToolId, args: JsonObject, holds: Holds) {
  const own = entriesFor(step.tools, id).map(({ when }) => when);
  const claims = ({ when }: ToolMatch) => when && !own.includes(when) && holds(when, { args }) !== false;
  return steps.slice(steps.indexOf(step) + 1).find(({ tools }) => entriesFor(tools, id).some(claims));
}

/** A way out of a step. With no `to`, the run is over. */
export interface Exit {
  when?: string;
  choice?: string;
  to?: Step;
}

export const choicesOf = ({ next = [] }: Step): string[] => [...new Set(next.flatMap(({ choice }) => choice ?? []))];

/**
 * The ways out of a step, in the order they are tried. Where no branch holds, the following step comes next,
 * unless a branch names it or the step offers choices: then only a branch leads on.
 */
export function exitsOf(steps: readonly Step[], step: Step): Exit[] {
  if (step.next?.length === 0) return [{}];
  const branches = (step.next ?? []).map(({ to, ...rest }) => ({ ...rest, to: steps.find(({ id }) => id === to) }));
  const always = branches.findIndex(({ when, choice }) => !choice && (!when || when.trim() === 'true'));
  if (always !== -1) return [...branches.slice(0, always), { to: branches[always]?.to }];
  const following = steps[steps.indexOf(step) + 1];
  return branches.some(({ to, choice }) => choice || to === following) ? branches : [...branches, { to: following }];
}

/** The steps that a run at `start` may come to, `start` among them. */
export function reachableFrom(steps: readonly Step[], start: Step): Set<Step> {
  const reached = new Set([start]);
  for (const step of reached) for (const { to } of exitsOf(steps, step)) if (to) reached.add(to);
  return reached;
}
