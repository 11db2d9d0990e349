import { TareError } from '../../core/errors.ts';
import { hostNamed, hostsWith } from '../registry.ts';
import type { TranscriptReader } from './reading.ts';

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
