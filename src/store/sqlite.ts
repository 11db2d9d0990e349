import { closeSync, existsSync, mkdirSync, openSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import type Libsql from 'libsql';
import { messageOf, TareError } from '../core/errors.ts';
import { isObject } from '../core/json.ts';
import { loadNow } from '../core/load-now.ts';
import type { Database, Row, Statement } from './database.ts';
import { CREATE_VERSION_TABLE, migrationsFrom, READ_VERSION } from './migrations.ts';

const LOCK_WAIT_MS = 5000;
const FIRST_WRITE_MS = 10;

export const connect = async (file: string): Promise<Libsql.Database> => new (loadNow<typeof Libsql>('libsql'))(file);

/** Waits for another process's lock between tries, since SQLite's own wait would stop the event loop. */
async function whenUnlocked<Result>(work: () => Result): Promise<Result> {
  const deadline = Date.now() + LOCK_WAIT_MS;
  for (let pause = 1; ; pause = Math.min(2 * pause, 50)) {
    try {
      return work();
    } catch (error) {
      if (!/database (table )?is locked/.test(messageOf(error)) || Date.now() > deadline) throw error;
    }
    await sleep(pause * (0.5 + Math.random()));
  }
}

/** Commits where `work` gives true. */
function inTransaction(db: Libsql.Database, work: () => boolean): void {
  db.exec('BEGIN IMMEDIATE');
  try {
    if (work()) db.exec('COMMIT');
  } finally {
    if (db.inTransaction) db.exec('ROLLBACK');
  }
}

function migrate(db: Libsql.Database): void {
  const pending = () => {
    const [row] = db.prepare(READ_VERSION).all();
    return migrationsFrom(isObject(row) ? Number(row.version) : 0);
  };
  db.exec(CREATE_VERSION_TABLE);
  if (pending().length === 0) return;
  db.exec('PRAGMA journal_mode = WAL');
  inTransaction(db, () => {
    for (const step of pending()) db.exec(step);
    return true;
  });
}

/** A file that was made empty has not been written since. One that was cut to nothing has. */
function wasEmptied(file: string): boolean {
  const stats = statSync(file, { throwIfNoEntry: false });
  return stats?.size === 0 && stats.birthtimeMs > 0 && stats.mtimeMs - stats.birthtimeMs > FIRST_WRITE_MS;
}

export async function openSqlite(file: string): Promise<Database> {
  // The second look lets another process finish its first write.
  if (wasEmptied(file) && (await sleep(FIRST_WRITE_MS, true)) && wasEmptied(file)) {
    throw new Error(
      'its file was cut to 0 bytes, so its runs and `once` keys are gone. Restore it, or delete it to start anew',
    );
  }
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  // Made here for its mode, and never opened again: closing any handle drops this process's locks on a file.
  if (!statSync(file, { throwIfNoEntry: false })) closeSync(openSync(file, 'a', 0o600));
  const db = await connect(file);
  try {
    await whenUnlocked(() => migrate(db));
  } catch (error) {
    db.close();
    throw error;
  }

  const prepared = new Map<string, Libsql.Statement>();
  function run({ sql, values }: Statement): Row[] {
    const statement = prepared.get(sql) ?? db.prepare(sql.replace(/\$\d+/g, '?'));
    // A statement that failed is not reset, so only one that succeeded is kept.
    prepared.delete(sql);
    const rows = statement.all([...values]).filter(isObject);
    prepared.set(sql, statement);
    return rows;
  }

  let synchronous = '';
  function transact(statements: readonly Statement[]): number {
    // A claim must outlast a power cut. For the rest, outlasting the process is enough, and much quicker.
    const wanted = statements.some(({ guard }) => guard) ? 'FULL' : 'NORMAL';
    if (wanted !== synchronous) db.exec(`PRAGMA synchronous = ${wanted}`);
    synchronous = wanted;
    let failed = -1;
    inTransaction(db, () => {
      failed = statements.findIndex((statement) => run(statement).length === 0 && statement.guard);
      return failed === -1;
    });
    return failed;
  }

  return {
    query: (statement) => whenUnlocked(() => run(statement)),
    transact: (statements) => whenUnlocked(() => transact(statements)),
    close: async () => void db.close(),
  };
}

export interface SqliteReader {
  rows(sql: string, ...values: (string | number)[]): Iterable<Row>;
  close(): void;
}

/** A reader makes files beside a database that nobody has open. A read-only sandbox forbids that, so there it is read as it lies. */
async function connectToRead(path: string): Promise<Libsql.Database> {
  const address = `${pathToFileURL(path).href}?mode=ro`;
  const db = await connect(address);
  if (existsSync(`${path}-wal`)) return db;
  try {
    db.exec('PRAGMA schema_version');
    return db;
  } catch (error) {
    if (!/unable to open|readonly database/.test(messageOf(error))) return db;
    db.close();
    return connect(`${address}&immutable=1`);
  }
}

/** Opens another program's database, read-only. Its faults are `bad-input`. */
export async function readSqlite(path: string): Promise<SqliteReader> {
  const fault = (cause: unknown) =>
    new TareError('bad-input', `cannot be read as SQLite: ${messageOf(cause)}`, { path, cause });
  const db = await connectToRead(path).catch((cause) => Promise.reject(fault(cause)));
  return {
    *rows(sql, ...values) {
      try {
        db.exec(`PRAGMA busy_timeout = ${LOCK_WAIT_MS}`);
        for (const row of db.prepare(sql).iterate(values)) if (isObject(row)) yield row;
      } catch (cause) {
        throw fault(cause);
      }
    },
    close: () => void db.close(),
  };
}
