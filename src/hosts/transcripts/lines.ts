import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { Decompress } from 'fzstd';
import { encodingOf } from '../../core/encoding.ts';

const CHUNK_BYTES = 256 * 1024;
/** Four bytes of Zstandard may stand for 128 KiB, and all that one chunk holds is unpacked at once. */
const PACKED_CHUNK_BYTES = 512;
export const LONGEST_LINE_BYTES = 32 * 1024 * 1024;
const NEWLINE = 0x0a;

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

/** Each chunk is good only until the next is asked for. */
function* fileChunks(path: string, size: number): Iterable<Buffer> {
  const file = openSync(path, 'r');
  try {
    const buffer = Buffer.allocUnsafe(size);
    for (let length = readSync(file, buffer); length > 0; length = readSync(file, buffer))
      yield buffer.subarray(0, length);
  } finally {
    closeSync(file);
  }
}

function* unpacked(path: string): Iterable<Buffer> {
  const ready: Buffer[] = [];
  const stream = new Decompress((bytes) => ready.push(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)));
  for (const chunk of fileChunks(path, CHUNK_BYTES)) {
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

/**
 * Streams a file's lines as UTF-8, unpacking a `.zst`. A line's bytes are good only during the call, and a line past
 * the limit is given as undefined. Throws the system's error.
 */
export function eachLine(path: string, visit: (line: Buffer | undefined) => void): void {
  let head: Buffer[] = [];
  let headBytes = 0;
  const finish = (tail: Buffer) => {
    if (headBytes + tail.length > LONGEST_LINE_BYTES) visit(undefined);
    else visit(Buffer.concat([...head, tail]));
    head = [];
    headBytes = 0;
  };
  for (const chunk of asUtf8(/\.zstd?$/.test(path) ? unpacked(path) : fileChunks(path, CHUNK_BYTES))) {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, start)) {
      if (headBytes > 0) finish(chunk.subarray(start, end));
      else visit(chunk.subarray(start, end));
      start = end + 1;
    }
    headBytes += chunk.length - start;
    if (headBytes <= LONGEST_LINE_BYTES) head.push(Buffer.from(chunk.subarray(start)));
  }
  if (headBytes > 0) finish(Buffer.alloc(0));
}
