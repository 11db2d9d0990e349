// How the ledger packs events. A turn and a call are rows, since the names of their fields would be most of the text.
import { crc32, deflateRawSync, inflateRawSync } from 'node:zlib';
import type { SeenCall, ThreadEvent, Turn } from '../../../hosts/transcripts/events.ts';

/** Some events of one thread as JSON, or that deflated. An event that is no row stands as it is. */
export interface Chunk {
  thread: number;
  events: Uint8Array;
  /** The CRC-32 of the JSON, begun from the thread's number. Version 1 has none. */
  checksum?: number;
}

const OPENING_BRACKET = 0x5b;

type Setting = Pick<Turn, 'session' | 'model' | 'project' | 'version'>;

const isAlike = (a: Setting, b: Setting) =>
  a.session === b.session && a.model === b.model && a.project === b.project && a.version === b.version;

const callRow = ({ id, server, tool, outcome, resultBytes, inputBytes, endedAt, subject, ...rest }: SeenCall) =>
  [id, server, tool, outcome, resultBytes, inputBytes, endedAt ?? null, subject ?? null, rest] as const;

const callOf = (row: ReturnType<typeof callRow>): SeenCall => ({
  id: row[0],
  server: row[1],
  tool: row[2],
  outcome: row[3],
  resultBytes: row[4],
  inputBytes: row[5],
  endedAt: row[6] ?? undefined,
  subject: row[7] ?? undefined,
  ...row[8],
});

/** The setting is left out where it is that of the turn before. */
function turnRow(turn: Turn, before: Turn | undefined) {
  const { kind: _, key, at, session, model, project, version, tokens, textBytes, thinking, calls, ...rest } = turn;
  const setting: Setting | null = before && isAlike(turn, before) ? null : { session, model, project, version };
  const { input, output, cacheRead, cacheWrite, cacheWrite1h } = tokens;
  return [
    setting,
    key,
    at,
    input,
    output,
    cacheRead,
    cacheWrite,
    cacheWrite1h,
    textBytes ?? null,
    thinking ?? null,
    calls.map(callRow),
    rest,
  ] as const;
}

type TurnRow = ReturnType<typeof turnRow>;

const turnOf = (row: TurnRow, { session, model, project, version }: Setting): Turn => ({
  kind: 'turn',
  key: row[1],
  at: row[2],
  session,
  model,
  project,
  version,
  tokens: { input: row[3], output: row[4], cacheRead: row[5], cacheWrite: row[6], cacheWrite1h: row[7] },
  textBytes: row[8] ?? undefined,
  thinking: row[9] ?? undefined,
  calls: row[10].map(callOf),
  ...row[11],
});

export function chunkOf(thread: number, events: readonly ThreadEvent[]): Chunk {
  let before: Turn | undefined;
  const items = events.map((event) => {
    if (event.kind !== 'turn') return event;
    const row = turnRow(event, before);
    before = event;
    return row;
  });
  const json = Buffer.from(JSON.stringify(items));
  return { thread, events: json, checksum: crc32(json, thread) };
}

/** Deflate never begins a JSON array with its bracket. */
const isPlain = (events: Uint8Array) => events[0] === OPENING_BRACKET;

/** For events that will not change again. It halves them, and takes longer than all the rest of packing. */
export const deflated = (events: Uint8Array): Uint8Array =>
  isPlain(events) ? deflateRawSync(events, { level: 1 }) : events;

/** A field or a kind of event that a later tare added is passed on as it is. */
export function eventsOf({ thread, events, checksum }: Chunk): ThreadEvent[] {
  const json = isPlain(events) ? events : inflateRawSync(events, { chunkSize: 64 * 1024 });
  if (checksum !== undefined && checksum !== crc32(json, thread)) throw new Error('some events are damaged');
  const items: (ThreadEvent | TurnRow)[] = JSON.parse(new TextDecoder().decode(json));
  let setting: Setting = { session: '', model: '' };
  return items.map((event) => {
    if ('kind' in event) return event;
    setting = event[0] ?? setting;
    return turnOf(event, setting);
  });
}
