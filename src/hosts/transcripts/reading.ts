import { TareError } from '../../core/errors.ts';
import type { Env } from '../../core/locations.ts';
import type { Thread, TranscriptSource } from './events.ts';
import type { TranscriptFile } from './files.ts';
import type { ThreadWriter } from './thread-writer.ts';

/** What a host's reader works with. */
export interface Reading {
  env: Env;
  /** A file that has not changed since this time holds nothing that is wanted. */
  since: number;
  source: TranscriptSource;
  open(thread: Pick<Thread, 'subagent' | 'continued'>): ThreadWriter;
  /** The names of the servers that the host is known to have. */
  servers(): Promise<readonly string[]>;
  warn(message: string): void;
  /** Like `readEach`, for files that can be read apart from each other. A second thread may read some of them. */
  readApart(files: readonly TranscriptFile[], read: (file: TranscriptFile) => void): Promise<void>;
}

export interface TranscriptReader {
  /** Near how many bytes the host cuts a tool's result. */
  cutsAt: number;
  /** The host leaves no mark of a compaction but the smaller prompt. */
  compactsUnmarked?: boolean;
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
