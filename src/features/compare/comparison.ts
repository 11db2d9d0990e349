import type { Finding } from '../../core/findings.ts';

/** By metric. */
export type Figures = Record<string, number>;
/** A 95% bootstrap interval. */
export type Interval = [low: number, high: number];

/** One attempt of one arm at one task. */
export interface BenchmarkRun {
  arm: string;
  task: string;
  metrics: Figures;
}

export interface RunFile {
  runs: BenchmarkRun[];
  /** The lines that held no run. */
  skippedLines: number[];
  /** Columns that hold mostly text, though some of their values are numbers. */
  textColumns: string[];
}

/** The runs of one arm at one task. */
export interface ArmAtTask {
  n: number;
  median: Figures;
  /** For each metric that has enough runs. */
  interval: Record<string, Interval>;
}

export interface TaskComparison {
  task: string;
  arms: Record<string, ArmAtTask>;
}

/** An arm less the baseline, over the tasks that both ran. */
export interface Difference {
  amount: number;
  /** Of the baseline's sum; absent where that is zero. */
  share?: number;
  interval?: Interval;
}

export interface ArmTotal {
  arm: string;
  n: number;
  tasks: number;
  /** The sum of the medians of its tasks. */
  total: Figures;
  /** By metric. Empty for the baseline. */
  difference: Record<string, Difference>;
}

export interface CompareFinding extends Finding {
  rule: 'reversal' | 'concentrated-win' | 'cheaper-but-worse' | 'within-noise' | 'missing-task' | 'hidden-failure';
  arm: string;
  /** Absent where it holds for the total. */
  task?: string;
  metric?: string;
}

/** The answer of `tare compare`. */
export interface Comparison {
  baseline: string;
  metrics: string[];
  /** The baseline first. */
  arms: ArmTotal[];
  tasks: TaskComparison[];
  findings: CompareFinding[];
}
