import { page } from '../../render/html/document.ts';
import type { Content } from '../../render/html/markup.ts';
import { chart, columns, list, note, section, sortable } from '../../render/html/parts.ts';
import { count } from '../usage/terminal/wording.ts';
import type { Comparison, TaskComparison } from './comparison.ts';
import { moreIsBetter, withUnit } from './metrics.ts';
import { cellsOf, headline, intervalNote, medianText, pointsOf, totalText } from './wording.ts';

/** More tasks than this have no room for their names side by side. */
const MOST_UPRIGHT = 6;
const MOST_TASKS = 30;

function spreadOf({ arms }: TaskComparison, metric: string): number {
  const medians = Object.values(arms).flatMap(({ median }) => median[metric] ?? []);
  return medians.length > 0 ? Math.max(...medians) - Math.min(...medians) : 0;
}

function metricBars({ arms, tasks: all }: Comparison, metric: string): Content {
  const isCut = all.length > MOST_TASKS;
  const tasks = isCut ? all.toSorted((a, b) => spreadOf(b, metric) - spreadOf(a, metric)).slice(0, MOST_TASKS) : all;
  const series = arms.map(({ arm }) => ({
    name: arm,
    values: tasks.map((task) => task.arms[arm]?.median?.[metric] ?? null),
    intervals: tasks.map((task) => task.arms[arm]?.interval?.[metric] ?? null),
  }));
  const title = `${withUnit(metric)}: ${moreIsBetter(metric) ? 'more' : 'less'} is better${isCut ? `. The ${MOST_TASKS} tasks where the arms differ most` : ''}`;
  return chart(title, {
    kind: 'bars',
    unit: withUnit(metric),
    labels: tasks.map(({ task }) => task),
    series,
    horizontal: tasks.length > MOST_UPRIGHT,
  });
}

/** A comparison as one HTML file that works offline. */
export function comparisonPage(comparison: Comparison): string {
  const { metrics, arms } = comparison;
  const totals = arms.map((arm) => [
    arm.arm,
    count(arm.n),
    ...metrics.map((metric) => ({ value: arm.total[metric] ?? -1, text: totalText(arm, metric) })),
  ]);
  const medians = cellsOf(comparison).map(({ task, arm, cell }) => [
    task,
    arm,
    count(cell.n),
    ...metrics.map((metric) => ({ value: cell.median[metric] ?? -1, text: medianText(cell, metric) })),
  ]);
  return page(
    'tare compare',
    headline(comparison),
    section(
      'Totals',
      note("Each is the sum of the tasks' medians."),
      sortable('Totals', { head: ['arm', 'n', ...metrics.map(withUnit)], rows: totals }),
    ),
    section('Where the total misleads', list(pointsOf(comparison).map(({ text, ends }) => [text, list(ends)]))),
    section(
      'Medians by task',
      note(intervalNote(comparison)),
      columns(metrics.map((metric) => metricBars(comparison, metric))),
      sortable('Medians by task', { head: ['task', 'arm', 'n', ...metrics.map(withUnit)], rows: medians }),
    ),
  );
}
