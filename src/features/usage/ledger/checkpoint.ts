// A report adds up transcripts in the order of time, so the sums of all but the latest can be stored and taken up again.
import { deserialize, serialize } from 'node:v8';
import { sha256 } from '../../../core/crypto.ts';
import { tareVersion } from '../../../core/locations.ts';
import { type CopiesSeen, noCopiesSeen } from '../../../hosts/transcripts/copies.ts';
import type { Accounting } from '../accounting.ts';
import type { Sums } from '../accounts.ts';
import { entryOf } from '../tally.ts';
import type { Ledger } from './ledger.ts';
import type { ReplayStep } from './replay.ts';

export interface Resuming {
  /** All that the sums depend on beside the transcripts and the limits, as JSON: options, prices and settings. */
  settings: unknown;
  /** The report needs each turn from this time on, and not just its sums. */
  turnsFrom: number;
}

interface Stored {
  sums: Sums;
  copies: Map<string, CopiesSeen>;
}

/** A conversation that has rested this long will hardly go on. If it does, one report adds up everything again. */
const SETTLED_AFTER_MS = 86_400_000;

/** A built file's name holds the hash of its code, and V8 reads only its own form for sure. */
const build = () => [tareVersion(), import.meta.url, process.versions.v8];

const latestOf = (steps: readonly ReplayStep[]) => steps.reduce((latest, { last }) => Math.max(latest, last), 0);

function countBefore(steps: readonly ReplayStep[], time: number): number {
  const index = steps.findIndex(({ last }) => last === 0 || last >= time);
  return index === -1 ? steps.length : index;
}

/**
 * Gives `accounting` the steps, of which it skips those that a checkpoint has added up from the same content. The sums
 * are those of a run without one, to the last bit. Gives a function that stores a later checkpoint, if there is one.
 */
export function addUp(
  steps: readonly ReplayStep[],
  accounting: Accounting,
  ledger: Ledger,
  resuming: Resuming | undefined,
): () => void {
  let copies = new Map<string, CopiesSeen>();
  function run(from: number, to: number): void {
    for (const step of steps.slice(from, to)) step.run(accounting.listener, entryOf(copies, step.host, noCopiesSeen));
  }
  if (!resuming) {
    run(0, steps.length);
    return () => {};
  }

  function fingerprintOf(count: number): string {
    const first = steps.slice(0, count);
    const inputs = first.map((step) => step.inputs());
    return sha256(JSON.stringify([inputs, accounting.limitsUntil(latestOf(first))]));
  }
  const key = sha256(JSON.stringify([build(), resuming.settings]));
  const most = countBefore(steps, resuming.turnsFrom);
  const known = ledger.checkpoint(key);
  let done = 0;
  if (known && known.count <= most && known.fingerprint === fingerprintOf(known.count) + sha256(known.state)) {
    const stored: Stored = deserialize(known.state);
    accounting.resume(stored.sums);
    copies = stored.copies;
    done = known.count;
  }
  const count = Math.max(done, Math.min(most, countBefore(steps, latestOf(steps) - SETTLED_AFTER_MS)));
  run(done, count);
  const state = count > done ? serialize({ sums: accounting.settle(), copies } satisfies Stored) : undefined;
  run(count, steps.length);
  return () => state && ledger.saveCheckpoint(key, { count, fingerprint: fingerprintOf(count) + sha256(state), state });
}
