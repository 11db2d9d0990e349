/** A number for each of millions of keys, in a few bytes a key. Keys are kept as 53-bit hashes. */
export interface Seen {
  get(key: string): number | undefined;
  /** Keeps the greater value, and gives the one that it held before. */
  raise(key: string, value: number): number | undefined;
}

/** Never zero, which marks a free slot. */
function hashOf(key: string): number {
  let [low, high] = [0x811c9dc5, 0x9e3779b9];
  for (let i = 0; i < key.length; i++) {
    low = Math.imul(low ^ key.charCodeAt(i), 0x01000193);
    high = Math.imul(high ^ key.charCodeAt(i), 0x5bd1e995);
    high ^= high >>> 15;
  }
  return (low >>> 11) * 2 ** 32 + (high >>> 0) || 1;
}

function slotOf(hashes: Float64Array, hash: number): number {
  const mask = hashes.length - 1;
  let slot = hash & mask;
  while (hashes[slot] !== 0 && hashes[slot] !== hash) slot = (slot + 1) & mask;
  return slot;
}

/** What a `Seen` holds, as plain data. */
export interface SeenTable {
  hashes: Float64Array;
  values: Uint32Array;
  size: number;
}

export const emptyTable = (slots = 1024): SeenTable => ({
  hashes: new Float64Array(slots),
  values: new Uint32Array(slots),
  size: 0,
});

function grow(table: SeenTable): void {
  const { hashes, values } = emptyTable(2 * table.hashes.length);
  table.hashes.forEach((hash, oldSlot) => {
    if (hash === 0) return;
    const slot = slotOf(hashes, hash);
    hashes[slot] = hash;
    values[slot] = table.values[oldSlot] ?? 0;
  });
  Object.assign(table, { hashes, values });
}

export function createSeen(table = emptyTable()): Seen {
  return {
    get(key) {
      const slot = slotOf(table.hashes, hashOf(key));
      return table.hashes[slot] === 0 ? undefined : table.values[slot];
    },
    raise(key, value) {
      const { hashes, values } = table;
      const hash = hashOf(key);
      const slot = slotOf(hashes, hash);
      const before = hashes[slot] === 0 ? undefined : values[slot];
      hashes[slot] = hash;
      values[slot] = Math.max(value, before ?? 0);
      if (before === undefined && ++table.size > 0.7 * hashes.length) grow(table);
      return before;
    },
  };
}
