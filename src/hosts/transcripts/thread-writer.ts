import type { SeenCall, ThreadEvent, Turn } from './events.ts';

/** Holds a thread's latest events back, since later lines complete them: an answer's usage, a call's result. */
export interface ThreadWriter {
  add(event: ThreadEvent): void;
  /** A turn that is still held. */
  turn(key: string): Turn | undefined;
  /** A call of a turn that is still held. */
  call(id: string | undefined): SeenCall | undefined;
  close(): void;
}

const EVENTS_HELD = 32;

export function writeThread(listener: (event: ThreadEvent) => void): ThreadWriter {
  const held: ThreadEvent[] = [];

  function release(event: ThreadEvent | undefined): void {
    if (event) listener(event);
  }

  return {
    add(event) {
      if (held.push(event) > EVENTS_HELD) release(held.shift());
    },
    turn: (key) => held.findLast((event): event is Turn => event.kind === 'turn' && event.key === key),
    call(id) {
      for (let i = held.length - 1; i >= 0; i--) {
        const event = held[i];
        const call = event?.kind === 'turn' ? event.calls.find((made) => made.id === id) : undefined;
        if (call) return call;
      }
      return undefined;
    },
    close() {
      for (const event of held.splice(0)) release(event);
      listener({ kind: 'end' });
    },
  };
}
