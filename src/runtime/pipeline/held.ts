import type { Call } from '../../core/calls.ts';
import { asObject, isObject, type Json, type JsonObject } from '../../core/json.ts';
import { logEntry } from '../log/entry.ts';
import type { Admission, PipelineContext } from './context.ts';

const SPACE = 'held';

/** An admitted call that another request or process is to settle. */
export interface Held {
  admission: Admission;
  /** Whatever else its holder needs. */
  note: JsonObject;
}

function parseAdmission(value: Json | undefined): Admission {
  const { id, startedAt, args, once, flow }: JsonObject = asObject(value);
  return {
    id: String(id),
    startedAt: Number(startedAt),
    args: asObject(args),
    once: Array.isArray(once) ? once.map(String) : [],
    intended: true,
    flow: isObject(flow) ? { ticket: flow.ticket ?? null, run: isObject(flow.run) ? flow.run : undefined } : undefined,
  };
}

/** Keeps an admitted call under a key. If nobody takes it by `until`, it is logged as `unknown`. */
export async function hold(
  context: PipelineContext,
  key: string,
  call: Call,
  { admission, note }: Held,
  until: number,
): Promise<void> {
  const entry = logEntry({ ...call, args: admission.args }, admission, 'unknown', context.secrets);
  const value = { admission: { ...admission }, note };
  await context.store.commit([
    await context.journal.intend(entry, until),
    { space: SPACE, key, value, expiresAt: until },
  ]);
}

/** Gives a held call once. */
export async function take({ store }: PipelineContext, key: string): Promise<Held | undefined> {
  const entry = await store.get(SPACE, key);
  if (!isObject(entry?.value) || (await store.commit([{ space: SPACE, key, expect: { version: entry.version } }])))
    return undefined;
  const { admission, note } = entry.value;
  return { admission: parseAdmission(admission), note: asObject(note) };
}
