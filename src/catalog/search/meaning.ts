// What search by meaning needs beside a model: a tool's text, and one score from two.
import { sum, sumBy } from '../../core/amounts.ts';
import type { Tool } from '../../core/tools.ts';
import { clipped, oneLine } from '../prose.ts';

const TEXT_LENGTH = 600;
/** What a point of the keywords' score is worth, in standard deviations of the tools' closeness. */
const KEYWORD_WEIGHT = 0.5;
const NAME_SHARE = 0.3;

const spaced = (name: string) => name.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, ' ').replace(/[_.\-/]+/g, ' ');

export const nameOfTool = ({ server, definition }: Tool): string => `${spaced(server)} ${spaced(definition.name)}`;

export const textOfTool = (tool: Tool): string =>
  `${nameOfTool(tool)}: ${clipped(oneLine(tool.description), TEXT_LENGTH)}`;

/**
 * One vector from those of a tool's text and of its name alone. A long description drowns the name, and one in a script
 * that the model cannot read has an empty vector, though the name is as a rule English.
 */
export function withName(ofText: Float32Array, ofName: Float32Array | undefined): Float32Array {
  if (!ofName?.length) return ofText;
  if (ofText.length === 0) return ofName;
  return ofText.map((value, i) => (1 - NAME_SHARE) * value + NAME_SHARE * (ofName[i] ?? 0));
}

function standardDeviation(values: Float32Array): number {
  const mean = sum(values) / values.length;
  return Math.sqrt(sumBy(values, (value) => (value - mean) ** 2) / values.length);
}

/**
 * Adds the two scores, so that a strong match of keywords stays first, which a fusion of ranks would forget. Models differ
 * in how far their closeness spreads, so that is its unit. A tool that the model cannot read has the closeness NaN, and
 * counts as close in proportion to its keywords.
 */
export function fused(keywords: Float64Array, closeness: Float32Array): Float64Array {
  const read = closeness.filter((value) => !Number.isNaN(value));
  const unit = standardDeviation(read) || 1;
  const mostPoints = keywords.reduce((most, points) => Math.max(most, points), 0) || 1;
  const closest = read.reduce((most, value) => Math.max(most, value), 0);
  return keywords.map((points, i) => {
    const given = closeness[i] ?? Number.NaN;
    const near = Number.isNaN(given) ? (closest * points) / mostPoints : Math.max(given, 0);
    return near / unit + KEYWORD_WEIGHT * points;
  });
}
