import type { KeyPath } from '../../../config/issues.ts';
import type { Config } from '../../../config/load.ts';
import { nearestNames } from '../../../core/nearest.ts';
import type { FlowNote } from './note.ts';

/** `run.steps.verify` or `run.steps["look-up"]`, but not a method such as `run.steps.size()`. */
const STEP_READ = /\brun\.steps(?:\.(\w+)\b(?!\s*\()|\[\s*(["'])([^"']+)\2\s*\])/g;

function* unknownSteps(rules: readonly unknown[], ids: readonly string[], keys: KeyPath): Iterable<FlowNote> {
  const reads = rules.flat().flatMap((rule) => (typeof rule === 'string' ? [...rule.matchAll(STEP_READ)] : []));
  for (const id of new Set(reads.map(([, plain, , quoted]) => plain ?? quoted ?? ''))) {
    if (ids.includes(id)) continue;
    const [nearest] = nearestNames(id, ids);
    const message = `a rule reads what step "${id}" saw, and there is no such step`;
    const fix = nearest ? `Did you mean ${nearest}?` : `Steps: ${[...new Set(ids)].join(', ') || 'none'}.`;
    yield { rule: 'flow-unknown-step', keys, message, fix };
  }
}

/** Rules that read a step which no flow has. Such a rule never holds, and would show only when a run gets to it. */
export function* referenceNotes({ flows, tools }: Config): Iterable<FlowNote> {
  for (const [name, { steps }] of flows) {
    const ids = steps.map(({ id }) => id);
    for (const [i, { until, next = [] }] of steps.entries()) {
      const whens = next.map(({ when }) => when);
      yield* unknownSteps([until?.when], ids, ['flows', name, 'steps', i, 'until']);
      yield* unknownSteps(whens, ids, ['flows', name, 'steps', i, 'next']);
    }
  }
  const ids = [...flows.values()].flatMap(({ steps }) => steps.map(({ id }) => id));
  for (const [key, { require, ask, once }] of tools) {
    for (const [field, rule] of Object.entries({ require, ask, once: once?.per }))
      yield* unknownSteps([rule], ids, ['tools', key, field]);
  }
}
