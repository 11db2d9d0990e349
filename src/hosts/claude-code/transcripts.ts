import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { asObject, asObjects, isObject, type JsonObject } from '../../core/json.ts';
import { homeFolder } from '../../core/locations.ts';
import type { TokenCounts } from '../../tokens/prices/rates.ts';
import { atSpeed } from '../../tokens/prices/speeds.ts';
import type { SeenCall, Turn } from '../transcripts/events.ts';
import {
  amountOf,
  bytesOf,
  doubleUnderscored,
  endCall,
  newCall,
  promptEvent,
  stringOf,
  stringsOf,
  textsOf,
  timeOf,
  wordOf,
} from '../transcripts/fields.ts';
import { filesUnder, foldersIn, type TranscriptFile } from '../transcripts/files.ts';
import type { Reading, TranscriptReader } from '../transcripts/reading.ts';
import type { LineOutcome } from '../transcripts/records.ts';
import type { ThreadWriter } from '../transcripts/thread-writer.ts';
import {
  anthropicIterations,
  anthropicTokens,
  type CountedRequest,
  hasAnthropicCounts,
  tierOf,
} from '../transcripts/usage-objects.ts';
import { type Answers, keyOfAnswer } from './transcript-answers.ts';
import { chargesIn } from './transcript-costs.ts';
import { decoded, decodedOf, IDLE_LINE, skimLine, skimmedBytes } from './transcript-skim.ts';
import { usesAndOffersIn } from './transcript-uses.ts';
import { isTyped, NOT_A_PROMPT, SKILL_TEXT, typedCommand } from './transcript-words.ts';

/** One line, with what the file or the lines before it say where it is silent. */
interface Line {
  record: JsonObject;
  at: number;
  session: string;
  thread: ThreadWriter;
  answers: Answers;
  /** See `keyOfAnswer`. */
  reused: Map<string, number>;
  /** The file's tokens that were written to any cache, and to the one-hour cache. */
  writes: { all: number; long: number };
  project?: string;
  version?: string;
  /** Counted from 1. */
  number: number;
}

/** What the lines so far have said. */
interface FileState extends Omit<Line, 'record' | 'thread' | 'answers'> {
  /** By agent. Older versions write a subagent's lines between the conversation's own. */
  threads: Map<string, Pick<Line, 'thread' | 'answers'>>;
  costState: JsonObject;
}

const sizeOf = (tokens: TokenCounts) =>
  tokens.input + tokens.output + tokens.cacheRead + tokens.cacheWrite + tokens.cacheWrite1h;

/** One answer is several lines with one id, and the largest usage among them is the true one. */
function turnOf(line: Line, key: string, model: string, tokens: TokenCounts): Turn {
  const { at, session, project, version, thread } = line;
  const held = thread.turn(key);
  if (held && sizeOf(tokens) >= sizeOf(held.tokens)) held.tokens = tokens;
  if (held) return held;
  const turn: Turn = { kind: 'turn', key, at, session, project, version, model, tokens, calls: [] };
  thread.add(turn);
  return turn;
}

function callOf({ id, name, input }: JsonObject): SeenCall {
  const args = asObject(input);
  const call = newCall(wordOf(id), doubleUnderscored(decoded(wordOf(name))), args);
  call.target &&= decoded(call.target);
  call.agent &&= decoded(call.agent);
  if (call.search) call.search.query = decoded(call.search.query);
  call.resourcesOf &&= decoded(call.resourcesOf);
  call.skillFolders = call.skillFolders?.map(decoded);
  if (call.subject) call.subject.name = decoded(call.subject.name);
  if (name === 'Skill') call.skill = decodedOf(args.skill ?? args.command);
  return call;
}

function readAsides(line: Line, key: string, model: string, requests: readonly CountedRequest[]): void {
  for (const [i, request] of requests.entries()) {
    const isNew = !line.thread.turn(`${key}/${i}`);
    turnOf(line, `${key}/${i}`, request.model ?? model, request.tokens).aside = true;
    if (isNew && request.compacts) line.thread.add({ kind: 'compaction' });
  }
}

function readAnswer(line: Line, { id, model, usage: written, content }: JsonObject): LineOutcome {
  if (model === '<synthetic>') return 'ignored';
  if (!isObject(written) && !Array.isArray(content)) return 'skipped';
  const usage = asObject(written);
  // The calls of an answer count even where its tokens cannot be told.
  const isCounted = hasAnthropicCounts(usage);
  const iterations = isCounted ? anthropicIterations(usage) : undefined;
  const tokens = iterations?.answer.tokens ?? anthropicTokens(isCounted ? usage : {});
  line.writes.all += tokens.cacheWrite + tokens.cacheWrite1h;
  line.writes.long += tokens.cacheWrite1h;
  const key = keyOfAnswer(line.answers, line.reused, {
    id: stringOf(id) ?? stringOf(line.record.uuid) ?? `${line.session} ${line.at} ${line.number}`,
    request: stringOf(line.record.requestId),
    at: line.at,
    promptTokens: sizeOf(tokens) - tokens.output,
  });
  const name = decodedOf(model) ?? 'unknown';
  if (iterations) readAsides(line, key, name, iterations.before);
  const turn = turnOf(line, key, name, tokens);
  if (iterations) turn.tokens = tokens;
  // Only the last line of an answer may say so.
  const { speed, priceFactor } = tierOf(usage);
  if (speed) turn.model = atSpeed(name, speed);
  if (priceFactor) turn.priceFactor = priceFactor;
  turn.statedCost = Math.max(turn.statedCost ?? 0, amountOf(line.record.costUSD)) || undefined;
  for (const block of asObjects(content)) {
    if (block.type === 'text') turn.textBytes = (turn.textBytes ?? 0) + (stringOf(block.text)?.length ?? 0);
    if (block.type === 'thinking' || block.type === 'redacted_thinking') turn.thinking = true;
    if (block.type === 'tool_use' && !turn.calls.some((call) => call.id === block.id)) turn.calls.push(callOf(block));
  }
  return isCounted ? 'read' : 'skipped';
}

function readResult({ at, thread }: Line, { tool_use_id, content, is_error }: JsonObject): void {
  const call = thread.call(stringOf(tool_use_id));
  if (!call) return;
  const texts = textsOf(content);
  endCall(call, texts, is_error === true, at, skimmedBytes(texts));
  call.opaque = asObjects(content).some(({ type }) => type !== 'text') || undefined;
  if (call.search && call.tool === 'ToolSearch')
    call.search.found = asObjects(content).flatMap(({ tool_name }) =>
      typeof tool_name === 'string' ? doubleUnderscored(tool_name) : [],
    );
}

function readWords(line: Line, texts: readonly string[]): void {
  const { record, thread } = line;
  const loader = thread.call(stringOf(record.sourceToolUseID));
  const skillFolder = SKILL_TEXT.exec(texts[0] ?? '')?.[1];
  if (loader) loader.resultBytes += bytesOf(texts);
  else if (skillFolder)
    thread.add({ kind: 'skill', name: skillFolder.split(/[\\/]/).at(-1) ?? '', bytes: bytesOf(texts) });
  else if (!record.isMeta && isTyped(record)) {
    const own = texts.filter((text) => !NOT_A_PROMPT.test(text));
    if (own.length > 0) thread.add(promptEvent(line.at, own.map(typedCommand)));
  }
}

function readUser(line: Line, { content }: JsonObject): LineOutcome {
  line.answers.afterUser = true;
  const results = asObjects(content).filter(({ type }) => type === 'tool_result');
  for (const result of results) readResult(line, result);
  if (results.length === 0 && !line.record.isCompactSummary) readWords(line, textsOf(content).map(decoded));
  return 'read';
}

function readShown({ thread }: Line, how: 'listed' | 'named', names: readonly string[]): LineOutcome {
  thread.add({ kind: 'shown', how, tools: names.map(doubleUnderscored) });
  return 'read';
}

function readLine(line: Line): LineOutcome {
  const { type, message } = line.record;
  if (type === 'assistant' || (type === undefined && asObject(message).usage))
    return readAnswer(line, asObject(message));
  return type === 'user' ? readUser(line, asObject(message)) : readNotice(line);
}

/** A line that is no message. */
function readNotice(line: Line): LineOutcome {
  const { type, subtype, attachment, shape } = line.record;
  if (subtype === 'compact_boundary') {
    line.thread.add({ kind: 'compaction' });
    return 'read';
  }
  if (asObject(attachment).type === 'deferred_tools_delta')
    return readShown(line, 'named', stringsOf(asObject(attachment).addedNames));
  if (type === 'api-request-shape')
    return readShown(
      line,
      'listed',
      asObjects(asObject(shape).tools).map(({ name }) => wordOf(name)),
    );
  const events = usesAndOffersIn(line.record);
  for (const event of events) line.thread.add(event);
  return events.length > 0 ? 'read' : 'ignored';
}

/** Some versions repeat a subagent's lines as reports of its progress, and may have no other copy of them. */
function reportedLine(record: JsonObject): JsonObject | undefined {
  if (record.type !== 'progress') return undefined;
  const { message, agentId } = asObject(record.data);
  if (!isObject(message)) return undefined;
  message.isSidechain = true;
  message.agentId = agentId;
  return message;
}

function readRecord(file: FileState, written: JsonObject, record: JsonObject, reading: Reading): LineOutcome {
  file.at = timeOf(written.timestamp) ?? file.at;
  if (record.sessionId !== file.session) file.session = decodedOf(record.sessionId) ?? file.session;
  // The shell may change the folder later. The conversation belongs to the one that it began in.
  file.project ??= decodedOf(written.cwd);
  file.version = stringOf(written.version) ?? file.version;
  if (record.type === 'cost-state') {
    file.costState = {
      modelUsage: asObject(record.modelUsage),
      hasUnknownModelCost: record.hasUnknownModelCost === true,
    };
    return 'read';
  }
  const agent = record.isSidechain === true ? (stringOf(record.agentId) ?? 'sidechain') : '';
  let open = file.threads.get(agent);
  if (!open) {
    open = { thread: reading.open({ subagent: agent !== '' }), answers: {} };
    file.threads.set(agent, open);
  }
  const { thread, answers } = open;
  // One prompt at the keyboard shows that a person is there.
  if (typeof record.entrypoint === 'string' && thread.traits.unattended !== false)
    thread.traits.unattended = record.entrypoint.startsWith('sdk');
  const { at, session, project, version, reused, writes } = file;
  return readLine({ record, at, session, project, version, number: ++file.number, thread, answers, reused, writes });
}

function readFile({ path, modifiedAt }: TranscriptFile, reading: Reading): void {
  const hasSubagentFiles = existsSync(join(path.slice(0, -'.jsonl'.length), 'subagents'));
  reading.readLines<FileState>({
    context: hasSubagentFiles,
    skim: (line) => skimLine(line, hasSubagentFiles),
    begin: () => ({
      at: Math.floor(modifiedAt),
      session: basename(path, '.jsonl'),
      number: 0,
      reused: new Map(),
      threads: new Map(),
      costState: {},
      writes: { all: 0, long: 0 },
    }),
    visit(file, written) {
      if (written === IDLE_LINE) return 'ignored';
      return readRecord(file, written, (!hasSubagentFiles && reportedLine(written)) || written, reading);
    },
    end({ reused, costState, writes, session }) {
      for (const key of reused.keys()) reading.note({ kind: 'reused-key', key });
      for (const charge of chargesIn(costState, writes.long / (writes.all || 1)))
        reading.note({ kind: 'charge', session, ...charge });
    },
  });
}

/** Seen on 2.1.358. */
export const claudeCodeTranscripts: TranscriptReader = {
  cutsAt: 50_000,
  folders(env) {
    const usual = [
      join(homeFolder(env), '.claude'),
      join(env.XDG_CONFIG_HOME || join(homeFolder(env), '.config'), 'claude'),
    ];
    return foldersIn(env.CLAUDE_CONFIG_DIR, usual).map((folder) => join(folder, 'projects'));
  },
  read: (reading) =>
    reading.readApart(filesUnder(reading.folders, /\.jsonl$/, reading.warn), (file) => readFile(file, reading)),
};
