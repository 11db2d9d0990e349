import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { homeFolder } from '../../core/locations.ts';
import type { SqliteReader } from '../../store/sqlite.ts';
import { amountOf, stringOf } from '../transcripts/fields.ts';
import { filesUnder, foldersIn, type TranscriptFile } from '../transcripts/files.ts';
import { type Reading, readEach, type TranscriptReader } from '../transcripts/reading.ts';
import { visitDocument, visitRecord } from '../transcripts/records.ts';
import { createSeen, type Seen } from '../transcripts/seen.ts';
import { addPart, eventsOf, type Message, messageOf } from './transcript-messages.ts';

interface Session {
  id: string;
  /** The conversation that it is a subagent of. */
  parent?: string;
  createdAt: number;
  directory?: string;
  version?: string;
}

interface Context extends Reading {
  serverNames: readonly string[];
  /** Turns by their time and usage. */
  contents: Seen;
}

function writeSession(session: Session, messages: Iterable<Message>, context: Context): void {
  const { id, parent, createdAt, directory, version } = session;
  const thread = context.open({ subagent: parent !== undefined });
  for (const message of [...messages].sort((a, b) => a.at - b.at)) {
    for (const event of eventsOf(message, parent ?? id)) {
      if (event.kind === 'turn') {
        event.project ??= directory;
        event.version = version;
        // A fork copies messages under new ids, but keeps their times.
        const known = context.contents.raise(`${event.at} ${Object.values(event.tokens)}`, 0) !== undefined;
        if (known && event.at < createdAt) event.copy = { moreOutput: 0 };
      }
      thread.add(event);
    }
  }
  thread.close();
}

function sessionsOf(db: SqliteReader, tables: ReadonlySet<string>): Map<string, Session> {
  const sessions = new Map<string, Session>();
  for (const table of ['session', 'session_v2'].filter((name) => tables.has(name))) {
    for (const { id, parent_id, time_created, directory, version } of db.rows(
      `SELECT * FROM ${table} ORDER BY rowid`,
    )) {
      const parent = stringOf(parent_id);
      sessions.set(String(id), {
        id: String(id),
        parent: sessions.get(parent ?? '')?.parent ?? parent,
        createdAt: amountOf(time_created),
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

function readDatabase(db: SqliteReader, context: Context): void {
  const { source, serverNames } = context;
  const tables = new Set(
    [...db.rows("SELECT name FROM sqlite_master WHERE type = 'table'")].map(({ name }) => String(name)),
  );
  for (const session of sessionsOf(db, tables).values()) {
    const rowsOf = (table: string) =>
      tables.has(table) ? db.rows(`SELECT * FROM ${table} WHERE session_id = ? ORDER BY rowid`, session.id) : [];
    const messages = new Map<string, Message>();
    for (const table of ['message', 'session_message']) {
      // A version that writes both tables writes the same conversation to each.
      if (messages.size > 0) break;
      for (const { id, type, time_created, data } of rowsOf(table)) {
        visitRecord(String(data), source, (whole) => {
          messages.set(
            String(id),
            messageOf(String(id), { role: stringOf(type), ...whole }, amountOf(time_created), serverNames),
          );
          return 'read';
        });
      }
    }
    for (const { message_id, data } of rowsOf('part')) {
      const message = messages.get(String(message_id));
      if (message) visitRecord(String(data), source, (part) => addPart(message, part, serverNames));
    }
    writeSession(session, messages.values(), context);
  }
  source.files++;
}

/** Before its database, OpenCode kept a folder for each conversation's messages and one for each message's parts. */
async function readStorage(storage: string, context: Context): Promise<void> {
  const { source, serverNames, warn } = context;
  const folders = new Map<string, TranscriptFile[]>();
  for (const file of filesUnder([join(storage, 'message')], /\.json$/, warn)) {
    const files = folders.get(dirname(file.path)) ?? [];
    folders.set(dirname(file.path), files);
    files.push(file);
  }
  for (const [folder, files] of folders) {
    const messages: Message[] = [];
    await readEach(files, context, ({ path, modifiedAt }) =>
      visitDocument(path, source, (whole) => {
        messages.push(messageOf(stringOf(whole.id) ?? basename(path, '.json'), whole, modifiedAt, serverNames));
        return 'read';
      }),
    );
    for (const message of messages) {
      const parts = filesUnder([join(storage, 'part', basename(message.id))], /\.json$/, warn);
      await readEach(parts, context, ({ path }) =>
        visitDocument(path, source, (part) => addPart(message, part, serverNames)),
      );
    }
    writeSession({ id: basename(folder), createdAt: 0 }, messages, context);
  }
}

/** Seen on 1.19.5. */
export const openCodeTranscripts: TranscriptReader = {
  cutsAt: 51_200,
  async read(reading) {
    const { env } = reading;
    const usual = join(env.XDG_DATA_HOME || join(homeFolder(env), '.local', 'share'), 'opencode');
    const folders = foldersIn(env.OPENCODE_DATA_DIR, [usual]).filter((folder) => existsSync(folder));
    if (folders.length === 0) return;
    const context = { ...reading, serverNames: await reading.servers(), contents: createSeen() };
    const { readSqlite } = await import('../../store/sqlite.ts');
    for (const folder of folders) {
      await readEach(filesUnder([folder], /^opencode(?:-.+)?\.db$/, reading.warn, 0), context, async ({ path }) => {
        const db = await readSqlite(path);
        try {
          readDatabase(db, context);
        } finally {
          db.close();
        }
      });
      await readStorage(join(folder, 'storage'), context);
    }
  },
};
