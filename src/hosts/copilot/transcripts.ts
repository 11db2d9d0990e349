import { basename, dirname } from 'node:path';
import { asObject, asObjects, isObject, type JsonObject } from '../../core/json.ts';
import type { SeenCall, ToolName, Turn } from '../transcripts/events.ts';
import {
  amountOf,
  areCounts,
  bytesOf,
  endCall,
  hostTool,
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
import { sessionsFolder } from './folders.ts';

interface Session {
  id: string;
  at: number;
  project?: string;
  version?: string;
}

export function nameOf({ name, mcpServerName, mcpToolName }: JsonObject): ToolName {
  const [server, tool] = [stringOf(mcpServerName), stringOf(mcpToolName)];
  return server && tool ? { server, tool } : hostTool(wordOf(name));
}

function callOf(request: JsonObject): SeenCall {
  const args = asObject(request.arguments);
  const call = newCall(wordOf(request.toolCallId), nameOf(request), args);
  const path = ['view', 'create', 'edit'].includes(wordOf(request.name)) ? stringOf(args.path) : undefined;
  if (path) call.subject = { kind: 'file', name: path };
  if (request.name === 'skill') call.skill = stringOf(args.skill);
  if (request.name === 'read_bash' || request.name === 'read_agent') call.polls = true;
  return call;
}

/** Its count of input holds the cache's reads and writes. */
function addTurn(session: Session, thread: ThreadWriter, key: string, usage: JsonObject, aside: boolean): LineOutcome {
  const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens, reasoningTokens, model } = usage;
  if (!areCounts(inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens)) return 'skipped';
  const [cacheRead, cacheWrite] = [amountOf(cacheReadTokens), amountOf(cacheWriteTokens)];
  const input = Math.max(0, amountOf(inputTokens) - cacheRead - cacheWrite);
  const turn: Turn = {
    kind: 'turn',
    key,
    at: session.at,
    session: session.id,
    model: wordOf(model),
    tokens: { input, output: amountOf(outputTokens), cacheRead, cacheWrite, cacheWrite1h: 0 },
    project: session.project,
    version: session.version,
    textBytes: 0,
    thinking: amountOf(reasoningTokens),
    calls: [],
    aside,
  };
  thread.add(turn);
  return 'read';
}

function readEvent(session: Session, thread: ThreadWriter, { type, id, data: given }: JsonObject): LineOutcome {
  const data = asObject(given);
  const key = stringOf(id) ?? `${session.id} ${session.at}`;
  switch (type) {
    case 'session.start':
      session.project = stringOf(asObject(data.context).cwd);
      session.version = stringOf(data.copilotVersion);
      return 'read';
    case 'user.message':
      thread.add(promptEvent(session.at, textsOf(data.content)));
      return 'read';
    case 'skill.invoked':
      if (data.trigger === 'agent-invoked') return 'ignored';
      thread.add({ kind: 'skill', name: wordOf(data.name), bytes: bytesOf(textsOf(data.content)) });
      return 'read';
    case 'subagent.selected':
      thread.add({ kind: 'used', what: 'agent', name: wordOf(data.agentName) });
      return 'read';
    case 'session.usage_record':
      return addTurn(session, thread, key, asObject(data.usage), false);
    case 'assistant.message': {
      // A version that records no usage for each request has none that tare could count.
      // An answer's usage is written before its text and calls.
      const latest = thread.latest();
      if (!latest) return 'skipped';
      latest.textBytes = (latest.textBytes ?? 0) + bytesOf(textsOf(data.content));
      latest.calls.push(...asObjects(data.toolRequests).map(callOf));
      return 'read';
    }
    case 'tool.execution_complete': {
      const call = thread.call(stringOf(data.toolCallId));
      const texts = textsOf(asObject(data.result).content ?? asObject(data.error).message);
      if (call) endCall(call, texts, data.success === false, session.at);
      if (call && /^(?:denied|rejected)$/.test(wordOf(asObject(data.error).code))) call.outcome = 'denied';
      return 'read';
    }
    case 'session.compaction_complete': {
      const { compactionTokensUsed: usage, success } = data;
      const outcome = isObject(usage) ? addTurn(session, thread, key, usage, true) : 'read';
      if (success) thread.add({ kind: 'compaction' });
      return outcome;
    }
    default:
      return 'ignored';
  }
}

function readFile({ path, modifiedAt }: TranscriptFile, reading: Reading): void {
  reading.readLines({
    begin: () => ({
      session: { id: basename(dirname(path)), at: modifiedAt },
      threads: new Map([['', reading.open({ subagent: false })]]),
    }),
    visit({ session, threads }, record) {
      const agent = stringOf(record.agentId) ?? '';
      const thread = threads.get(agent) ?? reading.open({ subagent: true });
      threads.set(agent, thread);
      session.at = timeOf(record.timestamp) ?? session.at;
      return readEvent(session, thread, record);
    },
  });
}

/** Seen on 1.0.102. */
export const copilotTranscripts: TranscriptReader = {
  cutsAt: 20_480,
  folders: (env) => [sessionsFolder(env)],
  read: (reading) =>
    reading.readApart(filesUnder(reading.folders, /^events\.jsonl$/, reading.warn, 1), (file) =>
      readFile(file, reading),
    ),
};
