// How the ledger packs events. See docs/formats.md.
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { TareError } from '../../../core/errors.ts';
import type { ThreadEvent } from '../../../hosts/transcripts/events.ts';

/** Some events of one thread, as deflated JSON. */
export interface Chunk {
  thread: number;
  events: Uint8Array;
}

export const chunkOf = (thread: number, events: readonly ThreadEvent[]): Chunk => ({
  thread,
  events: deflateRawSync(JSON.stringify(events), { level: 1 }),
});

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
