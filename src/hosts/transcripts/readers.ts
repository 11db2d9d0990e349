import { TareError } from '../../core/errors.ts';
import { claudeCodeTranscripts } from '../claude-code/transcripts.ts';
import { codexTranscripts } from '../codex/transcripts.ts';
import { copilotTranscripts } from '../copilot/transcripts.ts';
import { dshTranscripts } from '../dsh/transcripts.ts';
import { geminiTranscripts } from '../gemini-cli/transcripts.ts';
import { openCodeTranscripts } from '../opencode/transcripts.ts';
import { piTranscripts } from '../pi/transcripts.ts';
import type { TranscriptReader } from './reading.ts';

/** By host. A report asks every one of them, so they are loaded together. */
const READERS = new Map([
  ['claude-code', claudeCodeTranscripts],
  ['codex', codexTranscripts],
  ['opencode', openCodeTranscripts],
  ['gemini-cli', geminiTranscripts],
  ['copilot', copilotTranscripts],
  ['pi', piTranscripts],
  ['dsh', dshTranscripts],
]);

export const TRANSCRIPT_HOSTS = [...READERS.keys()];

export function readerOf(id: string): TranscriptReader {
  const reader = READERS.get(id);
  if (reader) return reader;
  throw new TareError('usage', `Transcripts can be read for ${TRANSCRIPT_HOSTS.join(', ')}.`);
}

/** The fewest bytes of a result that any of these hosts passes on. */
export const SMALLEST_CUT = Math.min(...Array.from(READERS.values(), ({ cutsAt }) => cutsAt));
