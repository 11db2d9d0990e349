import { resolve } from 'node:path';
import type { Config } from '../../config/load.ts';
import type { Finding } from '../../core/findings.ts';
import { DEFAULT_HOST } from '../../hosts/registry.ts';
import { SKILL_BUDGET } from '../../skills/split/plan.ts';
import { type Counter, loadCounter } from '../../tokens/counter.ts';
import type { LintedTools } from './lint-config.ts';
import { LINT_RULES } from './rules.ts';
import { applyFixes } from './skills/fix.ts';
import { lintSkills, type SkillLint } from './skills/lint-skills.ts';
import type { FixableFinding } from './skills/rules.ts';
import { applySettings, checkRuleNames, ignoredBy } from './skills/settings.ts';
import { skillHostFor } from './skills/skill-host.ts';
import { findTargets } from './skills/targets.ts';

const MEMORY_BUDGET = 3000;
/** One edit can make another safe: a name is added only to front matter that parses. */
const FIX_PASSES = 3;

export interface LintOptions {
  /** Skills, folders of them, projects and memory files. */
  paths?: readonly string[];
  /** Its `lint` settings always hold. Its roles and flows are checked where `tools` is given. */
  config?: Config;
  tools?: LintedTools;
  /** The default is o200k_base. */
  counter?: Counter;
  /** Tokenizers to count each file with as well. */
  otherCounters?: readonly Counter[];
  /** The id of the host whose listing and hooks are meant. The default is `claude-code`. */
  host?: string;
  maxTokens?: number;
  /** Makes the safe edits first, and reports what is left. */
  fix?: boolean;
}

export interface LintReport extends Omit<SkillLint, 'findings'> {
  tokenizer: string;
  hostName: string;
  /** By file and line. `fixable` marks those that `fix` would mend. */
  findings: (Finding & { fixable?: true })[];
  fixed: Finding[];
}

function inOrder(findings: readonly FixableFinding[]): LintReport['findings'] {
  const keyed = findings.map((finding) => ({ finding, file: finding.path === undefined ? '' : resolve(finding.path) }));
  keyed.sort((a, b) => (a.file === b.file ? (a.finding.line ?? 0) - (b.finding.line ?? 0) : a.file < b.file ? -1 : 1));
  return keyed.map(({ finding: { edit, ...finding } }) => (edit ? { ...finding, fixable: true } : finding));
}

/** Checks skills, memory files, tools and flows. It starts nothing, and writes only with `fix`. */
export async function lint(options: LintOptions = {}): Promise<LintReport> {
  const { paths = [], config, tools, otherCounters } = options;
  // Skills alone need none of it, and loading it would take longer than checking them.
  const configured = tools ? await import('./lint-config.ts') : undefined;
  if (config) checkRuleNames(config, Object.keys(LINT_RULES));
  const host = skillHostFor(options.host);
  const targets = findTargets(paths, ignoredBy(config));
  const counter = options.counter ?? (await loadCounter());
  const maxTokens = options.maxTokens ?? config?.lint.maxTokens ?? SKILL_BUDGET;
  const checks = {
    counter,
    otherCounters,
    host,
    maxTokens,
    maxMemoryTokens: config?.lint.maxMemoryTokens ?? MEMORY_BUDGET,
  };
  const skillFiles = targets.skills.map(({ path }) => path);
  const others = tools && configured ? await configured.lintToolsAndFlows(tools, counter, config) : [];

  if (tools && config)
    others.push(...(await import('./hook-limits.ts')).hookLimits(options.host ?? DEFAULT_HOST.id, config));

  let skills = lintSkills(targets, checks);
  const fixed: FixableFinding[] = [];
  for (let pass = 0; options.fix && pass < FIX_PASSES; pass++) {
    const mended = applyFixes(applySettings(skills.findings, skillFiles, config));
    if (mended.length === 0) break;
    fixed.push(...mended);
    skills = lintSkills(targets, checks);
  }
  return {
    tokenizer: counter.name,
    hostName: host.name,
    ...skills,
    findings: inOrder(applySettings([...skills.findings, ...others], skillFiles, config)),
    fixed: inOrder(fixed),
  };
}
