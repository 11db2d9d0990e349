// A report adds up the history in batches of a few conversations. The ledger keeps each batch's sums, so a later
// report replays only the batches in which something has changed. It keeps the total of the older batches too.
import { deserialize, serialize } from 'node:v8';
import { crc32 } from 'node:zlib';
import { DAY_MS } from '../../../core/amounts.ts';
import { sha256 } from '../../../core/crypto.ts';
import { groupBy } from '../../../core/group-by.ts';
import { tareVersion } from '../../../core/locations.ts';
import { createSeen, type SeenTable } from '../../../hosts/transcripts/seen.ts';
import type { Accounting, BatchScope, BatchSums } from '../accounting.ts';
import { dayOf } from '../evidence.ts';
import type { StoredSums } from './database.ts';
import type { Ledger } from './ledger.ts';
import type { ReplayStep } from './replay.ts';

export interface Storing {
  /** All that the sums depend on beside the transcripts and `Accounting.inputsOf`, as JSON: options, prices and settings. */
  settings: unknown;
  /** The report needs each turn of this session, and not just its sums. */
  needsTurnsOf?(session: string): boolean;
}

interface Batch extends BatchScope {
  /** Stays the same while its conversations grow. */
  name: string;
  steps: ReplayStep[];
}

interface Stored<Copies> {
  sums: BatchSums;
  /** What it took for copies of earlier batches' turns, and what later ones may be copies of. */
  copies: Copies;
}

/** Larger batches are quicker to take from the ledger, and slower to replay. */
const CONVERSATIONS_IN_BATCH = 8;
/** How many of its sums the ledger keeps, under other groupings and settings. Those of the older batches are large. */
const KEPT = { ofBatch: 8, ofOlder: 3 };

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

/** A batch's conversations began on one day, so one that comes or goes moves no other day's. The latest day's, which mostly still grow, stand alone. */
function batchesOf(conversations: readonly ReplayStep[][]): Batch[] {
  const batches: Batch[] = [];
  const days = [...groupBy(conversations, ([step]) => String(dayOf(step?.place[0] ?? 0)))];
  const latest = days.findLast(([day]) => Number.isFinite(Number(day)))?.[0];
  for (const [day, begun] of days) {
    const size = day === latest ? 1 : CONVERSATIONS_IN_BATCH;
    for (let i = 0; i < begun.length; i += size) batches.push(batchOf(`${day} ${i}`, begun.slice(i, i + size).flat()));
  }
  return batches;
}

/** How many batches come before the first that was in use within a day of the latest turn. They seldom change. */
function countOlder(batches: readonly Batch[]): number {
  const latest = batches.reduce((most, { last }) => Math.max(most, last), 0);
  return batches.findIndex(({ last }) => last > latest - DAY_MS);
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
  let seen = createSeen();
  const settings = sha256(JSON.stringify([build(), storing?.settings]));
  const toStore: StoredSums[] = [];

  /** Undefined for a batch whose sums will not do. */
  function keyOf(batch: Batch): string | undefined {
    if (!storing || [...batch.sessions].some((session) => storing.needsTurnsOf?.(session))) return undefined;
    return sha256(JSON.stringify([settings, batch.steps.map((step) => step.inputs()), accounting.inputsOf(batch)]));
  }

  function stored<Copies>(batch: Batch, key: string | undefined): Stored<Copies> | undefined {
    const row = key === undefined ? undefined : ledger.sums(key);
    if (!row || crc32(row.state) !== row.checksum) return undefined;
    const found: Stored<Copies> = deserialize(row.state);
    return accounting.isLoggedFar(batch, found.sums) ? undefined : found;
  }

  function store(batch: Batch, key: string, added: Stored<Float64Array | SeenTable>, kept: number): void {
    if (added.sums.tookOthers) return;
    const state = serialize(added);
    const transcripts = batch.steps.map(({ id }) => id);
    toStore.push({ key, batch: batch.name, kept, transcripts, checksum: crc32(state), state });
  }

  function replayed(batch: Batch, key: string | undefined): BatchSums {
    const { listener, close } = accounting.openBatch(batch);
    const copies = seen.trace(() => {
      for (const step of batch.steps) step.run(listener, seen);
    });
    const sums = close();
    if (key !== undefined) store(batch, key, { sums, copies }, KEPT.ofBatch);
    return sums;
  }

  function add(batch: Batch): void {
    const key = keyOf(batch);
    const found = stored<Float64Array>(batch, key);
    accounting.addBatch(batch, found && seen.redo(found.copies) ? found.sums : replayed(batch, key));
  }

  /** These must be the first batches, so that their total is all that `accounting` and `seen` hold. */
  function addAsOne(batches: readonly Batch[]): void {
    const older = batchOf(
      'older',
      batches.flatMap((batch) => batch.steps),
    );
    const key = keyOf(older);
    const found = stored<SeenTable>(older, key);
    if (found) {
      seen = createSeen(found.copies);
      accounting.addBatch(older, found.sums);
    } else {
      for (const batch of batches) add(batch);
      if (key !== undefined) store(older, key, { sums: accounting.soFar(older), copies: seen.table() }, KEPT.ofOlder);
    }
  }

  const batches = batchesOf(conversationsOf(steps, accounting.linkedSessions));
  const olderCount = countOlder(batches);
  if (olderCount > 1) addAsOne(batches.splice(0, olderCount));
  for (const batch of batches) add(batch);
  return toStore;
}
