// Parsing takes most of the time, so a worker parses some of the files, and their events are replayed here in order.
import { on } from 'node:events';
import { availableParallelism } from 'node:os';
import { builtEntry } from '../../core/locations.ts';
import type { Thread, ThreadEvent, TranscriptSource } from './events.ts';
import type { TranscriptFile } from './files.ts';
import { type Reading, readEach } from './reading.ts';

/** Under this, starting a worker takes longer than it saves. */
const LEAST_BYTES = 40e6;
/** A file's events travel whole, so a larger one is streamed here. */
const LARGEST_FILE = 100e6;
/** This thread also adds everything up. */
const WORKERS_SHARE = 0.6;

export type OpenedThread = Pick<Thread, 'subagent' | 'continued'>;

export interface WorkerTask extends Pick<Reading, 'env' | 'since'> {
  host: string;
  files: TranscriptFile[];
}

/** What the worker made of one file. Each event stands with the index of its thread. */
export interface FileEvents {
  threads: OpenedThread[];
  events: [number, ThreadEvent][];
  counts: Omit<TranscriptSource, 'name'>;
  warnings: string[];
}

interface Replaying extends Omit<WorkerTask, 'files'>, Pick<Reading, 'source' | 'warn'> {
  listen(thread: OpenedThread): (event: ThreadEvent) => void;
}

function workersFiles(files: readonly TranscriptFile[]): TranscriptFile[] {
  const total = files.reduce((sum, { bytes }) => sum + bytes, 0);
  if (total < LEAST_BYTES || availableParallelism() < 2) return [];
  let [seen, given] = [0, 0];
  return files.filter(({ bytes }) => {
    seen += bytes;
    const isGiven = bytes <= LARGEST_FILE && given + bytes <= WORKERS_SHARE * seen;
    if (isGiven) given += bytes;
    return isGiven;
  });
}

function replay({ threads, events, counts, warnings }: FileEvents, { listen, source, warn }: Replaying): void {
  const listeners = threads.map(listen);
  for (const [thread, event] of events) listeners[thread]?.(event);
  for (const field of ['files', 'read', 'ignored', 'skipped'] as const) source[field] += counts[field];
  for (const warning of warnings) warn(warning);
}

export async function readOnTwoThreads(
  files: readonly TranscriptFile[],
  read: (file: TranscriptFile) => void,
  replaying: Replaying,
): Promise<void> {
  const given = new Set(workersFiles(files));
  if (given.size === 0) return readEach(files, replaying, read);
  const { Worker } = await import('node:worker_threads');
  const { host, env, since } = replaying;
  const workerData: WorkerTask = { host, env: { ...env }, since, files: [...given] };
  const worker = new Worker(builtEntry('read-transcripts'), { workerData, execArgv: [] });
  const messages = on(worker, 'message');
  try {
    await readEach(files, replaying, async (file) =>
      given.has(file) ? replay(JSON.parse((await messages.next()).value[0]), replaying) : read(file),
    );
  } finally {
    await worker.terminate();
  }
}
