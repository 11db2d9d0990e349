import { join } from 'node:path';
import { expect, test } from 'vitest';
import { finished, ROOT, scratch } from '../support/scratch.js';

const SERVER_CONCURRENCY = 8;
/** Three batches take about 15 s of processor time, which a crowded machine stretches past the usual limit. */
const TIMEOUT_MS = 360_000;

test(
  'of 200 orders none is refunded early or twice, where the same script without tare does both',
  async () => {
    const run = scratch().launch(process.execPath, [join(ROOT, 'examples/refund/run.js'), '--json']);
    const { code, stdout, stderr } = await finished(run);
    expect(code, stderr).toBe(0);
    const { tare, loaded, pinned } = JSON.parse(stdout);
    expect(tare).toMatchObject({ kills: 1, early: 0, doubled: 0, unpaid: 0, requestsWithoutStep: 0 });
    // Only a refund that was on its way at the kill is left for a person.
    expect(tare.unfinished).toBeLessThanOrEqual(SERVER_CONCURRENCY);
    expect(tare.refunded).toBeGreaterThanOrEqual(180 - tare.unfinished);
    for (const loss of [loaded.requestsWithoutStep, loaded.early, pinned.early]) expect(loss).toBeGreaterThan(30);
    // How many repeats get through depends on where the kill lands.
    expect(loaded.doubled).toBeGreaterThan(0);
    expect(tare.tokensATurn).toBeLessThan(pinned.tokensATurn);
  },
  TIMEOUT_MS,
);
