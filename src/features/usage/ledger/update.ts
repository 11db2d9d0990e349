// Brings the ledger up to date with one host's transcripts: reads those that changed, and notes those that are gone.
import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { TareError } from '../../../core/errors.ts';
import { groupBy } from '../../../core/group-by.ts';
import { type Env, tareVersion } from '../../../core/locations.ts';
import { isInside } from '../../../hosts/reading/places.ts';
import { readerOf } from '../../../hosts/transcripts/readers.ts';
import type { Reading, Transcript } from '../../../hosts/transcripts/reading.ts';
import { entryOf } from '../tally.ts';
import { eventsOf } from './chunk.ts';
import type { Entry } from './entry.ts';
import type { Ledger } from './ledger.ts';
import { takeInHand } from './read-transcript.ts';

/** Each release reads again what still exists. Raise this where a reader changes between two releases. */
const READERS_REVISION = 9;
/** Matches no file, so that one which could not be read to its end is tried again. */
const UNFINISHED = 'unfinished';

/** Codex's keys hold its counts, so in a thread that has an id of its own a turn is known by its time. */
const threadIdOf = ({ summary }: Entry) => summary.threads[0]?.id;

/** A turn with no tokens holds calls whose usage was still to come. Once it has come, they have another turn. */
function turnsOf(ledger: Ledger, entry: Entry): Set<string | number> {
  const events = ledger.content(entry.id).chunks.flatMap(eventsOf);
  const isByTime = threadIdOf(entry) !== undefined;
  const turns = events.filter((event) => event.kind === 'turn');
  if (!isByTime) return new Set(turns.map(({ key }) => key));
  return new Set(turns.filter(({ tokens }) => Object.values(tokens).some(Boolean)).map(({ at }) => at));
}

/** The entries of transcripts that are gone, and all of whose turns stand in one that exists: a moved or archived file. */
function movedEntries(ledger: Ledger, gone: readonly Entry[], present: readonly Entry[]): Entry[] {
  const identityOf = (entry: Entry) => threadIdOf(entry) ?? entry.summary.identity;
  const byIdentity = groupBy(present, identityOf);
  return gone.filter((old) => {
    const successors = byIdentity.get(identityOf(old)) ?? [];
    return successors.some((successor) => {
      const turns = turnsOf(ledger, successor);
      return [...turnsOf(ledger, old)].every((turn) => turns.has(turn));
    });
  });
}

/**
 * `entries` are the ledger's, as the run began. Gives the test for those that this run answers for: the host's that
 * exist, or were found in the same folders.
 */
export async function updateLedger(
  ledger: Ledger,
  entries: readonly Entry[],
  host: string,
  { env, warn, onUnread }: { env: Env; warn(message: string): void; onUnread?(message: string): void },
): Promise<{ isOurs(entry: Entry): boolean; hasAny: boolean }> {
  const reader = readerOf(host);
  const folders = reader.folders(env).map((folder) => resolve(folder));
  const version = `${tareVersion()}/${READERS_REVISION}`;
  const known = new Map(entries.filter((entry) => entry.host === host).map((entry) => [entry.id, entry]));
  const present = new Map<string, Entry>();
  let latest = [...known.values()].reduce((most, { summary }) => Math.max(most, summary.last), 0);
  let inHand = takeInHand(host, { path: '', modifiedAt: 0, bytes: 0 }, version, undefined);

  const hostsFolders = new Map<string, string>();
  // A linked file may lie in none of them.
  const folderOf = (dir: string) =>
    entryOf(hostsFolders, dir, () => folders.find((each) => isInside(each, dir)) ?? folders[0] ?? '');

  async function update<Each extends Transcript>(
    transcript: Each,
    read: (transcript: Each) => unknown,
  ): Promise<Entry> {
    const { path, part, bytes, modifiedAt, changedAt } = transcript;
    const id = JSON.stringify([host, path, part]);
    const old = known.get(id);
    let stamp = `${version} ${bytes} ${modifiedAt} ${changedAt ?? ''}`;
    if (old?.stamp === stamp) return old;
    inHand = takeInHand(host, transcript, version, old && ledger.content(id), latest);
    try {
      await read(transcript);
    } catch (error) {
      if (!(error instanceof TareError)) throw error;
      warn(error.message);
      stamp = UNFINISHED;
    }
    const { summary, content } = inHand.finish(stamp !== UNFINISHED);
    if (old && stamp === UNFINISHED && old.summary.turns >= summary.turns) {
      if (old.stamp !== UNFINISHED) onUnread?.(`${path}: cannot be read to its end`);
      return old;
    }
    if (old && old.stamp === undefined) {
      // A host that still runs may write to the path of a transcript that it has deleted.
      const kept = { ...old, id: JSON.stringify([host, path, part, old.summary.identity, old.summary.last]) };
      known.set(kept.id, kept);
      await ledger.add({ entry: kept, content: ledger.content(id) });
    }
    const folder = folderOf(dirname(path));
    const entry = { id, host, folder, path, stamp, summary };
    await ledger.add({ entry, content });
    return entry;
  }

  const reading: Reading = {
    env,
    folders,
    // What a reader warns of has no entry that could note its damage.
    warn(message) {
      onUnread?.(message);
      warn(message);
    },
    get source() {
      return inHand.source;
    },
    readLines: (lineReader) => inHand.readLines(lineReader),
    open: (thread) => inHand.open(thread),
    note: (note) => inHand.note(note),
    async readApart(transcripts, read) {
      // The newest first, which shows how long the others have rested.
      for (const transcript of [...transcripts].sort((a, b) => b.modifiedAt - a.modifiedAt)) {
        const entry = await update(transcript, read);
        present.set(entry.id, entry);
        latest = Math.max(latest, entry.summary.last);
      }
    },
  };
  await reader.read(reading);

  const isOurs = (entry: Entry) => entry.host === host && (present.has(entry.id) || folders.includes(entry.folder));
  const gone = [...known.values()].filter(
    (entry) => !present.has(entry.id) && (isOurs(entry) || !existsSync(entry.path)),
  );
  const idle = [
    ...gone.filter(({ summary }) => summary.turns === 0 && summary.notes.every(({ kind }) => kind === 'damage')),
    ...movedEntries(
      ledger,
      gone.filter(({ summary }) => summary.turns > 0),
      [...present.values()],
    ),
  ];
  ledger.settle({
    gone: gone.filter(({ stamp }) => stamp !== undefined).map(({ id }) => id),
    removed: idle.map(({ id }) => id),
  });
  return { isOurs, hasAny: known.size + present.size > 0 };
}
