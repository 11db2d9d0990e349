import type { ArmTotal, CompareFinding } from './comparison.ts';
import { formatMetric, judgedMetrics, moreIsBetter, priceMetric } from './metrics.ts';
import { type Pair, pairsOf, type Samples } from './samples.ts';
import { rounded } from './statistics.ts';

interface Field {
  samples: Samples;
  baseline: string;
  metrics: readonly string[];
}

const percent = (share: number) =>
  `${Number((Math.abs(share) * 100).toFixed(1)) || formatMetric(Math.abs(share) * 100)}%`;
const against = ({ own, base }: Pair) => `${formatMetric(own.median)} against ${formatMetric(base.median)}`;

/** The words that open each finding about an arm's lead in one metric. */
export function leadText({ arm, difference }: ArmTotal, metric: string, baseline: string): string {
  const share = difference[metric]?.share;
  return `${arm} is ${share === undefined ? '' : `${percent(share)} `}ahead of ${baseline} in ${metric} overall, but `;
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
      const rest =
        gain > netGain ? `without that task, ${arm} is behind` : `it gives ${percent(gain / netGain)} of the net gain`;
      add('concentrated-win', `${pair.task} carries the win: ${rest}`, pair.task);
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

function missingTasks(arm: string, { samples, metrics }: Field): CompareFinding[] {
  return [...samples].flatMap(([task, arms]): CompareFinding | [] => {
    const own = arms.get(arm)?.metrics;
    const lacking = metrics.filter(
      (metric) => !own?.has(metric) && [...arms.values()].some((other) => other.metrics.has(metric)),
    );
    if (lacking.length === 0) return [];
    const message = `${arm} has no ${own ? lacking.join(', ') : 'run'} for ${task}, so its total leaves that task out. Differences cover the tasks that both arms have.`;
    return { rule: 'missing-task', severity: 'warn', arm, task, message };
  });
}

/** Where an arm's total misleads. */
export const judgeArm = (arm: ArmTotal, field: Field): CompareFinding[] => [
  ...missingTasks(arm.arm, field),
  ...cheaperButWorse(arm, field),
  ...judgedMetrics(field.metrics).flatMap((metric) => judgeLead(arm, metric, field)),
];
