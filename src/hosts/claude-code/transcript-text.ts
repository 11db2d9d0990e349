import { basename } from 'node:path';
import { asObject, asObjects, type JsonObject } from '../../core/json.ts';
import {
  type Call,
  type ConversationReader,
  type ConversationText,
  type Entry,
  eachRecord,
  endJob,
  firstInHead,
  type Jobs,
  type StoredConversation,
  setResult,
  startJob,
  type Todo,
  toolLabel,
  undoFrom,
} from '../transcripts/conversation.ts';
import { doubleUnderscored, stringOf, stringsOf, textsOf, timeOf, wordOf } from '../transcripts/fields.ts';
import { filesUnder, type TranscriptFile } from '../transcripts/files.ts';
import { answersIn, entriesOfText, refusalIn, tagged } from './transcript-words.ts';
import { claudeCodeTranscripts } from './transcripts.ts';

interface Text extends ConversationText, Jobs {
  folder?: string;
  calls: Map<string, Call>;
  tasks: Map<string, Todo>;
  /** A compaction writes the lines that it keeps a second time. */
  lines: Set<string>;
  /** Where the prompt that follows a line lies among the entries. */
  promptAfter: Map<string, number>;
  /** Messages that wait while the agent works. Undefined for a version that records each one as it is delivered. */
  queue?: string[];
  /** When the loop that paces itself is next woken. */
  wakesAt?: number;
}

const STARTS_JOB =
  /^(?:Command (?:running in background with|was manually backgrounded by user with|did not complete[^\n]{0,80}background \()\s?ID: |Async agent launched[\s\S]{0,400}?agentId: |Monitor started \(task |Workflow launched in background\. Task ID: )([\w-]+)/;
const HOOKS_AT_A_START = /^(?:SessionStart|UserPromptSubmit)/;

const WAKEUP = 'wakeup';

function noteStatus(text: Text, id: string | undefined, status: string | undefined): void {
  if (status && status !== 'running' && status !== 'pending') endJob(text, id, status !== 'completed');
}

function add(text: Text, entries: readonly Entry[]): void {
  for (const entry of entries) {
    text.entries.push(entry);
    if (entry.kind !== 'note' || entry.topic !== 'report') continue;
    for (const notice of entry.text.split('<task-notification>')) {
      const status = /<event>\[Monitor (?:timed out|expired|stopped)/.test(notice)
        ? 'stopped'
        : tagged(notice, 'status');
      for (const [, id] of notice.matchAll(/<task-id>([^<]+)/g)) noteStatus(text, id, status);
    }
  }
}

function readAnswer(text: Text, { model, content }: JsonObject): void {
  if (model === '<synthetic>') return;
  if (text.wakesAt !== undefined && text.at >= text.wakesAt) endJob(text, WAKEUP);
  for (const block of typeof content === 'string' ? [{ text: content }] : asObjects(content)) {
    const { type, id, name, input, text: said }: JsonObject = block;
    if (stringOf(said)?.trim()) text.entries.push({ kind: 'answer', text: wordOf(said) });
    if (type !== 'tool_use') continue;
    const tool = toolLabel(doubleUnderscored(wordOf(name)));
    const call: Call = { kind: 'call', tool, args: asObject(input), outcome: 'unknown', folder: text.folder };
    text.calls.set(wordOf(id), call);
    text.entries.push(call);
  }
}

/** The tools for tasks send one change at a time. */
function changeTasks({ tasks }: Text, call: Call): void {
  const id = call.tool === 'TaskCreate' ? /#(\w+)/.exec(call.result ?? '')?.[1] : String(call.args.taskId);
  const before = tasks.get(id ?? '');
  const subject = stringOf(call.args.subject) ?? before?.text;
  if (id === undefined || subject === undefined) return;
  tasks.set(id, { text: subject, status: stringOf(call.args.status) ?? before?.status ?? 'pending' });
  call.todos = [...tasks.values()];
}

/** A prompt on a schedule, as by /loop, is a job until it is deleted or has run for the last time. */
function changeSchedule(text: Text, call: Call, details: JsonObject): void {
  const { tool, args, result = '' } = call;
  if (tool === 'CronCreate')
    startJob(text, call, stringOf(details.id) ?? /\b(?:job|task) ([\da-f]{6,})/.exec(result)?.[1]);
  if (tool === 'CronDelete') endJob(text, args.id);
  if (tool !== 'ScheduleWakeup') return;
  endJob(text, WAKEUP);
  text.wakesAt = Number(details.scheduledFor) || text.at + 1000 * Number(args.delaySeconds);
  if (!args.stop && text.wakesAt > text.at) startJob(text, call, WAKEUP);
}

function readFiring(text: Text, id: string): void {
  const call = text.jobs.get(id);
  if (call?.args.recurring === false) endJob(text, id);
  else if (call?.job) call.job.startedAt = text.at;
}

function readResult(text: Text, block: JsonObject, record: JsonObject): void {
  const call = text.calls.get(wordOf(block.tool_use_id));
  if (!call) return;
  setResult(call, textsOf(block.content), block.is_error === true);
  const { tool, args, result = '' } = call;
  if (call.outcome !== 'ok') {
    add(text, refusalIn(call, record));
    return;
  }
  const details = asObject(record.toolUseResult);
  const id = /^(?:Bash|PowerShell|Agent|Task|Monitor|Workflow)$/.test(tool)
    ? (stringOf(details.backgroundTaskId) ?? STARTS_JOB.exec(result)?.[1])
    : undefined;
  startJob(text, call, id);
  changeSchedule(text, call, details);
  const job = stringOf(args.task_id ?? args.shell_id ?? args.bash_id ?? args.agentId);
  if (/^(?:TaskStop|KillShell|KillBash)$/.test(tool)) noteStatus(text, job, 'stopped');
  if (/^(?:Task|Bash|Agent)Output/.test(tool)) noteStatus(text, job, tagged(result, 'status'));
  if (tool === 'TaskCreate' || tool === 'TaskUpdate') changeTasks(text, call);
  if (tool === 'AskUserQuestion') add(text, answersIn(result, details));
  const plan = tool === 'ExitPlanMode' ? stringOf(details.plan ?? args.plan) : undefined;
  if (plan) add(text, [{ kind: 'note', topic: 'plan', text: plan }]);
}

/** A second prompt after the same line means that the person went back, and took the first one back. */
function noteRewind(text: Text, parent: string | undefined): void {
  if (parent === undefined) return;
  const earlier = text.promptAfter.get(parent);
  if (earlier !== undefined) undoFrom(text.entries, earlier);
  text.promptAfter.set(parent, text.entries.length);
}

function readUser(text: Text, record: JsonObject): void {
  const { content } = asObject(record.message);
  const results = asObjects(content).filter(({ type }) => type === 'tool_result');
  for (const result of results) readResult(text, result, record);
  const loader = text.calls.get(stringOf(record.sourceToolUseID) ?? '');
  const entries = entriesOfText(content, record, { previous: text.entries.at(-1), loader });
  const isPrompt = results.length === 0 && entries.some(({ kind }) => kind === 'person');
  if (isPrompt) noteRewind(text, stringOf(record.parentUuid));
  add(text, entries);
}

function readAttachment(text: Text, attachment: JsonObject): void {
  const { type, prompt, content, commandMode, origin, heldContent, isMeta, hookEvent, hookName } = attachment;
  if (type === 'queued_command') {
    const isTyped = commandMode === undefined || commandMode === 'prompt';
    add(text, entriesOfText(prompt, { origin: origin ?? (isTyped ? undefined : { kind: commandMode }), isMeta }));
    return;
  }
  const isFromHook =
    /^hook_(?:additional_context|success)$/.test(wordOf(type)) && HOOKS_AT_A_START.test(wordOf(hookEvent ?? hookName));
  // What a mod loads is written twice: as held until the next prompt, and as sent.
  const said = isFromHook || type === 'plugin_note' ? stringsOf([content, heldContent].flat()).join('\n') : '';
  if (said) add(text, [{ kind: 'note', topic: 'injected', text: said }]);
}

/** Older versions leave no other trace of a message that the person sent while the agent worked. */
function readQueue(text: Text, { operation, content }: JsonObject): void {
  if (operation === 'enqueue') text.queue?.push(textsOf(content).join('\n'));
  else if (operation === 'popAll') text.queue?.splice(0);
  else {
    const place = Math.max(0, text.queue?.indexOf(wordOf(content)) ?? 0);
    const [taken] = text.queue?.splice(place, 1) ?? [];
    if (taken && operation === 'remove') add(text, entriesOfText(taken, {}));
  }
}

function readLine(text: Text, record: JsonObject): void {
  const { type, uuid, cwd, timestamp, isSidechain, attachment } = record;
  if (isSidechain === true || (typeof uuid === 'string' && text.lines.has(uuid))) return;
  if (typeof uuid === 'string') text.lines.add(uuid);
  text.at = timeOf(timestamp) ?? text.at;
  text.folder = stringOf(cwd) ?? text.folder;
  text.project ??= text.folder;
  if (type === 'assistant') readAnswer(text, asObject(record.message));
  else if (type === 'user') readUser(text, record);
  else if (type === 'queue-operation') readQueue(text, record);
  else if (record.subtype === 'scheduled_task_fire') readFiring(text, wordOf(record.taskId));
  else if (type === 'attachment') {
    text.queue = undefined;
    readAttachment(text, asObject(attachment));
  }
}

const inFile = (file: TranscriptFile): StoredConversation => ({
  session: basename(file.path, '.jsonl'),
  modifiedAt: file.modifiedAt,
  project: () => firstInHead(file, ({ cwd }) => stringOf(cwd)),
  async read() {
    const text: Text = {
      entries: [],
      at: file.modifiedAt,
      calls: new Map(),
      jobs: new Map(),
      tasks: new Map(),
      lines: new Set(),
      promptAfter: new Map(),
      queue: [],
    };
    const skipped = eachRecord(file.path, (record) => readLine(text, record));
    return { project: text.project, entries: text.entries, skipped };
  },
});

export const conversations: ConversationReader = {
  sessionVariable: 'CLAUDE_CODE_SESSION_ID',
  inFile,
  // A subagent's file lies deeper, or in older versions has a name of its own.
  list: async (env, warn) =>
    filesUnder(claudeCodeTranscripts.folders(env), /^(?!agent-).*\.jsonl$/, warn, 1).map(inFile),
};
