/** All that a `Seen` holds, as plain data. */
export interface SeenTable {
  hashes: Float64Array;
  /** Each is held with one added, so that zero stands for none. */
  values: Uint32Array;
  size: number;
}

/** A number for each of millions of keys, in a few bytes a key. Keys are kept as 53-bit hashes. */
export interface Seen {
  get(key: string): number | undefined;
  /** Keeps the greater value, and gives the one that it held before. */
  raise(key: string, value: number): number | undefined;
  /** Runs `work`, and gives each look-up that it made: the key's hash, and its value before and after. */
  trace(work: () => void): Float64Array;
  /** Makes a trace's changes, if each of its look-ups has the same answer now. Otherwise it changes nothing. */
  redo(trace: Float64Array): boolean;
  /** It is good only until the next change. */
  table(): SeenTable;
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

const FIRST_SLOTS = 4096;

export function createSeen(
  { hashes, values, size }: SeenTable = {
    hashes: new Float64Array(FIRST_SLOTS),
    values: new Uint32Array(FIRST_SLOTS),
    size: 0,
  },
): Seen {
  let traced: number[] | undefined;

  function grow(): void {
    const old = { hashes, values };
    hashes = new Float64Array(2 * hashes.length);
    values = new Uint32Array(hashes.length);
    size = 0;
    for (let slot = 0; slot < old.hashes.length; slot++) swap(old.hashes[slot] ?? 0, old.values[slot] ?? 0);
  }

  /** Gives the value that it held before. */
  function swap(hash: number, value: number): number {
    const slot = slotOf(hashes, hash);
    const before = values[slot] ?? 0;
    values[slot] = value;
    if (value > 0 && hashes[slot] === 0) {
      hashes[slot] = hash;
      if (++size > 0.7 * hashes.length) grow();
    }
    return before;
  }

  function raise(key: string, value: number): number | undefined {
    const hash = hashOf(key);
    const before = values[slotOf(hashes, hash)] ?? 0;
    const after = Math.max(before, (value + 1) >>> 0);
    swap(hash, after);
    traced?.push(hash, before, after);
    return before === 0 ? undefined : before - 1;
  }

  return {
    get: (key) => raise(key, -1),
    raise,
    table: () => ({ hashes, values, size }),
    trace(work) {
      traced = [];
      work();
      const trace = Float64Array.from(traced);
      traced = undefined;
      return trace;
    },
    redo(trace) {
      for (let i = 0; i < trace.length; i += 3) {
        const before = swap(trace[i] ?? 0, trace[i + 2] ?? 0);
        if (before === trace[i + 1]) continue;
        swap(trace[i] ?? 0, before);
        for (let done = i - 3; done >= 0; done -= 3) swap(trace[done] ?? 0, trace[done + 1] ?? 0);
        return false;
      }
      return true;
    },
  };
}
