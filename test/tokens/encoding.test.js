import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { get_encoding } from 'tiktoken';
import { afterAll, describe, expect, test } from 'vitest';
import { loadEncoding } from '../../src/tokens/encoding/encoder.ts';

const FRAGMENTS = [
  ' the',
  'Refund',
  "'s",
  "'LL",
  '\n',
  '\r\n',
  '  ',
  '\t',
  '/',
  '##',
  '2026',
  '请求书',
  'の',
  '👩‍👩‍👧',
  'é',
];
const ODD = ['\uFEFF', '\u0085', '\u00A0', '\uD800', '<|endoftext|>', '\0'];
const texts = fc.oneof(
  fc.string({ unit: 'binary', maxLength: 60 }),
  fc.string({ unit: fc.constantFrom(...FRAGMENTS, ...ODD), maxLength: 40 }),
  fc.string({ unit: fc.constantFrom('a', 'b', 'ab', '的', '一'), minLength: 100, maxLength: 400 }),
);

describe.each(['o200k_base', 'cl100k_base'])('%s', async (name) => {
  const count = await loadEncoding(name);
  const oracle = get_encoding(name);
  const expected = (text) => oracle.encode_ordinary(text).length;
  afterAll(() => oracle.free());

  test('counts any text as tiktoken does', () => {
    fc.assert(
      fc.property(texts, (text) => count(text) === expected(text)),
      { seed: 5, numRuns: 1500 },
    );
  });

  test('counts a long file as tiktoken does', () => {
    const text = readFileSync(new URL('../../package-lock.json', import.meta.url), 'utf8').slice(0, 50_000);
    expect(count(text)).toBe(expected(text));
  });

  test('counts a run of a million letters', () => {
    expect(count('a'.repeat(1_000_000))).toBe(expected('a'.repeat(1000)) * 1000);
  });
});
