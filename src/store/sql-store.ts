import { randomUUID } from 'node:crypto';
import { parseJson, stringifyJson } from '../core/json.ts';
import { type Database, type Row, type Statement, sql } from './database.ts';
import type { Change, Store, StoreEntry } from './store.ts';

const NEVER = Number.MAX_SAFE_INTEGER;
const LOG_PAGE = 2000;

// Neither database keeps a NUL or half a surrogate pair in a text, so other people's text is stored as JSON.
const encode = (text: string): string => JSON.stringify(text);
const decode = (stored: unknown): string => JSON.parse(String(stored));

const entryOf = (row: Row): StoreEntry => ({
  key: decode(row.key),
  value: parseJson(String(row.value)),
  version: String(row.version),
  expiresAt: Number(row.expires_at) === NEVER ? undefined : Number(row.expires_at),
});

function removal({ space, key, expect }: Change, now: number): Statement {
  if (expect === undefined) return sql`DELETE FROM tare_entries WHERE space = ${space} AND key = ${encode(key)}`;
  if (expect === 'absent') {
    return sql`SELECT 1 WHERE NOT EXISTS
      (SELECT 1 FROM tare_entries WHERE space = ${space} AND key = ${encode(key)} AND expires_at > ${now})`;
  }
  return sql`DELETE FROM tare_entries
    WHERE space = ${space} AND key = ${encode(key)} AND version = ${expect.version} AND expires_at > ${now} RETURNING 1`;
}

function write({ space, key, value, expiresAt, expect }: Change, now: number): Statement {
  const [json, version, expiry] = [stringifyJson(value), randomUUID(), Math.min(Math.ceil(expiresAt ?? NEVER), NEVER)];
  if (typeof expect === 'object') {
    return sql`UPDATE tare_entries SET value = ${json}, version = ${version}, expires_at = ${expiry}
      WHERE space = ${space} AND key = ${encode(key)} AND version = ${expect.version} AND expires_at > ${now} RETURNING 1`;
  }
  return sql`INSERT INTO tare_entries VALUES (${space}, ${encode(key)}, ${json}, ${version}, ${expiry})
    ON CONFLICT (space, key) DO UPDATE SET value = excluded.value, version = excluded.version, expires_at = excluded.expires_at
    WHERE tare_entries.expires_at <= ${expect === 'absent' ? now : NEVER} RETURNING 1`;
}

/** One order for every transaction, so that two never wait for each other's rows. */
const inLockOrder = (changes: readonly Change[]) =>
  changes.toSorted((a, b) => (`${a.space} ${a.key}` < `${b.space} ${b.key}` ? -1 : 1));

/** The store's logic, the same on either database. */
export function sqlStore({ query, transact, close }: Database, traits: Pick<Store, 'shared' | 'exists'>): Store {
  return {
    ...traits,
    close,

    async get(space, key) {
      const [row] = await query(
        sql`SELECT * FROM tare_entries WHERE space = ${space} AND key = ${encode(key)} AND expires_at > ${Date.now()}`,
      );
      return row && entryOf(row);
    },

    async list(space) {
      const rows = await query(sql`SELECT * FROM tare_entries WHERE space = ${space} AND expires_at > ${Date.now()}`);
      return rows.map(entryOf).sort((a, b) => (a.key < b.key ? -1 : 1));
    },

    async commit(changes) {
      if (changes.length === 0) return undefined;
      const ordered = inLockOrder(changes);
      const statements = ordered.map((change) => ({
        ...(change.value === undefined ? removal : write)(change, Date.now()),
        guard: change.expect !== undefined,
      }));
      return ordered[await transact(statements)];
    },

    async increment(key, expiresAt) {
      const now = Date.now();
      const [row] = await query(sql`INSERT INTO tare_counters VALUES (${encode(key)}, 1, ${Math.ceil(expiresAt)})
        ON CONFLICT (key) DO UPDATE SET
          count = CASE WHEN tare_counters.expires_at > ${now} THEN tare_counters.count + 1 ELSE 1 END,
          expires_at = CASE WHEN tare_counters.expires_at > ${now} THEN tare_counters.expires_at ELSE excluded.expires_at END
        RETURNING count`);
      return Number(row?.count);
    },

    async putDocument({ id, owner, text, expiresAt }, totalBytes) {
      const [body, now] = [encode(text), Date.now()];
      await transact([
        sql`INSERT INTO tare_documents
          VALUES (${encode(id)}, ${encode(owner)}, ${Buffer.byteLength(body)}, ${now}, ${Math.ceil(expiresAt)}, ${body})
          ON CONFLICT (id) DO UPDATE SET stored_at = excluded.stored_at, expires_at = excluded.expires_at`,
      ]);
      await transact([
        sql`DELETE FROM tare_documents WHERE id <> ${encode(id)} AND id IN (SELECT id FROM
          (SELECT id, SUM(bytes) OVER (ORDER BY id = ${encode(id)} DESC, stored_at DESC, id) AS total FROM tare_documents) AS newest
          WHERE total > ${totalBytes})`,
      ]);
    },

    async getDocument(id) {
      const [row] = await query(
        sql`SELECT * FROM tare_documents WHERE id = ${encode(id)} AND expires_at > ${Date.now()}`,
      );
      return row && { id, owner: decode(row.owner), text: decode(row.body), expiresAt: Number(row.expires_at) };
    },

    async appendLog({ id, at, line }) {
      await transact([sql`INSERT INTO tare_log VALUES (${id}, ${at}, ${line}) ON CONFLICT (id) DO NOTHING`]);
    },

    async *readLog(since = 0) {
      for (let [at, id] = [Math.floor(since), '']; ; ) {
        const rows = await query(
          sql`SELECT * FROM tare_log WHERE (at, id) > (${at}, ${id}) ORDER BY at, id LIMIT ${LOG_PAGE}`,
        );
        yield* rows.map(({ line }) => String(line));
        if (rows.length < LOG_PAGE) return;
        [at, id] = [Number(rows.at(-1)?.at), String(rows.at(-1)?.id)];
      }
    },

    async sweep(logBefore = 0) {
      const now = Date.now();
      const removals = [
        sql`DELETE FROM tare_entries WHERE expires_at <= ${now}`,
        sql`DELETE FROM tare_counters WHERE expires_at <= ${now}`,
        sql`DELETE FROM tare_documents WHERE expires_at <= ${now}`,
        sql`DELETE FROM tare_log WHERE at < ${logBefore}`,
      ];
      for (const statement of removals) await transact([statement]);
    },
  };
}
