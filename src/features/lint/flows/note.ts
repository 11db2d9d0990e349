import type { KeyPath } from '../../../config/issues.ts';
import type { Finding } from '../../../core/findings.ts';
import type { LintRule } from '../rules.ts';

/** A finding at a key of the config. */
export type FlowNote = Pick<Finding, 'message' | 'fix'> & { rule: LintRule; doubtful?: boolean; keys: KeyPath };
