import { expect, test } from 'vitest';
import { formatDollars } from '../../src/render/terminal.ts';

test('dollars have a minus sign only where a digit is left after rounding', () => {
  const amounts = [-1234.5, -0.004, -1e-9, 0];
  expect(amounts.map((amount) => formatDollars(amount))).toEqual(['-$1,234.50', '-$0.0040', '$0.0000', '$0.00']);
});
