// The one place where bytes become text.
import { isUtf8 } from 'node:buffer';
import { getBOMEncoding, legacyHookDecode } from '@exodus/bytes/encoding-lite.js';

export type Encoding = 'utf-8' | 'utf-16le' | 'utf-16be' | 'windows-1252';

/** A file's text without its BOM, and what it takes to write the same bytes again. Line ends stay as they were. */
export interface TextFile {
  text: string;
  encoding: Encoding;
  bom: boolean;
}

/** The encoding that a file's BOM names, or else UTF-8. For a reader that streams the file through a `TextDecoder`. */
export const encodingOf = (start: Uint8Array): Encoding => getBOMEncoding(start) ?? 'utf-8';

/** `codePage` is for a spreadsheet's export, which is in that where it is not Unicode. */
export function decodeText(bytes: Uint8Array, codePage?: Encoding): TextFile {
  const unicode = encodingOf(bytes);
  const encoding = codePage && unicode === 'utf-8' && !isUtf8(bytes) ? codePage : unicode;
  return { text: legacyHookDecode(bytes, encoding), encoding, bom: getBOMEncoding(bytes) !== null };
}

/** Writes Unicode only. */
export function encodeText({ text, encoding, bom }: TextFile): Uint8Array {
  const bytes = Buffer.from(bom ? `\uFEFF${text}` : text, encoding.startsWith('utf-16') ? 'utf16le' : 'utf8');
  return encoding === 'utf-16be' ? bytes.swap16() : bytes;
}
