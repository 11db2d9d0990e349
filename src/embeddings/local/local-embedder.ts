import { once } from 'node:events';
import { existsSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { limitConcurrency } from '../../core/concurrency.ts';
import { builtEntry } from '../../core/locations.ts';
import type { Embedder, EmbedderOptions, Endpoint, ModelSource } from '../embedder.ts';
import { downloadModel } from './download.ts';
import { habitsOf, TOKENIZER_FILE, WEIGHT_FILES } from './model-files.ts';
import { missingRuntime } from './runtime.ts';

/** A model that runs on a worker thread. The thread holds this process open only while it owes an answer. */
export async function localEmbedder(
  source: Exclude<ModelSource, Endpoint>,
  options: EmbedderOptions,
): Promise<Embedder> {
  const missing = missingRuntime();
  if (missing) throw new Error(missing);
  const folder = 'hub' in source ? await downloadModel(source.hub, source.revision ?? 'main', options) : source.folder;
  if (!existsSync(join(folder, TOKENIZER_FILE))) throw new Error(`${folder} is no folder with a ${TOKENIZER_FILE}`);
  const weights = WEIGHT_FILES.map((file) => join(folder, file)).find(existsSync);
  if (!weights) throw new Error(`${folder} has none of ${WEIGHT_FILES.join(', ')}`);
  const { size, mtimeMs } = statSync(weights);
  const habits = habitsOf(folder, 'hub' in source ? source.hub : basename(folder));

  const { signal } = options;
  signal.throwIfAborted();
  const worker = new Worker(builtEntry('embed'), { workerData: { folder, weights, habits }, execArgv: [] });
  signal.addEventListener('abort', () => void worker.terminate());
  let failure: unknown;
  worker.on('error', (error) => {
    failure = error;
  });
  const inTurn = limitConcurrency(1);

  async function embed(texts: readonly string[]): Promise<Float32Array[]> {
    if (failure) throw failure;
    worker.ref();
    worker.postMessage(texts);
    try {
      const [vectors] = await once(worker, 'message', { signal });
      return vectors;
    } finally {
      worker.unref();
    }
  }

  // The first answer shows that the model has loaded.
  await embed([]);
  return {
    id: `${weights} ${size} ${mtimeMs} ${habits.pooling}`,
    habits,
    batchSize: 2,
    embed: (texts) => inTurn(() => embed(texts)),
  };
}
