import { groupBy } from '../../core/group-by.ts';
import type { ArmTotal, BenchmarkRun, CompareFinding } from './comparison.ts';
import { formatMetric, judgedMetrics, moreIsBetter, priceMetric, scoreMetric } from './metrics.ts';
import { type Pair, pairsOf, type Samples } from './samples.ts';
import { rounded } from './statistics.ts';

interface Field {
  samples: Samples;
  baseline: string;
  metrics: readonly string[];
}

const LEVEL_WITHIN = 1e-4;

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
      const others = rounded(netGain - gain);
      // Each cell of a published table is rounded, so a level score may differ in its last place.
      const isLevel = Math.abs(others) <= LEVEL_WITHIN * Math.max(...pairs.map(({ base }) => Math.abs(base.median)));
      const without = isLevel ? 'the two are level' : others < 0 && `${arm} is behind`;
      const rest = without ? `without that task, ${without}` : `it gives ${percent(gain / netGain)} of the net gain`;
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
  const quality = scoreMetric(metrics);
  const saved = difference[metric]?.amount ?? 0;
  const lost = difference[quality]?.amount ?? 0;
  const overall =
    saved < 0 && lost < 0
      ? [found(`overall, by ${formatMetric(-saved)} in ${metric}, but scores ${formatMetric(-lost)} lower`)]
      : [];
  const scores = new Map(pairsOf(samples, arm, baseline, quality).map((pair) => [pair.task, pair]));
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

/** Runs that scored nothing, where the median of their task says otherwise. */
export function hiddenFailures(runs: readonly BenchmarkRun[], samples: Samples): CompareFinding[] {
  const metric = scoreMetric([...new Set(runs.flatMap(({ metrics }) => Object.keys(metrics)))]);
  const failed = runs.filter(({ metrics }) => metrics[metric] === 0);
  return [...groupBy(failed, ({ arm, task }) => JSON.stringify([arm, task])).values()].flatMap(
    (some): CompareFinding | [] => {
      const { arm = '', task = '' } = some[0] ?? {};
      const own = samples.get(task)?.get(arm);
      const median = own?.metrics.get(metric)?.median ?? 0;
      if (median <= 0 || 2 * some.length >= (own?.n ?? 0)) return [];
      const message = `${arm} failed ${some.length} of its ${own?.n} runs of ${task}, which its median ${metric} of ${formatMetric(median)} hides.`;
      return { rule: 'hidden-failure', severity: 'warn', arm, task, metric, message };
    },
  );
}

/** Where an arm's total misleads. */
export const judgeArm = (arm: ArmTotal, field: Field): CompareFinding[] => [
  ...missingTasks(arm.arm, field),
  ...cheaperButWorse(arm, field),
  ...judgedMetrics(field.metrics).flatMap((metric) => judgeLead(arm, metric, field)),
];
