// The worker of second-thread.ts. It posts each file's events as JSON, which is quicker than a clone of them.
import { parentPort, workerData } from 'node:worker_threads';
import { readerOf } from './readers.ts';
import { readEach } from './reading.ts';
import { newSource } from './records.ts';
import type { FileEvents, WorkerTask } from './second-thread.ts';
import { writeThread } from './thread-writer.ts';

const { host, env, since, files }: WorkerTask = workerData;
const source = newSource(host);
const blank = (): FileEvents => ({
  threads: [],
  events: [],
  counts: Object.assign(source, newSource(host)),
  warnings: [],
});
let found = blank();

await (await readerOf(host)).read({
  env,
  since,
  source,
  servers: async () => [],
  // The main thread has found the files, and warned of those that it could not.
  warn() {},
  open(thread) {
    const index = found.threads.push(thread) - 1;
    return writeThread((event) => found.events.push([index, event]));
  },
  async readApart(_all, read) {
    for (const file of files) {
      await readEach([file], { warn: (message) => found.warnings.push(message) }, read);
      parentPort?.postMessage(JSON.stringify(found));
      found = blank();
    }
  },
});
