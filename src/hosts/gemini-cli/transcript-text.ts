import { basename, dirname, join, sep } from 'node:path';
import { readTextFile } from '../../core/files.ts';
import type { JsonObject } from '../../core/json.ts';
import { homeFolder } from '../../core/locations.ts';
import { isFile } from '../reading/reader.ts';
import {
  type Call,
  type ConversationReader,
  type Entry,
  type StoredConversation,
  setResult,
  toolLabel,
  undoFrom,
} from '../transcripts/conversation.ts';
import type { ToolName } from '../transcripts/events.ts';
import { hostTool, objectOf, objectsOf, stringOf, textsOf, underscored, wordOf } from '../transcripts/fields.ts';
import { filesUnder, type TranscriptFile } from '../transcripts/files.ts';
import { fileHead } from '../transcripts/lines.ts';
import { newSource, parseRecord, visitDocument, visitLines } from '../transcripts/records.ts';

export const NOT_A_PROMPT = /^\s*<(?:session|loaded)_context>/;
const HOSTS_OWN = /^\s*(?:System: |Please continue\.$|\[System)/;
const HOOK_CONTEXT = /<hook_context>([\s\S]*?)<\/hook_context>/g;
const REFERENCED_FILES = /^\s*--- Content from referenced files ---/;

/** A project's folder of chats has a note of the project's path beside it. */
export function projectOf(path: string): string | undefined {
  const note = join(path.slice(0, path.lastIndexOf(`${sep}chats${sep}`)), '.project_root');
  return isFile(note) ? readTextFile(note).text.trim() : undefined;
}

export function nameOf({ name, displayName }: JsonObject): ToolName {
  const [, tool, server] = /^(\S+) \((.+) MCP Server\)$/.exec(stringOf(displayName) ?? '') ?? [];
  if (tool && server) return { server, tool };
  return wordOf(name).startsWith('mcp_') ? underscored(wordOf(name).slice(4), []) : hostTool(wordOf(name));
}

export const resultTexts = (result: unknown): string[] => [
  ...objectsOf(result).flatMap(({ functionResponse }) => {
    const { output, error } = objectOf(objectOf(functionResponse).response);
    return stringOf(output ?? error) ?? [];
  }),
  ...textsOf(result),
];

function entriesOfUser({ content, displayContent }: JsonObject): Entry[] {
  if (objectsOf(content).some((part) => part.functionResponse)) return [];
  const blocks = textsOf(content);
  const whole = blocks.join('\n');
  if (whole.includes('<state_snapshot>')) return [{ kind: 'note', topic: 'summary', text: whole }];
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
  const attachments = objectsOf(content).filter((part) => part.inlineData).length;
  if (typed || attachments > 0) notes.push({ kind: 'person', text: typed, attachments });
  return command ? [...notes, { kind: 'note', topic: 'command', name: command, text: sent }] : notes;
}

function entriesOfCall(record: JsonObject): Entry[] {
  const call: Call = { kind: 'call', tool: toolLabel(nameOf(record)), args: objectOf(record.args), outcome: 'unknown' };
  const texts = resultTexts(record.result);
  const hasExitCode = call.tool === 'run_shell_command' && /^Exit Code: [1-9]/m.test(texts.join('\n').slice(-300));
  if (record.result) setResult(call, texts, record.status !== 'success' || hasExitCode);
  if (record.status === 'cancelled') call.outcome = 'denied';
  const answers = call.tool === 'ask_user' ? objectOf(parseRecord(call.result ?? '')?.answers) : {};
  const replies = objectsOf(call.args.questions).flatMap(({ question }, i): Entry[] => {
    const text = stringOf(answers[i]);
    return text ? [{ kind: 'person', text, reply: { to: 'question', about: wordOf(question) } }] : [];
  });
  return [call, ...replies];
}

function entriesOf(message: JsonObject): Entry[] {
  if (message.type === 'user') return entriesOfUser(message);
  const parts = objectsOf(message.content).filter(({ thought }) => !thought);
  const text = textsOf(typeof message.content === 'string' ? message.content : parts).join('');
  const calls = objectsOf(message.toolCalls).flatMap(entriesOfCall);
  return text.trim() ? [{ kind: 'answer', text }, ...calls] : calls;
}

function readEntries(path: string): Entry[] {
  const messages = new Map<string, Entry[]>();
  const keep = (message: JsonObject) => {
    if (message.type !== 'user' && message.type !== 'gemini') return;
    const id = stringOf(message.id) ?? `${messages.size}`;
    const entries = entriesOf(message);
    // A message is written again as it grows, and again with less in it when the history is compressed.
    if (entries.length >= (messages.get(id)?.length ?? 0)) messages.set(id, entries);
  };
  (path.endsWith('.jsonl') ? visitLines : visitDocument)(path, newSource(path), (record) => {
    const listed = objectsOf(record.messages ?? objectOf(record.$set).messages);
    for (const message of listed) if (!messages.has(wordOf(message.id))) keep(message);
    keep(record);
    const rewound = [...(record.$rewindTo ? messages.keys() : [])].indexOf(wordOf(record.$rewindTo));
    if (rewound !== -1) undoFrom([...messages.values()].slice(rewound).flat(), 0);
    return 'read';
  });
  return [...messages.values()].flat();
}

const inFile = ({ path, modifiedAt }: TranscriptFile): StoredConversation => ({
  session: /"sessionId":\s*"([^"]+)"/.exec(fileHead(path, 1024))?.[1] ?? basename(path).replace(/\.jsonl?$/, ''),
  modifiedAt,
  project: () => projectOf(path),
  read: async () => ({ project: projectOf(path), entries: readEntries(path) }),
});

export const conversations: ConversationReader = {
  inFile,
  async list(env, warn) {
    const root = join(env.GEMINI_CLI_HOME || homeFolder(env), '.gemini', 'tmp');
    return filesUnder([root], /\.jsonl?$/, warn, 2)
      .filter(({ path }) => basename(dirname(path)) === 'chats')
      .map(inFile);
  },
};
