import { messageOf } from '../../core/errors.ts';
import type { Change, Store } from '../../store/store.ts';
import { type Job, openBacklog } from './backlog.ts';
import { type LogEntry, storeLog } from './call-log.ts';
import { fileLog } from './file-log.ts';
import { openIntents } from './intents.ts';
import { loadObserver } from './telemetry.ts';

/** The record of all calls: one line each, and no write without one. */
export interface Journal {
  /** The change to commit before a write is sent. Rejects where its line could not be kept. */
  intend(entry: LogEntry, heldUntil?: number): Promise<Change>;
  /** Writes a call's line now, or as soon as that can be done, and then drops its intent. Never rejects. */
  record(entry: LogEntry, options?: { intended?: boolean; carrier?: object }): Promise<void> | undefined;
  /** Does other book-keeping now, or as soon as that can be done. Never rejects. */
  ensure(job: Job): Promise<void> | undefined;
  /** Logs the writes of processes that are gone, and drops what has expired. Never rejects. */
  tidy(keepLogMs: number | undefined): Promise<void>;
  close(): Promise<void>;
}

export interface JournalOptions {
  store: Store;
  /** Without a file, the lines go to the store. */
  file?: string;
  warn(message: string): void;
}

export async function openJournal({ store, file, warn }: JournalOptions): Promise<Journal> {
  const log = file === undefined ? storeLog(store) : fileLog(file);
  const [backlog, intents, observe] = [openBacklog(warn), openIntents(store), await loadObserver()];

  return {
    ensure: backlog.ensure,

    async intend(entry, heldUntil) {
      if (backlog.size > 0) await backlog.flush();
      log.check();
      return intents.record(entry, heldUntil);
    },

    record(entry, options) {
      observe?.(entry, options?.carrier);
      const written = backlog.ensure(() => log.append(entry));
      if (!options?.intended) return written;
      // The backlog keeps its order, so the intent outlives a line that had to wait.
      const drop = () => backlog.ensure(() => intents.remove(entry.id));
      return written ? written.then(drop) : drop();
    },

    async tidy(keepLogMs) {
      try {
        if (keepLogMs !== undefined) await log.trim(Date.now() - keepLogMs);
        if (!store.exists()) return;
        await intents.recover(log);
        await store.sweep();
      } catch (error) {
        warn(`old state was not tidied: ${messageOf(error)}`);
      }
    },

    async close() {
      await backlog.close();
      intents.close();
      log.close();
    },
  };
}
