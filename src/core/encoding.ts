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

const UTF_16_BY_ZERO_BYTE: Encoding[] = ['utf-16be', 'utf-16le'];

/**
 * The encoding of a file that begins with these bytes, for a reader that streams it through a `TextDecoder`.
 * Libraries that guess are left out: they misread UTF-8 with few accents, or take longer to load than a hook runs.
 */
export const encodingOf = (start: Uint8Array): Encoding =>
  getBOMEncoding(start) ?? UTF_16_BY_ZERO_BYTE[start.subarray(0, 2).indexOf(0)] ?? 'utf-8';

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
