// Finds words in texts of any length. A word matches within others too, since identifiers and paths are run together.
import { sumBy } from '../../core/amounts.ts';

export interface Terms {
  phrase: string;
  words: string[];
}

const MOST_WORDS = 16;

export function termsOf(query: string): Terms {
  const phrase = query
    .slice(0, 1000)
    .toLowerCase()
    .trim()
    .replace(/^(["'`])(.+)\1$/s, '$2');
  const words = phrase.split(/[\s|]+/).map((word) => word.replace(/^["'`(]+|["'`),.;:?!]+$/g, '') || word);
  return { phrase, words: [...new Set(words)].filter(Boolean).slice(0, MOST_WORDS) };
}

/** The start of the stretch of `width` characters that holds the phrase, or else the most of the words. */
function closest(lower: string, { phrase, words }: Terms, width: number): { place: number; found: string[] } {
  const whole = lower.indexOf(phrase);
  if (whole !== -1) return { place: whole, found: words };
  let best = { place: 0, found: words.slice(0, 0) };
  for (const word of words) {
    let place = lower.indexOf(word);
    for (let tries = 0; place !== -1 && tries < 50; tries++) {
      const stretch = lower.slice(place, place + width);
      const found = words.filter((other) => stretch.includes(other));
      if (found.length > best.found.length) best = { place, found };
      place = lower.indexOf(word, place + width / 4);
    }
  }
  return best;
}

export const bestPlace = (text: string, terms: Terms, width: number): number =>
  closest(text.toLowerCase(), terms, 0.7 * width).place;

const NEAR = 500;
const MOST_HITS = 400;

/**
 * The items that hold the words, the best first: rare words count for more than common ones, and words near each other
 * for more than scattered ones. Of equals, the later comes first.
 */
export function rank<Item>(
  items: readonly Item[],
  textOf: (item: Item) => string,
  terms: Terms,
  isPreferred = (_item: Item) => false,
): { item: Item; hasAll: boolean }[] {
  const { phrase, words } = terms;
  const matches = items.flatMap((item, place) => {
    const lower = textOf(item).toLowerCase();
    const found = words.filter((word) => lower.includes(word));
    return found.length > 0 ? { item, place, lower, found } : [];
  });
  const rarity = new Map(
    words.map((word) => [
      word,
      Math.log(1 + items.length / (1 + matches.filter(({ found }) => found.includes(word)).length)),
    ]),
  );
  const weightOf = (found: readonly string[]) => sumBy(found, (word) => rarity.get(word) ?? 0);
  const least = 0.5 * Math.max(0, ...new Set(matches.map(({ found }) => weightOf(found))));
  return matches
    .filter(({ found }) => weightOf(found) >= least)
    .map(({ item, place, lower, found }) => {
      const score =
        weightOf(found) +
        2 * weightOf(closest(lower, terms, NEAR).found) +
        (lower.includes(phrase) ? weightOf(words) : 0);
      return { item, place, score: isPreferred(item) ? 1.1 * score : score, hasAll: found.length === words.length };
    })
    .sort((a, b) => b.score - a.score || b.place - a.place)
    .slice(0, MOST_HITS);
}
