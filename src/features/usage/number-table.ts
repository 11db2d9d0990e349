/** Numbers by row and column, in no more memory than they need. One that was never set is zero. */
export interface NumberTable {
  get(row: number, column: number): number;
  set(row: number, column: number, value: number): void;
}

const ROWS_IN_BLOCK = 1024;

export function newNumberTable(): NumberTable {
  /** A block's column is absent while it holds only zeros, and has single precision while that is exact. */
  const blocks: (Float32Array | Float64Array | undefined)[][] = [];
  return {
    get: (row, column) => blocks[Math.floor(row / ROWS_IN_BLOCK)]?.[column]?.[row % ROWS_IN_BLOCK] ?? 0,
    set(row, column, value) {
      const block = blocks[Math.floor(row / ROWS_IN_BLOCK)] ?? [];
      blocks[Math.floor(row / ROWS_IN_BLOCK)] = block;
      if (value === 0 && !block[column]) return;
      let held = block[column] ?? new Float32Array(ROWS_IN_BLOCK);
      if (held instanceof Float32Array && Math.fround(value) !== value) held = new Float64Array(held);
      held[row % ROWS_IN_BLOCK] = value;
      block[column] = held;
    },
  };
}
