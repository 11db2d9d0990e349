// Bytes cross to the worker as text, one character a byte.
import { compute } from './compute.ts';

/** How many arguments one call of `String.fromCharCode` is given. */
const PIECE = 8192;

function asCharacters(given: ArrayBufferView | ArrayBuffer): string {
  const bytes = ArrayBuffer.isView(given)
    ? new Uint8Array(given.buffer, given.byteOffset, given.byteLength)
    : new Uint8Array(given);
  const pieces: string[] = [];
  for (let at = 0; at < bytes.length; at += PIECE) pieces.push(String.fromCharCode(...bytes.subarray(at, at + PIECE)));
  return pieces.join('');
}

function bytesOf(Kind: new (length: number) => Uint8Array, text: string, encoding = 'utf8'): Uint8Array {
  const characters = compute('recode', text, encoding, 'latin1');
  const bytes = new Kind(characters.length);
  for (let at = 0; at < characters.length; at++) bytes[at] = characters.charCodeAt(at);
  return bytes;
}

class Buffer extends Uint8Array {
  override toString(encoding = 'utf8'): string {
    return compute('recode', asCharacters(this), 'latin1', encoding);
  }
}

const from = (given: string | ArrayLike<number>, encoding?: string) =>
  typeof given === 'string' ? bytesOf(Buffer, given, encoding) : new Buffer(given);
const byteLength = (given: string | ArrayLike<number>, encoding?: string) => from(given, encoding).length;
Object.assign(Buffer, { from, byteLength });

function TextEncoder() {
  return { encode: (text: unknown = '') => bytesOf(Uint8Array, String(text)) };
}

function TextDecoder(label = 'utf-8') {
  return { decode: (bytes: ArrayBufferView | ArrayBuffer) => compute('decode', asCharacters(bytes), label) };
}

Object.assign(globalThis, {
  Buffer,
  TextEncoder,
  TextDecoder,
  atob: (text: unknown) => compute('atob', String(text)),
  btoa: (text: unknown) => compute('btoa', String(text)),
});
