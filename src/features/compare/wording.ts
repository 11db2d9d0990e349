import { sumBy } from '../../core/amounts.ts';
import { plural } from '../../render/terminal.ts';
import type { ArmAtTask, ArmTotal, Comparison } from './comparison.ts';
import { leadText } from './findings.ts';
import { formatMetric } from './metrics.ts';
import { FEWEST_FOR_INTERVAL } from './statistics.ts';

export const ABSENT = '-';

export function headline({ arms, tasks, baseline }: Comparison): string {
  const records = sumBy(arms, ({ n }) => n);
  return `${plural(arms.length, 'arm')}, ${plural(tasks.length, 'task')}, ${plural(records, 'record')}. The baseline is ${baseline}.`;
}

/** An arm's total, and how far it is from the baseline's. */
export function totalText({ total, difference }: ArmTotal, metric: string): string {
  const [value, share] = [total[metric], difference[metric]?.share];
  if (value === undefined) return ABSENT;
  return `${formatMetric(value)}${share === undefined ? '' : ` (${share > 0 ? '+' : ''}${(share * 100).toFixed(1)}%)`}`;
}

/** A median, and its interval where it has one. */
export function medianText({ median, interval }: ArmAtTask, metric: string): string {
  const [value, range] = [median[metric], interval[metric]];
  if (value === undefined) return ABSENT;
  return `${formatMetric(value)}${range ? ` [${range.map(formatMetric).join(', ')}]` : ''}`;
}

/** Each arm that ran each task, the baseline first. */
export const cellsOf = ({ tasks, arms }: Comparison): { task: string; arm: string; cell: ArmAtTask }[] =>
  tasks.flatMap(({ task, arms: ran }) =>
    arms.flatMap(({ arm }) => {
      const cell = Object.hasOwn(ran, arm) ? ran[arm] : undefined;
      return cell ? { task, arm, cell } : [];
    }),
  );

export const intervalNote = (comparison: Comparison): string =>
  cellsOf(comparison).some(({ cell }) => cell.n >= FEWEST_FOR_INTERVAL)
    ? `Brackets hold a 95% bootstrap interval, where n is ${FEWEST_FOR_INTERVAL} or more.`
    : `An interval needs ${FEWEST_FOR_INTERVAL} runs of an arm at a task, so any difference here may be noise.`;

const NO_FINDINGS = 'No reversal, no win that one task carries, and no cheaper arm that scores lower.';

/** A sentence, or its start with several ends. */
export interface Point {
  text: string;
  ends: string[];
}

/** The findings in words. Those about one lead stand under it, the task that carries it first. */
export function pointsOf({ findings, arms, baseline }: Comparison): Point[] {
  const points = new Map<string, string[]>();
  for (const { rule, arm, metric = '', message } of findings) {
    const total = arms.find((some) => some.arm === arm);
    const lead = total ? leadText(total, metric, baseline) : message;
    const start = message.startsWith(lead) ? lead : message;
    const [ends, end] = [points.get(start) ?? [], message.slice(start.length)];
    points.set(start, rule === 'concentrated-win' ? [end, ...ends] : [...ends, end]);
  }
  if (points.size === 0) return [{ text: NO_FINDINGS, ends: [] }];
  return [...points].map(([start, ends]) =>
    ends.length > 1 ? { text: start.trimEnd(), ends } : { text: start + ends.join(''), ends: [] },
  );
}
