/** An offset, moved back where it would part a surrogate pair. */
export const beforePair = (text: string, at: number): number =>
  (text.codePointAt(at - 1) ?? 0) > 0xffff ? at - 1 : at;

/** Any text as one word of a POSIX shell. */
const singleQuoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

const NEEDS_NO_QUOTES = /^[\p{L}\p{N}_@%+=:,./-]+$/u;

/** Any text as one word of a command line, in quotes only where it needs them. */
export function shellWord(text: string, platform: string = process.platform): string {
  if (NEEDS_NO_QUOTES.test(text)) return text;
  return platform === 'win32' ? `"${text}"` : singleQuoted(text);
}

/**
 * A command line for a shell that may be bash or PowerShell, as on Windows. PowerShell takes a line that starts with a
 * quote for a text, so only those folders of a path are quoted that need it.
 */
export function programLine(words: readonly string[], platform: string = process.platform): string {
  if (platform !== 'win32') return words.map((word) => shellWord(word, platform)).join(' ');
  const quoted = (step: string) => (step.includes("'") ? `"${step}"` : `'${step}'`);
  const inBoth = (step: string) => (/^[\p{L}\p{N}_:.-]*$/u.test(step) ? step : quoted(step));
  return words.map((word) => word.split(/[\\/]/).map(inBoth).join('/')).join(' ');
}

/** What a terminal obeys: control characters but for tabs and line ends, and the marks that reorder text. */
const OBEYED_BY_TERMINAL = /\r(?!\n)|[^\P{Cc}\t\r\n]|[\u2028-\u202E\u2066-\u2069]/gu;
/** What a CI runner obeys: `::` at the start of a line, and `##[` or `##vso[` anywhere. */
const OBEYED_BY_RUNNER = /^[^\S\r\n]*:(?=:)|#(?=#(?:vso)?\[)/gm;

/** Lines that neither a terminal nor a CI runner takes for a command, whoever wrote them. */
export const inert = (text: string): string =>
  text.replace(OBEYED_BY_TERMINAL, '\uFFFD').replace(OBEYED_BY_RUNNER, '$& ');

const jsonEscape = (text: string) =>
  text.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** The same JSON, with an escape for each character that is invisible or that would be obeyed. */
export const inertJson = (json: string): string =>
  json.replace(/[^\P{Cc}\n]|[\p{Cf}\u2028\u2029]|#(?=#(?:vso)?\[)/gu, jsonEscape);
