import { basename, dirname, relative, resolve } from 'node:path';
import { stringify } from 'yaml';
import type { SplitPlan } from '../../skills/split/plan.ts';

/** YAML for a tare.yaml in `configDir` that runs the steps of a split in order. Undefined with fewer than two. */
export function startingFlow({ path, parts }: SplitPlan, configDir: string): string | undefined {
  const steps = parts.filter(({ kind }) => kind === 'step').map((part) => ({ id: basename(part.path, '.md') }));
  if (steps.length < 2) return undefined;
  const dir = resolve(dirname(path));
  const skill = relative(configDir, dir).replaceAll('\\', '/') || '.';
  return stringify({ flows: { [basename(dir)]: { skill, steps } } }, { lineWidth: 0 });
}
