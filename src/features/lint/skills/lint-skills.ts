import { formatCount, sumBy } from '../../../core/amounts.ts';
import { TareError } from '../../../core/errors.ts';
import { unreferencedFiles } from './references.ts';
import { type FixableFinding, findingOf } from './rules.ts';
import { type CheckedSkill, type Checks, checkMemory, checkSkill, type SkillHost, unreadableFinding } from './skill.ts';
import type { Targets } from './targets.ts';
import type { DocumentWeight, SkillWeight } from './weights.ts';

export interface SkillTotals {
  /** All SKILL.md files, of which a turn holds only those that were loaded. */
  tokens: number;
  /** All summaries, which every turn holds. */
  summaryTokens: number;
  summaryCharacters: number;
  /** The most characters that the host lists, where it has a limit. */
  listingLimit?: number;
  deadTokens: number;
}

export interface SkillLint {
  skills: SkillWeight[];
  memory: DocumentWeight[];
  totals: SkillTotals;
  findings: FixableFinding[];
}

/** It stands at the longest summary, where shortening does the most. */
function listingFinding(checked: readonly CheckedSkill[], characters: number, host: SkillHost): FixableFinding[] {
  const [longest] = checked.map(({ weight }) => weight).sort((a, b) => b.summaryCharacters - a.summaryCharacters);
  const cut = host.list(checked.map(({ summary }) => summary)).filter(({ note }) => note);
  if (!longest || cut.length === 0) return [];
  return [
    findingOf(longest.path, {
      rule: 'listing-over-limit',
      line: 1,
      message: `Installed together, these ${formatCount(checked.length)} skills need ${formatCount(characters)} characters, more than ${host.name} lists. For ${formatCount(cut.length)} of them, ${cut[0]?.note}.`,
      fix: 'Install fewer of them at once, or shorten the descriptions. This one is the longest.',
    }),
  ];
}

/** Weighs and checks skills and memory files. One that cannot be read is a finding. */
export function lintSkills(targets: Targets, checks: Checks): SkillLint {
  const unreadable = [...targets.unreadable];
  function orUnreadable<Result>(path: string, check: () => Result): Result[] {
    try {
      return [check()];
    } catch (error) {
      if (!(error instanceof TareError)) throw error;
      unreadable.push({ path, reason: error.reason });
      return [];
    }
  }

  const checked = targets.skills.flatMap((skill) => orUnreadable(skill.path, () => checkSkill(skill, checks)));
  const memory = targets.memory.flatMap((path) => orUnreadable(path, () => checkMemory(path, checks)));
  const shared = new Set(checked.flatMap(({ pathsOut }) => pathsOut));
  const judged = checked.map(({ location, weight, findings, unreached }) => {
    const unreferenced = unreferencedFiles(location, unreached, shared, checks.counter);
    const deadTokens = sumBy(unreferenced, ({ severity, saves = 0 }) => (severity === 'error' ? saves : 0));
    return { weight: { ...weight, deadTokens }, findings: [...findings, ...unreferenced] };
  });
  const skills = judged.map(({ weight }) => weight);
  const summaryCharacters = sumBy(skills, (skill) => skill.summaryCharacters);
  return {
    skills,
    memory: memory.map(({ weight }) => weight),
    totals: {
      tokens: sumBy(skills, ({ tokens }) => tokens),
      summaryTokens: sumBy(skills, ({ summaryTokens }) => summaryTokens),
      summaryCharacters,
      listingLimit: checks.host.listingLimit,
      deadTokens: sumBy(skills, ({ deadTokens }) => deadTokens),
    },
    findings: [
      ...[...judged, ...memory].flatMap(({ findings }) => findings),
      ...listingFinding(checked, summaryCharacters, checks.host),
      ...unreadable.map((entry) => unreadableFinding(entry)),
    ],
  };
}
