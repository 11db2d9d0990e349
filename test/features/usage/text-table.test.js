import fc from 'fast-check';
import { expect, test } from 'vitest';
import { newTextTable } from '../../../src/features/usage/text-table.ts';

test('a table gives back the last text of each row, in any script', () => {
  const rows = [0, 1, 1024, 5000];
  const holds = (cells) => {
    const table = newTextTable();
    for (const [row, text] of cells) table.set(row, text);
    const expected = rows.map((row) => new Map(cells).get(row) ?? '');
    expect(rows.map((row) => [table.get(row), table.has(row)])).toEqual(expected.map((text) => [text, text !== '']));
  };
  const cell = fc.tuple(fc.constantFrom(...rows), fc.string({ unit: 'binary' }));
  fc.assert(fc.property(fc.array(cell), holds), { seed: 25 });
});
