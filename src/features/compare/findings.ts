import { formatCount } from '../../core/amounts.ts';
import type { ArmTotal, CompareFinding } from './comparison.ts';
import { formatMetric, judgedMetrics, moreIsBetter, priceMetric } from './metrics.ts';
import { type Pair, pairsOf, type Samples } from './samples.ts';
import { rounded } from './statistics.ts';

interface Field {
  samples: Samples;
  baseline: string;
  metrics: readonly string[];
  /** The metrics that any arm has at each task. */
  metricsOfTask: ReadonlyMap<string, readonly string[]>;
}

const percent = (share: number) =>
  `${Number((Math.abs(share) * 100).toFixed(1)) || formatMetric(Math.abs(share) * 100)}%`;
const against = ({ own, base }: Pair) => `${formatMetric(own.median)} against ${formatMetric(base.median)}`;

/** The words that open each finding about an arm's lead in one metric. */
export function leadText({ arm, difference }: ArmTotal, metric: string, baseline: string): string {
  const share = difference[metric]?.share;
  return `${arm} is ${share === undefined ? '' : `${percent(share)} `}ahead of ${baseline} in ${metric} overall, but `;
}

/** What is left of a lead without the task that gives this share of it. */
function withoutTask(arm: string, baseline: string, share: number): string {
  // The gains are differences of rounded figures, so a tie may be off in its last digits.
  if (Math.abs(share - 1) < 1e-6) return `without that task, ${arm} and ${baseline} are level`;
  return share > 1 ? `without that task, ${arm} is behind` : `it gives ${percent(share)} of the net gain`;
}

/** Where an arm's lead in one metric says more than its tasks do. */
function judgeLead(total: ArmTotal, metric: string, { samples, baseline }: Field): CompareFinding[] {
  const { arm, difference } = total;
  const { amount = 0, interval } = difference[metric] ?? {};
  const sign = moreIsBetter(metric) ? 1 : -1;
  const netGain = sign * amount;
  if (netGain <= 0) return [];
  const lead = leadText(total, metric, baseline);
  const findings: CompareFinding[] = [];
  const add = (rule: CompareFinding['rule'], but: string, task?: string) =>
    findings.push({ rule, severity: 'warn', arm, task, metric, message: `${lead}${but}.` });

  const pairs = pairsOf(samples, arm, baseline, metric);
  for (const pair of pairs) {
    const gain = rounded(sign * (pair.own.median - pair.base.median));
    if (gain < 0) add('reversal', `behind on ${pair.task}: ${against(pair)}`, pair.task);
    if (pairs.length > 1 && rounded(gain / netGain) > 0.5) {
      add('concentrated-win', `${pair.task} carries the win: ${withoutTask(arm, baseline, gain / netGain)}`, pair.task);
    }
  }
  if (interval && interval[0] <= 0 && interval[1] >= 0)
    add('within-noise', `the 95% interval of the difference, ${interval.map(formatMetric).join(' to ')}, holds zero`);
  return findings;
}

function cheaperButWorse({ arm, difference }: ArmTotal, { samples, baseline, metrics }: Field): CompareFinding[] {
  const metric = priceMetric(metrics);
  if (!metric) return [];
  const found = (where: string, task?: string): CompareFinding => ({
    rule: 'cheaper-but-worse',
    severity: 'warn',
    arm,
    task,
    metric,
    message: `${arm} is cheaper than ${baseline} ${where}.`,
  });
  const [saved = 0, lost = 0] = [difference[metric]?.amount, difference.score?.amount];
  const overall =
    saved < 0 && lost < 0
      ? [found(`overall, by ${formatMetric(-saved)} in ${metric}, but scores ${formatMetric(-lost)} lower`)]
      : [];
  const scores = new Map(pairsOf(samples, arm, baseline, 'score').map((pair) => [pair.task, pair]));
  const byTask = pairsOf(samples, arm, baseline, metric).flatMap((price) => {
    const score = scores.get(price.task);
    if (!score || price.own.median >= price.base.median || score.own.median >= score.base.median) return [];
    return found(`on ${price.task} (${metric} ${against(price)}), but scores lower: ${against(score)}`, price.task);
  });
  return [...overall, ...byTask];
}

/** An arm that lacks more tasks than this gets one finding for the rest. */
const MISSING_TASKS_NAMED = 20;

function missingTasks(arm: string, { samples, metricsOfTask }: Field): CompareFinding[] {
  const findings: CompareFinding[] = [];
  const finding = (message: string, task?: string): CompareFinding => ({
    rule: 'missing-task',
    severity: 'warn',
    arm,
    task,
    message,
  });
  let unnamed = 0;
  for (const [task, arms] of samples) {
    const own = arms.get(arm)?.metrics;
    const lacking = metricsOfTask.get(task)?.filter((metric) => !own?.has(metric)) ?? [];
    if (lacking.length === 0) continue;
    if (findings.length === MISSING_TASKS_NAMED) unnamed++;
    else {
      const message = `${arm} has no ${own ? lacking.join(', ') : 'run'} for ${task}, so its total leaves that task out. Differences cover the tasks that both arms have.`;
      findings.push(finding(message, task));
    }
  }
  return unnamed > 0
    ? [...findings, finding(`${arm} lacks a run or a figure for ${formatCount(unnamed)} more of the tasks.`)]
    : findings;
}

/** Runs that scored 0 at a task whose median score is above that. */
function hiddenFailures(arm: string, { samples }: Field): CompareFinding[] {
  return [...samples].flatMap(([task, arms]): CompareFinding | [] => {
    const { median = 0, values = [] } = arms.get(arm)?.metrics.get('score') ?? {};
    const failed = values.filter((score) => score === 0).length;
    if (failed === 0 || median <= 0) return [];
    const message = `${arm} scored 0 in ${failed} of ${values.length} runs on ${task}, which its median of ${formatMetric(median)} hides.`;
    return { rule: 'hidden-failure', severity: 'warn', arm, task, metric: 'score', message };
  });
}

/** Where an arm's total misleads. */
export const judgeArm = (arm: ArmTotal, field: Field): CompareFinding[] => [
  ...hiddenFailures(arm.arm, field),
  ...missingTasks(arm.arm, field),
  ...cheaperButWorse(arm, field),
  ...judgedMetrics(field.metrics).flatMap((metric) => judgeLead(arm, metric, field)),
];
