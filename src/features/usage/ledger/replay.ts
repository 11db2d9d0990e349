// Gives the ledger's threads to a listener, in an order that depends on what they hold and not on their files.

import { groupBy } from '../../../core/group-by.ts';
import { copyFinder } from '../../../hosts/transcripts/copies.ts';
import type {
  Damage,
  OpenedThread,
  Thread,
  ThreadListener,
  TranscriptSource,
  Turn,
} from '../../../hosts/transcripts/events.ts';
import { underscored } from '../../../hosts/transcripts/fields.ts';
import { newSource } from '../../../hosts/transcripts/records.ts';
import type { Rates } from '../../../tokens/prices/rates.ts';
import { splitSpeed } from '../../../tokens/prices/speeds.ts';
import { chargedRates } from '../../../tokens/prices/usual-ratios.ts';
import { type Content, type Entry, eventsOf } from './entry.ts';

export interface Replaying {
  /** What holds for all of the host's threads. */
  traits: Pick<Thread, 'host' | 'cutsAt' | 'compactsUnmarked'>;
  /** A transcript with no turn from this time on is not wanted for itself. */
  since: number;
  /** The names of the servers that the host has today. */
  servers(): readonly string[];
  contentOf(id: string): Content;
}

/** A conversation comes before its subagents, and an original before its forks. */
function inOrder(entries: readonly Entry[]): Entry[] {
  const placed = entries.map((entry) => {
    const { threads, first, last } = entry.summary;
    const isSubagent = threads.every(({ subagent }) => subagent);
    const place = [Number(isSubagent), threads[0]?.forkedAt ?? first, last, Number(entry.stamp === undefined)];
    return { entry, place, name: `${entry.summary.identity} ${entry.id}` };
  });
  const difference = (a: number[], b: number[]) => a.map((value, i) => value - (b[i] ?? 0)).find(Boolean);
  return placed.sort((a, b) => difference(a.place, b.place) ?? (a.name < b.name ? -1 : 1)).map(({ entry }) => entry);
}

/** The rates that the host charged for a model in a conversation, else in the latest that says so. */
function hostRatesIn(entries: readonly Entry[]): (turn: Turn) => Rates | undefined {
  const byModel = new Map<string, { latest: Rates; sessions: Map<string, Rates> }>();
  for (const note of entries
    .toSorted((a, b) => a.summary.last - b.summary.last)
    .flatMap(({ summary }) => summary.notes)) {
    const rates = note.kind === 'charge' && chargedRates(note);
    if (!rates) continue;
    const sessions = byModel.get(note.model)?.sessions ?? new Map<string, Rates>();
    byModel.set(note.model, { latest: rates, sessions: sessions.set(note.session, rates) });
  }
  if (byModel.size === 0) return () => undefined;
  return ({ model, session }) => {
    const charged = byModel.get(model) ?? byModel.get(splitSpeed(model).model);
    return charged?.sessions.get(session) ?? charged?.latest;
  };
}

/** The conversation at the top of a chain of subagents. */
function rootOf(id: string, parents: ReadonlyMap<string | undefined, string | undefined>): string {
  const passed = new Set<string>();
  let root = id;
  for (let parent = parents.get(root); parent !== undefined && !passed.has(parent); parent = parents.get(root)) {
    passed.add(parent);
    root = parent;
  }
  return root;
}

function sourceOf(host: string, entries: readonly Entry[]): TranscriptSource {
  const source = newSource(host);
  const present = entries.filter(({ stamp }) => stamp !== undefined);
  source.files = new Set(present.map(({ path }) => path)).size;
  source.gone = entries.length - present.length || undefined;
  for (const { summary } of entries)
    for (const outcome of ['read', 'ignored', 'skipped'] as const) source[outcome] += summary.lines[outcome];
  return source;
}

/** Replays all that the ledger has of one host, and says how many lines stand behind it. */
export function replay(all: readonly Entry[], listener: ThreadListener, replaying: Replaying): TranscriptSource {
  const { traits, since, servers, contentOf } = replaying;
  const entries = inOrder(all);
  const threads = entries.flatMap(({ summary }) => summary.threads);
  const parents = new Map(threads.map(({ id, parent }) => [id, parent]));
  const forked = new Set(threads.flatMap(({ forkOf }) => forkOf ?? []));
  const notes = entries.flatMap(({ summary }) => summary.notes);
  const findCopies = copyFinder(new Set(notes.flatMap((note) => (note.kind === 'reused-key' ? note.key : []))));
  const hostRatesOf = hostRatesIn(entries);

  function replayThread(
    thread: OpenedThread & { damage?: Damage },
    chunks: Content['chunks'],
    labels: readonly string[] = [],
  ): void {
    const write = listener({ ...thread, ...traits });
    const markCopy = findCopies(thread);
    const session = thread.parent === undefined ? undefined : rootOf(thread.parent, parents);
    let prompts = 0;
    for (const chunk of chunks) {
      for (const event of eventsOf(chunk)) {
        if (event.kind === 'prompt') event.title = labels[prompts++] ?? event.title;
        if (event.kind === 'turn') {
          event.session = session ?? event.session;
          event.hostRates = hostRatesOf(event);
          for (const call of event.calls)
            if (call.joinedName) Object.assign(call, underscored(call.joinedName, servers()));
          markCopy(event);
        }
        write(event);
      }
    }
    write({ kind: 'end' });
  }

  // An older thread is still needed to tell which turns of its forks are copies.
  const isWanted = ({ summary }: Entry) =>
    summary.last >= since || summary.threads.some(({ id }) => id !== undefined && forked.has(id));
  const wanted = entries.filter(isWanted);
  for (const { id, summary } of wanted) {
    const { chunks, labels } = contentOf(id);
    const ofThread = groupBy(chunks, ({ thread }) => String(thread));
    const mainFirst = [...summary.threads.entries()].sort(([, a], [, b]) => Number(a.subagent) - Number(b.subagent));
    const damage = summary.notes.find((note) => note.kind === 'damage');
    for (const [index, thread] of mainFirst)
      replayThread({ ...thread, damage }, ofThread.get(String(index)) ?? [], labels[index]);
    if (damage && mainFirst.length === 0) replayThread({ subagent: false, damage }, []);
  }
  return sourceOf(traits.host, wanted);
}
