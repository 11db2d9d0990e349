import { hashJson } from '../../core/json.ts';
import type { Interval } from './comparison.ts';

/** With fewer runs, even the range from the least to the greatest misses the true median one time in eight or more. */
export const FEWEST_FOR_INTERVAL = 5;
const RESAMPLES = 2000;

/** Drops what binary arithmetic adds, so that 0.1 + 0.2 ties with 0.3. */
export const rounded = (value: number): number => Number(value.toPrecision(12));

const ascending = (values: readonly number[]) => [...values].sort((a, b) => a - b);

export function median(values: readonly number[]): number {
  const sorted = ascending(values);
  return rounded(((sorted[(sorted.length - 1) >> 1] ?? 0) + (sorted[sorted.length >> 1] ?? 0)) / 2);
}

/** Marsaglia's 32-bit xorshift, from 0 up to 1. */
function randomFrom(seed: unknown): () => number {
  let state = Number.parseInt(hashJson(seed).slice(0, 8), 16) || 1;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
}

/** The medians of resamples. They depend on the seed and the values, not on the values' order. */
export function bootstrapMedians(values: readonly number[], seed: unknown): number[] | undefined {
  if (values.length < FEWEST_FOR_INTERVAL) return undefined;
  const sorted = ascending(values);
  const random = randomFrom(seed);
  const drawn = new Uint32Array(sorted.length);
  const atRank = (rank: number): number => {
    let index = -1;
    for (let seen = 0; seen <= rank; seen += drawn[index] ?? 1) index++;
    return sorted[index] ?? 0;
  };
  return Array.from({ length: RESAMPLES }, () => {
    drawn.fill(0);
    for (let i = 0; i < drawn.length; i++) {
      const pick = Math.floor(random() * drawn.length);
      drawn[pick] = (drawn[pick] ?? 0) + 1;
    }
    return (atRank((drawn.length - 1) >> 1) + atRank(drawn.length >> 1)) / 2;
  });
}

/** The middle 95% of some resampled figures. */
export function intervalOf(resampled: readonly number[]): Interval {
  const sorted = ascending(resampled);
  const tail = Math.floor(sorted.length * 0.025);
  return [rounded(sorted[tail] ?? 0), rounded(sorted.at(-1 - tail) ?? 0)];
}
