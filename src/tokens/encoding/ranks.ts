import { endianness } from 'node:os';
import { sumBy } from '../../core/amounts.ts';

/** The rank of the token that some bytes spell, or -1 where they spell none. */
export type RankOf = (bytes: Uint8Array, start: number, end: number) => number;

/**
 * A vocabulary as a hash table that needs no reading: the rank in each slot, the start of each token by rank, and the
 * rank of each pair of bytes, all as little-endian 32-bit numbers, and then the tokens' bytes.
 */
const SLOTS = 2 ** 19;
const MOST_TOKENS = SLOTS / 2;
const PAIRS = 2 ** 16;
const NUMBER_BYTES = 4 * (SLOTS + MOST_TOKENS + PAIRS);

function viewsOf({ buffer, byteOffset, length }: Buffer) {
  const numbers = new Int32Array(buffer, byteOffset, NUMBER_BYTES / 4);
  return {
    slots: numbers.subarray(0, SLOTS),
    starts: numbers.subarray(SLOTS, SLOTS + MOST_TOKENS),
    pairs: numbers.subarray(SLOTS + MOST_TOKENS),
    tokens: new Uint8Array(buffer, byteOffset + NUMBER_BYTES, length - NUMBER_BYTES),
  };
}

function swapIfBigEndian(table: Buffer): Buffer {
  if (endianness() === 'BE') table.subarray(0, NUMBER_BYTES).swap32();
  return table;
}

function slotOf(bytes: Uint8Array, start: number, end: number): number {
  let hash = 0x811c9dc5 | 0;
  for (let at = start; at < end; at++) hash = Math.imul(hash ^ (bytes[at] ?? 0), 0x01000193);
  return (hash ^ (hash >>> 15)) & (SLOTS - 1);
}

const pairAt = (bytes: Uint8Array, at: number): number => ((bytes[at] ?? 0) << 8) | (bytes[at + 1] ?? 0);

/** Makes the table from tokens in the order of their ranks. */
export function packRanks(vocabulary: readonly Uint8Array[]): Buffer {
  const table = Buffer.alloc(NUMBER_BYTES + sumBy(vocabulary, ({ length }) => length));
  const { slots, starts, pairs, tokens } = viewsOf(table);
  slots.fill(-1);
  pairs.fill(-1);
  for (const [rank, token] of vocabulary.entries()) {
    let slot = slotOf(token, 0, token.length);
    while (slots[slot] !== -1) slot = (slot + 1) & (SLOTS - 1);
    slots[slot] = rank;
    if (token.length === 2) pairs[pairAt(token, 0)] = rank;
    tokens.set(token, starts[rank]);
    starts[rank + 1] = (starts[rank] ?? 0) + token.length;
  }
  return swapIfBigEndian(table);
}

export function readRanks(table: Buffer): RankOf {
  const { slots, starts, pairs, tokens } = viewsOf(swapIfBigEndian(table));
  return (bytes, start, end) => {
    // Most questions of a merge are about two bytes, and their small table stays in the processor's cache.
    if (end - start === 2) return pairs[pairAt(bytes, start)] ?? -1;
    for (let slot = slotOf(bytes, start, end); ; slot = (slot + 1) & (SLOTS - 1)) {
      const rank = slots[slot] ?? -1;
      if (rank === -1) return -1;
      const shift = (starts[rank] ?? 0) - start;
      if (starts[rank + 1] !== end + shift) continue;
      let at = start;
      while (at < end && bytes[at] === tokens[at + shift]) at++;
      if (at === end) return rank;
    }
  };
}
