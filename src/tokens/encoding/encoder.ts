/**
 * Counts in OpenAI's encodings, from the vocabularies and patterns that gpt-tokenizer ships. Its own encoder compiles
 * a vocabulary as source and builds a map of strings, which takes longer than most commands take in all.
 * So the build packs each vocabulary into a table that is used as it lies.
 */
import { readFileSync } from 'node:fs';
import { builtFile } from '../../core/locations.ts';
import { merger } from './merge.ts';
import { readRanks } from './ranks.ts';

const PATTERNS = { o200k_base: 'O200K_TOKEN_SPLIT_REGEX', cl100k_base: 'CL100K_TOKEN_SPLIT_REGEX' } as const;

/** V8 keeps a longer piece as a view of its whole text, which remembering it would hold in memory. */
const LONGEST_KNOWN = 12;
const MOST_KNOWN = 20_000;

const encoder = new TextEncoder();

export const tableFile = (name: keyof typeof PATTERNS): string => builtFile(`${name}.ranks`);

/**
 * An unbroken run of millions of letters overflows the pattern's stack. Such a text is cut in halves, so its count
 * may be out by a token or two where they meet.
 */
function piecesOf(text: string, pattern: RegExp): string[] {
  try {
    return text.match(pattern) ?? [];
  } catch (error) {
    if (!(error instanceof RangeError) || text.length < 2) throw error;
    const half = Math.floor(text.length / 2);
    return piecesOf(text.slice(0, half), pattern).concat(piecesOf(text.slice(half), pattern));
  }
}

/** Gives the function that counts a text. A special token such as `<|endoftext|>` counts as ordinary text. */
export async function loadEncoding(name: keyof typeof PATTERNS): Promise<(text: string) => number> {
  const pattern = (await import('gpt-tokenizer/encodingParams/constants'))[PATTERNS[name]];
  const rankOf = readRanks(readFileSync(tableFile(name)));
  const merge = merger(rankOf);
  let bytes = new Uint8Array(1024);

  function encode(piece: string): number {
    if (piece.length * 3 > bytes.length) bytes = new Uint8Array(piece.length * 3);
    for (let at = 0; at < piece.length; at++) {
      const code = piece.charCodeAt(at);
      if (code > 0x7f) return encoder.encodeInto(piece, bytes).written;
      bytes[at] = code;
    }
    return piece.length;
  }

  const known = new Map<string, number>();
  function merged(piece: string, length: number): number {
    if (piece.length > LONGEST_KNOWN) return merge(bytes, length);
    let count = known.get(piece);
    if (count === undefined) {
      if (known.size >= MOST_KNOWN) known.clear();
      count = merge(bytes, length);
      known.set(piece, count);
    }
    return count;
  }

  return (text) => {
    let count = 0;
    for (const piece of piecesOf(text, pattern)) {
      const length = encode(piece);
      count += rankOf(bytes, 0, length) === -1 ? merged(piece, length) : 1;
    }
    return count;
  };
}
