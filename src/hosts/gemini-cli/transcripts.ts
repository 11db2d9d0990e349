import { basename, dirname, join, sep } from 'node:path';
import { isFile, readTextFile } from '../../core/files.ts';
import { asObject, asObjects, isObject, type JsonObject } from '../../core/json.ts';
import { homeFolder } from '../../core/locations.ts';
import type { TokenCounts } from '../../tokens/prices/rates.ts';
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
  underscored,
  wordOf,
} from '../transcripts/fields.ts';
import { filesUnder, type TranscriptFile } from '../transcripts/files.ts';
import type { Reading, TranscriptReader } from '../transcripts/reading.ts';
import { type LineOutcome, visitDocument } from '../transcripts/records.ts';
import type { ThreadWriter } from '../transcripts/thread-writer.ts';

interface Chat {
  session: string;
  at: number;
  project?: string;
  thread: ThreadWriter;
}

/** A project's folder of chats has a note of the project's path beside it. */
export function projectOf(path: string): string | undefined {
  const note = join(path.slice(0, path.lastIndexOf(`${sep}chats${sep}`)), '.project_root');
  return isFile(note) ? readTextFile(note).text.trim() : undefined;
}

/** Cached tokens are inside the input. Those of thoughts and of the provider's own tools are extra. */
function tokensOf({ input, output, cached, thoughts, tool }: JsonObject): TokenCounts {
  const cacheRead = amountOf(cached);
  return {
    input: Math.max(0, amountOf(input) - cacheRead) + amountOf(tool),
    output: amountOf(output) + amountOf(thoughts),
    cacheRead,
    cacheWrite: 0,
    cacheWrite1h: 0,
  };
}

export function nameOf({ name, displayName }: JsonObject): ToolName {
  const [, tool, server] = /^(\S+) \((.+) MCP Server\)$/.exec(stringOf(displayName) ?? '') ?? [];
  if (tool && server) return { server, tool };
  return wordOf(name).startsWith('mcp_') ? underscored(wordOf(name).slice(4), []) : hostTool(wordOf(name));
}

export const NOT_A_PROMPT = /^\s*<(?:session|loaded)_context>/;

export const resultTexts = (result: unknown): string[] => [
  ...asObjects(result).flatMap(({ functionResponse }) => {
    const { output, error } = asObject(asObject(functionResponse).response);
    return stringOf(output ?? error) ?? [];
  }),
  ...textsOf(result),
];

function callOf(record: JsonObject): SeenCall {
  const { id, name, args, description, status, result, timestamp } = record;
  const call = newCall(wordOf(id), nameOf(record), asObject(args));
  if (name === 'activate_skill') call.skill = call.target;
  // The call names only a URI.
  if (name === 'read_mcp_resource') call.resourcesOf = / from server "(.+)"$/.exec(stringOf(description) ?? '')?.[1];
  if (status === 'success' || status === 'error')
    endCall(call, resultTexts(result), status === 'error', timeOf(timestamp));
  if (status === 'cancelled') call.outcome = 'denied';
  return call;
}

function readAnswer({ session, at, project, thread }: Chat, record: JsonObject): LineOutcome {
  const { id, model, content, toolCalls } = record;
  const { input, output, cached } = asObject(record.tokens);
  const isCounted = areCounts(input, output, cached ?? 0);
  const tokens = isCounted ? record.tokens : undefined;
  const key = `${session} ${stringOf(id) ?? at}`;
  const held = thread.turn(key);
  const turn: Turn = {
    kind: 'turn',
    key,
    at,
    session,
    model: stringOf(model) ?? held?.model ?? 'unknown',
    tokens: held && !isObject(tokens) ? held.tokens : tokensOf(asObject(tokens)),
    project,
    textBytes: bytesOf(textsOf(content)),
    thinking: isObject(tokens) ? amountOf(tokens.thoughts) : held?.thinking,
    calls: asObjects(toolCalls).map(callOf),
  };
  // The last record of an id wins.
  if (held) Object.assign(held, turn);
  else thread.add(turn);
  return isCounted ? 'read' : 'skipped';
}

function readMessage(chat: Chat, message: JsonObject): LineOutcome {
  chat.at = timeOf(message.timestamp) ?? chat.at;
  if (message.type === 'gemini') return readAnswer(chat, message);
  if (message.type === 'user') {
    const isResult = asObjects(message.content).some((part) => part.functionResponse);
    const own = textsOf(message.content).filter((text) => !NOT_A_PROMPT.test(text));
    if (own.length > 0 && !isResult) chat.thread.add(promptEvent(chat.at, own));
  } else return 'ignored';
  return 'read';
}

function readRecord(chat: Chat, record: JsonObject): LineOutcome {
  if (!chat.thread.traits.subagent) chat.session = stringOf(record.sessionId) ?? chat.session;
  chat.at = timeOf(record.startTime) ?? chat.at;
  const messages = record.messages ?? asObject(record.$set).messages;
  if (!Array.isArray(messages)) return readMessage(chat, record);
  const outcomes = asObjects(messages).map((message) => readMessage(chat, message));
  return outcomes.includes('skipped') ? 'skipped' : 'read';
}

function readFile({ path, modifiedAt }: TranscriptFile, reading: Reading): void {
  // A subagent's chat lies in a folder named for its conversation.
  const folder = basename(dirname(path));
  const subagent = folder !== 'chats';
  const session = subagent ? folder : basename(path).replace(/\.jsonl?$/, '');
  const project = projectOf(path);
  const begin = (): Chat => ({ session, at: modifiedAt, project, thread: reading.open({ subagent }) });
  if (path.endsWith('.jsonl')) reading.readLines({ context: project, begin, visit: readRecord });
  else {
    const chat = begin();
    visitDocument(path, reading.source, (record) => readRecord(chat, record));
  }
}

/** Seen on 0.72.0. */
export const geminiTranscripts: TranscriptReader = {
  cutsAt: 40_000,
  compactsUnmarked: true,
  folders: (env) => [join(env.GEMINI_CLI_HOME || homeFolder(env), '.gemini', 'tmp')],
  read(reading) {
    const files = filesUnder(reading.folders, /\.jsonl?$/, reading.warn, 3).filter(({ path, depth }) =>
      path
        .split(sep)
        .slice(-1 - depth)
        .includes('chats'),
    );
    return reading.readApart(files, (file) => readFile(file, reading));
  },
};
