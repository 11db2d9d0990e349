import { stringifyJson } from '../core/json.ts';
import { type Paint, painter } from '../render/terminal.ts';

/** A result, on stdout. */
export function print(lines: string | readonly string[]): void {
  process.stdout.write(`${typeof lines === 'string' ? lines : lines.join('\n')}\n`);
}

export function printJson(fields: object): void {
  print(stringifyJson({ version: 1, ...fields }, 2));
}

/** Progress or a warning, on stderr. */
export function warn(message: string): void {
  process.stderr.write(`tare: ${message}\n`);
}

export const paint: Paint = painter(
  Boolean(process.stdout.isTTY) && !process.env.NO_COLOR && process.env.TERM !== 'dumb',
);
