// The ledger's SQLite file. Each transcript is written in one transaction, so a kill or a full disk leaves whole ones.
import { closeSync, existsSync, mkdirSync, openSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isObject } from '../../../core/json.ts';
import { type Env, tareHome } from '../../../core/locations.ts';
import { connect } from '../../../store/sqlite.ts';
import { deflated } from './chunk.ts';
import type { Content, Entry, Recorded } from './entry.ts';

/** Version 1 has the same tables. Its chunks are all deflated, with no rows and no checksums, so it is read as it is. */
const VERSION = 2;
const LOCK_WAIT_MS = 10_000;
/** Each page is a system call, and most rows are larger than SQLite's usual page. */
const PAGE_BYTES = 16_384;

const SCHEMA = `
  CREATE TABLE IF NOT EXISTS transcripts (
    id TEXT PRIMARY KEY, host TEXT NOT NULL, folder TEXT NOT NULL, path TEXT NOT NULL,
    stamp TEXT, read_at INTEGER NOT NULL, summary TEXT NOT NULL, labels TEXT, bookmark TEXT
  );
  CREATE TABLE IF NOT EXISTS chunks (transcript TEXT NOT NULL, thread INTEGER NOT NULL, events BLOB NOT NULL);
  CREATE INDEX IF NOT EXISTS chunks_of_transcript ON chunks (transcript);
  CREATE TABLE IF NOT EXISTS sums (
    key TEXT PRIMARY KEY, batch TEXT NOT NULL, transcripts TEXT NOT NULL, checksum INTEGER NOT NULL, state BLOB NOT NULL
  );
  CREATE INDEX IF NOT EXISTS sums_of_batch ON sums (batch);
  PRAGMA user_version = ${VERSION}`;

const IN_LIST = 'IN (SELECT value FROM json_each(?))';

/** What a batch of transcripts adds up to. It is only a cache, and goes when one of them changes or is gone. */
export interface StoredSums {
  key: string;
  batch: string;
  /** How many sums of this batch stay, the newest first. */
  kept: number;
  transcripts: string[];
  checksum: number;
  state: Uint8Array;
}

const bytesOf = (value: unknown) =>
  value instanceof ArrayBuffer || value instanceof Uint8Array ? new Uint8Array(value) : new Uint8Array();

const jsonOf = (value: unknown) => JSON.parse(new TextDecoder().decode(bytesOf(value)));

/** Every method throws SQLite's own error, and a reading also throws where what it finds is damaged. */
export interface LedgerDatabase {
  entries(): Entry[];
  content(id: string): Content;
  /** `readAt` is when the transcripts were listed. What another run has read since then stays. */
  save(recorded: readonly Recorded[], readAt: number): void;
  /** Drops the labels of transcripts that are gone, and deflates their events, which now stay for years. */
  markGone(ids: readonly string[]): void;
  remove(ids: readonly string[]): void;
  sums(key: string): Pick<StoredSums, 'checksum' | 'state'> | undefined;
  /** Stores none if another run has written since the last snapshot, since they may hold a label that it has dropped. */
  saveSums(sums: readonly StoredSums[]): void;
  /** No other run writes while `read` runs. */
  inSnapshot<Result>(read: () => Result): Result;
  /** Reads the whole file, and throws if its structure is damaged. */
  check(): void;
  /** Gives the space of what was removed back. */
  shrink(): void;
  close(): void;
}

export const ledgerFile = (env: Env): string => join(tareHome(env), 'ledger.db');

export async function openLedgerDatabase(file: string): Promise<LedgerDatabase> {
  if (!existsSync(file)) {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    closeSync(openSync(file, 'a', 0o600));
  }
  const db = await connect(file);
  const rows = (sql: string, ...values: unknown[]) => db.prepare(sql).all(values).filter(isObject);
  const run = (sql: string, ...values: unknown[]) => db.prepare(sql).run(values);

  function inTransaction<Result>(kind: 'DEFERRED' | 'IMMEDIATE', work: () => Result): Result {
    db.exec(`BEGIN ${kind}`);
    try {
      const result = work();
      // A reading has nothing to commit, and could not if it had met damage.
      if (kind === 'IMMEDIATE') db.exec('COMMIT');
      return result;
    } finally {
      if (db.inTransaction) db.exec('ROLLBACK');
    }
  }

  const changed = new Set<string>();

  /** Their stored sums go, and their entries are read again. */
  function noteChange(ids: readonly string[]): void {
    for (const id of ids) changed.add(id);
    const ofTranscripts = `SELECT sums.key FROM sums, json_each(transcripts) WHERE value ${IN_LIST}`;
    run(`DELETE FROM sums WHERE key IN (${ofTranscripts})`, JSON.stringify(ids));
  }

  function forEachId(ids: readonly string[], change: (id: string) => void): void {
    if (ids.length === 0) return;
    inTransaction('IMMEDIATE', () => {
      for (const id of ids) change(id);
      noteChange(ids);
    });
  }

  function markGone(id: string): void {
    run('UPDATE transcripts SET stamp = NULL, labels = NULL, bookmark = NULL WHERE id = ?', id);
    for (const { rowid, events } of rows('SELECT rowid, events FROM chunks WHERE transcript = ?', id))
      run('UPDATE chunks SET events = ? WHERE rowid = ?', deflated(bytesOf(events)), rowid);
  }

  function remove(id: string): void {
    run('DELETE FROM chunks WHERE transcript = ?', id);
    run('DELETE FROM transcripts WHERE id = ?', id);
  }

  let version: number;
  try {
    // The rollback journal stays: unlike a write-ahead log it keeps no deleted label, and a read needs no space.
    db.exec(`PRAGMA busy_timeout = ${LOCK_WAIT_MS}; PRAGMA secure_delete = ON`);
    version = Number(rows('PRAGMA user_version')[0]?.user_version);
    if (version > VERSION) throw new Error(`a newer tare wrote it, as version ${version}`);
    if (version === 0) {
      db.exec(`PRAGMA page_size = ${PAGE_BYTES}`);
      inTransaction('IMMEDIATE', () => db.exec(SCHEMA));
    }
  } catch (error) {
    db.close();
    throw error;
  }
  // Text is read as bytes, since libsql ends the process at text that is no UTF-8.
  const restOf = db.prepare(`SELECT CAST(json_object(
    'labels', json(labels), 'bookmark', bookmark, 'checksums', summary -> 'checksums'
  ) AS BLOB) AS json FROM transcripts WHERE id = ?`);
  const chunksOf = db.prepare('SELECT thread, events FROM chunks WHERE transcript = ? ORDER BY rowid');
  const sumsOf = db.prepare('SELECT checksum, state FROM sums WHERE key = ?');
  const othersWrites = () => rows('PRAGMA data_version')[0]?.data_version;
  let writesAtSnapshot: unknown;

  function content(id: string): Content {
    const [row] = restOf.all([id]).filter(isObject);
    const { labels, bookmark, checksums } = row ? jsonOf(row.json) : { checksums: [] };
    const chunks = chunksOf.all([id]).filter(isObject);
    if (checksums && checksums.length !== chunks.length) throw new Error('an index is damaged');
    return {
      labels: labels ?? [],
      bookmark: bookmark ?? undefined,
      chunks: chunks.map(({ thread, events }, i) => ({
        thread: Number(thread),
        events: bytesOf(events),
        checksum: checksums?.[i] ?? undefined,
      })),
    };
  }

  function readEntries(where = '', ...values: string[]): Entry[] {
    const [row] = rows(
      `SELECT CAST(json_group_array(json_object(
        'id', id, 'host', host, 'folder', folder, 'path', path, 'stamp', stamp, 'summary', json(summary)
      )) AS BLOB) AS json FROM transcripts ${where}`,
      ...values,
    );
    const found: Entry[] = jsonOf(row?.json);
    for (const entry of found) entry.stamp ??= undefined;
    return found;
  }

  let last: { entries: Entry[]; writes: unknown } | undefined;

  /** Unless another run has written, only what this one changed is read again. */
  function entries(): Entry[] {
    const writes = othersWrites();
    const kept = last && last.writes === writes && last.entries.filter(({ id }) => !changed.has(id));
    last = {
      entries: kept ? [...kept, ...readEntries(`WHERE id ${IN_LIST}`, JSON.stringify([...changed]))] : readEntries(),
      writes,
    };
    return last.entries;
  }

  return {
    entries,
    content: (id) => (db.inTransaction ? content(id) : inTransaction('DEFERRED', () => content(id))),
    save: (recorded, readAt) =>
      inTransaction('IMMEDIATE', () => {
        if (version < VERSION) db.exec(`PRAGMA user_version = ${VERSION}`);
        // A time in the future comes from a clock that was set back, and from no other run.
        const upsert = db.prepare(`INSERT OR REPLACE INTO transcripts SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9
          WHERE NOT EXISTS (SELECT 1 FROM transcripts WHERE id = ?1 AND read_at > ?6 AND read_at <= ?10)`);
        const clear = db.prepare('DELETE FROM chunks WHERE transcript = ?');
        const add = db.prepare('INSERT INTO chunks VALUES (?, ?, ?)');
        for (const { entry, content } of recorded) {
          const { id, host, folder, path, stamp, summary } = entry;
          const checksums = content.chunks.map(({ checksum }) => checksum);
          const texts = [
            JSON.stringify({ ...summary, checksums }),
            JSON.stringify(content.labels),
            content.bookmark ?? null,
          ];
          if (upsert.run([id, host, folder, path, stamp ?? null, readAt, ...texts, Date.now()]).changes === 0) continue;
          clear.run([id]);
          for (const { thread, events } of content.chunks) add.run([id, thread, events]);
        }
        noteChange(recorded.map(({ entry }) => entry.id));
      }),
    markGone: (ids) => forEachId(ids, markGone),
    remove: (ids) => forEachId(ids, remove),
    sums(key) {
      const [row] = sumsOf.all([key]).filter(isObject);
      return row && { checksum: Number(row.checksum), state: bytesOf(row.state) };
    },
    saveSums: (sums) =>
      inTransaction('IMMEDIATE', () => {
        if (othersWrites() !== writesAtSnapshot) return;
        const add = db.prepare('INSERT OR REPLACE INTO sums VALUES (?, ?, ?, ?, ?)');
        const dropOldest = db.prepare(`DELETE FROM sums WHERE rowid IN
          (SELECT rowid FROM sums WHERE batch = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)`);
        for (const { key, batch, kept, transcripts, checksum, state } of sums) {
          add.run([key, batch, JSON.stringify(transcripts), checksum, state]);
          dropOldest.run([batch, kept]);
        }
      }),
    inSnapshot: (read) =>
      inTransaction('DEFERRED', () => {
        writesAtSnapshot = othersWrites();
        return read();
      }),
    check() {
      if (rows('PRAGMA integrity_check(1)')[0]?.integrity_check !== 'ok') throw new Error('it is damaged');
    },
    shrink: () => void db.exec('VACUUM'),
    close: () => void db.close(),
  };
}
