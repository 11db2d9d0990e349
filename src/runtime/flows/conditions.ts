import type { KeyPath } from '../../config/issues.ts';
import type { Config } from '../../config/load.ts';
import { TareError } from '../../core/errors.ts';
import type { Holds, Step } from '../../flow/steps.ts';
import { type Cel, type Expression, holds, loadCel } from '../../policy/cel.ts';

/** A gate must know its calls with no run at hand, so a `when` under `tools` reads the arguments alone. */
const BEFORE_A_CALL = ['args'];
const AFTER_A_CALL = ['args', 'result', 'run', 'now'];

interface Condition {
  keys: KeyPath;
  source: string;
  variables: readonly string[];
}

function conditionsIn(steps: readonly Step[]): Condition[] {
  const at = (source: string | undefined, variables: string[], ...keys: PropertyKey[]) =>
    source === undefined ? [] : [{ keys, source, variables }];
  return steps.flatMap(({ tools, until, next = [] }, i) => [
    ...tools.flatMap(({ when }, j) => at(when, BEFORE_A_CALL, i, 'tools', j, 'when')),
    ...at(until?.when, AFTER_A_CALL, i, 'until', 'when'),
    ...next.flatMap(({ when }, j) => at(when, AFTER_A_CALL, i, 'next', j, 'when')),
  ]);
}

export interface Conditions {
  /** Makes `holds` ready for some steps. A run may have conditions that the config no longer has. */
  prepare(steps: readonly Step[]): Promise<void>;
  holds: Holds;
}

/** Rejects with `bad-config` and the line of a `when` that does not parse. CEL is loaded only where there is one. */
export async function compileConditions(config: Config): Promise<Conditions> {
  let loading: Promise<Cel> | undefined;
  const compiled = new Map<string, Expression | { error: string }>();

  async function compile({ source, variables }: Condition) {
    loading ??= loadCel();
    const expression = (await loading).compile(source, variables);
    compiled.set(source, expression);
    return expression;
  }

  for (const [name, { steps }] of config.flows) {
    for (const condition of conditionsIn(steps)) {
      const expression = await compile(condition);
      if (!('error' in expression)) continue;
      const place = config.placeOf(['flows', name, 'steps', ...condition.keys]);
      throw new TareError('bad-config', `a \`when\` of flow ${name} is not valid CEL: ${expression.error}`, place);
    }
  }

  return {
    async prepare(steps) {
      for (const condition of conditionsIn(steps)) if (!compiled.has(condition.source)) await compile(condition);
    },
    holds(source, variables) {
      const expression = compiled.get(source) ?? { error: 'it was not compiled' };
      const verdict = 'error' in expression ? expression : holds(expression, { ...variables, now: new Date() });
      return typeof verdict === 'boolean' ? verdict : { problem: verdict.error };
    },
  };
}
