// The one place where bytes become text.
import { getBOMEncoding, legacyHookDecode } from '@exodus/bytes/encoding-lite.js';

export type Encoding = 'utf-8' | 'utf-16le' | 'utf-16be';

/** A file's text without its BOM, and what it takes to write the same bytes again. Line ends stay as they were. */
export interface TextFile {
  text: string;
  encoding: Encoding;
  bom: boolean;
  /** Where some bytes were no valid text, the offset of the first U+FFFD. Writing such a text again would change them. */
  undecodableAt?: number;
}

/** The encoding that a file's BOM names, or else UTF-8. For a reader that streams the file through a `TextDecoder`. */
export const encodingOf = (start: Uint8Array): Encoding => getBOMEncoding(start) ?? 'utf-8';

export function decodeText(bytes: Uint8Array): TextFile {
  const file = { text: legacyHookDecode(bytes), encoding: encodingOf(bytes), bom: getBOMEncoding(bytes) !== null };
  const undecodableAt = file.text.indexOf('\uFFFD');
  return undecodableAt === -1 || Buffer.compare(bytes, encodeText(file)) === 0 ? file : { ...file, undecodableAt };
}

export function encodeText({ text, encoding, bom }: TextFile): Uint8Array {
  const bytes = Buffer.from(bom ? `\uFEFF${text}` : text, encoding.startsWith('utf-16') ? 'utf16le' : 'utf8');
  return encoding === 'utf-16be' ? bytes.swap16() : bytes;
}
