// What the ledger keeps of one transcript. See docs/formats.md.
import { sha256 } from '../../../core/crypto.ts';
import { groupBy } from '../../../core/group-by.ts';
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
import { type Chunk, chunkOf, deflated, eventsOf } from './chunk.ts';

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

export interface Content {
  chunks: Chunk[];
  /** For each thread, the masked start of each prompt. They are the only text, and go when the transcript does. */
  labels: string[][];
  /** Where a later run goes on reading, as JSON. It goes with the labels. */
  bookmark?: string;
}

export interface Recorded {
  entry: Entry;
  content: Content;
}

const EVENTS_IN_CHUNK = 1000;
/** Takes what stays of a label that has over 80 characters. */
const TOO_LONG = /^.{79}(?=..)/su;
const LONGEST_QUERY = 200;
const SLASH_COMMAND = /^\/[\w:.-]{1,100}(?=\s|$)/;

export function labelOf(title: string): string {
  const line = maskText(title)
    .trim()
    .replace(/\s\s+|[^\S ]/g, ' ');
  const start = TOO_LONG.exec(line)?.[0];
  return start === undefined ? line : `${start}…`;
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

/** How far a recording had come. With its content, another can go on from there. */
export interface RecordingMark {
  /** With the numbers of its events that had been written, and that were still held. */
  threads: { traits: OpenedThread; written: number; held: number }[];
  /** Of the turns that had been written. */
  turns: Pick<Summary, 'turns' | 'first' | 'last' | 'projects' | 'hasJoinedNames'> & {
    requests: NonNullable<Summary['requests']>;
    firstKey?: string;
    session: string;
  };
}

/** Takes the threads of one transcript as a reader writes them, and gives what the ledger keeps. */
export interface Recording {
  /** In the order in which they were opened. */
  writers: ThreadWriter[];
  open(thread: OpenedThread): ThreadWriter;
  note(note: TranscriptNote): void;
  mark(): RecordingMark;
  finish(lines: Summary['lines']): { summary: Summary; content: Content };
}

interface RecordedThread {
  traits: OpenedThread;
  labels: string[];
  chunks: Chunk[];
  /** Written, and in no chunk yet. */
  waiting: ThreadEvent[];
  held: ThreadEvent[];
}

function noteTurn(turns: RecordingMark['turns'], { at, project, session, model, calls }: Turn): void {
  if (project && !turns.projects.includes(project)) turns.projects.push(project);
  turns.first = turns.turns++ === 0 ? at : Math.min(turns.first, at);
  turns.last = Math.max(turns.last, at);
  turns.session = session;
  if (!turns.requests.findLast((pair) => pair.session === session && pair.model === model))
    turns.requests.push({ session, model });
  if (calls.some(({ joinedName }) => joinedName)) turns.hasJoinedNames = true;
}

/** The threads as they were at a mark. */
function reopened({ threads }: RecordingMark, content: Content): RecordedThread[] {
  const chunksOf = groupBy(content.chunks, ({ thread }) => String(thread));
  return threads.map(({ traits, written, held }, index) => {
    const chunks = chunksOf.get(String(index)) ?? [];
    const events = chunks.splice(Math.floor(written / EVENTS_IN_CHUNK)).flatMap(eventsOf);
    const waiting = events.splice(0, written % EVENTS_IN_CHUNK);
    return { traits, labels: content.labels[index] ?? [], chunks, waiting, held: events.slice(0, held) };
  });
}

export function startRecording(earlier?: { mark: RecordingMark; content: Content }): Recording {
  const threads = earlier ? reopened(earlier.mark, earlier.content) : [];
  const turns = earlier?.mark.turns ?? { turns: 0, first: 0, last: 0, projects: [], requests: [], session: '' };
  const notes: TranscriptNote[] = [];

  function write(thread: RecordedThread, index: number, event: ThreadEvent): void {
    if (event.kind === 'turn') {
      for (const call of event.calls) dropArguments(call);
      if (index === 0) turns.firstKey ??= event.key;
      noteTurn(turns, event);
    }
    if (thread.waiting.push(event) < EVENTS_IN_CHUNK) return;
    const full = chunkOf(index, thread.waiting.splice(0));
    thread.chunks.push({ ...full, events: deflated(full.events) });
  }

  function writerOf(thread: RecordedThread, index: number): ThreadWriter {
    const writer = writeThread(thread.traits, thread.held, (event) => write(thread, index, event));
    function add(event: ThreadEvent): void {
      if (event.kind === 'prompt') {
        // A subagent's prompt is the model's text, and no person's.
        if (!thread.traits.subagent) thread.labels.push(labelOf(event.title));
        event.title = SLASH_COMMAND.exec(event.title)?.[0] ?? '';
      }
      writer.add(event);
    }
    return { ...writer, add };
  }

  const writers = threads.map(writerOf);
  return {
    writers,
    open(traits) {
      const thread = { traits, labels: [], chunks: [], waiting: [], held: [] };
      const writer = writerOf(thread, threads.push(thread) - 1);
      writers.push(writer);
      return writer;
    },
    note: (note) => void notes.push(note),
    mark: () => ({
      threads: threads.map(({ traits, chunks, waiting, held }) => ({
        traits,
        written: chunks.length * EVENTS_IN_CHUNK + waiting.length,
        held: held.length,
      })),
      turns: { ...turns, projects: [...turns.projects], requests: [...turns.requests] },
    }),
    finish({ read, ignored, skipped }) {
      for (const [index, thread] of threads.entries()) {
        for (const event of thread.held) write(thread, index, event);
        // Emptied, since a list that has grown old keeps its events alive until the next full collection.
        if (thread.waiting.length > 0) thread.chunks.push(chunkOf(index, thread.waiting.splice(0)));
      }
      const { session, firstKey, ...ofTurns } = turns;
      const identity = sha256(`${session} ${firstKey}`).slice(0, 16);
      return {
        summary: {
          threads: threads.map(({ traits }) => traits),
          notes,
          lines: { read, ignored, skipped },
          ...ofTurns,
          identity,
        },
        content: { chunks: threads.flatMap(({ chunks }) => chunks), labels: threads.map(({ labels }) => labels) },
      };
    },
  };
}
