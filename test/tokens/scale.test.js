import { existsSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { get_encoding } from 'tiktoken';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { LONGEST_TOKEN_BYTES, lengthPastBudget } from '../../src/tokens/budget/bounds.ts';
import { openTokenCounter } from '../../src/tokens/budget/budget-counter.ts';
import { prefixLength } from '../../src/tokens/budget/prefix.ts';
import { loadCounter } from '../../src/tokens/counter.ts';
import { scratch } from '../support/scratch.js';

const oracle = get_encoding('o200k_base');
const tokens = (text) => oracle.encode_ordinary(text).length;
const counter = await loadCounter();
const tokenCounter = openTokenCounter();
afterAll(() => tokenCounter.close());

const PARTS = [...`aB1 \n\r\t'".,/_-{:🦉账é٢́\u0085`, 's', "'s", "'ll", 'the', '  ', '://', '123', '<|endoftext|>'];
const texts = fc.array(fc.constantFrom(...PARTS), { maxLength: 60, size: 'max' }).map((parts) => parts.join(''));
const children = () => process.getActiveResourcesInfo().filter((resource) => resource === 'ProcessWrap').length;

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

test("counts, verdicts and prefixes agree with tiktoken's", async () => {
  await fc.assert(
    fc.asyncProperty(texts, fc.nat(40), async (text, budget) => {
      const [count, fits, length] = await Promise.all([
        tokenCounter.count(text),
        tokenCounter.fits(text, budget),
        tokenCounter.prefixWithin(text, budget),
      ]);
      expect([count, fits]).toEqual([tokens(text), tokens(text) <= budget]);
      const prefix = text.slice(0, length);
      expect(prefix.isWellFormed() && tokens(prefix) <= budget).toBe(true);
      if (fits) expect(length).toBe(text.length);
      else expect(tokens(prefix) === budget || tokens(prefix + [...text.slice(length)][0]) > budget).toBe(true);
    }),
    { seed: 6, numRuns: 200 },
  );
});

test('bounds settle small and large texts with no process', async () => {
  const fresh = openTokenCounter();
  const before = children();
  const verdicts = [
    fresh.fits('small', 200),
    fresh.fits('many words '.repeat(2e6), 4000),
    fresh.fits('账'.repeat(2e7), 4000),
  ];
  expect(children()).toBe(before);
  expect(await Promise.all(verdicts)).toEqual([true, false, false]);
});

test.each(['a', ' ', '🦉', '=', '账单'])('a page is cut from 20 MB of %j', async (unit) => {
  const text = unit.repeat(2e7 / Buffer.byteLength(unit));
  const length = await tokenCounter.prefixWithin(text, 200);
  expect(await tokenCounter.count(text.slice(0, length))).toBeGreaterThan(190);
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

test('it answers again after its process has ended for idleness, and a question under way at close', async () => {
  const brief = openTokenCounter({ idleMs: 1 });
  expect(await brief.count('one two')).toBe(2);
  await new Promise((later) => setTimeout(later, 30));
  const asked = brief.count('one two three');
  brief.close();
  expect(await asked).toBe(3);
});

test('its process holds nothing open once it has answered', async () => {
  const fresh = openTokenCounter();
  onTestFinished(() => fresh.close());
  const before = children();
  const asked = fresh.count('one two');
  expect(children()).toBe(before + 1);
  await asked;
  expect(children()).toBe(before);
});

test('only counts marked to be remembered are written, and a later scale needs no process for them', async () => {
  const cacheFile = join(scratch().dir, 'state', 'counts.json');
  const text = 'internationalization '.repeat(20);
  const first = openTokenCounter({ cacheFile });
  onTestFinished(() => first.close());
  expect(await first.fits(text, 100)).toBe(true);
  expect(existsSync(cacheFile)).toBe(false);
  await first.fits(text, 100, { remember: true });
  const [second, before] = [openTokenCounter({ cacheFile }), children()];
  const verdicts = [100, 25].map((budget) => second.fits(text, budget, { remember: true }));
  expect(children()).toBe(before);
  expect(await Promise.all(verdicts)).toEqual([true, false]);
});

test('20 MB without a break between words is counted', async () => {
  expect(await tokenCounter.count('账'.repeat(7e6))).toBe(7e6);
});
