import { expect, test } from 'vitest';
import { fused, withName } from '../../src/catalog/search/meaning.ts';

const order = (keywords, closeness) =>
  [...fused(Float64Array.from(keywords), Float32Array.from(closeness)).entries()]
    .filter(([, score]) => score > 0)
    .sort((a, b) => b[1] - a[1])
    .map(([i]) => i);

test('a strong match of keywords stays first, and a faint one gives way to meaning', () => {
  const closeness = [0.5, 0.55, 0.1, 0.05];
  expect(order([9, 5, 0, 0], closeness)).toEqual([0, 1, 2, 3]);
  expect(order([0.2, 0, 0, 0], closeness)).toEqual([1, 0, 2, 3]);
});

test('a model whose closeness spreads little ranks as one whose closeness spreads far', () => {
  const closeness = [0.3, 0.6, 0.1, 0.45];
  const narrow = closeness.map((value) => 0.8 + value / 10);
  expect(order([2, 0, 1, 0], narrow)).toEqual(order([2, 0, 1, 0], closeness));
});

test('what the model cannot read goes by keywords', () => {
  expect(order([3, 1, 0], [Number.NaN, 0.4, 0.3])).toEqual([0, 1, 2]);
  expect(order([1, 2, 0], [Number.NaN, Number.NaN, Number.NaN])).toEqual([1, 0]);
  expect(order([0], [0.4])).toEqual([0]);
});

test("a tool's name counts beside its text, and alone where the model cannot read the text", () => {
  const [text, name, unread] = [[1, 0], [0, 1], []].map((values) => Float32Array.from(values));
  expect([...withName(text, name)]).toEqual([expect.closeTo(0.7), expect.closeTo(0.3)]);
  expect([withName(unread, name), withName(text, unread)]).toEqual([name, text]);
});
