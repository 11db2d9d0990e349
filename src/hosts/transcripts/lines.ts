import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import { encodingOf } from '../../core/encoding.ts';
import { loadNow } from '../../core/load-now.ts';

const CHUNK_BYTES = 512 * 1024;
/** Four bytes of Zstandard may stand for 128 KiB, and all that one chunk holds is unpacked at once. */
const PACKED_CHUNK_BYTES = 512;
export const LONGEST_LINE_BYTES = 32 * 1024 * 1024;
const NEWLINE = 0x0a;
const RETURN = 0x0d;
const SPACE = 0x20;
const QUOTE = 0x22;
const COMMA = 0x2c;
const OPENING_BRACKET = 0x5b;
const BACKSLASH = 0x5c;
const CLOSING_BRACKET = 0x5d;
const OPENING_BRACE = 0x7b;
const CLOSING_BRACE = 0x7d;
/** How a file starts whose records are in one array, or indented as `jq` prints them. */
const NOT_ONE_PER_LINE = /^\s*(?:\[\s*\{|\{[\r\n])/;

function filePart(path: string, bytes: number, fromEnd: boolean): string {
  const file = openSync(path, 'r');
  try {
    const buffer = Buffer.allocUnsafe(bytes);
    const start = fromEnd ? Math.max(0, fstatSync(file).size - bytes) : 0;
    return buffer.toString('utf8', 0, readSync(file, buffer, 0, bytes, start));
  } finally {
    closeSync(file);
  }
}

/** The start or the end of a file as UTF-8, cut within a line. Throws the system's error. */
export const fileHead = (path: string, bytes: number): string => filePart(path, bytes, false);
export const fileTail = (path: string, bytes: number): string => filePart(path, bytes, true);

/** The buffer that the last file was read into, since fresh memory for each costs a third as much as the reading. */
let spare: Buffer | undefined;
/** On AMD's processors, Linux copies five times slower to the first bytes of a page, where a large buffer begins. */
const PAST_PAGE_START = 2032;

/** Each chunk is good only until the next is asked for. With no `start` it reads a pipe too. */
function* fileChunks(path: string, start = 0): Iterable<Buffer> {
  const file = openSync(path, 'r');
  const buffer = spare ?? Buffer.allocUnsafe(PAST_PAGE_START + CHUNK_BYTES).subarray(PAST_PAGE_START);
  spare = undefined;
  try {
    for (let offset = start; ; ) {
      const length = readSync(file, buffer, 0, CHUNK_BYTES, start > 0 ? offset : null);
      if (length === 0) return;
      offset += length;
      yield buffer.subarray(0, length);
    }
  } finally {
    spare = buffer;
    closeSync(file);
  }
}

/** A place in a file, with the checksum of all before it. */
export interface Place {
  offset: number;
  /** Absent where no reading can go on from there. */
  checksum?: number;
}

export const FILE_START: Place = { offset: 0, checksum: 0 };

const after = ({ offset, checksum }: Place, bytes: Buffer): Place => ({
  offset: offset + bytes.length,
  checksum: checksum !== undefined && bytes.length > 0 ? crc32(bytes, checksum) : checksum,
});

/**
 * Whether a file still begins as it did, and a line ends at that place. One that `eachLine` had to unpack or rewrite
 * never does. Throws the system's error.
 */
export function goesOnFrom(path: string, { offset, checksum }: Place): boolean {
  let read = FILE_START;
  let endsLine = false;
  for (const chunk of fileChunks(path)) {
    const known = chunk.subarray(0, offset - read.offset);
    read = after(read, known);
    if (known.length > 0) endsLine = known.at(-1) === NEWLINE;
    const next = chunk[known.length];
    if (next !== undefined) return read.checksum === checksum && (endsLine || next === NEWLINE || next === RETURN);
  }
  return read.offset === offset && read.checksum === checksum;
}

function* unpacked(path: string): Iterable<Buffer> {
  const ready: Buffer[] = [];
  const { Decompress } = loadNow<typeof import('fzstd')>('fzstd');
  const stream = new Decompress((bytes) => ready.push(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)));
  for (const chunk of fileChunks(path)) {
    for (let start = 0; start < chunk.length; start += PACKED_CHUNK_BYTES) {
      stream.push(new Uint8Array(chunk.subarray(start, start + PACKED_CHUNK_BYTES)));
      yield* ready.splice(0);
    }
  }
  stream.push(new Uint8Array(), true);
  yield* ready;
}

function* asUtf8(chunks: Iterable<Buffer>): Iterable<Buffer> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  for (const chunk of chunks) {
    decoder ??= new TextDecoder(encodingOf(chunk));
    yield decoder.encoding === 'utf-8' ? chunk : Buffer.from(decoder.decode(chunk, { stream: true }));
  }
}

/** JSON has no raw carriage return within a string, so one that stands alone ends a line. */
function withNewlines(chunk: Buffer): Buffer {
  let mended = chunk;
  for (let at = chunk.indexOf(RETURN); at !== -1; at = chunk.indexOf(RETURN, at + 1)) {
    if (chunk[at + 1] === NEWLINE) continue;
    if (mended === chunk) mended = Buffer.from(chunk);
    mended[at] = NEWLINE;
  }
  return mended;
}

/** Gives a function that rewrites one chunk after another, so that each outermost object stands alone on a line. */
function objectsToLines(): (chunk: Buffer) => Buffer {
  let depth = 0;
  let isInString = false;
  let isEscaped = false;
  function rewrite(byte: number): number {
    const endsLine = byte === NEWLINE || byte === RETURN;
    if (isInString) {
      // A record that is torn within a string ends with its line.
      if (endsLine) depth = 0;
      isInString = !endsLine && (isEscaped || byte !== QUOTE);
      isEscaped = isInString && !isEscaped && byte === BACKSLASH;
      return endsLine ? NEWLINE : byte;
    }
    if (byte === QUOTE) isInString = true;
    if (byte === OPENING_BRACE) depth++;
    if (byte === CLOSING_BRACE && depth > 0) depth--;
    if (depth > 0) return endsLine ? SPACE : byte;
    return endsLine || byte === COMMA || byte === OPENING_BRACKET || byte === CLOSING_BRACKET ? NEWLINE : byte;
  }
  return (chunk) => Buffer.from(chunk.map(rewrite));
}

function* asJsonLines(chunks: Iterable<Buffer>, rewrite?: (chunk: Buffer) => Buffer): Iterable<Buffer> {
  for (const chunk of chunks) {
    rewrite ??= NOT_ONE_PER_LINE.test(chunk.toString('utf8', 0, 100)) ? objectsToLines() : withNewlines;
    yield rewrite(chunk);
  }
}

function withoutLastComma(line: Buffer): Buffer {
  let last = line.length - 1;
  while (line[last] === RETURN || line[last] === SPACE) last--;
  return line[last] === COMMA ? line.subarray(0, last) : line;
}

/**
 * Streams a file's JSON records as lines of UTF-8, however they are set apart, unpacking a `.zst`. A line's bytes are
 * good only during the call, and a line past the limit is given as undefined. Gives where the last line that no
 * newline ends begins, and where the file ends, with checksums while `mayGoOn` holds. Throws the system's error.
 */
export function eachLine(
  path: string,
  visit: (line: Buffer | undefined) => void,
  { from = FILE_START, mayGoOn }: { from?: Place; mayGoOn?(): boolean } = {},
): { openLine: Place; end: Place } {
  let openLine = from;
  let end = from;
  let head: Buffer[] = [];
  let headBytes = 0;
  const finish = (tail: Buffer) => {
    if (headBytes + tail.length > LONGEST_LINE_BYTES) visit(undefined);
    else visit(withoutLastComma(Buffer.concat([...head, tail])));
    head = [];
    headBytes = 0;
  };
  const chunks = /\.zstd?$/.test(path) ? unpacked(path) : fileChunks(path, from.offset);
  for (const chunk of from.offset > 0 ? asJsonLines(chunks, withNewlines) : asJsonLines(asUtf8(chunks))) {
    let start = 0;
    for (let stop = chunk.indexOf(NEWLINE); stop !== -1; stop = chunk.indexOf(NEWLINE, start)) {
      if (headBytes > 0) finish(chunk.subarray(start, stop));
      else visit(withoutLastComma(chunk.subarray(start, stop)));
      start = stop + 1;
    }
    if (!mayGoOn?.()) end = { offset: end.offset };
    if (start > 0) openLine = after(end, chunk.subarray(0, start));
    end = after(start > 0 ? openLine : end, chunk.subarray(start));
    headBytes += chunk.length - start;
    if (headBytes <= LONGEST_LINE_BYTES) head.push(Buffer.from(chunk.subarray(start)));
  }
  if (headBytes > 0) finish(Buffer.alloc(0));
  return { openLine, end };
}
