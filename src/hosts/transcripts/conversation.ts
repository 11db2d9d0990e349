// One conversation with its text, as a hand-off needs it. The events beside this file are the same without text.

import type { Outcome } from '../../core/calls.ts';
import { TareError } from '../../core/errors.ts';
import { describeFileFault } from '../../core/files.ts';
import type { JsonObject } from '../../core/json.ts';
import type { Env } from '../../core/locations.ts';
import type { HostSetup } from '../setup.ts';
import { HOST_SERVER, type ToolName } from './events.ts';
import { REFUSED, wordOf } from './fields.ts';
import type { TranscriptFile } from './files.ts';
import { eachLine } from './lines.ts';
import { newSource, parseRecord, visitDocument, visitLines } from './records.ts';

/** What the person typed or chose. A reader never puts a tool's or the host's text here. */
export interface Words {
  kind: 'person';
  text: string;
  /** What it replies to, where it is no prompt: the agent's question, or the tool whose call it refused. */
  reply?: { to: 'question' | 'call'; about: string };
  /** Images and files that came with it. */
  attachments?: number;
  /** The command's text that the host stored in its place. It takes no entry, so pointers hold when the command changes. */
  sent?: Note;
}

export interface Todo {
  text: string;
  status: string;
}

export interface ToolUse {
  tool: string;
  args: JsonObject;
}

export interface Call extends ToolUse {
  kind: 'call';
  /** The calls that its script makes, where a host lets the model call tools from code. */
  inner?: ToolUse[];
  result?: string;
  /** What a command printed, where the host wraps that in a result with more. */
  output?: string;
  outcome: Outcome;
  /** The folder that a relative path in it starts from. */
  folder?: string;
  /** The whole list after this call, where the call itself holds only a change. */
  todos?: Todo[];
  /** Set where the work went on after the call had returned. */
  job?: { id: string; startedAt: number; isRunning: boolean };
}

/** Text that the host put into the conversation. `injected` came from a hook or a plugin, at a start or a prompt. */
export interface Note {
  kind: 'note';
  topic: 'skill' | 'command' | 'plan' | 'summary' | 'report' | 'injected' | 'other';
  name?: string;
  text: string;
}

export type Entry = (Words | { kind: 'answer'; text: string } | Call | Note) & {
  /** The person went back to before it, so the model no longer sees it. */
  undone?: boolean;
};

export interface ConversationText {
  /** The folder that it began in. */
  project?: string;
  /** An entry keeps its place as the transcript grows, since pointers count entries. */
  entries: Entry[];
  /** Lines that were torn or too long to read. */
  skipped?: number;
}

/** A conversation that a host has stored. */
export interface StoredConversation {
  session: string;
  modifiedAt: number;
  /** The folder that it began in, where that is known without reading all of it. */
  project(): string | undefined;
  /** Set where a subagent's lies among the others. */
  isSubagent?(): boolean;
  /** Throws `bad-input`. */
  read(): Promise<ConversationText>;
}

export interface CommandTemplate {
  name: string;
  template: string;
}

export interface ConversationReader {
  /** The variable in which the host tells its shell commands the conversation's id. */
  sessionVariable?: string;
  list(env: Env, warn: (message: string) => void): Promise<StoredConversation[]>;
  /** Absent where a conversation is no file of its own. */
  inFile?(file: TranscriptFile): StoredConversation;
  /** Set for a host that stores a command's text as if the person had typed it. */
  commands?(setup: HostSetup): CommandTemplate[];
}

export const toolLabel = ({ server, tool }: ToolName): string => (server === HOST_SERVER ? tool : `${server}.${tool}`);

export function setResult(call: Call, texts: readonly string[], failed: boolean): void {
  call.result = texts.join('\n');
  call.outcome = failed ? 'error' : 'ok';
  if (failed && REFUSED.test(call.result.slice(0, 300))) call.outcome = 'denied';
}

export const note = (topic: Note['topic'], text: string, name?: string): Note => ({ kind: 'note', topic, name, text });

/** The calls that started a job, by the job's id, and the time of the line in hand. */
export interface Jobs {
  at: number;
  jobs: Map<string, Call>;
}

export function startJob({ jobs, at }: Jobs, call: Call, id: string | undefined): void {
  if (id === undefined) return;
  call.job = { id, startedAt: at, isRunning: true };
  jobs.set(id, call);
}

export function endJob({ jobs }: Jobs, id: unknown, failed = false): void {
  const call = jobs.get(String(id));
  if (!call?.job?.isRunning) return;
  call.job.isRunning = false;
  if (failed) call.outcome = 'error';
}

export const answerTo = (question: unknown, text: string): Words[] =>
  text ? [{ kind: 'person', text, reply: { to: 'question', about: wordOf(question) } }] : [];

export function undoFrom(entries: readonly Entry[], start: number): void {
  for (const entry of entries.slice(start)) entry.undone = true;
}

/** Visits each record of a file of JSON Lines, or the one of a `.json`, and gives the number that it could not read. */
export function eachRecord(path: string, visit: (record: JsonObject) => void): number {
  const source = newSource(path);
  (path.endsWith('.json') ? visitDocument : visitLines)(path, source, (record) => {
    visit(record);
    return 'read';
  });
  return source.skipped;
}

const HEAD_LINES = 100;
const ENOUGH = new Error('enough was read');

/** The first value that `pick` finds in the records at the start of a file of JSON Lines. Throws `bad-input`. */
export function firstInHead<Value>(
  { path }: TranscriptFile,
  pick: (record: JsonObject) => Value | undefined,
): Value | undefined {
  let value: Value | undefined;
  let lines = 0;
  try {
    eachLine(path, (line) => {
      const record = line && parseRecord(line.toString());
      value = record && pick(record);
      if (value !== undefined || ++lines === HEAD_LINES) throw ENOUGH;
    });
  } catch (cause) {
    if (cause !== ENOUGH) throw new TareError('bad-input', describeFileFault(cause), { path, cause });
  }
  return value;
}
