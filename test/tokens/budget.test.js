import { existsSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { get_encoding } from 'tiktoken';
import { expect, test, vi } from 'vitest';
import { LONGEST_TOKEN_BYTES, lengthPastBudget } from '../../src/tokens/budget/bounds.ts';
import { openTokenCounter } from '../../src/tokens/budget/budget-counter.ts';
import { prefixLength } from '../../src/tokens/budget/prefix.ts';
import { loadCounter } from '../../src/tokens/counter.ts';
import { scratch } from '../support/scratch.js';

vi.mock('../../src/tokens/counter.ts', { spy: true });

const oracle = get_encoding('o200k_base');
const tokens = (text) => oracle.encode_ordinary(text).length;
const counter = await loadCounter();
const tokenCounter = openTokenCounter();

const PARTS = [...`aB1 \n\r\t'".,/_-{:🦉账é٢́\u0085`, 's', "'s", "'ll", 'the', '  ', '://', '123', '<|endoftext|>'];
const texts = fc.array(fc.constantFrom(...PARTS), { maxLength: 60, size: 'max' }).map((parts) => parts.join(''));

test('no token is longer than the bound assumes', () => {
  expect(oracle.token_byte_values().reduce((most, { length }) => Math.max(most, length), 0)).toBe(LONGEST_TOKEN_BYTES);
});

test('the lower bound never rules out a prefix that fits', () => {
  let ruledOut = 0;
  fc.assert(
    fc.property(texts, fc.integer({ min: 1, max: 8 }), (text, budget) => {
      const length = lengthPastBudget(text, budget);
      if (length === undefined) return;
      ruledOut++;
      for (const end of [length, length + 1, text.length]) expect(tokens(text.slice(0, end))).toBeGreaterThan(budget);
    }),
    { seed: 5, numRuns: 3000 },
  );
  expect(ruledOut).toBeGreaterThan(500);
});

test("verdicts and prefixes agree with tiktoken's", async () => {
  await fc.assert(
    fc.asyncProperty(texts, fc.nat(40), async (text, budget) => {
      const [fits, length] = await Promise.all([
        tokenCounter.fits(text, budget),
        tokenCounter.prefixWithin(text, budget),
      ]);
      expect(fits).toBe(tokens(text) <= budget);
      const prefix = text.slice(0, length);
      expect(prefix.isWellFormed() && tokens(prefix) <= budget).toBe(true);
      if (fits) expect(length).toBe(text.length);
      else expect(tokens(prefix) === budget || tokens(prefix + [...text.slice(length)][0]) > budget).toBe(true);
    }),
    { seed: 6, numRuns: 200 },
  );
});

test('bounds settle small and large texts with no vocabulary', async () => {
  const fresh = openTokenCounter();
  loadCounter.mockClear();
  const verdicts = [
    fresh.fits('small', 200),
    fresh.fits('many words '.repeat(2e6), 4000),
    fresh.fits('账'.repeat(2e7), 4000),
  ];
  expect(await Promise.all(verdicts)).toEqual([true, false, false]);
  expect(loadCounter).not.toHaveBeenCalled();
});

test.each(['a', ' ', '🦉', '=', '账单'])('a page is cut from 20 MB of %j', async (unit) => {
  const text = unit.repeat(2e7 / Buffer.byteLength(unit));
  const length = await tokenCounter.prefixWithin(text, 200);
  expect(counter.count(text.slice(0, length))).toBeGreaterThan(190);
  expect(await tokenCounter.fits(text.slice(0, length), 200)).toBe(true);
});

test.each([
  [' '.repeat(1e6), 8],
  ['many words, 账单 and 🦉. '.repeat(1e4), 8],
  ['='.repeat(3e4) + '1 '.repeat(1e5), 30],
])('a prefix takes few counts, however dense the text (%#)', (text, most) => {
  let counts = 0;
  const count = (part) => {
    counts++;
    return counter.count(part);
  };
  expect(counter.count(text.slice(0, prefixLength({ count }, text, 500)))).toBeGreaterThanOrEqual(495);
  expect(counts).toBeLessThan(most);
});

test('only counts marked to be remembered are written, and a later counter needs no vocabulary for them', async () => {
  const cacheFile = join(scratch().dir, 'state', 'counts.json');
  const text = 'internationalization '.repeat(20);
  const first = openTokenCounter(cacheFile);
  expect(await first.fits(text, 100)).toBe(true);
  expect(existsSync(cacheFile)).toBe(false);
  await first.fits(text, 100, { remember: true });
  expect(loadCounter).toHaveBeenCalled();
  loadCounter.mockClear();
  const second = openTokenCounter(cacheFile);
  const verdicts = [100, 25].map((budget) => second.fits(text, budget, { remember: true }));
  expect(await Promise.all(verdicts)).toEqual([true, false]);
  expect(loadCounter).not.toHaveBeenCalled();
});

test('20 MB without a break between words is counted', () => {
  expect(counter.count('账'.repeat(7e6))).toBe(7e6);
});
