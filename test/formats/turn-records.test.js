import { join } from 'node:path';
import { expect, test } from 'vitest';
import { usage } from '../../src/index.ts';
import { ROOT, scratch } from '../support/scratch.js';

test('version 1 of turn records opens whole', async () => {
  const { env, dir } = scratch();
  const { totals } = await usage({ env, dir, turns: [join(ROOT, 'test/formats/samples/turn-records-v1.jsonl')] });
  const tokens = { input: 520, output: 125, cacheRead: 3000, cacheWrite: 2300 };
  expect(totals).toMatchObject({ turns: 3, sessions: 2, calls: 2, denied: 1, ...tokens });
});
