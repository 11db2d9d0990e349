// What search by meaning needs beside a model: a tool's text, and one order from two.
import type { Tool } from '../../core/tools.ts';
import { clipped, oneLine } from '../prose.ts';

const TEXT_LENGTH = 600;
/** Reciprocal rank fusion's constant, and the weight of the keywords' order beside that of meaning. */
const FUSION = { offset: 10, keywords: 0.75 };
/** A tool further down an order than this gains nothing from it. */
const DEPTH = 100;

const spaced = (name: string) => name.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, ' ').replace(/[_.\-/]+/g, ' ');

export const textOfTool = ({ server, definition, description }: Tool): string =>
  `${spaced(server)} ${spaced(definition.name)}: ${clipped(oneLine(description), TEXT_LENGTH)}`;

function bestFirst(scores: ArrayLike<number>, isWanted: (i: number) => boolean): number[] {
  const found: number[] = [];
  for (let i = 0; i < scores.length; i++) if ((scores[i] ?? 0) > 0 && isWanted(i)) found.push(i);
  const least =
    Float64Array.from(found, (i) => scores[i] ?? 0)
      .sort()
      .at(-DEPTH) ?? 0;
  return found.filter((i) => (scores[i] ?? 0) >= least).sort((a, b) => (scores[b] ?? 0) - (scores[a] ?? 0));
}

/** Scores from the two orders of the wanted tools. A tool that the model cannot read, whose closeness is NaN, goes by its keywords alone. */
export function fused(keywords: Float64Array, closeness: Float32Array, isWanted: (i: number) => boolean): Float64Array {
  const scores = new Float64Array(keywords.length);
  for (const [rank, i] of bestFirst(closeness, isWanted).entries()) scores[i] = 1 / (FUSION.offset + rank);
  for (const [rank, i] of bestFirst(keywords, isWanted).entries())
    scores[i] = (scores[i] ?? 0) + (FUSION.keywords + Number(Number.isNaN(closeness[i]))) / (FUSION.offset + rank);
  return scores;
}
