import type { Finding } from '../../../core/findings.ts';
import type { Edit } from '../../../skills/spans.ts';
import { type LintRule, severityOf } from '../rules.ts';

/** What a check says of one place. */
export interface SkillNote extends Pick<Finding, 'message' | 'saves'> {
  rule: LintRule;
  line: number;
  fix: string;
  doubtful?: boolean;
  /** The change to the file that mends it, where only one can be meant. */
  edit?: Edit;
}

export interface FixableFinding extends Finding {
  edit?: Edit;
}

export function findingOf(path: string, { rule, doubtful, ...rest }: SkillNote): FixableFinding {
  return { rule, severity: severityOf(rule, doubtful), path, ...rest };
}

export const codePoints = (text: string): number => text.length - (text.match(/[\u{10000}-\u{10FFFF}]/gu)?.length ?? 0);
