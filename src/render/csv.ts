import Papa from 'papaparse';
import { maskOutput } from '../core/secrets.ts';
import { inert } from '../core/text.ts';

/** What a spreadsheet takes for the start of a formula, in full width and after blanks too. */
const FORMULA = /^(?:[\t\r\n]|[\s\p{Cc}]*[=+\-@＝＋－＠])/u;
/** A spreadsheet that splits at semicolons or tabs ignores quotes within a line, and starts a cell there. */
const INNER_FORMULA = /([;\t\r\n][\s"]*)(?=[=+\-@＝＋－＠])/g;

const defused = (text: string) => `${FORMULA.test(text) ? "'" : ''}${text}`.replace(INNER_FORMULA, "$1'");

/** RFC 4180 text. A text cell that a spreadsheet would run gets an apostrophe; numbers stay numbers. */
export function toCsv(rows: readonly (readonly (string | number | undefined)[])[]): string {
  const cells = rows.map((row) =>
    row.map((cell) => (typeof cell === 'string' ? defused(inert(maskOutput(cell))) : cell)),
  );
  return `${Papa.unparse(cells)}\r\n`;
}
