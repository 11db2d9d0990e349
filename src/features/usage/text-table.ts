import { newNumberTable } from './number-table.ts';

/** A text for each row, as UTF-8 outside the heap. One that was never set is empty. */
export interface TextTable {
  get(row: number): string;
  has(row: number): boolean;
  set(row: number, text: string): void;
}

export function newTextTable(): TextTable {
  const bounds = newNumberTable();
  let bytes = Buffer.alloc(0);
  let used = 0;
  return {
    get: (row) => bytes.toString('utf8', bounds.get(row, 0), bounds.get(row, 1)),
    has: (row) => bounds.get(row, 1) > bounds.get(row, 0),
    set(row, text) {
      const needed = used + Buffer.byteLength(text);
      if (needed > bytes.length) {
        // Not filled with zeros, so that its unused half takes no memory.
        const larger = Buffer.allocUnsafe(2 * needed);
        bytes.copy(larger, 0, 0, used);
        bytes = larger;
      }
      bounds.set(row, 0, used);
      used += bytes.write(text, used);
      bounds.set(row, 1, used);
    },
  };
}
