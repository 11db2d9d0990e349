import * as z from 'zod';
import { TareError } from '../../core/errors.ts';
import { asObject, isObject, type Json, type JsonObject } from '../../core/json.ts';
import type { Run } from '../../flow/run.ts';
import type { Change, Store, StoreEntry } from '../../store/store.ts';

const SPACE = 'run';
const FORMAT = 1;

const match = z.object({ tool: z.string(), when: z.string().optional() });
const storedRun = z.object({
  id: z.string(),
  owner: z.string(),
  flow: z.string(),
  skill: z.string(),
  steps: z.array(
    z.object({
      id: z.string(),
      section: z.string().optional(),
      tools: z.array(match),
      until: match.optional(),
      next: z
        .array(z.object({ when: z.string().optional(), choice: z.string().optional(), to: z.string() }))
        .optional(),
    }),
  ),
  startedBy: z.enum(['gateway', 'hook', 'conversation']),
  status: z.enum(['active', 'done', 'aborted']),
  step: z.string(),
  moves: z.number(),
  told: z.boolean(),
  seen: z.custom<Run['seen']>((seen) => isObject(seen) && Object.values(seen).every(isObject)),
  spent: z.array(z.string()),
  secret: z.string(),
  startedAt: z.number(),
  expiresAt: z.number(),
});

/** A run as it was read, with the version that a change to it must expect. */
export interface StoredRun {
  run: Run;
  version: string;
}

function parse({ key, value, version }: StoreEntry): StoredRun {
  const { version: format }: JsonObject = asObject(value);
  const parsed = storedRun.safeParse(value);
  if (format === FORMAT && parsed.success) return { run: parsed.data, version };
  const cause = Number(format) > FORMAT ? 'was started by a newer tare' : 'is damaged';
  throw new TareError('store-failed', `run ${key} ${cause}`);
}

/** Undefined for a run that never was or has expired. */
export async function readRun(store: Store, id: string): Promise<StoredRun | undefined> {
  const entry = await store.get(SPACE, id);
  return entry && parse(entry);
}

/** Every run that has not expired, oldest first. */
export async function listRuns(store: Store): Promise<Run[]> {
  const runs = (await store.list(SPACE)).map((entry) => parse(entry).run);
  return runs.sort((a, b) => a.startedAt - b.startedAt);
}

/** Writes a run over the version that was read, or as a new one. */
export function runChange(run: Run, version?: string): Change {
  const value: Json = { version: FORMAT, ...run };
  return { space: SPACE, key: run.id, value, expiresAt: run.expiresAt, expect: version ? { version } : 'absent' };
}

/**
 * Compare-and-set: `change` is asked again whenever another writer came first, and gives undefined to leave the run as
 * it is. Gives the run as this call wrote it, or undefined where it wrote nothing.
 */
export async function updateRun(
  store: Store,
  id: string,
  change: (run: Run) => Run | undefined,
): Promise<Run | undefined> {
  for (;;) {
    const stored = await readRun(store, id);
    const changed = stored && change(stored.run);
    if (!changed || !(await store.commit([runChange(changed, stored.version)]))) return changed;
  }
}

/** Gives the run where it was active until now. */
export const abortRun = (store: Store, id: string): Promise<Run | undefined> =>
  updateRun(store, id, (run) => (run.status === 'active' ? { ...run, status: 'aborted', told: false } : undefined));
