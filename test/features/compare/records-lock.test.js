import { expect, test } from 'vitest';
import { pidNamespace } from '../../../src/core/processes.ts';
import { withRecordsLocked } from '../../../src/features/compare/trial/records.ts';
import { scratch } from '../../support/scratch.js';

test("a killed trial's lock is taken over, and one from another container is not", async () => {
  const { path, write } = scratch();
  const run = () => withRecordsLocked(path('runs.jsonl'), async () => 'ran');
  write(`runs.jsonl.lock/${process.pid}`, '7');
  await expect(run()).rejects.toThrow(/another trial is adding to it/);
  write(`runs.jsonl.lock/${process.pid}`, pidNamespace());
  expect(await run()).toBe('ran');
});
