import { basename, join } from 'node:path';
import { readTextFile } from '../../core/files.ts';
import { groupBy } from '../../core/group-by.ts';
import { asObject, asObjects, type JsonObject } from '../../core/json.ts';
import type { SqliteReader } from '../../store/sqlite.ts';
import type { HostSetup } from '../setup.ts';
import { commandFiles } from '../transcripts/command-texts.ts';
import {
  answerTo,
  type Call,
  type CommandTemplate,
  type ConversationReader,
  type Entry,
  type StoredConversation,
  setResult,
} from '../transcripts/conversation.ts';
import { amountOf, stringOf, stringsOf, textsOf, wordOf } from '../transcripts/fields.ts';
import { filesUnder } from '../transcripts/files.ts';
import { readEach } from '../transcripts/reading.ts';
import { parseRecord } from '../transcripts/records.ts';
import { dataFolders, inDatabase, openCodeDatabases, sessionsOf } from './transcripts.ts';

const REFUSAL =
  /^(?:Error: )?The user rejected permission to use this specific tool call with the following feedback: ([\s\S]+)/;

function entriesOfCall(part: JsonObject, folder: string | undefined): Entry[] {
  const { status, input, output, content, error, metadata, structured } = asObject(part.state);
  const { exit, answers } = asObject(metadata ?? structured);
  const tool = wordOf(part.tool ?? part.name);
  const call: Call = { kind: 'call', tool, args: asObject(input), outcome: 'unknown', folder };
  if (status === 'completed' || status === 'error')
    setResult(
      call,
      textsOf(output ?? content ?? asObject(error).message ?? error),
      status === 'error' || amountOf(exit) > 0,
    );
  // A server could write the same sentence, and only a server's tools have an underscore.
  const isOwn = !tool.includes('_') || tool === 'apply_patch';
  const refusal = status === 'error' && isOwn ? REFUSAL.exec(call.result ?? '')?.[1] : undefined;
  if (refusal) return [call, { kind: 'person', text: refusal, reply: { to: 'call', about: tool } }];
  if (tool !== 'question' || !Array.isArray(answers)) return [call];
  return [
    call,
    ...asObjects(call.args.questions).flatMap(({ question }, i) =>
      answerTo(question, stringsOf(answers[i]).join('\n')),
    ),
  ];
}

/** The host marks the text that it adds for a file which the person named: a line about the read, then the file. */
const isFileRead = (part: JsonObject | undefined) => /^Called the Read tool/.test(stringOf(part?.text) ?? '');

/** `opencode run` stores an argument that holds a space in quotes. */
function unquoted(text: string): string {
  const isQuoted =
    text.includes(' ') && text.startsWith('"') && text.endsWith('"') && !/(?<!\\)"/.test(text.slice(1, -1));
  return isQuoted ? text.slice(1, -1).replaceAll('\\"', '"') : text;
}

function entriesOfUser(parts: readonly JsonObject[], files: number): Entry[] {
  const entries: Entry[] = [];
  const typed: string[] = [];
  for (const [i, part] of parts.entries()) {
    const text = part.type === 'text' && !part.ignored ? stringOf(part.text) : undefined;
    const topic = isFileRead(part) || isFileRead(parts[i - 1]) ? 'other' : 'injected';
    if (text && part.synthetic) entries.push({ kind: 'note', topic, text });
    else if (text) typed.push(unquoted(text));
    else if (part.type === 'subtask' && part.command) typed.push(`/${part.command}`);
  }
  const attachments = files + parts.filter(({ type, mime }) => type === 'file' && mime !== 'text/plain').length;
  return typed.length > 0 ? [...entries, { kind: 'person', text: typed.join('\n'), attachments }] : entries;
}

/** `stored` are the message's rows in the table `part`. In the table `session_message`, it holds its own parts. */
function entriesOfMessage(message: JsonObject, stored: readonly JsonObject[]): Entry[] {
  const { role, summary, text, content, path, files } = message;
  const parts = [...(text ? [{ type: 'text', text }] : []), ...asObjects(content), ...stored];
  const said = parts.flatMap((part) => (part.type === 'text' ? textsOf(part.text) : [])).join('\n');
  if (role === 'user') return entriesOfUser(parts, asObjects(files).length);
  if (summary === true || role === 'compaction')
    return [{ kind: 'note', topic: 'summary', text: stringOf(summary) ?? said }];
  if (role !== 'assistant')
    return said ? [{ kind: 'note', topic: role === 'synthetic' ? 'injected' : 'other', text: said }] : [];
  return parts.flatMap((part): Entry[] => {
    if (part.type === 'tool') return entriesOfCall(part, stringOf(asObject(path).cwd));
    const answer = part.type === 'text' ? stringOf(part.text) : undefined;
    return answer?.trim() ? [{ kind: 'answer', text: answer }] : [];
  });
}

function readSession(db: SqliteReader, tables: ReadonlySet<string>, session: string): Entry[] {
  const [older = [], newer = [], parts = []] = ['message', 'session_message', 'part'].map((table) =>
    Array.from(
      tables.has(table) ? db.rows(`SELECT * FROM ${table} WHERE session_id = ? ORDER BY rowid`, session) : [],
      (row) => {
        const data: JsonObject = { role: stringOf(row.type), ...parseRecord(String(row.data)) };
        return {
          id: String(row.message_id ?? row.id),
          at: amountOf(asObject(data.time).created ?? row.time_created),
          data,
        };
      },
    ),
  );
  // Version 2 copies the conversations of version 1 under the same ids, and either may go on with them.
  const known = new Set(older.flatMap(({ id, at }) => [id, at]));
  const messages = [...older, ...newer.filter(({ id, at }) => !known.has(id) && !known.has(at))];
  const partsOf = groupBy(parts, ({ id }) => id);
  return messages
    .sort((a, b) => a.at - b.at)
    .flatMap(({ id, data }) => entriesOfMessage(data, partsOf.get(id)?.map((part) => part.data) ?? []));
}

const inTables = (path: string): Promise<StoredConversation[]> =>
  inDatabase(path, (db, tables) =>
    Array.from(sessionsOf(db, tables).values(), ({ id, parent, directory, createdAt, updatedAt }) => ({
      session: id,
      modifiedAt: updatedAt || createdAt,
      project: () => directory,
      isSubagent: () => parent !== undefined,
      read: () => inDatabase(path, (later) => ({ project: directory, entries: readSession(later, tables, id) })),
    })),
  );

/** Before its database, OpenCode kept a file for each conversation, message and part. Their names sort by time. */
function inStorage(storage: string, warn: (message: string) => void): StoredConversation[] {
  const documentAt = (path: string) => parseRecord(readTextFile(path).text) ?? {};
  const documentsIn = (...folder: string[]) =>
    filesUnder([join(storage, ...folder)], /\.json$/, warn)
      .map(({ path }) => path)
      .sort()
      .map(documentAt);
  return filesUnder([join(storage, 'session')], /\.json$/, warn).map(({ path, modifiedAt }) => ({
    session: basename(path, '.json'),
    modifiedAt,
    project: () => stringOf(documentAt(path).directory),
    isSubagent: () => stringOf(documentAt(path).parentID) !== undefined,
    read: async () => ({
      project: stringOf(documentAt(path).directory),
      entries: documentsIn('message', basename(path, '.json')).flatMap((message) =>
        entriesOfMessage(message, documentsIn('part', basename(wordOf(message.id)))),
      ),
    }),
  }));
}

/** Enough of the built-in command's text to know it by. What is left out stands as a shell command's output would. */
const INIT =
  'Create or update `AGENTS.md` for this repository. !`…` (honor these): $ARGUMENTS ## How to investigate !`…`';

function commands(setup: HostSetup): CommandTemplate[] {
  const configured = setup.files.flatMap(({ value }) => Object.entries(asObject(value.command ?? value.commands)));
  return [
    ...commandFiles(setup),
    ...configured.map(([name, fields]) => ({ name, template: stringOf(asObject(fields).template) ?? '' })),
    { name: 'init', template: INIT },
  ];
}

export const conversations: ConversationReader = {
  commands,
  async list(env, warn) {
    const found: StoredConversation[][] = [];
    await readEach(openCodeDatabases(env, warn), { warn }, async ({ path }) => found.push(await inTables(path)));
    const ids = new Set(found.flat().map(({ session }) => session));
    const stored = dataFolders(env).flatMap((folder) => inStorage(join(folder, 'storage'), warn));
    return [...found.flat(), ...stored.filter(({ session }) => !ids.has(session))];
  },
};
