import type { Counter } from '../counter.ts';
import { prefixLength } from './prefix.ts';

/** Asks for a text's tokens or, with a budget, for the length of its prefix within that. */
export interface Question {
  text: string;
  budget?: number;
}

/**
 * An unbroken run of millions of letters overflows the stack of the tokenizer's pattern. Such a text is counted in
 * halves, which may be out by a token or two where they meet.
 */
function countAnyLength(counter: Counter, text: string): number {
  try {
    return counter.count(text);
  } catch (error) {
    if (!(error instanceof RangeError) || text.length < 2) throw error;
    const half = Math.floor(text.length / 2);
    return countAnyLength(counter, text.slice(0, half)) + countAnyLength(counter, text.slice(half));
  }
}

export function weigh(counter: Counter, { text, budget }: Question): number {
  const count = (part: string) => countAnyLength(counter, part);
  return budget === undefined ? count(text) : prefixLength({ ...counter, count }, text, budget);
}
