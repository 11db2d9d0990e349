import { basename, dirname, join, resolve } from 'node:path';
import { asObject, asObjects, isObject, type JsonObject } from '../../core/json.ts';
import { type Env, homeFolder } from '../../core/locations.ts';
import { strongest } from '../reading/config-file.ts';
import { resolveFrom } from '../reading/places.ts';
import { openReader } from '../reading/reader.ts';
import type { SeenCall, Turn } from '../transcripts/events.ts';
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
import type { LineOutcome } from '../transcripts/records.ts';
import type { ThreadWriter } from '../transcripts/thread-writer.ts';
import { locations, userFolder } from './settings.ts';

interface Session {
  id: string;
  at: number;
  project?: string;
  model: string;
  provider?: string;
  thread: ThreadWriter;
}

function callOf({ id, name, arguments: given }: JsonObject): SeenCall {
  const args = asObject(given);
  const call = newCall(wordOf(id), doubleUnderscored(wordOf(name)), args);
  const path = stringOf(args.path);
  if (path && ['read', 'edit', 'write'].includes(wordOf(name))) call.subject = { kind: 'file', name: path };
  // It has no tool that loads a skill: its model reads the file.
  if (path && name === 'read' && basename(path) === 'SKILL.md') call.skill = basename(dirname(path));
  return call;
}

/** An answer, or a request beside the conversation, as for a summary or to keep the cache warm. */
function addTurn(session: Session, record: JsonObject, fields: JsonObject, aside: boolean): LineOutcome {
  const { input, output, cacheRead, cacheWrite, cacheWrite1h, reasoning, cost } = asObject(fields.usage);
  if (!areCounts(input, output, cacheRead, cacheWrite)) return 'skipped';
  const blocks = asObjects(fields.content);
  const turn: Turn = {
    kind: 'turn',
    // A fork copies entries with their ids and times.
    key: `pi ${wordOf(record.id)} ${session.at}`,
    at: session.at,
    session: session.id,
    model: stringOf(fields.model) ?? session.model,
    provider: stringOf(fields.provider) ?? session.provider,
    tokens: {
      input: amountOf(input),
      output: amountOf(output),
      cacheRead: amountOf(cacheRead),
      cacheWrite: amountOf(cacheWrite),
      cacheWrite1h: amountOf(cacheWrite1h),
    },
    // It writes zero for a model whose price it does not know.
    statedCost: amountOf(asObject(cost).total) || undefined,
    project: session.project,
    textBytes: bytesOf(textsOf(blocks)),
    thinking: amountOf(reasoning) || blocks.some(({ type }) => type === 'thinking') || 0,
    calls: blocks.filter(({ type }) => type === 'toolCall').map(callOf),
    aside,
  };
  if (!aside) Object.assign(session, { model: turn.model, provider: turn.provider });
  session.thread.add(turn);
  return 'read';
}

function readResult({ thread, at }: Session, message: JsonObject): void {
  const call = thread.call(stringOf(message.toolCallId));
  if (!call) return;
  endCall(call, textsOf(message.content), message.isError === true, at);
  call.opaque = asObjects(message.content).some(({ type }) => type === 'image');
  // The name that the model used has lost its dashes and dots.
  const { server, tool } = asObject(message.details);
  if (wordOf(message.toolName).startsWith('mcp__') && typeof server === 'string' && typeof tool === 'string')
    Object.assign(call, { server, tool });
  // The results of a script's calls reach the model only through the script's own.
  for (const made of asObjects(asObject(message.nestedCalls).calls)) {
    const inner = { ...callOf(made), inputBytes: 0 };
    endCall(inner, [], made.status !== 'ok', at);
    thread.latest()?.calls.push(inner);
  }
}

function readMessage(session: Session, record: JsonObject): LineOutcome {
  const message = asObject(record.message);
  if (message.role === 'assistant') return addTurn(session, record, message, false);
  if (message.role === 'toolResult') {
    readResult(session, message);
    return isObject(message.usage) ? addTurn(session, record, { usage: message.usage }, true) : 'read';
  }
  if (message.role !== 'user') return 'ignored';
  const texts = textsOf(message.content);
  const [, skill] = /^<skill name="([^"]+)"/.exec(texts[0] ?? '') ?? [];
  if (skill) session.thread.add({ kind: 'skill', name: skill, bytes: 0 });
  session.thread.add(promptEvent(session.at, texts));
  return 'read';
}

function readRecord(session: Session, record: JsonObject): LineOutcome {
  session.at = timeOf(record.timestamp) ?? session.at;
  if (record.type === 'message') return readMessage(session, record);
  if (record.type === 'session') {
    Object.assign(session, { id: stringOf(record.id) ?? session.id, project: stringOf(record.cwd) });
    return 'read';
  }
  const outcome = isObject(record.usage) ? addTurn(session, record, record, true) : 'ignored';
  if (record.type === 'compaction') session.thread.add({ kind: 'compaction' });
  return outcome;
}

function readFile({ path, modifiedAt }: TranscriptFile, reading: Reading): void {
  const id = basename(path, '.jsonl');
  reading.readLines<Session>({
    begin: () => ({ id, at: modifiedAt, model: 'unknown', thread: reading.open({ subagent: false }) }),
    visit: readRecord,
  });
}

/** The usual folder, and the one that a variable or the user's settings name. */
export function sessionFolders(env: Env): string[] {
  const site = { dir: homeFolder(env), env, platform: process.platform };
  const { files } = openReader(
    site,
    locations(site).filter(({ scope }) => scope === 'user'),
  );
  const named = env.PI_CODING_AGENT_SESSION_DIR || stringOf(strongest(files, 'sessionDir')?.value);
  return [join(userFolder(site), 'sessions'), ...(named ? [resolveFrom(site, resolve(), named)] : [])];
}

/** Seen on 1.11.0. */
export const piTranscripts: TranscriptReader = {
  cutsAt: 51_200,
  folders: sessionFolders,
  read: (reading) =>
    reading.readApart(filesUnder(reading.folders, /\.jsonl$/, reading.warn, 1), (file) => readFile(file, reading)),
};
