import fc from 'fast-check';
import { expect, test } from 'vitest';
import { newNumberTable } from '../../../src/features/usage/number-table.ts';

test('a table gives back each number to the last bit, whatever shares its column', () => {
  const value = fc.oneof(fc.constant(0), fc.nat(), fc.constant(2 ** 24 + 1), fc.double({ min: 1e-300, noNaN: true }));
  const cell = fc.tuple(fc.constantFrom(0, 1, 1023, 1024, 5000), fc.nat(2), value);
  const holds = (cells) => {
    const table = newNumberTable();
    const expected = new Map();
    for (const [row, column, number] of cells) {
      table.set(row, column, number);
      expected.set(`${row} ${column}`, number);
    }
    for (const row of [0, 1, 2, 1023, 1024, 3000, 5000])
      for (const column of [0, 1, 2, 3]) expect(table.get(row, column)).toBe(expected.get(`${row} ${column}`) ?? 0);
  };
  fc.assert(fc.property(fc.array(cell, { size: 'medium' }), holds), { seed: 25 });
});
