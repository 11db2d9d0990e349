import { basename, dirname, join } from 'node:path';
import { groupBy } from '../../core/group-by.ts';
import { asObject, asObjects, isObject, type JsonObject } from '../../core/json.ts';
import { homeFolder } from '../../core/locations.ts';
import type { SeenCall } from '../transcripts/events.ts';
import {
  amountOf,
  areCounts,
  bytesOf,
  doubleUnderscored,
  endCall,
  newCall,
  promptEvent,
  stringOf,
  textsOf,
  timeOf,
  wordOf,
} from '../transcripts/fields.ts';
import { filesUnder, type TranscriptFile } from '../transcripts/files.ts';
import type { Reading, TranscriptReader } from '../transcripts/reading.ts';
import { type LineOutcome, parseRecord } from '../transcripts/records.ts';
import type { ThreadWriter } from '../transcripts/thread-writer.ts';
import { dshHome } from './profiles.ts';

const SESSION_FILE = /^session(?:\.v(\d+))?\.jsonl(?:\.zstd)?$/;

interface Session {
  id: string;
  at: number;
  project?: string;
  thread: ThreadWriter;
}

function callOf({ id, name, arguments: text }: JsonObject): SeenCall {
  const call = newCall(wordOf(id), doubleUnderscored(wordOf(name)), parseRecord(String(text)) ?? {});
  if (name === 'skill') call.skill = call.target;
  return call;
}

/** `origin` names the model. A request that is `aside` is for a summary. */
function addTurn(session: Session, data: JsonObject, origin: JsonObject, aside: boolean): LineOutcome {
  const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens, reasoningTokens } = asObject(data.usage);
  if (!areCounts(inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens)) return 'skipped';
  const { id, content } = asObject(data.message);
  const blocks = asObjects(content);
  session.thread.add({
    kind: 'turn',
    // A fork copies messages with their ids.
    key: stringOf(id ?? data.compactionId) ?? `${session.id} ${session.at}`,
    at: session.at,
    session: session.id,
    model: wordOf(origin.model),
    tokens: {
      input: amountOf(inputTokens),
      output: amountOf(outputTokens),
      cacheRead: amountOf(cacheReadTokens),
      cacheWrite: amountOf(cacheWriteTokens),
      cacheWrite1h: 0,
    },
    project: session.project,
    textBytes: bytesOf(textsOf(blocks.filter(({ type }) => type === 'text'))),
    thinking: amountOf(reasoningTokens) || blocks.some(({ type }) => type === 'reasoning') || 0,
    calls: blocks.filter(({ type }) => type === 'tool-call').map(callOf),
    aside,
  });
  return 'read';
}

function readRecord(session: Session, record: JsonObject): LineOutcome {
  const data = asObject(record.data);
  const message = asObject(data.message);
  session.at = timeOf(record.time ?? record.createdAt) ?? session.at;
  switch (record.type) {
    case 'session':
      session.thread.traits.subagent = amountOf(record.delegationDepth) > 0;
      session.id = stringOf(session.thread.traits.subagent ? record.parentSession : record.id) ?? session.id;
      session.project = stringOf(record.cwd);
      return 'read';
    case 'user/message':
      if (asObject(data.source).kind !== 'user') return 'ignored';
      session.thread.add(promptEvent(session.at, textsOf(data.content)));
      return 'read';
    case 'assistant/message':
      return addTurn(session, data, asObject(message.source), false);
    case 'tool/result': {
      const call = session.thread.call(stringOf(message.toolCallId));
      if (call) endCall(call, textsOf(message.content), message.isError === true, session.at);
      return 'read';
    }
    case 'compaction/summary': {
      const outcome = isObject(data.usage) ? addTurn(session, data, data, true) : 'read';
      session.thread.add({ kind: 'compaction' });
      return outcome;
    }
    default:
      return 'ignored';
  }
}

function readFile({ path, modifiedAt }: TranscriptFile, reading: Reading): void {
  reading.readLines<Session>({
    begin: () => ({ id: basename(dirname(path)), at: modifiedAt, thread: reading.open({ subagent: false }) }),
    visit: readRecord,
  });
}

const formatOf = ({ path }: TranscriptFile) => Number(SESSION_FILE.exec(basename(path))?.[1] ?? 0);

/** The newest file of each session. One that was migrated keeps its files of the earlier formats. */
export function sessionFiles(folders: readonly string[], warn: (message: string) => void): TranscriptFile[] {
  const sessions = groupBy(filesUnder(folders, SESSION_FILE, warn, 2), ({ path }) => dirname(path));
  return [...sessions.values()].flatMap((files) => files.sort((a, b) => formatOf(b) - formatOf(a))[0] ?? []);
}

/** Seen on 0.2.1rc2. */
export const dshTranscripts: TranscriptReader = {
  cutsAt: 50_000,
  folders: (env) => [join(dshHome({ dir: homeFolder(env), env, platform: process.platform }), 'sessions')],
  read: (reading) => reading.readApart(sessionFiles(reading.folders, reading.warn), (file) => readFile(file, reading)),
};
