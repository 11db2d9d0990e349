import width from 'fast-string-width';
import { formatCount } from '../core/amounts.ts';

/** Other people's text, made safe for one line of a terminal: no escape sequence, line break or reordering mark. */
export const printable = (text: string): string =>
  text.replace(/[\t\r\n]+/g, ' ').replace(/[\p{Cc}\u202A-\u202E\u2066-\u2069]/gu, '\uFFFD');

export const plural = (count: number, noun: string, many = `${noun}s`): string =>
  `${formatCount(count)} ${count === 1 ? noun : many}`;

export const formatShare = (part: number, whole: number): string =>
  `${(whole ? (100 * part) / whole : 0).toFixed(1).replace(/^-(?=0\.0$)/, '')}%`;

/** Small amounts get four decimals, unless `digits` says otherwise. */
export function formatDollars(amount: number, digits = amount !== 0 && Math.abs(amount) < 0.1 ? 4 : 2): string {
  const size = Math.abs(amount).toFixed(digits);
  const [whole = '', fraction] = size.split('.');
  return `${amount < 0 && Number(size) > 0 ? '-' : ''}$${formatCount(Number(whole))}.${fraction}`;
}

export type Cell = string | number;

/** Lines of aligned columns. A number is a count; it and the columns in `right` are set flush right. */
export function table(rows: readonly (readonly Cell[])[], right: readonly number[] = []): string[] {
  const texts = rows.map((row) => row.map((cell) => (typeof cell === 'number' ? formatCount(cell) : printable(cell))));
  const flushRight = new Set([
    ...right,
    ...rows.flatMap((row) => row.flatMap((cell, i) => (typeof cell === 'number' ? i : []))),
  ]);
  const widths: number[] = [];
  for (const row of texts) for (const [i, text] of row.entries()) widths[i] = Math.max(widths[i] ?? 0, width(text));
  const pad = (text: string, i: number) => {
    const gap = ' '.repeat((widths[i] ?? 0) - width(text));
    return flushRight.has(i) ? gap + text : text + gap;
  };
  return texts.map((row) => row.map(pad).join('  ').trimEnd());
}

const SGR = { bold: [1, 22], dim: [2, 22], red: [31, 39], green: [32, 39], yellow: [33, 39] } as const;
export type Paint = (style: keyof typeof SGR, text: string) => string;

/** The codes that `painter` writes, as one group. */
export const PAINT_CODE = new RegExp(`(\x1b\\[(?:${Object.values(SGR).flat().join('|')})m)`);

export const painter = (colour: boolean): Paint =>
  colour ? (style, text) => `\x1b[${SGR[style][0]}m${text}\x1b[${SGR[style][1]}m` : (_style, text) => text;
