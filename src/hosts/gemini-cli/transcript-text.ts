import { basename, dirname } from 'node:path';
import { asObject, asObjects, type JsonObject } from '../../core/json.ts';
import {
  answerTo,
  type Call,
  type ConversationReader,
  type ConversationText,
  type Entry,
  eachRecord,
  type StoredConversation,
  setResult,
  toolLabel,
  undoFrom,
} from '../transcripts/conversation.ts';
import { stringOf, textsOf, timeOf, wordOf } from '../transcripts/fields.ts';
import { filesUnder, type TranscriptFile } from '../transcripts/files.ts';
import { fileHead } from '../transcripts/lines.ts';
import { parseRecord } from '../transcripts/records.ts';
import { geminiTranscripts, NOT_A_PROMPT, nameOf, projectOf, resultTexts } from './transcripts.ts';

const HOSTS_OWN = /^\s*(?:System: |Please continue\.$|\[System)/;
const HOOK_CONTEXT = /<hook_context>([\s\S]*?)<\/hook_context>/g;
const SHELL_FOOTER = /(?:\n(?:(?:Exit Code|Signal|Background PIDs|Process Group PGID): .*|<\/untrusted_context>))+$/;
/** A compression writes the messages that it keeps again, under new ids, at one go with its summary. */
const COPIES_WITHIN_MS = 100;
const REFERENCED_FILES = /^\s*--- Content from referenced files ---/;

function entriesOfUser({ content, displayContent }: JsonObject): Entry[] {
  if (asObjects(content).some((part) => part.functionResponse)) return [];
  const blocks = textsOf(content);
  const whole = blocks.join('\n');
  if (/<\/state_snapshot>\s*$/.test(whole)) return [{ kind: 'note', topic: 'summary', text: whole }];
  const notes = Array.from(whole.matchAll(HOOK_CONTEXT), ([, text = '']): Entry => {
    return { kind: 'note', topic: 'injected', text: text.replaceAll('&lt;', '<').replaceAll('&gt;', '>') };
  });
  const files = blocks.findIndex((block) => REFERENCED_FILES.test(block));
  const sent = (files === -1 ? blocks : blocks.slice(0, files))
    .filter((block) => !NOT_A_PROMPT.test(block) && !HOSTS_OWN.test(block))
    .join('\n')
    .replace(HOOK_CONTEXT, '')
    .trim();
  // A command's body is sent in place of what was typed.
  const typed = textsOf(displayContent).join('\n').replace(HOOK_CONTEXT, '').trim() || sent;
  const command = typed === sent ? undefined : /^\/\S+/.exec(typed)?.[0];
  const attachments = asObjects(content).filter((part) => part.inlineData).length;
  if (typed || attachments > 0) notes.push({ kind: 'person', text: typed, attachments });
  return command ? [...notes, { kind: 'note', topic: 'command', name: command, text: sent }] : notes;
}

function entriesOfCall(record: JsonObject): Entry[] {
  const call: Call = { kind: 'call', tool: toolLabel(nameOf(record)), args: asObject(record.args), outcome: 'unknown' };
  const texts = resultTexts(record.result);
  const [footer = ''] =
    call.tool === 'run_shell_command' ? (SHELL_FOOTER.exec(texts.join('\n').slice(-300)) ?? []) : [];
  if (record.result) setResult(call, texts, record.status !== 'success' || /^Exit Code: [1-9]/m.test(footer));
  if (record.status === 'cancelled') call.outcome = 'denied';
  if (footer) call.output = call.result?.slice(0, -footer.length).replace(/^(?:<untrusted_context>\n)?Output: /, '');
  const answers = call.tool === 'ask_user' ? asObject(parseRecord(call.result ?? '')?.answers) : {};
  return [
    call,
    ...asObjects(call.args.questions).flatMap(({ question }, i) => answerTo(question, stringOf(answers[i]) ?? '')),
  ];
}

function entriesOf(message: JsonObject): Entry[] {
  if (message.type === 'user') return entriesOfUser(message);
  const parts = asObjects(message.content).filter(({ thought }) => !thought);
  const text = textsOf(typeof message.content === 'string' ? message.content : parts).join('');
  const calls = asObjects(message.toolCalls).flatMap(entriesOfCall);
  return text.trim() ? [{ kind: 'answer', text }, ...calls] : calls;
}

function readText(path: string): ConversationText {
  const messages = new Map<string, Entry[]>();
  const prompts = new Set<string>();
  let compressedAt = 0;
  function keep(message: JsonObject): void {
    if (message.type !== 'user' && message.type !== 'gemini') return;
    const id = stringOf(message.id) ?? `${messages.size}`;
    const at = timeOf(message.timestamp) ?? Number.NaN;
    const text = textsOf(message.content).join('\n');
    const mayBeCopy = message.type === 'user' ? prompts.has(text) : message.model === undefined;
    if (mayBeCopy && !messages.has(id) && Math.abs(at - compressedAt) < COPIES_WITHIN_MS) return;
    if (message.type === 'user') prompts.add(text);
    const entries = entriesOf(message);
    if (entries.some((entry) => entry.kind === 'note' && entry.topic === 'summary')) compressedAt = at;
    // A message is written again as it grows.
    if (entries.length >= (messages.get(id)?.length ?? 0)) messages.set(id, entries);
  }
  const skipped = eachRecord(path, (record) => {
    const listed = asObjects(record.messages ?? asObject(record.$set).messages);
    for (const message of listed) if (!messages.has(wordOf(message.id))) keep(message);
    keep(record);
    const rewound = [...(record.$rewindTo ? messages.keys() : [])].indexOf(wordOf(record.$rewindTo));
    if (rewound !== -1) undoFrom([...messages.values()].slice(rewound).flat(), 0);
  });
  return { entries: [...messages.values()].flat(), skipped };
}

const inFile = ({ path, modifiedAt }: TranscriptFile): StoredConversation => ({
  session: /"sessionId":\s*"([^"]+)"/.exec(fileHead(path, 1024))?.[1] ?? basename(path).replace(/\.jsonl?$/, ''),
  modifiedAt,
  project: () => projectOf(path),
  read: async () => ({ project: projectOf(path), ...readText(path) }),
});

export const conversations: ConversationReader = {
  inFile,
  async list(env, warn) {
    return filesUnder(geminiTranscripts.folders(env), /\.jsonl?$/, warn, 2)
      .filter(({ path }) => basename(dirname(path)) === 'chats')
      .map(inFile);
  },
};
