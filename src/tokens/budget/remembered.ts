import { readFileSync } from 'node:fs';
import { sha256 } from '../../core/crypto.ts';
import { writeFileAtomic } from '../../core/files.ts';
import { isObject, type Json, tryParseJson } from '../../core/json.ts';

const VERSION = 1;
const MOST_COUNTS = 512;

function read(path: string): Json | undefined {
  try {
    return tryParseJson(readFileSync(path, 'utf8'));
  } catch {
    return undefined;
  }
}

/** The counts by hash, oldest first; undefined for a file of a newer version, which is then left alone. */
function countsIn(path: string): Map<string, number> | undefined {
  const file = read(path);
  if (isObject(file) && typeof file.version === 'number' && file.version > VERSION) return undefined;
  const entries = isObject(file) && isObject(file.o200k_base) ? Object.entries(file.o200k_base) : [];
  return new Map(entries.flatMap(([hash, count]) => (typeof count === 'number' ? [[hash, count]] : [])));
}

function add(path: string, hash: string, count: number): void {
  // Read again, so that what another process has added stays.
  const counts = countsIn(path)?.set(hash, count);
  if (!counts) return;
  try {
    const newest = Object.fromEntries([...counts].slice(-MOST_COUNTS));
    writeFileAtomic(path, JSON.stringify({ version: VERSION, o200k_base: newest }));
  } catch {
    // A cache that cannot be written costs only time.
  }
}

/** `count`, with its answers kept by the text's hash: in memory, and in a file where one is named. */
export function remembering(count: (text: string) => Promise<number>, path: string | undefined): typeof count {
  let known: Map<string, number> | undefined;
  return async (text) => {
    known ??= (path === undefined ? undefined : countsIn(path)) ?? new Map<string, number>();
    const hash = sha256(text);
    const remembered = known.get(hash);
    if (remembered !== undefined) return remembered;
    const counted = await count(text);
    known.set(hash, counted);
    if (path !== undefined) add(path, hash, counted);
    return counted;
  };
}
