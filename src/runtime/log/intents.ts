import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { systemCode } from '../../core/errors.ts';
import { isObject, type JsonObject, stringifyJson } from '../../core/json.ts';
import type { Change, Store } from '../../store/store.ts';
import type { CallLog, LogEntry } from './call-log.ts';

const [INTENT, PROCESS] = ['intent', 'process'];
const HEARTBEAT_MS = 20_000;
const SILENT_MS = 120_000;

/**
 * A write's log line is stored, as `unknown`, before the write is sent, and removed once the true line is in the log.
 * One that its process left behind is logged by the next.
 */
export interface Intents {
  /** To commit before the call is sent. With `heldUntil`, any process may settle the call until then. */
  record(entry: LogEntry, heldUntil?: number): Promise<Change>;
  remove(id: string): Promise<unknown>;
  recover(log: CallLog): Promise<void>;
  close(): void;
}

function hasEnded({ host, pid }: JsonObject): boolean {
  if (host !== hostname() || typeof pid !== 'number') return false;
  try {
    return !process.kill(pid, 0);
  } catch (error) {
    return systemCode(error) === 'ESRCH';
  }
}

export function openIntents(store: Store): Intents {
  const self = randomUUID();
  let timer: NodeJS.Timeout | undefined;
  let beatAt = 0;

  async function beat(): Promise<void> {
    const now = Date.now();
    await store.commit([
      { space: PROCESS, key: self, value: { host: hostname(), pid: process.pid }, expiresAt: now + SILENT_MS },
    ]);
    beatAt = now;
  }

  async function isAbandoned({ owner, heldUntil }: JsonObject): Promise<boolean> {
    if (typeof heldUntil === 'number') return heldUntil < Date.now();
    if (owner === self) return false;
    const alive = await store.get(PROCESS, String(owner));
    // Containers may share a host name but not their process ids, so with a shared store only silence counts.
    return !isObject(alive?.value) || (!store.shared && hasEnded(alive.value));
  }

  const remove = (id: string) => store.commit([{ space: INTENT, key: id }]);

  return {
    remove,
    close: () => clearInterval(timer),
    async record(entry, heldUntil) {
      if (heldUntil === undefined) {
        if (Date.now() - beatAt > 2 * HEARTBEAT_MS) await beat();
        timer ??= setInterval(() => beat().catch(() => {}), HEARTBEAT_MS).unref();
      }
      return { space: INTENT, key: entry.id, value: { line: stringifyJson(entry), owner: self, heldUntil } };
    },
    async recover(log) {
      for (const { key, value, version } of await store.list(INTENT)) {
        if (!isObject(value) || !(await isAbandoned(value))) continue;
        // Held for a moment first, so that of two processes only one logs it.
        const held = { ...value, heldUntil: Date.now() + HEARTBEAT_MS };
        if (await store.commit([{ space: INTENT, key, value: held, expect: { version } }])) continue;
        await log.restore(key, String(value.line));
        await remove(key);
      }
    },
  };
}
