// How the ledger packs events. See docs/formats.md.
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { TareError } from '../../../core/errors.ts';
import type { ThreadEvent, Turn } from '../../../hosts/transcripts/events.ts';

/** Some events of one thread, as deflated JSON. */
export interface Chunk {
  thread: number;
  events: Uint8Array;
}

/** A turn leaves these out where all are those of the turn before it. They would be a quarter of the text. */
type Setting = Partial<Pick<Turn, 'session' | 'project' | 'version' | 'model'>>;

function place(turn: Setting, { session, project, version, model }: Setting): void {
  turn.session = session;
  turn.project = project;
  turn.version = version;
  turn.model = model;
}

const isAlike = (a: Setting, b: Setting) =>
  a.session === b.session && a.project === b.project && a.version === b.version && a.model === b.model;

function restored(events: ThreadEvent[]): ThreadEvent[] {
  let stated: Setting = {};
  for (const event of events) {
    if (event.kind !== 'turn') continue;
    if (event.session === undefined) place(event, stated);
    else stated = event;
  }
  return events;
}

export function chunkOf(thread: number, events: ThreadEvent[]): Chunk {
  let stated: Setting = {};
  for (const event of events) {
    if (event.kind !== 'turn') continue;
    if (isAlike(event, stated)) place(event, {});
    else stated = event;
  }
  const text = JSON.stringify(events);
  // A reader may still hold one of them.
  restored(events);
  return { thread, events: deflateRawSync(text, { level: 1 }) };
}

/** A field or a kind of event that a later tare added is passed on as it is. */
export function eventsOf({ events }: Chunk): ThreadEvent[] {
  try {
    return restored(JSON.parse(inflateRawSync(events, { chunkSize: 64 * 1024 }).toString()));
  } catch (cause) {
    const reason =
      "the ledger is damaged. Move ledger.db out of tare's state folder, and the transcripts that still exist are read again.";
    throw new TareError('bad-input', reason, { cause });
  }
}
