import { readSync } from 'node:fs';

/** Reads the descriptor itself, since making `process.stdin` costs a tenth of a hook's time. */
export async function readStdin(): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  try {
    for (;;) {
      const chunk = Buffer.allocUnsafe(65_536);
      const length = readSync(0, chunk);
      if (length === 0) break;
      chunks.push(chunk.subarray(0, length));
    }
  } catch {
    // A pipe that does not block can only be waited for as a stream.
    for await (const chunk of process.stdin) chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
