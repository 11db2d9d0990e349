// Reads one transcript for the ledger. A file that has only grown is read on from the bookmark that the last run left.
import { DAY_MS } from '../../../core/amounts.ts';
import { systemCode } from '../../../core/errors.ts';
import { isObject } from '../../../core/json.ts';
import { maskText } from '../../../core/secrets.ts';
import { namesInTorn } from '../../../hosts/transcripts/fields.ts';
import { goesOnFrom, type Place } from '../../../hosts/transcripts/lines.ts';
import type { LineReader, Reading, Transcript } from '../../../hosts/transcripts/reading.ts';
import { newSource, visitLines } from '../../../hosts/transcripts/records.ts';
import type { ThreadWriter } from '../../../hosts/transcripts/thread-writer.ts';
import { type Content, type RecordingMark, type Summary, startRecording } from './entry.ts';

const MOST_TORN_NAMES = 200;
/** A conversation this old seldom grows, and a file this small is soon read again. It gets a bookmark only once it has changed. */
const RESTING = { ms: DAY_MS, bytes: 8_000_000 };

interface Bookmark {
  /** The reader's version and its `context`. */
  reader: string;
  place: Place;
  lines: Summary['lines'];
  torn: number;
  tornNames: string[];
  recording: RecordingMark;
  /** The reader's own, by `stateText`. */
  state: string;
}

export interface TranscriptInHand extends Pick<Reading, 'source' | 'readLines' | 'open' | 'note'> {
  /** `isWhole` is false where the reader stopped at a fault. */
  finish(isWhole: boolean): { summary: Summary; content: Content };
}

function stateText(state: unknown, writers: readonly unknown[]): string {
  const places = new Map(writers.map((writer, index) => [writer, index]));
  return JSON.stringify(state, (_, value) => {
    if (value instanceof Map) return { $map: [...value] };
    return places.has(value) ? { $thread: places.get(value) } : value;
  });
}

function stateOf<State>(text: string, writers: readonly ThreadWriter[]): State {
  return JSON.parse(text, (_, value) => {
    if (isObject(value) && typeof value.$thread === 'number') return writers[value.$thread];
    return Array.isArray(value?.$map) ? new Map(value.$map) : value;
  });
}

/** The bookmark, if it still holds. A file that cannot be read is reported by the reading. */
function bookmarkIn(content: Content | undefined, path: string, reader: string): Bookmark | undefined {
  const bookmark: Bookmark | undefined = content?.bookmark && JSON.parse(content.bookmark);
  try {
    return bookmark?.reader === reader && goesOnFrom(path, bookmark.place) ? bookmark : undefined;
  } catch (error) {
    if (systemCode(error)) return undefined;
    throw error;
  }
}

/** `earlier` is what the ledger has of it, and `latest` the time of the host's latest turn so far. */
export function takeInHand(
  host: string,
  { path, modifiedAt, bytes }: Transcript,
  version: string,
  earlier: Content | undefined,
  latest = 0,
): TranscriptInHand {
  let recording = startRecording();
  let torn = 0;
  let tornNames = new Set<string>();
  let namesBeforeLastTorn = 0;
  let leaveBookmark: (() => Bookmark) | undefined;
  const source = newSource(host);
  source.onTorn = (text) => {
    torn++;
    namesBeforeLastTorn = tornNames.size;
    for (const name of namesInTorn(text)) tornNames.add(maskText(name));
  };

  const mayGoOn = () =>
    earlier !== undefined ||
    bytes > RESTING.bytes ||
    (recording.writers[0]?.latest()?.at ?? latest) > latest - RESTING.ms;

  function readLines<State>({ context, begin, visit, end, skim }: LineReader<State>): void {
    const reader = JSON.stringify([version, context]);
    const from = bookmarkIn(earlier, path, reader);
    if (from && earlier) {
      recording = startRecording({ mark: from.recording, content: earlier });
      Object.assign(source, from.lines);
      torn = from.torn;
      tornNames = new Set(from.tornNames);
    }
    const state = from ? stateOf<State>(from.state, recording.writers) : begin();
    try {
      const { place, isMidLine } = visitLines(path, source, (record) => visit(state, record), {
        skim,
        from: from?.place,
        mayGoOn,
      });
      const { read, ignored, skipped } = source;
      const unended = Number(isMidLine);
      const lastingNames = isMidLine ? namesBeforeLastTorn : tornNames.size;
      const bookmark = {
        reader,
        place,
        lines: { read, ignored, skipped: skipped - unended },
        torn: torn - unended,
        tornNames: [...tornNames].slice(0, Math.min(lastingNames, MOST_TORN_NAMES + 1)),
        recording: recording.mark(),
      };
      // The state may hold calls, whose arguments are dropped only when the recording finishes.
      if (read > 0 && place.checksum !== undefined)
        leaveBookmark = () => ({ ...bookmark, state: stateText(state, recording.writers) });
    } finally {
      end?.(state);
    }
  }

  return {
    source,
    readLines,
    open: (thread) => recording.open(thread),
    note: (note) => recording.note(note),
    finish(isWhole) {
      if (source.skipped > 0 || !isWhole) {
        const isUnreadable = !isWhole || torn > source.read + source.ignored || tornNames.size > MOST_TORN_NAMES;
        const names = [...tornNames].slice(0, MOST_TORN_NAMES);
        recording.note({ kind: 'damage', path, at: modifiedAt, names, isUnreadable });
      }
      const { summary, content } = recording.finish(source);
      return { summary, content: { ...content, bookmark: leaveBookmark && JSON.stringify(leaveBookmark()) } };
    },
  };
}
