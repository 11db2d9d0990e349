import { stringifyJson } from '../core/json.ts';
import { inert, inertJson } from '../core/text.ts';
import { PAINT_CODE, type Paint, painter } from '../render/terminal.ts';

// Every command writes through this file, which makes other people's text inert. No caller need do so itself.

const hasColour = Boolean(process.stdout.isTTY) && !process.env.NO_COLOR && process.env.TERM !== 'dumb';

export const paint: Paint = painter(hasColour);

/** The width that text is laid out for. */
export const terminalColumns = (usual = 100): number => Math.max(60, Math.min(100, process.stdout.columns || usual));

const inertButForPaint = (text: string) =>
  text
    .split(PAINT_CODE)
    .map((piece, i) => (i % 2 === 1 ? piece : inert(piece)))
    .join('');

/** For text that is inert already, and for our own commands to a CI runner. */
export function printVerbatim(lines: string | readonly string[]): void {
  process.stdout.write(`${typeof lines === 'string' ? lines : lines.join('\n')}\n`);
}

/** A result, on stdout. */
export function print(lines: string | readonly string[]): void {
  const text = typeof lines === 'string' ? lines : lines.join('\n');
  printVerbatim(hasColour ? inertButForPaint(text) : inert(text));
}

/** Text that is a file's content or a tool's result: a pipe gets every byte, and a terminal an inert copy. */
export function printData(text: string): void {
  printVerbatim(process.stdout.isTTY ? inert(text) : text);
}

/** JSON in a format that is not ours, such as SARIF. */
export function printDocument(document: object): void {
  printVerbatim(inertJson(stringifyJson(document, 2)));
}

export function printJson(fields: object): void {
  printDocument({ version: 1, ...fields });
}

/** What a person reads before a prompt, on stderr. */
export function show(lines: string | readonly string[]): void {
  process.stderr.write(`${inert(typeof lines === 'string' ? lines : lines.join('\n'))}\n`);
}

/** Progress or a warning, on stderr. */
export function warn(message: string): void {
  show(`tare: ${message}`);
}
