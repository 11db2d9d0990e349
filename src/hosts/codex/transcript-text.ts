import { basename, dirname } from 'node:path';
import { asObject, type JsonObject } from '../../core/json.ts';
import { foldersUpward } from '../../core/locations.ts';
import {
  type Call,
  type ConversationReader,
  type ConversationText,
  type Entry,
  eachRecord,
  endJob,
  firstInHead,
  type Jobs,
  note,
  type StoredConversation,
  setResult,
  startJob,
  type ToolUse,
  toolLabel,
  undoFrom,
} from '../transcripts/conversation.ts';
import { amountOf, stringOf, textsOf, timeOf, wordOf } from '../transcripts/fields.ts';
import { filesUnder, type TranscriptFile } from '../transcripts/files.ts';
import { parseRecord } from '../transcripts/records.ts';
import { argumentsOf, hasFailed, mcpEnd, nameOf, outputTexts, statusIn } from './transcript-calls.ts';
import { answersTo, entriesOfDeveloper, entriesOfUser } from './transcript-words.ts';
import { codexTranscripts } from './transcripts.ts';

const ROLLOUT = /\.jsonl(?:\.zst)?$/;
const THREAD_ID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/;
const STILL_RUNNING = /^(?:Process running with session ID|Script running with cell ID) (\w+)/m;
const STRING = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"|'[^'\\\n]*(?:\\.[^'\\\n]*)*'|`[^`\\]*(?:\\[\s\S][^`\\]*)*`/g;

interface Text extends ConversationText, Jobs {
  folder?: string;
  calls: Map<string, Call>;
  /** The commands that were left running or looked at in this turn. Undefined for a version that records each one's end. */
  watched?: Set<Call | undefined>;
  /** In a subagent's thread, it is another agent that speaks in the user's role. */
  isSubagent?: boolean;
  /** The rollouts that were read, which may name each other. */
  paths: Set<string>;
}

const unquoted = (literal: string): string =>
  literal.slice(1, -1).replace(/\\(.)/gs, (_, sign) => ({ n: '\n', t: '\t' })[String(sign)] ?? sign);

/** The commands and patches that a script holds as literals. */
function usesInScript(script: string): ToolUse[] {
  return [...script.matchAll(STRING)].flatMap(({ 0: literal, index }): ToolUse[] => {
    if (literal.includes('*** Begin Patch')) return [{ tool: 'apply_patch', args: { input: unquoted(literal) } }];
    if (!/\bcmd["']?\s*:\s*$/.test(script.slice(Math.max(0, index - 12), index))) return [];
    const workdir = /^[^}]{0,200}?\bworkdir["']?\s*:\s*["']([^"']+)/.exec(script.slice(index + literal.length))?.[1];
    return [{ tool: 'exec_command', args: { cmd: unquoted(literal), workdir } }];
  });
}

function readCall(text: Text, item: JsonObject): void {
  const input = stringOf(item.input);
  const tool = toolLabel(nameOf(item));
  const call: Call = {
    kind: 'call',
    tool,
    args: input ? { input } : argumentsOf(item),
    outcome: 'unknown',
    folder: text.folder,
  };
  if (tool === 'exec' && input) call.inner = usesInScript(input);
  if (tool === 'exec' && input) call.todos = planInScript(input);
  if (item.type === 'web_search_call') setResult(call, [], false);
  text.calls.set(wordOf(item.call_id ?? item.id), call);
  text.entries.push(call);
}

function planInScript(script: string): Call['todos'] {
  const steps = [...script.matchAll(/\bstep"?\s*:\s*("(?:[^"\\\n]|\\.){1,500}")\s*,\s*"?status"?\s*:\s*"(\w+)"/g)];
  if (!script.includes('update_plan') || steps.length === 0) return undefined;
  return steps.map(([, step = '', status = '']) => ({ text: unquoted(step), status }));
}

/** A script may print a command's whole result, as JSON. Early versions wrote each command's result so. */
function commandResults(texts: readonly string[]): JsonObject[] {
  return texts.flatMap((text): JsonObject[] => {
    const result = /^\{"(?:chunk_id|output)":/.test(text) ? parseRecord(text) : undefined;
    return result ? [{ ...asObject(result.metadata), ...result }] : [];
  });
}

/** Notes a job that a call starts, or whose end it finds. */
function followJobs(text: Text, call: Call, running: string | undefined): void {
  const { tool, args, result = '' } = call;
  const polled = args.session_id ?? args.cell_id ?? /\bsession_id"?\s*:\s*(\d+)/.exec(stringOf(args.input) ?? '')?.[1];
  const spawned = tool === 'spawn_agent' ? parseRecord(result) : undefined;
  const id = polled === undefined ? (running ?? stringOf(spawned?.agent_id ?? spawned?.task_name)) : undefined;
  startJob(text, call, id);
  // A script that was waited for may leave a command running in its turn.
  const waitedFor = text.jobs.get(String(polled));
  if (running && waitedFor) text.jobs.set(running, waitedFor);
  text.watched?.add(waitedFor ?? call);
  if (polled !== undefined && !running) endJob(text, polled, call.outcome === 'error');
  if (tool === 'close_agent' || tool === 'interrupt_agent') endJob(text, args.target ?? args.id);
  if (tool === 'wait_agent' || tool === 'wait')
    for (const agent of Object.keys(asObject(parseRecord(result)?.status))) endJob(text, agent);
}

function readOutput(text: Text, item: JsonObject): void {
  const call = text.calls.get(wordOf(item.call_id));
  if (!call) return;
  const texts = outputTexts(item);
  const commands = commandResults(texts);
  const failed =
    hasFailed(texts) || statusIn(texts).startsWith('Script failed') || commands.some(({ exit_code }) => exit_code);
  setResult(call, texts, failed || call.outcome === 'error');
  call.output =
    stringOf(commands.at(-1)?.output) ??
    (commands.length > 0 ? '' : call.result?.replace(/^[\s\S]{0,300}?\nOutput:\n/, ''));
  const session = commands.findLast(({ session_id }) => session_id)?.session_id;
  followJobs(text, call, STILL_RUNNING.exec(statusIn(texts))?.[1] ?? session?.toString());
  if (call.tool === 'request_user_input') text.entries.push(...answersTo(call));
}

function readItem(text: Text, item: JsonObject): void {
  const type = wordOf(item.type);
  const said = textsOf(item.content).join('\n');
  if (type.endsWith('_call')) readCall(text, item);
  else if (type.endsWith('_output')) readOutput(text, item);
  else if (item.role === 'developer') text.entries.push(...entriesOfDeveloper(item));
  else if (item.role === 'user') {
    const asBrief = (entry: Entry) =>
      text.isSubagent && entry.kind === 'person' ? note('report', entry.text, "a parent agent's brief") : entry;
    text.entries.push(...entriesOfUser(item).map(asBrief));
    if (said.startsWith('<subagent_notification>')) endJob(text, THREAD_ID.exec(said)?.[0]);
  } else if (type === 'agent_message') {
    text.entries.push(note('report', said, stringOf(item.author)));
    if (said.startsWith('Message Type: FINAL_ANSWER')) endJob(text, item.author);
  } else if (item.role === 'assistant' && said.trim()) {
    text.entries.push({ kind: 'answer', text: said });
    const plan = /<proposed_plan>([\s\S]*)<\/proposed_plan>/.exec(said)?.[1];
    if (plan) text.entries.push(note('plan', plan.trim()));
  }
}

function rollBack({ entries }: Text, turns: number): void {
  const prompts = entries.flatMap((entry, i) => (entry.kind === 'person' && !entry.reply && !entry.undone ? i : []));
  if (turns > 0) undoFrom(entries, prompts.at(-turns) ?? 0);
}

/** Older versions record a command's end only if the model asks. One that it left alone for a whole turn is over. */
function dropUnwatched({ jobs, watched }: Text): void {
  for (const [id, call] of watched ? jobs : []) {
    if (call.tool === 'spawn_agent' || watched?.has(call) || !call.job) continue;
    if (call.job.isRunning) call.outcome = 'unknown';
    call.job.isRunning = false;
    jobs.delete(id);
  }
  watched?.clear();
}

function readEvent(text: Text, payload: JsonObject): void {
  const { process_id, exit_code } = asObject(payload.item ?? payload);
  const ended = mcpEnd(payload);
  const failed = ended?.failed ? text.calls.get(ended.id) : undefined;
  if (failed) failed.outcome = 'error';
  if (typeof exit_code === 'number') endJob(text, process_id, exit_code !== 0);
  if (process_id !== undefined) text.watched = undefined;
  if (payload.type === 'task_complete') dropUnwatched(text);
  if (payload.type === 'thread_rolled_back') rollBack(text, amountOf(payload.num_turns));
}

/** Where the model writes the summary, that is recorded as an answer first. */
function readCompaction({ entries }: Text, summary: string): void {
  const last = entries.at(-1);
  if (last?.kind === 'answer' && summary.endsWith(last.text)) entries.pop();
  entries.push(note('summary', summary));
}

const isSubagents = ({ source }: JsonObject): boolean => 'subagent' in asObject(source);

const threadOf = (path: string): string => THREAD_ID.exec(basename(path))?.[0] ?? basename(path).replace(ROLLOUT, '');

/**
 * A fork, or a thread that was rewound, starts a new rollout, which names the one that holds its history up to a line.
 * What a rewind cut off keeps its place, for the pointers to it. What a parent did after a fork is no part of the fork.
 */
function readBase(text: Text, path: string, { thread_id: id, end_ordinal_exclusive: end }: JsonObject): void {
  const sessions = foldersUpward(path).find((folder) => /^(?:archived_)?sessions$/.test(basename(folder)));
  if (typeof id !== 'string' || sessions === undefined) return;
  const rollouts = filesUnder(codexTranscripts.folders({ CODEX_HOME: dirname(sessions) }), ROLLOUT, () => {});
  const base = rollouts.find((file) => file.path.replace(ROLLOUT, '').endsWith(id));
  if (base && !text.paths.has(base.path))
    readRollout(text, base.path, amountOf(end), threadOf(base.path) === threadOf(path));
}

function readRollout(text: Text, path: string, end = Number.POSITIVE_INFINITY, keepsRest = false): void {
  let cutAt: number | undefined;
  text.paths.add(path);
  const skipped = eachRecord(path, ({ type, timestamp, ordinal, payload: written }) => {
    if (amountOf(ordinal) >= end) cutAt ??= text.entries.length;
    if (cutAt !== undefined && !keepsRest) return;
    const payload = asObject(written);
    text.at = timeOf(timestamp) ?? text.at;
    if (type === 'response_item') readItem(text, payload);
    else if (type === 'event_msg') readEvent(text, payload);
    else if (type === 'compacted') readCompaction(text, stringOf(payload.message) ?? '');
    else if (type === 'session_meta' || type === 'turn_context') text.folder = stringOf(payload.cwd) ?? text.folder;
    text.project ??= text.folder;
    if (type !== 'session_meta') return;
    readBase(text, path, asObject(payload.history_base));
    text.isSubagent ||= isSubagents(payload);
  });
  text.skipped = (text.skipped ?? 0) + skipped;
  if (cutAt !== undefined) undoFrom(text.entries, cutAt);
}

const metaOf = (file: TranscriptFile) =>
  firstInHead(file, ({ type, payload }) => (type === 'session_meta' ? asObject(payload) : undefined)) ?? {};

const inFile = (file: TranscriptFile): StoredConversation => ({
  session: threadOf(file.path),
  modifiedAt: file.modifiedAt,
  project: () => stringOf(metaOf(file).cwd),
  isSubagent: () => isSubagents(metaOf(file)),
  async read() {
    const text: Text = {
      entries: [],
      at: file.modifiedAt,
      calls: new Map(),
      jobs: new Map(),
      watched: new Set(),
      paths: new Set(),
    };
    readRollout(text, file.path);
    return { project: text.project, entries: text.entries, skipped: text.skipped };
  },
});

export const conversations: ConversationReader = {
  sessionVariable: 'CODEX_THREAD_ID',
  inFile,
  async list(env, warn) {
    // Names begin with the time, and a thread's latest rollout leads to its others.
    const files = filesUnder(codexTranscripts.folders(env), ROLLOUT, warn).sort((a, b) =>
      basename(a.path) < basename(b.path) ? -1 : 1,
    );
    return Array.from(new Map(files.map((file) => [threadOf(file.path), file])).values(), inFile);
  },
};
