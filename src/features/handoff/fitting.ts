// Fits texts into a number of characters.
import { sumBy } from '../../core/amounts.ts';
import { beforePair } from '../../core/text.ts';

export const sliceOf = (text: string, start: number, end = text.length): string =>
  text.slice(beforePair(text, start), beforePair(text, end));

/** The start of a text, on one line. */
export function oneLine(text: string, length: number): string {
  const line = text
    .slice(0, 4 * length)
    .replace(/\s+/g, ' ')
    .trim();
  return line.length <= length && text.length <= 4 * length ? line : `${sliceOf(line, 0, length - 1)}…`;
}

/** The start and the end of a text, where people put what they ask, around a pointer to all of it and any `quotes` from it. */
export function clip(text: string, length: number, pointer: string, quotes: readonly string[] = []): string {
  if (text.length <= length) return text;
  const gap = ['', `[…${text.length} characters in all: recall ${pointer}…]`, ...quotes, ''].join(' ');
  const kept = Math.max(0, length - gap.length - 1);
  const head = Math.floor(0.6 * kept);
  return sliceOf(text, 0, head) + gap + sliceOf(text, text.length - (kept - head));
}

export const sizeOf = (lines: readonly string[]): number => sumBy(lines, (line) => line.length + 1);

/** The first lines that fit. */
export function firstThatFit(lines: readonly string[], room: number): string[] {
  let left = room;
  const end = lines.findIndex((line) => {
    left -= line.length + 1;
    return left < 0;
  });
  return lines.slice(0, end === -1 ? undefined : end);
}

/** The greatest whole number in a range that passes a test, which all smaller ones pass too. */
export function greatest(least: number, most: number, passes: (value: number) => boolean): number {
  let low = least;
  let high = most;
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (passes(middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}
