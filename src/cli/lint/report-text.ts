import { formatCount } from '../../core/amounts.ts';
import type { LintReport } from '../../features/lint/lint.ts';
import { weightLines } from '../../features/lint/terminal/weights.ts';
import { findingLines, tally } from '../../render/findings/text.ts';
import { plural } from '../../render/terminal.ts';
import { paint } from '../output.ts';

/** More notes than this wait behind --verbose, so that they do not bury the errors. */
const NOTES_SHOWN = 10;

export function reportLines(report: LintReport, toolCount: number, verbose: boolean): string[] {
  const { findings, fixed } = report;
  const graver = findings.filter(({ severity }) => severity !== 'info');
  const hidesNotes = !verbose && findings.length - graver.length > NOTES_SHOWN;
  const fixable = findings.filter((finding) => finding.fixable).length;
  const ending = [
    fixed.length > 0 &&
      `Fixed ${plural(fixed.length, 'finding')} in ${plural(new Set(fixed.map(({ path }) => path)).size, 'file')}.`,
    tally(findings),
    hidesNotes && '--verbose shows the notes.',
    fixable > 0 && `--fix mends ${formatCount(fixable)}.`,
  ];
  const lines = [
    ...weightLines(report, verbose, paint),
    ...(toolCount > 0 ? [`${plural(toolCount, 'tool')} checked.`] : []),
    ...findingLines(hidesNotes ? graver : findings, paint),
    '',
    ending.filter(Boolean).join(' '),
  ];
  return lines[0] === '' ? lines.slice(1) : lines;
}
