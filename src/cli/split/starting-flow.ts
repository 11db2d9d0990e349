import { basename, dirname, relative, resolve } from 'node:path';
import { stringify } from 'yaml';
import { groupBy } from '../../core/group-by.ts';
import type { SplitPlan } from '../../skills/split/plan.ts';

/** YAML for a tare.yaml in `configDir` that runs the steps of a split in order, with a flow for each workflow. Undefined with no two in a row. */
export function startingFlow({ path, parts, findings }: SplitPlan, configDir: string): string | undefined {
  const workflows = [
    ...groupBy(
      parts.filter(({ kind }) => kind === 'step'),
      ({ workflow = '' }) => workflow,
    ).values(),
  ].filter(({ length }) => length > 1);
  if (workflows.length === 0) return undefined;
  const dir = resolve(dirname(path));
  const skill = relative(configDir, dir).replaceAll('\\', '/') || '.';
  const flows = workflows.map((steps, i) => [
    workflows.length > 1 ? `${basename(dir)}-${i + 1}` : basename(dir),
    { skill, steps: steps.map((part) => ({ id: basename(part.path, '.md'), until: part.waits && 'approval' })) },
  ]);
  const caution =
    workflows.length > 1
      ? '# These workflows number their steps apart. Under hooks, loading the skill begins them all: join them by a step with a `choice`.\n'
      : '';
  const kept = findings.some(({ rule }) => rule === 'step-kept')
    ? '# A step stayed in SKILL.md, and is missing here. Give it a file under steps/, and its place in this order.\n'
    : '';
  return caution + kept + stringify({ flows: Object.fromEntries(flows) }, { lineWidth: 0 });
}
