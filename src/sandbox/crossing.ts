// What the guest's code and the code outside it must agree on.

export const PROGRAM_FILE = 'program.js';
export const CONSOLE_LIMITS = { lines: 200, characters: 8000 };

/** Values cross as JSON text. An integer that a double cannot hold is a BigInt in the guest, and crosses with this mark. */
export const BIGINT_MARK = 'bigint:5d1c0e7a:';
const MARKED_BIGINT = new RegExp(`(?<!\\\\)"${BIGINT_MARK}(-?\\d+)"`, 'g');

/** JSON text in which each marked BigInt is a plain number. */
export const withoutMarks = (json: string): string =>
  json.includes(BIGINT_MARK) ? json.replace(MARKED_BIGINT, '$1') : json;
