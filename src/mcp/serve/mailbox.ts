import { randomUUID } from 'node:crypto';
import { isObject, type JsonObject } from '../../core/json.ts';
import type { Store } from '../../store/store.ts';

const SPACE = 'handover';
const FORMAT = 1;
const LETTER_LIFE_MS = 30_000;
const TICK_MS = 50;
/** A listener that expects nothing in particular, such as for a cancellation, looks once in this many ticks. */
const IDLE_TICKS = 10;

export interface Posted {
  /** Gives true if nobody had taken the letter, and now nobody will. */
  recall(): Promise<boolean>;
}

/** Brings a message to the request that it concerns, in this process or in another on the same store. */
export interface Mailbox {
  /** `eager` is for a letter that someone is waiting on. Gives the function that stops listening. */
  listen(address: string, receive: (letter: JsonObject) => void, eager?: boolean): () => void;
  /** Letters to one address arrive in order if each is awaited. One that nobody takes expires. */
  post(address: string, letter: JsonObject): Promise<Posted>;
}

/** Removes a letter. Of all who try, one gets true. */
async function take(store: Store, key: string, known?: string): Promise<boolean> {
  const version = known ?? (await store.get(SPACE, key))?.version;
  return version !== undefined && !(await store.commit([{ space: SPACE, key, expect: { version } }]));
}

/** Without a store, letters stay within the process. */
export function openMailbox(store?: Store): Mailbox {
  const listeners = new Map<string, { receive: (letter: JsonObject) => void; eager: boolean }>();
  let polling = false;
  let posted = 0;

  async function collect(from: Store): Promise<void> {
    for (const { key, value, version } of await from.list(SPACE)) {
      if (!isObject(value) || value.version !== FORMAT || !isObject(value.letter)) continue;
      const address = String(value.to);
      if (!listeners.has(address)) continue;
      if (await take(from, key, version)) listeners.get(address)?.receive(value.letter);
    }
  }

  async function poll(from: Store): Promise<void> {
    polling = true;
    for (let tick = 1; listeners.size > 0; tick++) {
      await new Promise((resume) => setTimeout(resume, TICK_MS).unref());
      const due = tick % IDLE_TICKS === 0 || [...listeners.values()].some(({ eager }) => eager);
      // While the store is down the letters wait in it, and whoever needs one has a deadline.
      if (due) await collect(from).catch(() => {});
    }
    polling = false;
  }

  return {
    listen(address, receive, eager = false) {
      const listener = { receive, eager };
      listeners.set(address, listener);
      if (store && !polling) void poll(store);
      return () => {
        if (listeners.get(address) === listener) listeners.delete(address);
      };
    },

    async post(to, letter) {
      const here = listeners.get(to);
      here?.receive(letter);
      if (here || !store) return { recall: async () => !here };
      const key = `${String(++posted).padStart(12, '0')}-${randomUUID()}`;
      const value = { version: FORMAT, to, letter };
      await store.commit([{ space: SPACE, key, value, expiresAt: Date.now() + LETTER_LIFE_MS }]);
      return { recall: () => take(store, key) };
    },
  };
}
