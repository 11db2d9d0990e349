import type { Call } from '../../core/calls.ts';
import { asObject, asTexts, hashJson, isObject, type Json, type JsonObject } from '../../core/json.ts';
import type { Suspension } from '../../sandbox/program.ts';
import type { Store } from '../../store/store.ts';

const SPACE = 'program';

/** A program that waits for an approval or a confirmation. */
export interface Suspended extends JsonObject {
  suspension: Suspension;
  /** The calls that it has made, as they are reported. */
  ran: string[];
  /** Texts that the model has not been given yet. */
  notices: string[];
}

/** The same code from the same caller, in the same run, is the same program. */
const keyOf = ({ caller, run }: Call, code: string) =>
  hashJson([caller.id, caller.role ?? null, run ?? null, code.trim()]);

function parseSuspension(value: Json | undefined): Suspension {
  const { startedAt, answers }: JsonObject = asObject(value);
  return {
    startedAt: Number(startedAt),
    answers: (Array.isArray(answers) ? answers : []).filter(isObject).map(({ index, at, text, failed, request }) => ({
      index: Number(index),
      at: Number(at),
      text: String(text),
      failed: failed === true,
      request: String(request),
    })),
  };
}

export async function setAside(
  store: Store,
  call: Call,
  code: string,
  program: Suspended,
  until: number,
): Promise<void> {
  await store.commit([{ space: SPACE, key: keyOf(call, code), value: program, expiresAt: until }]);
}

/** Gives a suspended program once, so that two requests never both go on with it. */
export async function takeUp(store: Store, call: Call, code: string): Promise<Suspended | 'taken' | undefined> {
  const entry = store.exists() ? await store.get(SPACE, keyOf(call, code)) : undefined;
  if (!isObject(entry?.value)) return undefined;
  if (await store.commit([{ space: SPACE, key: entry.key, expect: { version: entry.version } }])) return 'taken';
  const { suspension, ran, notices } = entry.value;
  return { suspension: parseSuspension(suspension), ran: asTexts(ran), notices: asTexts(notices) };
}
