/** The longest token of o200k_base. */
export const LONGEST_TOKEN_BYTES = 128;

/** Every token holds at least one byte. */
export const surelyFits = (text: string, budget: number): boolean =>
  text.length <= budget && Buffer.byteLength(text) <= budget;

/**
 * The tokenizer first cuts a text into pieces by a pattern, and no token spans two. A piece is a word (with at most
 * one character before it, and perhaps a contraction), up to three digits, a run of punctuation, or white space.
 * Each match here lies in a piece that holds no other: a word's first letter, a number's first digit, and
 * punctuation that follows a word and is not the start of the next. Only ASCII is judged.
 */
const OWN_PIECE = /(?<=[\t-&(-@[-`{-~])[A-Za-z]|(?<=[\t-/:-~])\d|(?<=[A-Za-z\d])[!-/:-@[-`{-~](?=[\t\n\r -@[-`{-~])/g;

/**
 * A length from which every prefix of a text is over budget, or undefined where that cannot be told without the
 * vocabulary. The work is bounded by the budget, however long the text.
 */
export function lengthPastBudget(text: string, budget: number): number | undefined {
  const window = text.slice(0, budget * LONGEST_TOKEN_BYTES + 1);
  let least = 0;
  OWN_PIECE.lastIndex = 0;
  while (OWN_PIECE.test(window)) if (++least > budget) return Math.min(text.length, OWN_PIECE.lastIndex + 1);
  return window.length > budget * LONGEST_TOKEN_BYTES ? window.length : undefined;
}
