// The ledger as one run sees it: the database, under whatever this run has read and could not store.
import { existsSync } from 'node:fs';
import { messageOf, systemCode } from '../../../core/errors.ts';
import { describeFileFault } from '../../../core/files.ts';
import { type LedgerDatabase, openLedgerDatabase, type StoredSums } from './database.ts';
import type { Content, Entry, Recorded } from './entry.ts';

/** A fault in opening or writing is told once, and stops nothing. A reading throws where it meets damage. */
export interface Ledger {
  entries(): Entry[];
  content(id: string): Content;
  add(recorded: Recorded): Promise<void>;
  /** Stores what was added, drops the labels of the transcripts that are `gone`, and the entries that are `removed`. */
  settle(ids: { gone: readonly string[]; removed: readonly string[] }): void;
  sums: LedgerDatabase['sums'];
  saveSums(sums: readonly StoredSums[]): void;
  /** No other run changes the ledger while `read` runs. */
  inSnapshot<Result>(read: () => Result): Result;
  close(): void;
}

/** Each commit waits for the disk, and a kill loses only the reading since the last. */
const BYTES_IN_COMMIT = 2_000_000;

const MOVE_AWAY = ' Move the file away to begin a new one.';
const isMalformed = (error: unknown) => /malformed|not a database/.test(messageOf(error));

const doneWithout = (file: string | undefined, error: unknown, isDamaged: boolean): string =>
  `the ledger ${file} cannot be read (${describeFileFault(error)}), so only transcripts that still exist count, and nothing new is kept.${isDamaged ? MOVE_AWAY : ''}`;

/** The warning for a run that failed with the ledger, and not without it. A lock or a fault of the disk may pass. */
export const failedReading = (file: string, error: unknown): string =>
  doneWithout(file, error, isMalformed(error) || !/^(?:SQLITE|E[A-Z]+$)/.test(systemCode(error) ?? ''));

/** With no file, the ledger lasts for this run alone. */
export async function openLedger(file: string | undefined, warn: (message: string) => void): Promise<Ledger> {
  const startedAt = Date.now();
  const unsaved = new Map<string, Recorded>();
  const [gone, removed] = [new Set<string>(), new Set<string>()];
  let unsavedBytes = 0;
  let db: LedgerDatabase | undefined;
  let isWritable = true;
  let toOpen = file;

  async function open(): Promise<void> {
    const path = toOpen;
    toOpen = undefined;
    try {
      if (path !== undefined) db = await openLedgerDatabase(path);
    } catch (error) {
      warn(doneWithout(file, error, isMalformed(error)));
    }
  }

  // It is made only once there is something to keep.
  if (file !== undefined && existsSync(file)) await open();

  function write(change: (database: LedgerDatabase) => void): void {
    if (!db || !isWritable) return;
    try {
      change(db);
    } catch (error) {
      isWritable = false;
      warn(
        `the ledger ${file} cannot be written (${messageOf(error)}). This report is whole, but what is new in it is not kept.${isMalformed(error) ? MOVE_AWAY : ''}`,
      );
    }
  }

  function save(database: LedgerDatabase): void {
    if (unsaved.size > 0) database.save([...unsaved.values()], startedAt);
    unsaved.clear();
    unsavedBytes = 0;
  }

  return {
    entries() {
      const stored = (db?.entries() ?? []).filter(({ id }) => !unsaved.has(id) && !removed.has(id));
      const added = [...unsaved.values()].map(({ entry }) => entry);
      return [...stored.map((entry) => (gone.has(entry.id) ? { ...entry, stamp: undefined } : entry)), ...added];
    },
    content(id) {
      const content = unsaved.get(id)?.content ?? db?.content(id) ?? { chunks: [], labels: [] };
      return gone.has(id) ? { chunks: content.chunks, labels: [] } : content;
    },
    async add(recorded) {
      await open();
      unsaved.set(recorded.entry.id, recorded);
      for (const { events } of recorded.content.chunks) unsavedBytes += events.length;
      if (unsavedBytes > BYTES_IN_COMMIT) write(save);
    },
    settle(ids) {
      for (const id of ids.gone) gone.add(id);
      for (const id of ids.removed) removed.add(id);
      // In this order, so that a moved file's old entry goes only once its new one is stored.
      write((database) => {
        save(database);
        database.markGone(ids.gone);
        database.remove(ids.removed);
      });
    },
    sums(key) {
      try {
        return db?.sums(key);
      } catch {
        // They are added up again.
        return undefined;
      }
    },
    saveSums(sums) {
      try {
        if (isWritable && sums.length > 0) db?.saveSums(sums);
      } catch {
        // Nothing is lost but time.
      }
    },
    inSnapshot: (read) => (db ? db.inSnapshot(read) : read()),
    close: () => db?.close(),
  };
}
