import { statSync } from 'node:fs';
import Database from 'libsql';
import { expect, test } from 'vitest';
import { openStore } from '../../src/store/open.ts';
import { readSqlite } from '../../src/store/sqlite.ts';
import { scratch } from '../support/scratch.js';
import { storeContract } from './contract.js';

function execute(file, sql) {
  const db = new Database(file);
  db.exec(sql);
  return db;
}

storeContract(
  () => ({ file: scratch().path('state/state.db') }),
  ({ file }, sql) => execute(file, sql).close(),
);

test('a locked store says so, and works again once the lock is gone', async () => {
  const file = scratch().path('state.db');
  const store = openStore({ file });
  await store.get('a', 'k');
  expect(statSync(file).mode & 0o077).toBe(0);
  const other = execute(file, 'BEGIN IMMEDIATE');
  await expect(store.commit([{ space: 'a', key: 'k', value: 1 }])).rejects.toThrow(
    /state\.db cannot be used: .*locked/,
  );
  other.exec('ROLLBACK');
  expect(await store.commit([{ space: 'a', key: 'k', value: 1 }])).toBeUndefined();
  await store.close();
});

test("another program's database is opened read-only", async () => {
  const world = scratch();
  const file = world.path('their #1?.db');
  execute(file, "CREATE TABLE t (a); INSERT INTO t VALUES ('x')").close();
  const reader = await readSqlite(file);
  expect([...reader.rows('SELECT a FROM t WHERE a = ?', 'x')]).toEqual([{ a: 'x' }]);
  expect(() => [...reader.rows('DELETE FROM t RETURNING a')]).toThrow(/readonly/);
  const text = await readSqlite(world.write('text.db', 'no database, only a long enough line of text'.repeat(9)));
  expect(() => [...text.rows('SELECT * FROM t')]).toThrow(/text\.db: cannot be read as SQLite/);
});
