import { buildCatalog } from '../../catalog/catalog.ts';
import type { Config } from '../../config/load.ts';
import type { Finding } from '../../core/findings.ts';
import { compileRules } from '../../policy/rules.ts';
import { compileConditions } from '../../runtime/flows/conditions.ts';
import type { Counter } from '../../tokens/counter.ts';
import { lintFlows } from './flows/lint-flows.ts';
import { lintTools, type ToolLintInput } from './tools/lint-tools.ts';

/** Tools to check, with what went wrong in getting them. */
export interface LintedTools extends Pick<ToolLintInput, 'catalogs' | 'baseline' | 'pathOf' | 'vectorsOf'> {
  findings?: readonly Finding[];
}

export async function lintToolsAndFlows(tools: LintedTools, counter: Counter, config?: Config): Promise<Finding[]> {
  const found = [...(tools.findings ?? []), ...(await lintTools({ ...tools, counter, config }))];
  if (!config) return found;
  // Each throws for CEL that does not parse, as serving would.
  await compileRules(config);
  await compileConditions(config);
  return [...found, ...lintFlows(config, buildCatalog(tools.catalogs, config).tools)];
}
