import fc from 'fast-check';
import { expect, test } from 'vitest';
import { inert, inertJson } from '../../src/core/text.ts';
import { scratch } from '../support/scratch.js';

const UNITS = [
  '\x1b',
  '\x9b',
  '\x07',
  '\r',
  '\n',
  '\u2028',
  '\u202e',
  '\u{e0041}',
  ' ',
  '\t',
  ':',
  '#',
  '[',
  'a',
  '\\',
];
const hostile = fc.string({ unit: fc.constantFrom(...UNITS) });
const OBEYED = /[^\P{Cc}\t\r\n]|\r(?!\n)|\u202e|^\s*::|##\[/mu;
const holds = (predicate) => fc.assert(fc.property(hostile, predicate), { seed: 1, numRuns: 2000 });

test('no text is left with anything that a terminal or a CI runner obeys', () => {
  holds((text) => !OBEYED.test(inert(text)));
  expect(inert('std::map\r\n\t請求書 👩‍🔬 ## [a]')).toBe('std::map\r\n\t請求書 👩‍🔬 ## [a]');
});

test('inert JSON has the same value', () => {
  holds((text) => {
    const json = inertJson(JSON.stringify({ text }, null, 2));
    return JSON.parse(json).text === text && !OBEYED.test(json);
  });
});

test("a file's text and a command line stay text in an error", async () => {
  const world = scratch();
  const text = '\x1b[2J\n  ::error::made up';
  world.write('tare.yaml', `${JSON.stringify(text)}: 1\n`);
  for (const args of [['usage'], ['usage', `--${text}`], [text]]) {
    const { stderr } = await world.tare(args);
    expect([stderr.includes('made up'), OBEYED.test(stderr)]).toEqual([true, false]);
  }
});
