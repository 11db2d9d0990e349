import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { remembering } from '../../src/tokens/budget/remembered.ts';
import { ROOT, scratch } from '../support/scratch.js';

const sample = readFileSync(join(ROOT, 'test/formats/samples/counts-1.json'), 'utf8');
const TEXT = 'internationalization '.repeat(20);

test('version 1 opens, and its text is not counted again', async () => {
  const count = vi.fn();
  expect(await remembering(count, scratch().write('counts.json', sample))(TEXT)).toBe(41);
  expect(count).not.toHaveBeenCalled();
});

test('a newer version is neither read nor changed, and a torn file is replaced', async () => {
  const world = scratch();
  const newer = sample.replace('"version":1', '"version":2');
  for (const [name, content] of Object.entries({ newer, torn: sample.slice(0, 30) })) {
    expect(await remembering(async () => 7, world.write(name, content))(TEXT)).toBe(7);
  }
  expect([world.read('newer'), world.read('torn')]).toEqual([newer, sample.replace(':41}', ':7}')]);
});
