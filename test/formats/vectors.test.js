import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { addVectors, readVectors } from '../../src/embeddings/vector-cache.ts';
import { scratch } from '../support/scratch.js';

test('version 1 of the vectors opens, and takes more after a torn line', async () => {
  const sample = readFileSync(new URL('samples/vectors-v1.jsonl', import.meta.url), 'utf8');
  const path = scratch().write('vectors.jsonl', `${sample}{"version":1,"te`);
  await addVectors(path, new Map([['other', Float32Array.of(1)]]));
  const found = await readVectors(path, ['pay refund: Refund an order.', 'other', 'unknown']);
  expect([...found.values()]).toEqual([Float32Array.of(0.5, -0.25, 0), Float32Array.of(1)]);
});
