import { isAbsolute, relative, sep } from 'node:path';
import width from 'fast-string-width';
import type { Place } from '../core/errors.ts';
import { type Cell, type Paint, printable, table } from './terminal.ts';

/** How and where a bill is shown. */
export interface TerminalView {
  paint: Paint;
  columns: number;
  /** Every tool and file, not only the largest. */
  detail: boolean;
  /** Paths are given from these folders. */
  cwd: string;
  home: string;
}

export function shortPath(path: string, { cwd, home }: TerminalView): string {
  const within = (folder: string) => {
    const way = relative(folder, path);
    return way.split(sep)[0] === '..' || isAbsolute(way) ? undefined : way;
  };
  const [inCwd, inHome] = [within(cwd), within(home)];
  if (!isAbsolute(path)) return path;
  return inCwd !== undefined && cwd !== home ? inCwd : inHome === undefined ? path : `~${sep}${inHome}`;
}

export const shortPlace = ({ path, line }: Place, view: TerminalView): string =>
  path === undefined ? '' : `${shortPath(path, view)}${line === undefined ? '' : `:${line}`}`;

/** A name within some columns. The middle goes, since names differ most at their ends. */
export function clip(name: string, columns: number): string {
  const letters = [...printable(name)];
  if (width(letters.join('')) <= columns) return name;
  for (let side = Math.floor((columns - 1) / 2); side > 0; side--) {
    const clipped = `${letters.slice(0, side).join('')}…${letters.slice(-side).join('')}`;
    if (width(clipped) <= columns) return clipped;
  }
  return '…';
}

/** A text in lines that fit, the first after `lead` and the others under it. Code in backticks stays on one line. */
export function wrap(text: string, { columns }: Pick<TerminalView, 'columns'>, lead = ''): string[] {
  const lines: string[] = [];
  for (const [word] of printable(text).matchAll(/(?:`[^`]*`|\S)+/g)) {
    const last = lines.at(-1);
    if (last !== undefined && lead.length + width(`${last} ${word}`) <= columns)
      lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(word);
  }
  return lines.map((line, i) => (i === 0 ? lead : ' '.repeat(lead.length)) + line);
}

const EIGHTHS = ' ▏▎▍▌▋▊▉';

export function bar(share: number, columns: number): string {
  const eighths = Math.round(share * columns * 8);
  return ('█'.repeat(Math.floor(eighths / 8)) + EIGHTHS[eighths % 8]).trimEnd();
}

/** A table whose first row is its heading, with the rows under it indented. */
export function titled(
  [title = '', ...labels]: readonly string[],
  rows: readonly (readonly Cell[])[],
  view: TerminalView,
  right: readonly number[] = [],
): string[] {
  const [heading = '', ...lines] = table(
    [[title, ...labels], ...rows.map(([first = '', ...rest]) => [`  ${first}`, ...rest])],
    right,
  );
  return [view.paint('bold', title) + view.paint('dim', heading.slice(title.length)), ...lines];
}

export const note = (text: string, view: TerminalView): string[] =>
  wrap(text, view, '  ').map((line) => view.paint('dim', line));

/** Blocks of lines with a blank line between each two. */
export const paragraphs = (...blocks: string[][]): string[] =>
  blocks.filter((block) => block.length > 0).flatMap((block, i) => (i === 0 ? block : ['', ...block]));
