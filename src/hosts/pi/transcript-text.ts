import { basename } from 'node:path';
import { asObject, type JsonObject } from '../../core/json.ts';
import { messageReader } from '../transcripts/api-messages.ts';
import { commandFiles } from '../transcripts/command-texts.ts';
import {
  type ConversationReader,
  type ConversationText,
  type Entry,
  eachRecord,
  firstInHead,
  note,
  type StoredConversation,
} from '../transcripts/conversation.ts';
import { stringOf, textsOf } from '../transcripts/fields.ts';
import { filesUnder, type TranscriptFile } from '../transcripts/files.ts';
import { sessionFolders } from './transcripts.ts';

/** `/skill:NAME` is stored as the skill's text, with what else was typed after it. */
const SKILL_TEXT = /^<skill name="([^"]+)"[\s\S]*?\n<\/skill>\s*/;
const EXIT_LINE = /\nCommand exited with code \d+$/;

function withSkillApart(entry: Entry): Entry[] {
  const [body, name] = (entry.kind === 'person' && SKILL_TEXT.exec(entry.text)) || [];
  if (entry.kind !== 'person' || !body) return [entry];
  return [{ ...entry, text: `/skill:${name} ${entry.text.slice(body.length)}`.trim() }, note('skill', body, name)];
}

function readText(path: string): ConversationText {
  const readMessage = messageReader();
  const nodes = new Map<string, { parent?: string; entries: Entry[] }>();
  function entriesOf({ type, message, content, summary }: JsonObject): Entry[] {
    const { role, command, output } = asObject(message);
    if (type === 'custom_message') return [note('injected', textsOf(content).join('\n'))];
    if (type === 'compaction' || type === 'branch_summary') return [note('summary', stringOf(summary) ?? '')];
    if (role === 'bashExecution') return [note('other', `${command}\n${output}`)];
    return type === 'message' ? readMessage(asObject(message)).flatMap(withSkillApart) : [];
  }
  let last: string | undefined;
  const skipped = eachRecord(path, (record) => {
    const parent = record.parentId === undefined ? last : stringOf(record.parentId);
    last = stringOf(record.id) ?? `${nodes.size}`;
    nodes.set(last, { parent, entries: entriesOf(record) });
  });
  // Records form a tree. The conversation is the way from the last one to the root, unless a torn line breaks it.
  const onTheWay = new Set<string>();
  const ids = [...nodes.keys()];
  for (let id = last; id !== undefined && !onTheWay.has(id); ) {
    onTheWay.add(id);
    const parent = nodes.get(id)?.parent;
    id = parent === undefined || nodes.has(parent) ? parent : ids[ids.indexOf(id) - 1];
  }
  const all = [...nodes].flatMap(([id, { entries }]) =>
    entries.map((entry) => {
      const output = entry.kind === 'call' ? { output: entry.result?.replace(EXIT_LINE, '') } : {};
      return { ...entry, ...output, undone: !onTheWay.has(id) };
    }),
  );
  return { entries: all, skipped };
}

function inFile(file: TranscriptFile): StoredConversation {
  const project = () => firstInHead(file, ({ cwd }) => stringOf(cwd));
  return {
    // A name is the time, then the id.
    session: basename(file.path, '.jsonl').replace(/^[\dTZ-]+_/, ''),
    modifiedAt: file.modifiedAt,
    project,
    read: async () => ({ ...readText(file.path), project: project() }),
  };
}

export const conversations: ConversationReader = {
  inFile,
  commands: commandFiles,
  list: async (env, warn) => filesUnder(sessionFolders(env), /\.jsonl$/, warn, 1).map(inFile),
};
