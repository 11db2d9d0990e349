import { formatCount } from '../../core/amounts.ts';
import { TareError } from '../../core/errors.ts';
import { plural } from '../../render/terminal.ts';
import type { ArmAtTask, ArmTotal, BenchmarkRun, Comparison, Difference } from './comparison.ts';
import { judgeArm } from './findings.ts';
import { type ArmSamples, type Pair, pairsOf, type Samples, sampleRuns } from './samples.ts';
import { intervalOf, rounded, sum } from './statistics.ts';

const BARE_ARM =
  /^(?:none|bare|base(?:line)?|control|vanilla|plain|as[-_ ]it[-_ ]is|(?:no|without)[-_ ]?(?:skills?|tools?|mcp))$/i;

/** Ten arms on 2,000 tasks, run ten times with ten metrics. */
const MOST_FIGURES = 2_000_000;

/** Each arm is looked for at each task, so a table with few runs in it costs as much as a full one. */
function checkSize(runs: readonly BenchmarkRun[], arms: number, metrics: number): void {
  const tasks = new Set(runs.map(({ task }) => task)).size;
  const figures = Math.max(runs.length, arms * tasks) * metrics;
  if (figures <= MOST_FIGURES) return;
  const size = `${plural(arms, 'arm')}, ${plural(tasks, 'task')} and ${plural(metrics, 'metric')}`;
  const reason = `${size} make ${formatCount(figures)} figures to compare; the limit is ${formatCount(MOST_FIGURES)}.`;
  throw new TareError('bad-input', `${reason} An arm and a task should each be shared by many runs.`);
}

function chooseBaseline(arms: readonly string[], asked: string | undefined): string {
  const baseline =
    asked === undefined
      ? (arms.find((arm) => BARE_ARM.test(arm)) ?? arms[0])
      : (arms.find((arm) => arm === asked) ?? arms.find((arm) => arm.toLowerCase() === asked.toLowerCase()));
  if (baseline !== undefined) return baseline;
  const known = arms.map((arm) => JSON.stringify(arm)).join(', ');
  throw new TareError('usage', known ? `there is no arm "${asked}". Arms: ${known}.` : 'there are no runs to compare.');
}

const armAtTask = ({ n, metrics }: ArmSamples): ArmAtTask => ({
  n,
  median: Object.fromEntries([...metrics].map(([metric, { median }]) => [metric, median])),
  interval: Object.fromEntries(
    [...metrics].flatMap(([metric, sample]) => {
      const resampled = sample.resampled();
      return resampled ? [[metric, intervalOf(resampled)]] : [];
    }),
  ),
});

/** For each resample, the sum of the tasks' differences. Undefined where a task has too few runs. */
function resampledDifferences(pairs: readonly Pair[]): number[] | undefined {
  let sums: number[] = [];
  for (const pair of pairs) {
    const [own, base] = [pair.own.resampled(), pair.base.resampled()];
    if (!own || !base) return undefined;
    sums = own.map((median, i) => (sums[i] ?? 0) + (median - (base[i] ?? 0)));
  }
  return sums;
}

function differenceOf(pairs: readonly Pair[]): Difference {
  const base = rounded(sum(pairs.map(({ base }) => base.median)));
  const amount = rounded(rounded(sum(pairs.map(({ own }) => own.median))) - base);
  const resampled = resampledDifferences(pairs);
  return {
    amount,
    ...(base !== 0 && { share: rounded(amount / Math.abs(base)) }),
    ...(resampled && { interval: intervalOf(resampled) }),
  };
}

function armTotal(samples: Samples, arm: string, baseline: string, metrics: readonly string[]): ArmTotal {
  const own = [...samples.values()].flatMap((arms) => arms.get(arm) ?? []);
  const totals = metrics.flatMap((metric) => {
    const medians = own.flatMap((task) => task.metrics.get(metric)?.median ?? []);
    return medians.length > 0 ? [[metric, rounded(sum(medians))] as const] : [];
  });
  const differences = metrics.flatMap((metric) => {
    const pairs = arm === baseline ? [] : pairsOf(samples, arm, baseline, metric);
    return pairs.length > 0 ? [[metric, differenceOf(pairs)] as const] : [];
  });
  return {
    arm,
    n: sum(own.map(({ n }) => n)),
    tasks: own.length,
    total: Object.fromEntries(totals),
    difference: Object.fromEntries(differences),
  };
}

/**
 * Compares the arms of a benchmark with a baseline, overall and task by task. The default baseline is an arm named
 * `none`, `bare` or the like, else the first. The same runs and seed always give the same intervals.
 */
export function compareRuns(
  runs: readonly BenchmarkRun[],
  options: { baseline?: string; seed?: number } = {},
): Comparison {
  const names = [...new Set(runs.map(({ arm }) => arm))];
  const baseline = chooseBaseline(names, options.baseline);
  const metrics = [...new Set(runs.flatMap((run) => Object.keys(run.metrics)))];
  checkSize(runs, names.length, metrics.length);
  const samples = sampleRuns(runs, metrics, options.seed ?? 1);
  const metricsOfTask = new Map(
    [...samples].map(([task, ofTask]) => [
      task,
      metrics.filter((metric) => [...ofTask.values()].some((arm) => arm.metrics.has(metric))),
    ]),
  );
  const arms = [...new Set([baseline, ...names])].map((arm) => armTotal(samples, arm, baseline, metrics));
  return {
    baseline,
    metrics,
    arms,
    tasks: [...samples].map(([task, ofTask]) => ({
      task,
      arms: Object.fromEntries([...ofTask].map(([arm, sampled]) => [arm, armAtTask(sampled)])),
    })),
    findings: arms.flatMap((arm) => judgeArm(arm, { samples, baseline, metrics, metricsOfTask })),
  };
}
