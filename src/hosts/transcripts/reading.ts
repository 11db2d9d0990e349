import { TareError } from '../../core/errors.ts';
import type { JsonObject } from '../../core/json.ts';
import type { Env } from '../../core/locations.ts';
import type { OpenedThread, TranscriptNote, TranscriptSource } from './events.ts';
import type { LineOutcome, Skim } from './records.ts';
import type { ThreadWriter } from './thread-writer.ts';

/** What the ledger reads and keeps as one: a file, or one conversation of a database. */
export interface Transcript {
  path: string;
  /** Tells apart the transcripts that share a path. */
  part?: string;
  /** It is read again when any of these has changed. A database may give any measure of its rows as `bytes`. */
  modifiedAt: number;
  bytes: number;
  changedAt?: number;
}

/**
 * Reads a file of JSON Lines that a host adds to. The ledger stores its state, and goes on from there once the file has
 * grown. So the state is JSON, maps and threads, and holds no text of the conversation.
 */
export interface LineReader<State> {
  /** What else the reading depends on. Where that has changed, the file is read from its start. */
  context?: unknown;
  begin(): State;
  visit(state: State, record: JsonObject): LineOutcome;
  /** Adds what holds only as long as the file ends here. It must not change the state. */
  end?(state: State): void;
  skim?: Skim;
}

/** What a host's reader works with. */
export interface Reading {
  env: Env;
  /** What the reader's own `folders` gave. */
  folders: readonly string[];
  warn(message: string): void;
  /**
   * Takes all the transcripts that exist, and calls `read` for each that the ledger does not have as it is. What `read`
   * makes of one must not depend on another. One that cannot be read is reported, and does not stop the rest.
   */
  readApart<Each extends Transcript>(transcripts: Iterable<Each>, read: (transcript: Each) => unknown): Promise<void>;
  // These are for the transcript in hand.
  source: TranscriptSource;
  readLines<State>(reader: LineReader<State>): void;
  /** A thread ends with its transcript. */
  open(thread: OpenedThread): ThreadWriter;
  note(note: TranscriptNote): void;
}

export interface TranscriptReader {
  /** Near how many bytes the host cuts a tool's result. */
  cutsAt: number;
  /** The host leaves no mark of a compaction but the smaller prompt. */
  compactsUnmarked?: boolean;
  /** Where the host keeps its transcripts. The ledger answers for those that were once found there. */
  folders(env: Env): readonly string[];
  read(reading: Reading): Promise<void>;
}

/** Reads one file after another. One that cannot be read is reported, and does not stop the rest. */
export async function readEach<File>(
  files: Iterable<File>,
  { warn }: Pick<Reading, 'warn'>,
  read: (file: File) => unknown,
): Promise<void> {
  for (const file of files) {
    try {
      await read(file);
    } catch (error) {
      if (!(error instanceof TareError)) throw error;
      warn(error.message);
    }
  }
}
