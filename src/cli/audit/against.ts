// `tare audit --against`, printed.
import { compareAgainst } from '../../features/audit/against/against.ts';
import { againstLines, againstMarkdown, verdictOf } from '../../features/audit/against/against-text.ts';
import type { GrowthLimit } from '../../features/audit/against/compare.ts';
import type { AuditOptions } from '../../features/audit/audit.ts';
import { problemLines } from '../../features/audit/terminal/bill-lines.ts';
import { paragraphs, type TerminalView } from '../../render/layout.ts';
import { printable } from '../../render/terminal.ts';
import { print, printJson, printVerbatim, warn } from '../output.ts';

export interface AgainstFlags {
  against: string;
  maxGrowth?: GrowthLimit;
  markdown?: boolean;
  json?: boolean;
}

export async function auditAgainst(flags: AgainstFlags, options: AuditOptions, view: TerminalView): Promise<number> {
  const { bill, tokenizer, findings, against } = await compareAgainst(flags.against, options, flags.maxGrowth);
  const problems = findings.filter(({ severity }) => severity === 'error').map(({ message }) => message);
  if (flags.json) printJson({ ...bill, tokenizer, findings, against });
  else if (flags.markdown) {
    printVerbatim(againstMarkdown(against, tokenizer, { detail: view.detail, problems }));
    // The Markdown goes to a file, and the log of a failed job must still say why.
    for (const problem of against.exceeded ? [verdictOf(against), ...problems] : problems) warn(printable(problem));
  } else print(paragraphs(againstLines(against, tokenizer, view), problemLines(findings, view)));
  return against.exceeded || problems.length > 0 ? 1 : 0;
}
