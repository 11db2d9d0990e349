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
