import { TareError } from '../../core/errors.ts';
import { hostNamed, hostsWith } from '../registry.ts';
import type { ThreadEvent, ThreadListener, TranscriptSource } from './events.ts';
import type { Reading, TranscriptReader } from './reading.ts';
import { newSource } from './records.ts';
import { type OpenedThread, readOnTwoThreads } from './second-thread.ts';
import { createSeen } from './seen.ts';
import { markCopy, writeThread } from './thread-writer.ts';

export const TRANSCRIPT_HOSTS = hostsWith('loadTranscripts');

export async function readerOf(id: string): Promise<TranscriptReader> {
  const reader = await hostNamed(id).loadTranscripts?.();
  if (reader) return reader;
  throw new TareError('usage', `Transcripts can be read for ${TRANSCRIPT_HOSTS.join(', ')}.`);
}

/** The fewest bytes of a result that any of these hosts passes on. */
export async function smallestCut(): Promise<number> {
  const readers = await Promise.all(TRANSCRIPT_HOSTS.map(readerOf));
  return Math.min(...readers.map(({ cutsAt }) => cutsAt));
}

/** Streams all of one host's transcripts to a listener, and says how many lines it read and skipped. */
export async function readTranscripts(
  host: string,
  listener: ThreadListener,
  options: Omit<Reading, 'source' | 'open' | 'readApart'>,
): Promise<TranscriptSource> {
  const { read, ...traits } = await readerOf(host);
  const [source, counted] = [newSource(host), createSeen()];
  const listen = (thread: OpenedThread) => {
    const write = listener({ ...thread, ...traits, host });
    return (event: ThreadEvent) => {
      if (event.kind === 'turn') markCopy(event, counted);
      write(event);
    };
  };
  await read({
    ...options,
    source,
    open: (thread) => writeThread(listen(thread)),
    readApart: (files, readFile) => readOnTwoThreads(files, readFile, { ...options, host, source, listen }),
  });
  return source;
}
