import type { LimitReading } from './events.ts';

/** A provider gives the end of one window with some jitter. */
const SAME_END_MS = 10 * 60_000;

export const isSameWindow = (a: LimitReading, b: LimitReading): boolean =>
  a.minutes === b.minutes && a.name === b.name && Math.abs(a.resetsAt - b.resetsAt) < SAME_END_MS;

/** Keeps one reading for each window in `peaks`: the first of its highest. */
export function keepPeak(peaks: LimitReading[], reading: LimitReading): void {
  const index = peaks.findLastIndex((peak) => isSameWindow(peak, reading));
  const peak = peaks[index];
  if (!peak) peaks.push(reading);
  else if (reading.percent > peak.percent || (reading.percent === peak.percent && reading.at < peak.at))
    peaks[index] = reading;
}
