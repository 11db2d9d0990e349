import { basename, join } from 'node:path';
import { sha256 } from '../../core/crypto.ts';
import { asObject, isObject, type JsonObject } from '../../core/json.ts';
import { homeFolder } from '../../core/locations.ts';
import type { TokenCounts } from '../../tokens/prices/rates.ts';
import { atSpeed, type Speed } from '../../tokens/prices/speeds.ts';
import type { LimitReading, SeenCall, Turn } from '../transcripts/events.ts';
import {
  amountOf,
  areCounts,
  bytesOf,
  epochTimeOf,
  namesInListing,
  newCall,
  promptEvent,
  stringOf,
  textsOf,
  timeOf,
  wordOf,
} from '../transcripts/fields.ts';
import { filesUnder, foldersIn, type TranscriptFile } from '../transcripts/files.ts';
import { keepPeak } from '../transcripts/limits.ts';
import type { Reading, TranscriptReader } from '../transcripts/reading.ts';
import type { LineOutcome } from '../transcripts/records.ts';
import type { ThreadWriter } from '../transcripts/thread-writer.ts';
import { mcpEnd, readOutput, startCall } from './transcript-calls.ts';
import { SKILL_TEXT } from './transcript-words.ts';

const COUNTERS = ['input_tokens', 'cached_input_tokens', 'cache_write_input_tokens', 'output_tokens'] as const;
const SPEEDS = new Map<unknown, Speed>([
  ['priority', 'fast'],
  ['fast', 'fast'],
  ['flex', 'flex'],
]);
/** No model answers this fast, so lines that follow each other within it are a replay. */
const REPLAY_GAP_MS = 500;
const NOT_A_PROMPT = /^(?:<[a-z_ ]+>|# AGENTS\.md instructions)/;

interface Rollout {
  id: string;
  session: string;
  at: number;
  model: string;
  speed?: Speed;
  thread: ThreadWriter;
  /** Whether its lines may still be a copy of its parent's history, which a fork writes first and at one go. */
  inherited?: Turn['inherited'];
  /** The highest reading of each window of the subscription. */
  limits: LimitReading[];
  project?: string;
  version?: string;
  /** Of the answer that the next usage belongs to. */
  textBytes: number;
  total: number[];
  /** Calls that wait for the usage of the answer that made them. */
  calls: SeenCall[];
  /** The latest request's usage, until a running total has covered it. */
  uncovered?: { id: string | undefined; counters: number[] };
  /** The hash of the prompt that no turn has answered yet. */
  prompt?: string;
}

const countersOf = (usage: JsonObject) => COUNTERS.map((name) => amountOf(usage[name]));

const hasCounts = (usage: unknown): usage is JsonObject =>
  isObject(usage) && areCounts(usage.input_tokens, usage.output_tokens, usage.cached_input_tokens ?? 0);

/** Cached tokens are inside the input, and reasoning is inside the output. */
const tokensOf = ([prompt = 0, cacheRead = 0, cacheWrite = 0, output = 0]: readonly number[]): TokenCounts => ({
  input: Math.max(0, prompt - cacheRead - cacheWrite),
  output,
  cacheRead,
  cacheWrite,
  cacheWrite1h: 0,
});

function addTurn(rollout: Rollout, key: string, counters: readonly number[]): Turn {
  const { at, session, project, version, textBytes, calls } = rollout;
  const [model, tokens] = [atSpeed(rollout.model, rollout.speed), tokensOf(counters)];
  const turn: Turn = { kind: 'turn', key, at, session, project, version, model, tokens, textBytes, calls };
  rollout.thread.add(turn);
  rollout.textBytes = 0;
  rollout.calls = [];
  rollout.uncovered = undefined;
  rollout.prompt = undefined;
  return turn;
}

function readTokenCount(rollout: Rollout, { total_token_usage, last_token_usage, model }: JsonObject): LineOutcome {
  rollout.model = stringOf(model) ?? rollout.model;
  // Either of the two gives the other.
  const [last, written] = [last_token_usage, total_token_usage].map((usage) =>
    hasCounts(usage) ? countersOf(usage) : undefined,
  );
  if (!last && !written) return (last_token_usage ?? total_token_usage) ? 'skipped' : 'read';
  const before = rollout.total;
  const total = written ?? before.map((sum, i) => sum + (last?.[i] ?? 0));
  const used = last ?? total.map((sum, i) => Math.max(0, sum - (before[i] ?? 0)));
  rollout.total = total;
  if (String(total) === String(before) || !used.some(Boolean)) return 'read';

  const turn = addTurn(rollout, `${rollout.at} ${total}`, used);
  turn.thinking = amountOf(asObject(last_token_usage).reasoning_output_tokens);
  turn.fingerprint = String(total);
  turn.inherited = rollout.inherited;
  return 'read';
}

/** Earlier versions gave the time left, in place of the window's end. */
function readLimits({ at, limits, inherited }: Rollout, { primary, secondary, limit_id }: JsonObject): void {
  for (const { used_percent, window_minutes, resets_at, resets_in_seconds } of [primary, secondary].filter(isObject)) {
    // A replayed line has a new time, so only an end that is written out still holds.
    const left = inherited === 'surely' ? 0 : amountOf(resets_in_seconds);
    const resetsAt = epochTimeOf(resets_at) ?? (left > 0 ? at + 1000 * left : undefined);
    const [minutes, percent] = [amountOf(window_minutes), amountOf(used_percent)];
    const name = limit_id === 'codex' ? undefined : stringOf(limit_id);
    // Some versions give a window as 299 minutes.
    if (resetsAt && minutes && percent)
      keepPeak(limits, { at, minutes: Math.ceil(minutes / 5) * 5, percent, resetsAt, name });
  }
}

/** A prompt is written twice, as an item and as an event, though not by every version. */
function readPrompt(rollout: Rollout, texts: readonly string[]): void {
  const skill = SKILL_TEXT.exec(texts[0] ?? '')?.[1];
  if (skill) rollout.thread.add({ kind: 'skill', name: skill, bytes: bytesOf(texts) });
  const own = texts.filter((text) => !NOT_A_PROMPT.test(text));
  const hash = own[0] === undefined ? undefined : sha256(own[0]);
  if (hash === undefined || hash === rollout.prompt) return;
  rollout.prompt = hash;
  rollout.thread.add(promptEvent(rollout.at, own));
}

const callNamed = ({ calls, thread }: Rollout, id: string | undefined) =>
  calls.findLast((call) => call.id === id) ?? thread.call(id);

/** The list of skills stands in a message of the developer's, and earlier stood in one of the user's. */
function readSkillListing({ thread }: Rollout, texts: readonly string[]): void {
  for (const text of texts) {
    const [, listing] = /^### Available skills\n((?:(?!#|<\/).*\n?)*)/m.exec(text) ?? [];
    if (listing !== undefined) thread.add({ kind: 'offered', what: 'skill', names: namesInListing(listing) });
  }
}

function readItem(rollout: Rollout, item: JsonObject): LineOutcome {
  const type = wordOf(item.type);
  if (item.role === 'developer' || item.role === 'user') readSkillListing(rollout, textsOf(item.content));
  if (type.endsWith('_call')) rollout.calls.push({ ...startCall(item), startedAt: rollout.at });
  else if (type.endsWith('_output')) {
    const call = callNamed(rollout, stringOf(item.call_id));
    if (call) readOutput(call, item, rollout.at);
  } else if (item.role === 'user') readPrompt(rollout, textsOf(item.content));
  else if (item.role === 'assistant') rollout.textBytes += bytesOf(textsOf(item.content));
  else return 'ignored';
  return 'read';
}

function readEvent(rollout: Rollout, payload: JsonObject): LineOutcome {
  const ended = mcpEnd(payload);
  if (ended) {
    // A call made from Codex's code mode has no item of its own.
    const known = callNamed(rollout, ended.id);
    const call = known ?? newCall(ended.id, ended.name, ended.args);
    if (!known) rollout.calls.push(call);
    Object.assign(call, ended.name, { outcome: ended.failed ? 'error' : 'ok', endedAt: rollout.at });
  } else if (payload.type === 'token_count') {
    readLimits(rollout, asObject(payload.rate_limits));
    return readTokenCount(rollout, asObject(payload.info));
  } else if (payload.type === 'thread_settings_applied')
    rollout.speed = SPEEDS.get(asObject(payload.thread_settings).service_tier);
  else if (payload.type === 'user_message') readPrompt(rollout, textsOf(payload.message));
  else return 'ignored';
  return 'read';
}

function readLine(rollout: Rollout, type: unknown, payload: JsonObject): LineOutcome {
  if (payload.thread_id === rollout.id) rollout.inherited = undefined;
  if (type === 'response_item') return readItem(rollout, payload);
  if (type === 'event_msg') return readEvent(rollout, payload);
  if (type === 'turn_context') rollout.model = stringOf(payload.model) ?? rollout.model;
  else if (type === 'token_usage_record')
    rollout.uncovered = { id: stringOf(payload.response_id), counters: countersOf(asObject(payload.usage)) };
  else if (type === 'compacted') {
    // A compaction by the provider is paid for, but moves no running total.
    const { id, counters = [] } = rollout.uncovered ?? {};
    if (id && id === payload.compaction_response_id) addTurn(rollout, id, counters);
    rollout.thread.add({ kind: 'compaction' });
  } else return type === 'session_meta' ? 'read' : 'ignored';
  return 'read';
}

function openRollout({ path, modifiedAt }: TranscriptFile, meta: JsonObject, reading: Reading): Rollout {
  const id = stringOf(meta.id) ?? basename(path).replace(/\.jsonl(?:\.zst)?$/, '');
  // An approval review, and any other helper of Codex's own, names its parent at the top.
  const spawn = asObject(asObject(asObject(meta.source).subagent).thread_spawn);
  const parent = stringOf(spawn.parent_thread_id ?? meta.parent_thread_id);
  const forkOf = stringOf(meta.forked_from_id) ?? parent;
  const traits = {
    subagent: parent !== undefined,
    continued: isObject(meta.history_base),
    unattended: meta.source === 'exec',
  };
  return {
    id,
    session: parent ?? id,
    at: Math.floor(modifiedAt),
    model: 'unknown',
    thread: reading.open({ ...traits, id, parent, forkOf }),
    inherited: forkOf === undefined ? undefined : 'surely',
    limits: [],
    project: stringOf(meta.cwd),
    version: stringOf(meta.cli_version),
    textBytes: 0,
    total: countersOf({}),
    calls: [],
  };
}

function readFile(file: TranscriptFile, reading: Reading): void {
  reading.readLines<{ rollout?: Rollout }>({
    begin: () => ({}),
    visit(state, { type, timestamp, payload }) {
      const at = timeOf(timestamp);
      if (state.rollout?.inherited && at !== undefined && at - state.rollout.at > REPLAY_GAP_MS)
        state.rollout.inherited = 'maybe';
      state.rollout ??= openRollout(file, type === 'session_meta' ? asObject(payload) : {}, reading);
      state.rollout.at = at ?? state.rollout.at;
      return readLine(state.rollout, type, asObject(payload));
    },
    end({ rollout }) {
      if (rollout?.calls.length) addTurn({ ...rollout }, `${rollout.at} ${rollout.calls[0]?.id}`, []);
      for (const limit of rollout?.limits ?? []) reading.note({ kind: 'limit', ...limit });
    },
  });
}

/** Seen on 0.177.3. */
export const codexTranscripts: TranscriptReader = {
  cutsAt: 48_000,
  folders: (env) =>
    foldersIn(env.CODEX_HOME, [join(homeFolder(env), '.codex')]).flatMap((home) => [
      join(home, 'sessions'),
      join(home, 'archived_sessions'),
    ]),
  read: (reading) =>
    reading.readApart(filesUnder(reading.folders, /\.jsonl(?:\.zst)?$/, reading.warn), (file) =>
      readFile(file, reading),
    ),
};
