import { messageOf } from '../../core/errors.ts';

const RETRY_MS = 1000;
const MOST_JOBS = 100_000;

export type Job = () => unknown;

/** Book-keeping that could not be done at once, tried again in order until the disk or the database is back. */
export interface Backlog {
  /** Does a job now, or keeps it where that fails or others are waiting. Never rejects. */
  ensure(job: Job): Promise<void> | undefined;
  /** Does the jobs that wait. Rejects with the fault of the first that still fails. */
  flush(): Promise<void>;
  readonly size: number;
  close(): Promise<void>;
}

export function openBacklog(warn: (message: string) => void): Backlog {
  const jobs: Job[] = [];
  let flushing: Promise<void> | undefined;
  let timer: NodeJS.Timeout | undefined;

  async function drain(): Promise<void> {
    for (let job = jobs[0]; job; job = jobs[0]) {
      await job();
      jobs.shift();
    }
    clearInterval(timer);
    timer = undefined;
  }

  function flush(): Promise<void> {
    flushing ??= drain().finally(() => {
      flushing = undefined;
    });
    return flushing;
  }

  function keep(job: Job, error?: unknown): undefined {
    if (jobs.length === 0) warn(`${messageOf(error)}. Writes are refused until it works again.`);
    if (jobs.length === MOST_JOBS - 1) warn(`${MOST_JOBS} records wait to be written; later reads go unlogged.`);
    if (jobs.length < MOST_JOBS) jobs.push(job);
    timer ??= setInterval(() => flush().catch(() => {}), RETRY_MS).unref();
  }

  return {
    flush,
    get size() {
      return jobs.length;
    },
    ensure(job) {
      if (jobs.length > 0) return keep(job);
      try {
        const done = job();
        return done instanceof Promise ? done.then(undefined, (error) => keep(job, error)) : undefined;
      } catch (error) {
        return keep(job, error);
      }
    },
    async close() {
      await flush().catch((error) => warn(`${jobs.length} records were not written: ${messageOf(error)}`));
      clearInterval(timer);
    },
  };
}
