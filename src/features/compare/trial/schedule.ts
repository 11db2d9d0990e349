import { hashJson } from '../../../core/json.ts';
import type { Arm, Task, Trial } from './trial-file.ts';

/** Names one run of a trial. `run` counts the repeats, from 1. */
export interface RunName {
  arm: string;
  task: string;
  run: number;
}

export interface PlannedRun {
  name: RunName;
  arm: Arm;
  task: Task;
}

export const keyOf = ({ arm, task, run }: RunName): string => JSON.stringify([arm, task, run]);

function shuffled<Value>(table: ReadonlyMap<string, Value>, seed: unknown): [string, Value][] {
  const ranked = [...table].map((entry) => ({ entry, rank: hashJson([seed, entry[0]]) }));
  return ranked.sort((a, b) => (a.rank < b.rank ? -1 : 1)).map(({ entry }) => entry);
}

/**
 * Every run, in order. Each arm does a task before any does the next, so that a slow hour or a warm cache falls on
 * all alike, and a trial that stops early is still fair. More `runs` add to the end.
 */
export function scheduleOf({ runs, seed, arms, tasks }: Pick<Trial, 'runs' | 'seed' | 'arms' | 'tasks'>): PlannedRun[] {
  return Array.from({ length: runs }, (_, i) => i + 1).flatMap((run) =>
    shuffled(tasks, [seed, run]).flatMap(([taskName, task]) =>
      shuffled(arms, [seed, run, taskName]).map(([armName, arm]) => ({
        name: { arm: armName, task: taskName, run },
        arm,
        task,
      })),
    ),
  );
}

/** Changes when the file describes a run's arm or task otherwise. */
export const setupId = ({ arm, task }: PlannedRun): string =>
  hashJson([arm, task.prompt, task.dir ?? null, task.expect.map(String), task.check ?? null]).slice(0, 12);
