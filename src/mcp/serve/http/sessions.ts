import { randomUUID } from 'node:crypto';
import { DAY_MS } from '../../../core/amounts.ts';
import { TareError } from '../../../core/errors.ts';
import { asObject, isObject, type Json } from '../../../core/json.ts';
import type { Store } from '../../../store/store.ts';
import type { Session } from '../exchange.ts';

const SPACE = 'session';
const FORMAT = 1;
const IDLE_MS = 7 * DAY_MS;
const RENEW_AFTER_MS = 60 * 60_000;
const SESSION_ID = /^[\da-f-]{36}$/;

/** The sessions of hosts from before 2026-07-28. They lie in the store, so that any replica serves any of them. */
export interface Sessions {
  create(caller: string, session: Session, id?: string): Promise<string>;
  /** Undefined for one that has ended or is another caller's. */
  find(id: string, caller: string): Promise<Session | undefined>;
  change(id: string, caller: string, change: (session: Session) => Partial<Session>): Promise<Session | undefined>;
  end(id: string): Promise<void>;
}

const recordOf = (caller: string, { version, capabilities, logLevel, client, subscriptions }: Session): Json => ({
  version: FORMAT,
  caller,
  protocolVersion: version,
  capabilities,
  logLevel,
  client,
  subscriptions,
});

function sessionOf(record: Json | undefined, caller: string): Session | undefined {
  if (!isObject(record)) return undefined;
  if (record.version !== FORMAT) throw new TareError('store-failed', 'this session was opened by a newer tare');
  if (record.caller !== caller) return undefined;
  const { protocolVersion, capabilities, logLevel, client, subscriptions } = record;
  return {
    version: String(protocolVersion),
    capabilities: asObject(capabilities),
    logLevel: typeof logLevel === 'string' ? logLevel : undefined,
    client: typeof client === 'string' ? client : undefined,
    subscriptions: Array.isArray(subscriptions) ? subscriptions.map(String) : [],
  };
}

export function sessionsIn(store: Store): Sessions {
  const write = (key: string, value: Json, version?: string) =>
    store.commit([
      { space: SPACE, key, value, expiresAt: Date.now() + IDLE_MS, expect: version ? { version } : 'absent' },
    ]);

  return {
    async create(caller, session, id = randomUUID()) {
      await write(id, recordOf(caller, session));
      return id;
    },

    async find(id, caller) {
      const entry = SESSION_ID.test(id) ? await store.get(SPACE, id) : undefined;
      const session = sessionOf(entry?.value, caller);
      const stale = (entry?.expiresAt ?? 0) < Date.now() + IDLE_MS - RENEW_AFTER_MS;
      if (entry && session && stale) await write(id, entry.value, entry.version);
      return session;
    },

    async change(id, caller, change) {
      for (;;) {
        const entry = await store.get(SPACE, id);
        const session = sessionOf(entry?.value, caller);
        if (!entry || !session) return undefined;
        const changed = { ...session, ...change(session) };
        const lostRace = await write(id, recordOf(caller, changed), entry.version);
        if (!lostRace) return changed;
      }
    },

    async end(id) {
      await store.commit([{ space: SPACE, key: id }]);
    },
  };
}
