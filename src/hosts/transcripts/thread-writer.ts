import type { OpenedThread, SeenCall, ThreadEvent, Turn } from './events.ts';

/** Holds a thread's latest events back, since later lines complete them: an answer's usage, a call's result. */
export interface ThreadWriter {
  /** The reader may fill them in until the transcript ends. */
  traits: OpenedThread;
  add(event: ThreadEvent): void;
  /** The last turn of the conversation itself, if it is still held. */
  latest(): Turn | undefined;
  /** A turn that is still held. */
  turn(key: string): Turn | undefined;
  /** A call of a turn that is still held. */
  call(id: string | undefined): SeenCall | undefined;
}

const EVENTS_HELD = 32;

/** Adds to `held`, and gives `release` each event that leaves it. */
export function writeThread(
  traits: OpenedThread,
  held: ThreadEvent[],
  release: (event: ThreadEvent) => void,
): ThreadWriter {
  const turns = new Map(held.flatMap((event) => (event.kind === 'turn' ? [[event.key, event] as const] : [])));
  return {
    traits,
    add(event) {
      if (event.kind === 'turn') turns.set(event.key, event);
      const oldest = held.push(event) > EVENTS_HELD && held.shift();
      if (!oldest) return;
      if (oldest.kind === 'turn' && turns.get(oldest.key) === oldest) turns.delete(oldest.key);
      release(oldest);
    },
    latest: () => held.findLast((event): event is Turn => event.kind === 'turn' && !event.aside),
    turn: (key) => turns.get(key),
    call(id) {
      for (let i = held.length - 1; i >= 0; i--) {
        const event = held[i];
        if (event?.kind === 'turn') for (const call of event.calls) if (call.id === id) return call;
      }
      return undefined;
    },
  };
}
