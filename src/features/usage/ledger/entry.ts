// What the ledger keeps of one transcript, and how its events are packed. See docs/formats.md.
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { sha256 } from '../../../core/crypto.ts';
import { TareError } from '../../../core/errors.ts';
import { maskText } from '../../../core/secrets.ts';
import type {
  OpenedThread,
  SeenCall,
  ThreadEvent,
  TranscriptNote,
  TranscriptSource,
  Turn,
} from '../../../hosts/transcripts/events.ts';
import { type ThreadWriter, writeThread } from '../../../hosts/transcripts/thread-writer.ts';
import { entryOf } from '../tally.ts';

/** What is known of a transcript without its events. Times are milliseconds since 1970. */
export interface Summary {
  threads: OpenedThread[];
  notes: TranscriptNote[];
  lines: Pick<TranscriptSource, 'read' | 'ignored' | 'skipped'>;
  turns: number;
  /** Of its turns; 0 where it has none. */
  first: number;
  last: number;
  projects: string[];
  /** Stays the same when the file grows or moves. */
  identity: string;
  /** Each pair that its turns have. */
  requests?: Pick<Turn, 'session' | 'model'>[];
  /** Some call is named in a way that only the host's list of servers can split. */
  hasJoinedNames?: boolean;
}

export interface Entry {
  /** Its host, path and part. */
  id: string;
  host: string;
  /** The host's folder in which it was found. */
  folder: string;
  path: string;
  /** The reader's version and the state of the file, as it was read. Absent once the transcript is gone. */
  stamp: string | undefined;
  summary: Summary;
}

/** Some events of one thread, as deflated JSON. */
export interface Chunk {
  thread: number;
  events: Uint8Array;
}

export interface Content {
  chunks: Chunk[];
  /** For each thread, the masked start of each prompt. They are the only text, and go when the transcript does. */
  labels: string[][];
}

export interface Recorded {
  entry: Entry;
  content: Content;
}

const EVENTS_IN_CHUNK = 1000;
const LONGEST_LABEL = 80;
const LONGEST_QUERY = 200;
const SLASH_COMMAND = /^\/[\w:.-]{1,100}(?=\s|$)/;

export function labelOf(title: string): string {
  const characters = [
    ...maskText(title)
      .replace(/\s+/g, ' ')
      .trim()
      .slice(0, 4 * LONGEST_LABEL),
  ];
  return characters.length > LONGEST_LABEL
    ? `${characters.slice(0, LONGEST_LABEL - 1).join('')}…`
    : characters.join('');
}

const maskedNames = new Map<string, string>();

/** The same few names come again and again. */
function maskedName(name: string): string {
  if (maskedNames.size > 10_000) maskedNames.clear();
  return entryOf(maskedNames, name, () => maskText(name));
}

/** A model may write any text where a name belongs. */
const firstWord = (name: string) => maskText(/^[^\s"<>]{0,200}/.exec(name)?.[0] ?? '');

/** Of a call's arguments only names stay, and the words of a search for tools. */
function dropArguments(call: SeenCall): void {
  const isForwarded = call.target !== undefined && /call_(?:readonly_)?tool$/.test(call.tool);
  call.target = isForwarded ? firstWord(call.target ?? '') : undefined;
  if (/["<\n]/.test(call.tool)) call.tool = firstWord(call.tool);
  if (call.subject) call.subject.name = maskedName(call.subject.name);
  call.skill &&= maskedName(call.skill);
  call.agent &&= maskedName(call.agent);
  if (call.search) call.search.query = maskText(call.search.query).slice(0, LONGEST_QUERY);
}

/** Takes the threads of one transcript as a reader writes them, and gives what the ledger keeps. */
export function startRecording(): {
  open(thread: OpenedThread): ThreadWriter;
  note(note: TranscriptNote): void;
  finish(lines: Summary['lines']): { summary: Summary; content: Content };
} {
  const threads: OpenedThread[] = [];
  const notes: TranscriptNote[] = [];
  const content: Content = { chunks: [], labels: [] };
  const projects = new Set<string>();
  const span = { turns: 0, first: 0, last: 0 };
  let firstKey: string | undefined;
  let session = '';
  const requests: NonNullable<Summary['requests']> = [];
  let hasJoinedNames: true | undefined;

  function open(thread: OpenedThread): ThreadWriter {
    const index = threads.push(thread) - 1;
    const labels: string[] = [];
    content.labels.push(labels);
    const waiting: ThreadEvent[] = [];
    return writeThread((event) => {
      if (event.kind === 'prompt') {
        // A subagent's prompt is the model's text, and no person's.
        if (!thread.subagent) labels.push(labelOf(event.title));
        event.title = SLASH_COMMAND.exec(event.title)?.[0] ?? '';
      } else if (event.kind === 'turn') {
        for (const call of event.calls) dropArguments(call);
        if (event.project) projects.add(event.project);
        span.first = span.turns++ === 0 ? event.at : Math.min(span.first, event.at);
        span.last = Math.max(span.last, event.at);
        if (index === 0) firstKey ??= event.key;
        session = event.session;
        const { model } = event;
        if (!requests.findLast((pair) => pair.session === session && pair.model === model))
          requests.push({ session, model });
        if (event.calls.some(({ joinedName }) => joinedName)) hasJoinedNames = true;
      }
      if (event.kind !== 'end') waiting.push(event);
      const isDue = event.kind === 'end' ? waiting.length > 0 : waiting.length === EVENTS_IN_CHUNK;
      if (isDue)
        content.chunks.push({ thread: index, events: deflateRawSync(JSON.stringify(waiting.splice(0)), { level: 1 }) });
    });
  }

  return {
    open,
    note: (note) => void notes.push(note),
    finish({ read, ignored, skipped }) {
      const identity = sha256(`${session} ${firstKey}`).slice(0, 16);
      const lines = { read, ignored, skipped };
      const summary = {
        threads,
        notes,
        lines,
        ...span,
        projects: [...projects],
        identity,
        requests,
        hasJoinedNames,
      };
      return { summary, content };
    },
  };
}

/** A field or a kind of event that a later tare added is passed on as it is. */
export function eventsOf({ events }: Chunk): ThreadEvent[] {
  try {
    return JSON.parse(inflateRawSync(events, { chunkSize: 64 * 1024 }).toString());
  } catch (cause) {
    const reason =
      "the ledger is damaged. Move ledger.db out of tare's state folder, and the transcripts that still exist are read again.";
    throw new TareError('bad-input', reason, { cause });
  }
}
