/**
 * The vectors of one model, as JSON Lines of `{version, text, vector}`: the hash of a text, and little-endian 32-bit
 * numbers in base64. Lines are only added, so processes can share the file, and a torn line costs one vector.
 */
import { appendFile, mkdir, open } from 'node:fs/promises';
import { dirname } from 'node:path';
import { sha256 } from '../core/crypto.ts';
import { isObject, tryParseJson } from '../core/json.ts';

const VERSION = 1;

function decode(base64: string): Float32Array {
  const bytes = Buffer.from(base64, 'base64');
  const vector = new Float32Array(bytes.length >> 2);
  for (let i = 0; i < vector.length; i++) vector[i] = bytes.readFloatLE(i * 4);
  return vector;
}

function encode(vector: Float32Array): string {
  const bytes = Buffer.alloc(vector.length * 4);
  for (const [i, value] of vector.entries()) bytes.writeFloatLE(value, i * 4);
  return bytes.toString('base64');
}

/** The vectors that the file has for these texts. */
export async function readVectors(path: string, texts: readonly string[]): Promise<Map<string, Float32Array>> {
  const textOf = new Map(texts.map((text) => [sha256(text), text]));
  const found = new Map<string, Float32Array>();
  try {
    for await (const line of (await open(path)).readLines()) {
      const entry = tryParseJson(line);
      if (!isObject(entry) || entry.version !== VERSION || typeof entry.vector !== 'string') continue;
      const text = textOf.get(String(entry.text));
      if (text !== undefined) found.set(text, decode(entry.vector));
    }
  } catch {
    // A cache that cannot be read costs only time.
  }
  return found;
}

export async function addVectors(path: string, vectors: ReadonlyMap<string, Float32Array>): Promise<void> {
  const lines = [...vectors].map(([text, vector]) =>
    JSON.stringify({ version: VERSION, text: sha256(text), vector: encode(vector) }),
  );
  try {
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    // The line break comes first, to end a line that a killed process left torn.
    await appendFile(path, `\n${lines.join('\n')}`);
  } catch {
    // Nor need it be written.
  }
}
