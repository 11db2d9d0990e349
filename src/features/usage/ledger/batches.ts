// A report adds up the history in batches of a few conversations. The ledger keeps each batch's sums, so a later
// report replays only the batches in which something has changed.
import { deserialize, serialize } from 'node:v8';
import { crc32 } from 'node:zlib';
import { sha256 } from '../../../core/crypto.ts';
import { groupBy } from '../../../core/group-by.ts';
import { tareVersion } from '../../../core/locations.ts';
import { createSeen } from '../../../hosts/transcripts/seen.ts';
import type { Accounting, BatchScope, BatchSums } from '../accounting.ts';
import { dayOf } from '../evidence.ts';
import type { StoredSums } from './database.ts';
import type { Ledger } from './ledger.ts';
import type { ReplayStep } from './replay.ts';

export interface Storing {
  /** All that the sums depend on beside the transcripts and `Accounting.inputsOf`, as JSON: options, prices and settings. */
  settings: unknown;
  /** The report needs each turn of this session, and not just its sums. */
  needsTurnsOf(session: string): boolean;
}

interface Batch extends BatchScope {
  /** Stays the same while its conversations grow. */
  name: string;
  steps: ReplayStep[];
}

interface Stored {
  sums: BatchSums;
  /** What it took for copies of earlier batches' turns, and what later ones may be copies of. */
  copies: Float64Array;
}

/** Larger batches are quicker to take from the ledger, and slower to replay. */
const CONVERSATIONS_IN_BATCH = 8;

/** The steps that share a session, or whose sessions are `linked`, in the order of their first. */
function conversationsOf(steps: readonly ReplayStep[], linked: readonly string[][]): ReplayStep[][] {
  const leaders = new Map<string, string>();
  function leaderOf(session: string): string {
    let leader = session;
    for (let next = leaders.get(leader); next !== undefined; next = leaders.get(leader)) leader = next;
    return leader;
  }
  for (const [first = '', ...others] of [...linked, ...steps.map(({ sessions }) => sessions)])
    for (const other of others) if (leaderOf(other) !== leaderOf(first)) leaders.set(leaderOf(other), leaderOf(first));
  return [...groupBy(steps, ({ sessions: [session], id }) => leaderOf(session ?? id)).values()];
}

function batchOf(name: string, steps: ReplayStep[]): Batch {
  return {
    name,
    steps,
    first: steps.reduce((earliest, { first }) => Math.min(earliest, first || earliest), Number.POSITIVE_INFINITY),
    last: steps.reduce((latest, { last }) => Math.max(latest, last), 0),
    sessions: new Set(steps.flatMap(({ sessions }) => sessions)),
    projects: [...new Set(steps.flatMap(({ projects }) => projects))],
  };
}

/** A batch's conversations began on one day, so one that comes or goes moves no other day's. */
function batchesOf(conversations: readonly ReplayStep[][]): Batch[] {
  const batches: Batch[] = [];
  for (const [day, begun] of groupBy(conversations, ([step]) => String(dayOf(step?.place[0] ?? 0)))) {
    for (let i = 0; i < begun.length; i += CONVERSATIONS_IN_BATCH)
      batches.push(batchOf(`${day} ${i}`, begun.slice(i, i + CONVERSATIONS_IN_BATCH).flat()));
  }
  return batches;
}

/** A built file's name holds the hash of its code, and V8 reads only its own form for sure. */
const build = () => [tareVersion(), import.meta.url, process.versions.v8];

/**
 * Gives `accounting` the steps, or the stored sums of those that it has added up before. The result is the same to the
 * last bit. Gives the sums that are new, to be stored.
 */
export function addUp(
  steps: readonly ReplayStep[],
  accounting: Accounting,
  ledger: Ledger,
  storing: Storing | undefined,
): StoredSums[] {
  const seen = createSeen();
  const settings = sha256(JSON.stringify([build(), storing?.settings]));
  const toStore: StoredSums[] = [];

  function keyOf(batch: Batch): string {
    return sha256(JSON.stringify([settings, batch.steps.map((step) => step.inputs()), accounting.inputsOf(batch)]));
  }

  function stored(key: string): BatchSums | undefined {
    const { state, checksum } = ledger.sums(key) ?? {};
    if (!state || crc32(state) !== checksum) return undefined;
    const { sums, copies }: Stored = deserialize(state);
    return seen.redo(copies) ? sums : undefined;
  }

  function replayed(batch: Batch, key: string | undefined): BatchSums {
    const { listener, close } = accounting.openBatch(batch);
    const copies = seen.trace(() => {
      for (const step of batch.steps) step.run(listener, seen);
    });
    const sums = close();
    if (key !== undefined && !sums.tookOthers) {
      const state = serialize({ sums, copies } satisfies Stored);
      const transcripts = batch.steps.map(({ id }) => id);
      toStore.push({ key, batch: batch.name, transcripts, checksum: crc32(state), state });
    }
    return sums;
  }

  for (const batch of batchesOf(conversationsOf(steps, accounting.linkedSessions))) {
    const key = storing && ![...batch.sessions].some(storing.needsTurnsOf) ? keyOf(batch) : undefined;
    accounting.addBatch(batch, (key === undefined ? undefined : stored(key)) ?? replayed(batch, key));
  }
  return toStore;
}
