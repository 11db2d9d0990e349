import { proseOf } from './document.ts';
import { withoutCodeSpans } from './links.ts';

/** An `@path` in a memory file. */
export interface Import {
  offset: number;
  path: string;
}

/** It follows a blank, or the opening of bold or italic text. `(@file)` and `a@b.md` are no imports. */
const IMPORT = /(?<=(?:^|\s)([*_]{0,3}))@((?:\\ |[^\s#])+)/g;

/** The imports of a text, outside code and comments. */
export function findImports(text: string): Import[] {
  if (!text.includes('@')) return [];
  return [...withoutCodeSpans(proseOf(text)).matchAll(IMPORT)].map(({ 1: emphasis, 2: written = '', index }) => {
    const closed = emphasis && written.includes(emphasis) ? written.slice(0, written.lastIndexOf(emphasis)) : written;
    return { offset: index, path: closed.replace(/\*{1,3}\W{0,3}$|:$/, '').replaceAll('\\ ', ' ') };
  });
}
