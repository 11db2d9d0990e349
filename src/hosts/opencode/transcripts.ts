import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { sumBy } from '../../core/amounts.ts';
import { groupBy } from '../../core/group-by.ts';
import { type Env, homeFolder } from '../../core/locations.ts';
import type { SqliteReader } from '../../store/sqlite.ts';
import { amountOf, stringOf } from '../transcripts/fields.ts';
import { filesUnder, foldersIn, type TranscriptFile } from '../transcripts/files.ts';
import { type Reading, readEach, type TranscriptReader } from '../transcripts/reading.ts';
import { visitDocument, visitRecord } from '../transcripts/records.ts';
import { addPart, eventsOf, type Message, messageOf } from './transcript-messages.ts';

interface Session {
  id: string;
  /** The conversation that it is a subagent of. */
  parent?: string;
  createdAt: number;
  updatedAt?: number;
  directory?: string;
  version?: string;
}

function writeSession(session: Session, messages: Iterable<Message>, reading: Reading): void {
  const { id, parent, createdAt, directory, version } = session;
  const thread = reading.open({ subagent: parent !== undefined, forkedAt: createdAt || undefined });
  for (const message of [...messages].sort((a, b) => a.at - b.at)) {
    for (const event of eventsOf(message, parent ?? id)) {
      if (event.kind === 'turn') {
        event.project ??= directory;
        event.version = version;
        // A fork copies messages under new ids, but keeps their times.
        event.fingerprint = `${event.at} ${Object.values(event.tokens)}`;
        if (event.at < createdAt) event.inherited = 'surely';
      }
      thread.add(event);
    }
  }
}

const tablesOf = (db: SqliteReader): Set<string> =>
  new Set([...db.rows("SELECT name FROM sqlite_master WHERE type = 'table'")].map(({ name }) => String(name)));

export function sessionsOf(db: SqliteReader, tables: ReadonlySet<string>): Map<string, Session> {
  const sessions = new Map<string, Session>();
  for (const table of ['session', 'session_v2'].filter((name) => tables.has(name))) {
    for (const { id, parent_id, time_created, time_updated, directory, version } of db.rows(
      `SELECT * FROM ${table} ORDER BY rowid`,
    )) {
      const parent = stringOf(parent_id);
      sessions.set(String(id), {
        id: String(id),
        parent: sessions.get(parent ?? '')?.parent ?? parent,
        createdAt: amountOf(time_created),
        updatedAt: amountOf(time_updated),
        directory: stringOf(directory),
        version: stringOf(version),
      });
    }
  }
  for (const table of ['message', 'session_message'].filter((name) => tables.has(name))) {
    for (const row of db.rows(`SELECT DISTINCT session_id FROM ${table}`)) {
      const id = String(row.session_id);
      if (!sessions.has(id)) sessions.set(id, { id, createdAt: 0 });
    }
  }
  return sessions;
}

function readSession(db: SqliteReader, tables: ReadonlySet<string>, session: Session, reading: Reading): void {
  const rowsOf = (table: string) =>
    tables.has(table) ? db.rows(`SELECT * FROM ${table} WHERE session_id = ? ORDER BY rowid`, session.id) : [];
  const messages = new Map<string, Message>();
  // Version 2 copies the conversations of version 1 under the same ids, and either may go on with them.
  for (const table of ['message', 'session_message']) {
    const times = new Set([...messages.values()].map(({ at }) => at));
    for (const { id, type, time_created, data } of rowsOf(table)) {
      visitRecord(String(data), reading.source, (whole) => {
        const message = messageOf(String(id), { role: stringOf(type), ...whole }, amountOf(time_created));
        if (messages.has(message.id) || times.has(message.at)) return 'ignored';
        messages.set(message.id, message);
        return message.isCounted ? 'read' : 'skipped';
      });
    }
  }
  for (const { message_id, data } of rowsOf('part')) {
    const message = messages.get(String(message_id));
    if (message) visitRecord(String(data), reading.source, (part) => addPart(message, part));
  }
  writeSession(session, messages.values(), reading);
}

/** By session: when its rows last changed, and how many there are. A table that has no such time gives their size. */
function changesOf(db: SqliteReader, tables: ReadonlySet<string>): Map<string, { modifiedAt: number; bytes: number }> {
  const changes = new Map<string, { modifiedAt: number; bytes: number }>();
  for (const table of ['message', 'session_message', 'part'].filter((name) => tables.has(name))) {
    const isTimed = [...db.rows(`PRAGMA table_info(${table})`)].some(({ name }) => name === 'time_updated');
    const measures = isTimed ? 'max(time_updated) AS time, count(*) AS size' : 'sum(length(data)) AS size';
    for (const { session_id, time, size } of db.rows(`SELECT session_id, ${measures} FROM ${table} GROUP BY 1`)) {
      const { modifiedAt = 0, bytes = 0 } = changes.get(String(session_id)) ?? {};
      changes.set(String(session_id), {
        modifiedAt: Math.max(modifiedAt, amountOf(time)),
        bytes: bytes + amountOf(size),
      });
    }
  }
  return changes;
}

export async function inDatabase<Result>(
  path: string,
  use: (db: SqliteReader, tables: ReadonlySet<string>) => Result | Promise<Result>,
): Promise<Result> {
  const db = await (await import('../../store/sqlite.ts')).readSqlite(path);
  try {
    return await use(db, tablesOf(db));
  } finally {
    db.close();
  }
}

function readDatabase(path: string, reading: Reading): Promise<void> {
  return inDatabase(path, async (db, tables) => {
    const changes = changesOf(db, tables);
    const transcripts = [...sessionsOf(db, tables).values()].map((session) => {
      const { modifiedAt = 0, bytes = 0 } = changes.get(session.id) ?? {};
      return { path, part: session.id, modifiedAt, bytes, session };
    });
    await reading.readApart(transcripts, ({ session }) => readSession(db, tables, session, reading));
  });
}

/** Before its database, OpenCode kept a folder for each conversation's messages and one for each message's parts. */
function readStorage(storage: string, reading: Reading): Promise<void> {
  const { source, warn } = reading;
  const folders = groupBy(filesUnder([join(storage, 'message')], /\.json$/, warn), ({ path }) => dirname(path));
  const transcripts = [...folders].map(([path, files]) => ({
    path,
    files,
    modifiedAt: files.reduce((latest, { modifiedAt }) => Math.max(latest, modifiedAt), 0),
    bytes: sumBy(files, ({ bytes }) => bytes),
  }));
  return reading.readApart(transcripts, async ({ path: folder, files }) => {
    const messages: Message[] = [];
    await readEach(files, reading, ({ path, modifiedAt }) =>
      visitDocument(path, source, (whole) => {
        const message = messageOf(stringOf(whole.id) ?? basename(path, '.json'), whole, modifiedAt);
        messages.push(message);
        return message.isCounted ? 'read' : 'skipped';
      }),
    );
    for (const message of messages) {
      const parts = filesUnder([join(storage, 'part', basename(message.id))], /\.json$/, warn);
      await readEach(parts, reading, ({ path }) => visitDocument(path, source, (part) => addPart(message, part)));
    }
    writeSession({ id: basename(folder), createdAt: 0 }, messages, reading);
  });
}

const dataFolder = (env: Env) => join(env.XDG_DATA_HOME || join(homeFolder(env), '.local', 'share'), 'opencode');

/** `OPENCODE_DB` names a file, by its whole path or within the data folder. */
const namedDatabase = (env: Env): string | undefined =>
  env.OPENCODE_DB && env.OPENCODE_DB !== ':memory:' ? resolve(dataFolder(env), env.OPENCODE_DB) : undefined;

export const dataFolders = (env: Env) => foldersIn(env.OPENCODE_DATA_DIR, [dataFolder(env)]);

/** The database that the variable names, and those in the data folders, which hold the history from before it was set. */
export function openCodeDatabases(env: Env, warn: (message: string) => void): TranscriptFile[] {
  const named = namedDatabase(env);
  const usual = filesUnder(dataFolders(env), /^opencode(?:-.+)?\.db$/, warn, 0);
  if (named === undefined || !existsSync(named)) return usual;
  const path = realpathSync(named);
  return [{ path, depth: 0, modifiedAt: 0, bytes: 0 }, ...usual.filter((file) => file.path !== path)];
}

/** The version that made the latest conversation. */
export async function lastWriter(env: Env): Promise<string | undefined> {
  const sessions: Session[] = [];
  const quietly = { warn() {} };
  await readEach(openCodeDatabases(env, quietly.warn), quietly, ({ path }) =>
    inDatabase(path, (db, tables) => {
      for (const table of ['session', 'session_v2'].filter((name) => tables.has(name))) {
        for (const row of db.rows(`SELECT * FROM ${table} ORDER BY rowid DESC LIMIT 1`))
          sessions.push({ id: String(row.id), createdAt: amountOf(row.time_created), version: stringOf(row.version) });
      }
    }),
  );
  return sessions.sort((a, b) => b.createdAt - a.createdAt)[0]?.version?.match(/^\d+\.\d+\S*/)?.[0];
}

/** Seen on 1.19.5 and 2.2.5. */
export const openCodeTranscripts: TranscriptReader = {
  cutsAt: 51_200,
  folders: (env) => [...dataFolders(env), namedDatabase(env) ?? []].flat(),
  async read(reading) {
    await readEach(openCodeDatabases(reading.env, reading.warn), reading, ({ path }) => readDatabase(path, reading));
    for (const folder of dataFolders(reading.env)) await readStorage(join(folder, 'storage'), reading);
  },
};

/** The folders that its conversations ran in. */
export async function projectsOpened(env: Env): Promise<string[]> {
  const sessions = await Promise.all(
    openCodeDatabases(env, () => {}).map(({ path }) => inDatabase(path, async (db, tables) => sessionsOf(db, tables))),
  );
  return [...new Set(sessions.flatMap((each) => [...each.values()].flatMap(({ directory }) => directory ?? [])))];
}
