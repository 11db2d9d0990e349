import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readSavedTools, snapshotJson } from '../../src/catalog/saved.ts';
import { ROOT, scratch } from '../support/scratch.js';

const path = join(ROOT, 'test/formats/samples/snapshot-1.json');
const sample = readFileSync(path, 'utf8');

test('version 1 opens, and is written as it was', () => {
  const { catalogs } = readSavedTools(path);
  expect(catalogs).toMatchObject([{ server: 'notes', instructions: 'Titles are exact.', tools: [{ name: 'find' }] }]);
  expect(snapshotJson(catalogs)).toBe(sample);
});

test('a newer version is refused', () => {
  const newer = scratch().write('newer.json', sample.replace('"version": 1', '"version": 2'));
  expect(() => readSavedTools(newer)).toThrow(/snapshot of version 2.*Upgrade/);
});
