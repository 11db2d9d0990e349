import { existsSync } from 'node:fs';
import { messageOf, systemCode, TareError } from '../core/errors.ts';
import { maskText } from '../core/secrets.ts';
import type { Database } from './database.ts';
import { openPostgres } from './postgres.ts';
import { sqlStore } from './sql-store.ts';
import { openSqlite } from './sqlite.ts';
import type { Store } from './store.ts';

export type StoreLocation = { file: string } | { url: string };

/** Opens the database on first use, and again on the next use if that failed. */
function onDemand(open: () => Promise<Database>, name: string): Database {
  let opening: Promise<Database> | undefined;
  let closed = false;

  async function use<Result>(work: (database: Database) => Promise<Result>): Promise<Result> {
    try {
      if (closed) throw new Error('it is closed');
      opening ??= open().catch((error) => {
        opening = undefined;
        throw error;
      });
      return await work(await opening);
    } catch (cause) {
      const reason = maskText(messageOf(cause) || (systemCode(cause) ?? 'no cause was given'));
      throw new TareError('store-failed', `${name} cannot be used: ${reason}`, { cause });
    }
  }

  return {
    query: (statement) => use((database) => database.query(statement)),
    transact: (statements) => use((database) => database.transact(statements)),
    async close() {
      closed = true;
      await (await opening?.catch(() => undefined))?.close();
    },
  };
}

/** Loads no driver and touches no database until it is first used. It never falls back from one kind to the other. */
export function openStore(location: StoreLocation): Store {
  if ('url' in location) {
    const database = onDemand(() => openPostgres(location.url), 'the PostgreSQL store');
    return sqlStore(database, { shared: true, exists: () => true });
  }
  const database = onDemand(() => openSqlite(location.file), `the store ${location.file}`);
  return sqlStore(database, { shared: false, exists: () => existsSync(location.file) });
}
