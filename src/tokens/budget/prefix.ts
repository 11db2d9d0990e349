import { beforePair } from '../../core/text.ts';
import type { Counter } from '../counter.ts';

/** A prefix this full is taken as it is: the last few tokens would cost a dozen more counts. */
const FULL_ENOUGH = 0.99;
const USUAL_CHARACTERS_A_TOKEN = 3;

/**
 * The length of the whole text where it fits; else of a prefix that all but fills the budget, or to which not one
 * character can be added. It aims by the density of what it has counted, and so takes a few counts.
 */
export function prefixLength(counter: Counter, text: string, budget: number): number {
  let within = { length: 0, tokens: 0 };
  let over: typeof within | undefined;
  let length = Math.min(text.length, budget * USUAL_CHARACTERS_A_TOKEN);
  for (let round = 1; ; round++) {
    const tokens = counter.count(text.slice(0, beforePair(text, length)));
    if (tokens > budget) over = { length, tokens };
    else within = { length, tokens };
    if (!over) {
      if (length === text.length) return length;
      // Aims a little too far, to learn whether the text ends first.
      length = Math.min(text.length, Math.ceil((1.1 * length * budget) / Math.max(1, tokens)));
      continue;
    }
    const gap = over.length - within.length;
    if (gap <= 1 || within.tokens >= budget * FULL_ENOUGH) return beforePair(text, within.length);
    // Each third step halves the gap, which bounds the work where density misleads.
    const share = round % 3 === 0 ? 0.5 : (budget - within.tokens) / (over.tokens - within.tokens);
    length = within.length + Math.min(gap - 1, Math.max(1, Math.floor(gap * share)));
  }
}
