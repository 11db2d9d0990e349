import { PROGRAM_FILE } from './crossing.ts';
import { type ProgramError, SANDBOX_LIMITS } from './program.ts';

const AROUND = 30;
const OUTSIDE = /^ReferenceError: '(?:require|fetch|process|fs|Deno|Bun|XMLHttpRequest|__dirname)' is not defined$/;

export const megabytes = (bytes: number): string => `${bytes / 2 ** 20} MB`;

/** The code around a place, to add to a message. Models write long lines, where a line number alone says little. */
export function excerpt(code: string, line: number, column: number): string {
  const text = code.split(/\r\n?|\n/)[line - 1] ?? '';
  const shown = text.slice(Math.max(0, column - AROUND), column + AROUND).replace(';return ', '');
  return shown.trim() === '' ? '' : `, near \`${shown.trim().toWellFormed()}\``;
}

/** What a program threw, in words for its writer. `script` is what the guest ran. */
export function explainThrown(message: string, stack: string, script: string): ProgramError {
  const [line, column = 0] = stack.split(`${PROGRAM_FILE}:`)[1]?.match(/\d+/g)?.map(Number) ?? [];
  // With no memory left to make an error in, the engine throws null.
  if (/^(InternalError: )?out of memory$|^null$/.test(message)) {
    const limit = megabytes(SANDBOX_LIMITS.memoryBytes);
    return { message: `The program used more than its ${limit} of memory. Work on less at a time`, line };
  }
  if (OUTSIDE.test(message))
    return { message: `${message}. Files and the network are reached through \`tools\``, line };
  // The engine's own messages do not name the expression.
  const isVague = line !== undefined && /^TypeError: (?:not a|cannot|value is not)/.test(message);
  return { message: isVague ? message + excerpt(script, line, column) : message, line };
}
