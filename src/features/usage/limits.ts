// A subscription's windows: how full they ran, and what filled them.
import { groupBy } from '../../core/group-by.ts';
import type { LimitReading } from '../../hosts/transcripts/events.ts';
import { keepPeak } from '../../hosts/transcripts/limits.ts';
import { addCause, addCauses, type CausedTurn, type CauseSums, closeCauses } from './causes.ts';
import { entryOf } from './tally.ts';
import type { Limit } from './usage.ts';

const FULL = 100;

/** The windows of one length at one host. */
export interface LimitWindows {
  host: string;
  minutes: number;
  /** The highest reading of each. */
  peaks: LimitReading[];
  /** Those that ran out, or else the fullest: from their start to their highest reading. */
  filled: { name: string; from: number; to: number }[];
}

/** By the name of a filled window. */
export type LimitCauses = Map<string, CauseSums>;

/** Shortest first. */
export function limitWindows(host: string, readings: readonly LimitReading[]): LimitWindows[] {
  const all: LimitReading[] = [];
  for (const reading of readings.toSorted((a, b) => a.at - b.at)) keepPeak(all, reading);
  return [...groupBy(all, ({ minutes }) => String(minutes))]
    .map(([minutes, peaks]) => {
      const ranOut = peaks.filter(({ percent }) => percent >= FULL);
      const fullest = peaks.toSorted((a, b) => b.percent - a.percent).slice(0, 1);
      const filled = (ranOut.length > 0 ? ranOut : fullest).map(({ at, resetsAt }) => ({
        name: `${host} ${minutes} ${resetsAt}`,
        from: resetsAt - Number(minutes) * 60_000,
        to: at,
      }));
      return { host, minutes: Number(minutes), peaks, filled };
    })
    .sort((a, b) => a.minutes - b.minutes);
}

export function addToLimits(
  limits: readonly LimitWindows[],
  causes: LimitCauses,
  host: string,
  at: number,
  turn: CausedTurn,
): void {
  for (const windows of limits) {
    const window = windows.host === host ? windows.filled.find(({ from, to }) => from <= at && at <= to) : undefined;
    if (window)
      addCauses(
        entryOf(causes, window.name, () => new Map()),
        turn,
      );
  }
}

/** The stretches between two times whose turns are added to a window. */
export const windowsBetween = (limits: readonly LimitWindows[], first: number, last: number): string[] =>
  limits
    .flatMap(({ filled }) => filled)
    .flatMap(({ name, from, to }) => (from <= last && to >= first ? `${name} ${Math.min(to, last)}` : []));

export function closeLimit({ host, minutes, peaks, filled }: LimitWindows, byWindow: LimitCauses): Limit {
  const percents = peaks.map(({ percent }) => percent).sort((a, b) => a - b);
  const causes: CauseSums = new Map();
  for (const name of new Set(filled.map((window) => window.name)))
    for (const cause of byWindow.get(name)?.values() ?? []) addCause(causes, cause);
  return {
    host,
    minutes,
    peak: percents.at(-1) ?? 0,
    median: percents[Math.floor((percents.length - 1) / 2)] ?? 0,
    windows: percents.length,
    ranOut: percents.filter((percent) => percent >= FULL).length,
    causes: closeCauses(causes).filter(({ weighted }) => weighted > 0),
  };
}
