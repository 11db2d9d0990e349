import { sumBy } from '../../core/amounts.ts';
import type { Tool, ToolId } from '../../core/tools.ts';
import { queryReader, type Reading } from './readings.ts';
import { indexTerms, type TermIndex } from './term-index.ts';
import { STOP_WORDS } from './vocabulary.ts';

/** How slowly more of one word stops adding to a score (BM25's k1). */
const SATURATION = 3;
/** What a second way to match one word of the query adds, so that synonyms do not outvote a missing word. */
const SECOND_MATCH = 0.3;
/** The gain of a tool whose whole name the query spells, which sets `create_issue` above `create_issue_note`. */
const WHOLE_NAME = 0.7;

/** What one use of a word in a search that led to a tool is worth, against 1 for a word of its description. */
const LEARNED = 1;

/** For each tool, the stems of the searches that led to it, and how often each did. */
export type LearnedWords = readonly (readonly [ToolId, readonly (readonly [term: string, count: number])[]])[];

export interface KeywordScores {
  /** By BM25F, in the order of the tools; 0 where nothing matches. */
  scores: Float64Array;
  /** The share of the query's words that each tool matches, where a rare word counts for more. */
  coverage: Float64Array;
  /** The share of the words of each tool's name that the query says. */
  nameShares: Float64Array;
}

type Postings = TermIndex['postings'];

export function scorerOf(tools: readonly Tool[]): (query: string, learned?: LearnedWords) => KeywordScores {
  const index = indexTerms(tools);
  const read = queryReader(index);

  let places: Map<ToolId, number> | undefined;

  /** The postings of the terms that a query asks for, with what was learned added. The index is all callers', and stays. */
  function postingsWith(learned: LearnedWords, readings: readonly Reading[]): Postings {
    const asked = new Set(readings.flatMap(({ matches }) => [...matches.keys()]));
    const postings = new Map([...asked].map((term) => [term, index.postings.get(term) ?? []]));
    for (const [id, words] of learned) {
      places ??= new Map(tools.map((tool, i) => [tool.id, i]));
      const tool = places.get(id);
      for (const [term, count] of words) {
        const posting = postings.get(term);
        if (tool === undefined || !posting) continue;
        const at = posting.findIndex((value, i) => i % 2 === 0 && value === tool);
        const gain = LEARNED * count;
        postings.set(term, at < 0 ? [...posting, tool, gain] : posting.with(at + 1, (posting[at + 1] ?? 0) + gain));
      }
    }
    return postings;
  }

  function rarity(postings: Postings, term: string): number {
    const holders = (postings.get(term)?.length ?? 0) / 2;
    return Math.log(1 + (tools.length - holders + 0.5) / (holders + 0.5));
  }

  function pointsFor(postings: Postings, { term, weight, matches }: Reading): Map<number, number> {
    const points = new Map<number, number>();
    for (const [other, share] of matches) {
      const posting = postings.get(other) ?? [];
      // A rare relative of a common word says no more than that word.
      const worth = weight * share * Math.min(rarity(postings, other), rarity(postings, term));
      for (let i = 0; i < posting.length; i += 2) {
        const tool = posting[i] ?? 0;
        const count = posting[i + 1] ?? 0;
        const gained = (worth * count) / (count + SATURATION);
        const had = points.get(tool) ?? 0;
        points.set(tool, Math.max(gained, had) + SECOND_MATCH * Math.min(gained, had));
      }
    }
    return points;
  }

  return (query, learned = []) => {
    const readings = read(query);
    const postings = postingsWith(learned, readings);
    const scores = new Float64Array(tools.length);
    const coverage = new Float64Array(tools.length);
    let whole = 0;
    const spoken = new Map<string, number>();
    const isGrammar = ({ term }: Reading) => STOP_WORDS.has(term);
    // Grammar comes last, and only tells apart tools that match anyway.
    for (const reading of readings.sort((a, b) => Number(isGrammar(a)) - Number(isGrammar(b)))) {
      for (const [term, share] of reading.matches) spoken.set(term, Math.max(share, spoken.get(term) ?? 0));
      const worth = isGrammar(reading) ? 0 : reading.weight * rarity(postings, reading.term);
      whole += worth;
      for (const [tool, points] of pointsFor(postings, reading)) {
        coverage[tool] = (coverage[tool] ?? 0) + worth;
        const score = scores[tool] ?? 0;
        if (score > 0 || !isGrammar(reading)) scores[tool] = score + points;
      }
    }
    const nameShares = new Float64Array(tools.length);
    const withNames = scores.map((score, tool) => {
      const name = index.names[tool] ?? [];
      if (score === 0 || name.length === 0) return score;
      const covered = sumBy(name, (term) => spoken.get(term) ?? 0) / name.length;
      nameShares[tool] = covered;
      return score * (1 + WHOLE_NAME * covered);
    });
    return { scores: withNames, nameShares, coverage: coverage.map((worth) => worth / whole) };
  };
}
