import { join } from 'node:path';
import { groupBy } from '../../core/group-by.ts';
import type { JsonObject } from '../../core/json.ts';
import { homeFolder } from '../../core/locations.ts';
import type { Row } from '../../store/database.ts';
import { readSqlite } from '../../store/sqlite.ts';
import {
  type Call,
  type ConversationReader,
  type Entry,
  type StoredConversation,
  setResult,
} from '../transcripts/conversation.ts';
import { amountOf, objectOf, objectsOf, stringOf, stringsOf, textsOf, wordOf } from '../transcripts/fields.ts';
import { filesUnder, foldersIn } from '../transcripts/files.ts';
import { readEach } from '../transcripts/reading.ts';
import { parseRecord } from '../transcripts/records.ts';

const REFUSAL =
  /^(?:Error: )?The user rejected permission to use this specific tool call with the following feedback: ([\s\S]+)/;

function entriesOfCall(part: JsonObject, folder: string | undefined): Entry[] {
  const { status, input, output, content, error, metadata, structured } = objectOf(part.state);
  const { exit, answers } = objectOf(metadata ?? structured);
  const tool = wordOf(part.tool ?? part.name);
  const call: Call = { kind: 'call', tool, args: objectOf(input), outcome: 'unknown', folder };
  if (status === 'completed' || status === 'error')
    setResult(
      call,
      textsOf(output ?? content ?? objectOf(error).message ?? error),
      status === 'error' || amountOf(exit) > 0,
    );
  // A server could write the same sentence, and only a server's tools have an underscore.
  const isOwn = !tool.includes('_') || tool === 'apply_patch';
  const refusal = status === 'error' && isOwn ? REFUSAL.exec(call.result ?? '')?.[1] : undefined;
  if (refusal) return [call, { kind: 'person', text: refusal, reply: { to: 'call', about: tool } }];
  if (tool !== 'question' || !Array.isArray(answers)) return [call];
  const replies = objectsOf(call.args.questions).flatMap(({ question }, i): Entry[] => {
    const text = stringsOf(answers[i]).join('\n');
    return text ? [{ kind: 'person', text, reply: { to: 'question', about: wordOf(question) } }] : [];
  });
  return [call, ...replies];
}

/** The host marks the text that it adds for a file which the person named: a line about the read, then the file. */
const isFileRead = (part: JsonObject | undefined) => /^Called the Read tool/.test(stringOf(part?.text) ?? '');

function entriesOfUser(parts: readonly JsonObject[], files: number): Entry[] {
  const entries: Entry[] = [];
  const typed: string[] = [];
  for (const [i, part] of parts.entries()) {
    const text = part.type === 'text' && !part.ignored ? stringOf(part.text) : undefined;
    const topic = isFileRead(part) || isFileRead(parts[i - 1]) ? 'other' : 'injected';
    if (text && part.synthetic) entries.push({ kind: 'note', topic, text });
    else if (text) typed.push(text);
  }
  const attachments = files + parts.filter(({ type, mime }) => type === 'file' && mime !== 'text/plain').length;
  return typed.length > 0 ? [...entries, { kind: 'person', text: typed.join('\n'), attachments }] : entries;
}

/** `stored` are the message's rows in the table `part`. In the table `session_message`, it holds its own parts. */
function entriesOfMessage(message: JsonObject, stored: readonly JsonObject[]): Entry[] {
  const { role, summary, text, content, path, files } = message;
  const parts = [...(text ? [{ type: 'text', text }] : []), ...objectsOf(content), ...stored];
  const said = parts.flatMap((part) => (part.type === 'text' ? textsOf(part.text) : [])).join('\n');
  if (role === 'user') return entriesOfUser(parts, objectsOf(files).length);
  if (summary === true || role === 'compaction')
    return [{ kind: 'note', topic: 'summary', text: stringOf(summary) ?? said }];
  if (role !== 'assistant')
    return said ? [{ kind: 'note', topic: role === 'synthetic' ? 'injected' : 'other', text: said }] : [];
  return parts.flatMap((part): Entry[] => {
    if (part.type === 'tool') return entriesOfCall(part, stringOf(objectOf(path).cwd));
    const answer = part.type === 'text' ? stringOf(part.text) : undefined;
    return answer?.trim() ? [{ kind: 'answer', text: answer }] : [];
  });
}

/** The rows of a table that this version may not have. */
type Rows = (table: string, clause: string, ...values: string[]) => Row[];

async function inDatabase<Result>(path: string, use: (rows: Rows) => Result): Promise<Result> {
  const db = await readSqlite(path);
  try {
    const tables = [...db.rows("SELECT name FROM sqlite_master WHERE type = 'table'")].map(({ name }) => name);
    return use((table, clause, ...values) =>
      tables.includes(table) ? [...db.rows(`SELECT * FROM ${table} ${clause}`, ...values)] : [],
    );
  } finally {
    db.close();
  }
}

function readSession(rows: Rows, session: string): Entry[] {
  const own = (table: string) => rows(table, 'WHERE session_id = ? ORDER BY rowid', session);
  const dataOf = ({ data }: Row) => parseRecord(String(data)) ?? {};
  const parts = groupBy(own('part'), ({ message_id }) => String(message_id));
  // A version that writes both tables writes the same conversation to each.
  const messages = own('message');
  return (messages.length > 0 ? messages : own('session_message')).flatMap((row) =>
    entriesOfMessage({ role: stringOf(row.type), ...dataOf(row) }, parts.get(String(row.id))?.map(dataOf) ?? []),
  );
}

const sessionsIn = (path: string): Promise<StoredConversation[]> =>
  inDatabase(path, (rows) =>
    [...rows('session', ''), ...rows('session_v2', '')].map(
      ({ id, parent_id, directory, time_created, time_updated }) => ({
        session: String(id),
        modifiedAt: amountOf(time_updated ?? time_created),
        project: () => stringOf(directory),
        isSubagent: () => stringOf(parent_id) !== undefined,
        read: () =>
          inDatabase(path, (later) => ({ project: stringOf(directory), entries: readSession(later, String(id)) })),
      }),
    ),
  );

export const conversations: ConversationReader = {
  async list(env, warn) {
    const usual = join(env.XDG_DATA_HOME || join(homeFolder(env), '.local', 'share'), 'opencode');
    const databases = filesUnder(foldersIn(env.OPENCODE_DATA_DIR, [usual]), /^opencode(?:-.+)?\.db$/, warn, 0);
    const found: StoredConversation[][] = [];
    await readEach(databases, { warn }, async ({ path }) => found.push(await sessionsIn(path)));
    return found.flat();
  },
};
