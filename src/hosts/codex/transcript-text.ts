import { basename, join } from 'node:path';
import { isObject, type JsonObject } from '../../core/json.ts';
import { homeFolder } from '../../core/locations.ts';
import {
  type Call,
  type ConversationReader,
  type ConversationText,
  type Entry,
  firstInHead,
  type Note,
  type StoredConversation,
  setResult,
  type ToolUse,
  toolLabel,
  undoFrom,
} from '../transcripts/conversation.ts';
import { amountOf, objectOf, objectsOf, stringOf, stringsOf, textsOf, timeOf, wordOf } from '../transcripts/fields.ts';
import { filesUnder, foldersIn, type TranscriptFile } from '../transcripts/files.ts';
import { newSource, parseRecord, visitLines } from '../transcripts/records.ts';
import { argumentsOf, hasFailed, mcpEnd, nameOf, outputTexts, statusIn } from './transcript-calls.ts';

export const THREAD_ID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/;
export const NOT_A_PROMPT = /^(?:<[a-z_ ]+>|# AGENTS\.md instructions)/;
export const SKILL_TEXT = /^<skill>\s*<name>([^<]+)/;

/** The host's own text is one element from end to end. A person's may well begin with a tag. */
const WRAPPED = /^<([a-z_]+)[^>]*>[\s\S]*<\/\1[^>]*>\s*$|^<\/?image\b[^>]*>$|^# AGENTS\.md instructions|^Warning: /;
/** An editor or the desktop app puts what is open, selected or attached before this line. */
const REQUEST_HEADING = /^## My request(?: for Codex)?:\n/m;
const STILL_RUNNING = /^(?:Process running with session ID|Script running with cell ID) (\w+)/m;
const STRING = /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\[\s\S])*`/g;

interface Text extends ConversationText {
  at: number;
  folder?: string;
  calls: Map<string, Call>;
  jobs: Map<string, Call>;
}

const note = (topic: Note['topic'], text: string, name?: string): Note => ({ kind: 'note', topic, name, text });

function endJob({ jobs }: Text, id: unknown, failed = false): void {
  const call = jobs.get(String(id));
  if (!call?.job?.isRunning) return;
  call.job.isRunning = false;
  if (failed) call.outcome = 'error';
}

function readUser(text: Text, content: unknown): void {
  const typed: string[] = [];
  for (const block of textsOf(content)) {
    const skill = SKILL_TEXT.exec(block)?.[1];
    if (skill) text.entries.push(note('skill', block, skill));
    else if (block.startsWith('<subagent_notification>')) {
      text.entries.push(note('report', block, 'a subagent'));
      for (const id of text.jobs.keys()) if (THREAD_ID.test(id) && block.includes(id)) endJob(text, id);
    } else if (block.startsWith('<user_action>')) text.entries.push(note('report', block, 'a review'));
    else if (WRAPPED.test(block)) text.entries.push(note('other', block));
    else if (block.startsWith('PLEASE IMPLEMENT THIS PLAN:')) text.entries.push(note('plan', block));
    else {
      const heading = /^\s*# /.test(block) ? REQUEST_HEADING.exec(block) : null;
      if (heading) text.entries.push(note('report', block.slice(0, heading.index), 'what came with a prompt'));
      typed.push(heading ? block.slice(heading.index + heading[0].length) : block);
    }
  }
  const attachments = objectsOf(content).filter(({ type }) => type === 'input_image').length;
  if (typed.length > 0 || attachments > 0) text.entries.push({ kind: 'person', text: typed.join('\n'), attachments });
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
  const args = input ? { input } : argumentsOf(item);
  const call: Call = { kind: 'call', tool, args, outcome: 'unknown', folder: text.folder };
  if (tool === 'exec' && input) call.inner = usesInScript(input);
  if (item.type === 'web_search_call') setResult(call, [], false);
  text.calls.set(wordOf(item.call_id ?? item.id), call);
  text.entries.push(call);
}

function answersTo({ args, result = '' }: Call): Entry[] {
  const answers = objectOf(parseRecord(result)?.answers);
  return objectsOf(args.questions).flatMap(({ id, question }): Entry[] => {
    const said = stringsOf(objectOf(answers[wordOf(id)]).answers).map((one) => one.replace(/^user_note: /, ''));
    return said.length > 0
      ? [{ kind: 'person', text: said.join('\n'), reply: { to: 'question', about: wordOf(question) } }]
      : [];
  });
}

function readOutput(text: Text, item: JsonObject): void {
  const call = text.calls.get(wordOf(item.call_id));
  if (!call) return;
  const texts = outputTexts(item);
  setResult(call, texts, call.outcome === 'error' || hasFailed(texts));
  const { tool, args, result = '' } = call;
  const running = STILL_RUNNING.exec(statusIn(texts))?.[1];
  const polled = args.session_id ?? args.cell_id;
  const spawned = tool === 'spawn_agent' ? parseRecord(result) : undefined;
  const id = polled === undefined ? (running ?? stringOf(spawned?.agent_id ?? spawned?.task_name)) : undefined;
  if (id) {
    call.job = { id, startedAt: text.at, isRunning: true };
    text.jobs.set(id, call);
  }
  if (polled !== undefined && !running) endJob(text, polled, call.outcome === 'error');
  if (tool === 'close_agent' || tool === 'interrupt_agent') endJob(text, args.target ?? args.id);
  if (tool === 'wait_agent' || tool === 'wait')
    for (const agent of Object.keys(objectOf(parseRecord(result)?.status))) endJob(text, agent);
  if (tool === 'request_user_input') text.entries.push(...answersTo(call));
}

function readItem(text: Text, item: JsonObject): void {
  const type = wordOf(item.type);
  const said = textsOf(item.content).join('\n');
  if (type.endsWith('_call')) readCall(text, item);
  else if (type.endsWith('_output')) readOutput(text, item);
  else if (item.role === 'user') readUser(text, item.content);
  else if (item.role === 'developer') {
    for (const block of textsOf(item.content)) if (!WRAPPED.test(block)) text.entries.push(note('injected', block));
  } else if (type === 'agent_message') {
    text.entries.push(note('report', said, stringOf(item.author)));
    if (said.startsWith('Message Type: FINAL_ANSWER')) endJob(text, item.author);
  } else if (item.role === 'assistant' && said.trim()) {
    text.entries.push({ kind: 'answer', text: said });
    const plan = /<proposed_plan>([\s\S]*?)<\/proposed_plan>/.exec(said)?.[1];
    if (plan) text.entries.push(note('plan', plan.trim()));
  }
}

function rollBack({ entries }: Text, turns: number): void {
  const prompts = entries.flatMap((entry, i) => (entry.kind === 'person' && !entry.reply && !entry.undone ? i : []));
  if (turns > 0) undoFrom(entries, prompts.at(-turns) ?? 0);
}

function readEvent(text: Text, payload: JsonObject): void {
  const { process_id, exit_code } = objectOf(payload.item ?? payload);
  const served = text.calls.get(mcpEnd(payload)?.id ?? '');
  if (served && mcpEnd(payload)?.failed) served.outcome = 'error';
  if (typeof exit_code === 'number') endJob(text, process_id, exit_code !== 0);
  if (payload.type === 'thread_rolled_back') rollBack(text, amountOf(payload.num_turns));
}

function readLine(text: Text, type: unknown, payload: JsonObject): void {
  if (type === 'response_item') readItem(text, payload);
  else if (type === 'event_msg') readEvent(text, payload);
  else if (type === 'compacted') text.entries.push(note('summary', stringOf(payload.message) ?? ''));
  else if (type === 'session_meta' || type === 'turn_context') text.folder = stringOf(payload.cwd) ?? text.folder;
  text.project ??= text.folder;
  const base = type === 'session_meta' ? stringOf(objectOf(payload.history_base).thread_id) : undefined;
  if (base) text.forkOf ??= { session: base, before: text.at };
}

const metaOf = (file: TranscriptFile) =>
  firstInHead(file, ({ type, payload }) => (type === 'session_meta' ? objectOf(payload) : undefined));

const inFile = (file: TranscriptFile): StoredConversation => ({
  session: THREAD_ID.exec(basename(file.path))?.[0] ?? basename(file.path).replace(/\.jsonl(?:\.zst)?$/, ''),
  modifiedAt: file.modifiedAt,
  project: () => stringOf(metaOf(file)?.cwd),
  isSubagent: () => isObject(metaOf(file)?.source) && 'subagent' in objectOf(metaOf(file)?.source),
  async read(before = Number.POSITIVE_INFINITY) {
    const text: Text = { entries: [], at: 0, calls: new Map(), jobs: new Map() };
    visitLines(file.path, newSource(file.path), ({ type, timestamp, payload }) => {
      text.at = timeOf(timestamp) ?? text.at;
      if (text.at < before) readLine(text, type, objectOf(payload));
      return 'read';
    });
    return { project: text.project, entries: text.entries, forkOf: text.forkOf };
  },
});

export const conversations: ConversationReader = {
  sessionVariable: 'CODEX_THREAD_ID',
  inFile,
  async list(env, warn) {
    const homes = foldersIn(env.CODEX_HOME, [join(homeFolder(env), '.codex')]);
    const roots = homes.flatMap((home) => [join(home, 'sessions'), join(home, 'archived_sessions')]);
    return filesUnder(roots, /\.jsonl(?:\.zst)?$/, warn).map(inFile);
  },
};
