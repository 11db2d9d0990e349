import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { formatDuration } from '../../core/amounts.ts';
import { limitConcurrency } from '../../core/concurrency.ts';
import { messageOf } from '../../core/errors.ts';
import { builtEntry } from '../../core/locations.ts';
import type { Selected, Selection } from './select.ts';

/** Five seconds, and one more for each 4 MB. */
const timeLimitMs = ({ text, data = '' }: Selection) => 1000 * (5 + Math.floor((text.length + data.length) / 4e6));

const inTurn = limitConcurrency(2);

/** Runs `select` off the main thread, and stops it where it takes too long or too much. */
export const selectApart = (selection: Selection): Promise<Selected> =>
  inTurn(async () => {
    const resourceLimits = { maxOldGenerationSizeMb: 4096 };
    const worker = new Worker(builtEntry('select'), { workerData: selection, resourceLimits, execArgv: [] });
    const limit = timeLimitMs(selection);
    const signal = AbortSignal.timeout(limit);
    try {
      const [selected] = await once(worker, 'message', { signal });
      return selected;
    } catch (error) {
      const cause = signal.aborted ? `it took over ${formatDuration(limit)}` : messageOf(error);
      return { problem: `The pattern or query was stopped: ${cause}. Try a simpler one.` };
    } finally {
      void worker.terminate();
    }
  });
