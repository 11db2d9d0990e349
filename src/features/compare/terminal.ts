import { type Paint, printable, table } from '../../render/terminal.ts';
import type { Comparison } from './comparison.ts';
import { cellsOf, headline, intervalNote, medianText, pointsOf, totalText } from './wording.ts';

const indented = (lines: readonly string[]) => lines.map((line) => `  ${line}`);

export function comparisonLines(comparison: Comparison, paint: Paint): string[] {
  const { metrics, arms } = comparison;
  const totals = arms.map((arm) => [arm.arm, arm.n, ...metrics.map((metric) => totalText(arm, metric))]);
  const medians = cellsOf(comparison).map(({ task, arm, cell }, i, cells) => [
    cells[i - 1]?.task === task ? '' : task,
    arm,
    cell.n,
    ...metrics.map((metric) => medianText(cell, metric)),
  ]);
  const flushRight = metrics.map((_, i) => i + 3);
  return [
    printable(headline(comparison)),
    '',
    `${paint('bold', 'Totals')} (sums of the tasks' medians; less is better, but for score)`,
    ...indented(table([['arm', 'n', ...metrics], ...totals])),
    '',
    paint('bold', 'Where the total misleads'),
    ...indented(pointsOf(comparison).flatMap(({ text, ends }) => [text, ...indented(ends)].map(printable))),
    '',
    paint('bold', 'Medians by task'),
    ...indented(table([['task', 'arm', 'n', ...metrics], ...medians], flushRight)),
    '',
    paint('dim', intervalNote(comparison)),
  ];
}
