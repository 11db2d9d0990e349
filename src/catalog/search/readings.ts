import { editDistance } from '../../core/nearest.ts';
import type { TermIndex } from './term-index.ts';
import { stem, wordsOf } from './terms.ts';
import { RELATED_WORDS, SAME_ACTIONS, STOP_WORDS, WEAK_WORDS } from './vocabulary.ts';

/** One word of a query: how much it counts, and how far each term of the index may stand for it. */
export interface Reading {
  term: string;
  weight: number;
  matches: Map<string, number>;
}

/** What a match is worth, against 1 for the same stem. */
const SHARES = {
  translation: 0.8,
  related: 0.65,
  sameStart: 0.5,
  typo: 0.5,
  partOfQueryWord: 0.5,
  partOfToolWord: 0.3,
};
/** What a word of the query is worth, against 1 for an ordinary one. */
const WEIGHTS = { stop: 0.1, weak: 0.3, number: 0.5, fragment: 0.25 };
const MOST_WORDS = 200;

const SPELLED = /^[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}]{3,}$/u;
const isAscii = (word: string) => !/\P{ASCII}/u.test(word);

function relatedStems(): Map<string, string[]> {
  const related = new Map<string, string[]>();
  for (const group of [...SAME_ACTIONS, ...RELATED_WORDS]) {
    const stems = group.map(stem);
    for (const term of stems) related.set(term, [...(related.get(term) ?? []), ...stems]);
  }
  return related;
}

/** How far a word of the catalog may stand for a typed one by its spelling alone; 0 for not at all. */
function likeness(typed: string, known: string, mayBeTypo: boolean): number {
  let shared = 0;
  while (shared < typed.length && typed[shared] === known[shared]) shared++;
  if (shared >= Math.max(5, 0.75 * Math.min(typed.length, known.length))) return SHARES.sameStart;
  const slips = typed.length >= 9 ? 2 : 1;
  // People and models seldom get the first letter wrong, and short words differ by it all the time.
  const isNear = mayBeTypo && (shared > 0 || typed.length >= 6) && editDistance(typed, known, slips) <= slips;
  if (isNear) return SHARES.typo;
  if (Math.min(typed.length, known.length) < 4) return 0;
  const isCompound = typed.length >= known.length + 3 && (shared === known.length || typed.endsWith(known));
  if (isCompound) return SHARES.partOfQueryWord;
  return known.length >= typed.length + 3 && known.includes(typed) ? SHARES.partOfToolWord : 0;
}

/** Turns a query into the terms of one index: each word, its relatives, and what it may be a slip for. */
export function queryReader({ postings, stems }: TermIndex): (query: string) => Reading[] {
  const related = relatedStems();
  const weak = new Set(WEAK_WORDS.map(stem));
  const spelled = [...stems].filter(([word]) => SPELLED.test(word) && !STOP_WORDS.has(word));

  function weightOf(word: string, term: string, unspacedWords: readonly string[]): number {
    if (STOP_WORDS.has(word)) return WEIGHTS.stop;
    if (weak.has(term)) return WEIGHTS.weak;
    if (/^\d+$/.test(word)) return WEIGHTS.number;
    const isFragment = word.length === 1 || unspacedWords.some((whole) => whole !== word && whole.includes(word));
    return isFragment ? WEIGHTS.fragment : 1;
  }

  function read(word: string, term: string, weight: number): Reading {
    const matches = new Map([[term, 1]]);
    const offer = (other: string, share: number) => {
      if (share > (matches.get(other) ?? 0)) matches.set(other, share);
    };
    for (const other of related.get(term) ?? []) {
      offer(other, isAscii(other) === isAscii(term) ? SHARES.related : SHARES.translation);
    }
    if (weight === 1 && SPELLED.test(word)) {
      const mayBeTypo = !postings.has(term) && !related.has(term);
      for (const [known, knownTerm] of spelled) offer(knownTerm, likeness(word, known, mayBeTypo));
    }
    return { term, weight, matches };
  }

  return (query) => {
    const words = wordsOf(query);
    // "screen shot" and "git hub" are one word in the catalog.
    const joined = words.map((word, i) => word + (words[i + 1] ?? '')).filter((word) => stems.has(word));
    const unspacedWords = words.filter((word) => !isAscii(word) && related.has(word));
    const byTerm = new Map(
      [...words, ...joined.filter((word) => SPELLED.test(word))].map((word) => [stem(word), word]),
    );
    return [...byTerm]
      .slice(0, MOST_WORDS)
      .map(([term, word]) => read(word, term, weightOf(word, term, unspacedWords)));
  };
}
