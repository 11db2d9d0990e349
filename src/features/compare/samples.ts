import { groupBy } from '../../core/group-by.ts';
import type { BenchmarkRun } from './comparison.ts';
import { bootstrapMedians, median } from './statistics.ts';

/** One metric of one arm at one task. */
export interface Sample {
  median: number;
  /** Medians of resamples, where there are enough runs. */
  resampled: number[] | undefined;
}

export interface ArmSamples {
  n: number;
  metrics: ReadonlyMap<string, Sample>;
}

/** By task, then by arm. */
export type Samples = ReadonlyMap<string, ReadonlyMap<string, ArmSamples>>;

/** One task that an arm and the baseline both have a figure for. */
export interface Pair {
  task: string;
  own: Sample;
  base: Sample;
}

function summarizeBy<Result>(
  runs: readonly BenchmarkRun[],
  key: 'arm' | 'task',
  summarize: (runs: BenchmarkRun[], name: string) => Result,
): Map<string, Result> {
  const groups = groupBy(runs, (run) => run[key]);
  return new Map([...groups].map(([name, group]) => [name, summarize(group, name)]));
}

export function sampleRuns(runs: readonly BenchmarkRun[], metrics: readonly string[], seed: number): Samples {
  return summarizeBy(runs, 'task', (ofTask, task) =>
    summarizeBy(ofTask, 'arm', (ofArm, arm) => {
      const samples = new Map<string, Sample>();
      for (const metric of metrics) {
        const values = ofArm.flatMap((run) => run.metrics[metric] ?? []).filter(Number.isFinite);
        if (values.length === 0) continue;
        samples.set(metric, { median: median(values), resampled: bootstrapMedians(values, [seed, task, arm, metric]) });
      }
      return { n: ofArm.length, metrics: samples };
    }),
  );
}

export const pairsOf = (samples: Samples, arm: string, baseline: string, metric: string): Pair[] =>
  [...samples].flatMap(([task, arms]) => {
    const [own, base] = [arm, baseline].map((name) => arms.get(name)?.metrics.get(metric));
    return own && base ? { task, own, base } : [];
  });
