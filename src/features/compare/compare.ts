import { sum } from '../../core/amounts.ts';
import { TareError } from '../../core/errors.ts';
import type { ArmAtTask, ArmTotal, BenchmarkRun, Comparison, Difference } from './comparison.ts';
import { hiddenFailures, judgeArm } from './findings.ts';
import { type ArmSamples, type Pair, pairsOf, type Samples, sampleRuns } from './samples.ts';
import { intervalOf, rounded } from './statistics.ts';

const MOST_ARMS = 200;
const BARE_ARM = /^(?:none|bare|base(?:line)?|control|vanilla|plain|(?:no|without)[-_ ]?(?:skills?|tools?|mcp))$/i;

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
    [...metrics].flatMap(([metric, { resampled }]) => (resampled ? [[metric, intervalOf(resampled)]] : [])),
  ),
});

function differenceOf(pairs: readonly Pair[]): Difference {
  const base = rounded(sum(pairs.map(({ base }) => base.median)));
  const amount = rounded(rounded(sum(pairs.map(({ own }) => own.median))) - base);
  const resampled = pairs.every(({ own, base }) => own.resampled && base.resampled)
    ? pairs[0]?.own.resampled?.map((_, i) =>
        sum(pairs.map(({ own, base }) => (own.resampled?.[i] ?? 0) - (base.resampled?.[i] ?? 0))),
      )
    : undefined;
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
  if (names.length > MOST_ARMS) {
    const reason = `there are ${names.length} arms; the limit is ${MOST_ARMS}. An arm is one set-up, which many runs share.`;
    throw new TareError('bad-input', reason);
  }
  const baseline = chooseBaseline(names, options.baseline);
  const metrics = [...new Set(runs.flatMap((run) => Object.keys(run.metrics)))];
  const samples = sampleRuns(runs, metrics, options.seed ?? 1);
  const arms = [...new Set([baseline, ...names])].map((arm) => armTotal(samples, arm, baseline, metrics));
  return {
    baseline,
    metrics,
    arms,
    tasks: [...samples].map(([task, ofTask]) => ({
      task,
      arms: Object.fromEntries([...ofTask].map(([arm, sampled]) => [arm, armAtTask(sampled)])),
    })),
    findings: [
      ...hiddenFailures(runs, samples),
      ...arms.flatMap((arm) => judgeArm(arm, { samples, baseline, metrics })),
    ],
  };
}
