import { basename, dirname } from 'node:path';
import { asObject } from '../../core/json.ts';
import { messageReader } from '../transcripts/api-messages.ts';
import {
  type ConversationReader,
  type ConversationText,
  type Entry,
  eachRecord,
  firstInHead,
  note,
  type StoredConversation,
} from '../transcripts/conversation.ts';
import { amountOf, stringOf, textsOf, wordOf } from '../transcripts/fields.ts';
import type { TranscriptFile } from '../transcripts/files.ts';
import { dshTranscripts, sessionFiles } from './transcripts.ts';

/** A command that failed is no error of its tool, and says so in its last line. */
const EXIT_LINE = /\n?\[exit code: [1-9]\d*\]$/;

function readText(path: string): ConversationText {
  const readMessage = messageReader();
  const entries: Entry[] = [];
  const skipped = eachRecord(path, ({ type, data: given }) => {
    const data = asObject(given);
    const source = wordOf(asObject(data.source).kind);
    if (type === 'assistant/message' || type === 'tool/result') entries.push(...readMessage(asObject(data.message)));
    else if (type === 'user/message' && source === 'user') entries.push(...readMessage(data));
    else if (type === 'user/message') entries.push(note('other', textsOf(data.content).join('\n')));
  });
  for (const entry of entries) {
    if (entry.kind !== 'call' || !EXIT_LINE.test(entry.result ?? '')) continue;
    entry.outcome = 'error';
    entry.output = entry.result?.replace(EXIT_LINE, '');
  }
  return { entries, skipped };
}

function inFile(file: TranscriptFile): StoredConversation {
  const header = () => firstInHead(file, (record) => record) ?? {};
  return {
    session: basename(dirname(file.path)),
    modifiedAt: file.modifiedAt,
    project: () => stringOf(header().cwd),
    isSubagent: () => amountOf(header().delegationDepth) > 0,
    read: async () => ({ ...readText(file.path), project: stringOf(header().cwd) }),
  };
}

export const conversations: ConversationReader = {
  inFile,
  list: async (env, warn) => sessionFiles(dshTranscripts.folders(env), warn).map(inFile),
};
