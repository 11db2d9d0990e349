import { formatCount } from '../../../core/amounts.ts';
import type { Finding, Severity } from '../../../core/findings.ts';
import { type LintRule, severityOf } from '../rules.ts';

/** A finding about a server, whose file is filled in later. */
export interface ToolFinding extends Finding {
  server?: string;
}

export const draft = (
  rule: LintRule,
  rest: Omit<ToolFinding, 'rule' | 'severity'> & { severity?: Severity },
): ToolFinding => ({
  rule,
  severity: severityOf(rule),
  ...rest,
});

/** `a, b and c`, with a count for those past `most`. */
export function listed(items: readonly string[], most = 8): string {
  const shown = items.length > most + 1 ? [...items.slice(0, most), `${items.length - most} more`] : items;
  return shown.length <= 1 ? shown.join('') : `${shown.slice(0, -1).join(', ')} and ${shown.at(-1)}`;
}

export const tokensText = (count: number): string => `${formatCount(count)} token${count === 1 ? '' : 's'}`;
