import { resolve } from 'node:path';
import type { Config } from '../../../config/load.ts';
import { skillFolder } from '../../../config/skill-paths.ts';
import { type Env, homeFolder } from '../../../core/locations.ts';
import { toolPatterns } from '../../../flow/steps.ts';
import { compileRules } from '../../../policy/rules.ts';
import { compileConditions } from '../../flows/conditions.ts';
import type { Digest } from '../digest.ts';

/** Rejects with `bad-config` where a rule does not parse. It expands no variable, so the config need not be trusted. */
export async function digestOf(config: Config, env: Env): Promise<Digest> {
  await Promise.all([compileRules(config), compileConditions(config)]);
  const ruled = [...config.tools].filter(
    ([, { require, once, ask, before, after, manual, effect, resultBudget }]) =>
      resultBudget || require || once || ask || before || after || manual || effect === 'irreversible',
  );
  return {
    ruled: ruled.map(([key]) => key),
    servers: [...config.servers.keys()],
    flows: [...config.flows].map(([name, { skill, steps, expires }]) => ({
      name,
      folder: skillFolder(skill, config.dir, homeFolder(env)),
      tools: toolPatterns(steps),
      expires,
    })),
    logs: config.log === undefined || config.log.includes('${') ? [] : [resolve(config.dir, config.log)],
    freshStart: config.freshStart,
  };
}
