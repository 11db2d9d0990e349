import { basename, dirname, relative, resolve } from 'node:path';
import { Document } from 'yaml';
import { quote } from '../../skills/split/notes.ts';
import type { SplitPlan } from '../../skills/split/plan.ts';
import type { PlannedStep } from '../../skills/split/starting-flows.ts';

/** A step as tare.yaml has it. The sentence that made it wait stands beside `approval`, for its author to judge. */
function stepSettings(yaml: Document, { id, section, wait, next }: PlannedStep, following = 'end') {
  const until = wait && Object.assign(yaml.createNode('approval'), { comment: ` ${quote(wait)}` });
  const branches = next.map((to) => yaml.createNode(next.length > 1 ? { choice: to, to } : { to }, { flow: true }));
  return { id, section, until, next: next.join() === following ? undefined : branches };
}

/** YAML for a tare.yaml in `configDir` that runs the steps of a split. Undefined with no two in a row. */
export function startingFlow({ path, flows }: SplitPlan, configDir: string): string | undefined {
  if (flows.length === 0) return undefined;
  const dir = resolve(dirname(path));
  const skill = relative(configDir, dir).replaceAll('\\', '/') || '.';
  const yaml = new Document();
  const named = flows.map((steps, i) => [
    flows.length > 1 ? `${basename(dir)}-${i + 1}` : basename(dir),
    { skill, steps: steps.map((step, j) => stepSettings(yaml, step, steps[j + 1]?.id)) },
  ]);
  yaml.contents = yaml.createNode({ flows: Object.fromEntries(named) });
  const cautions = [
    flows.length > 1 &&
      '# These workflows number their steps apart. Under hooks, loading the skill begins them all: join them by a step with a `choice`.\n',
    flows.flat().some(({ wait }) => wait) &&
      '# Each step that may wait for a person ends on an approval. Delete it where the step needs none.\n' +
        '# It holds up the next step, so a tool that needs it belongs there.\n',
  ];
  return cautions.filter(Boolean).join('') + yaml.toString({ lineWidth: 0 });
}
