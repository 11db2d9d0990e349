// Makes steps that give the ledger's threads to a listener, in an order that depends on what they hold and not on their files.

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
import type { Seen } from '../../../hosts/transcripts/seen.ts';
import type { PriceBook } from '../../../tokens/prices/price-book.ts';
import type { Rates } from '../../../tokens/prices/rates.ts';
import { splitSpeed } from '../../../tokens/prices/speeds.ts';
import { chargedRates } from '../../../tokens/prices/usual-ratios.ts';
import { eventsOf } from './chunk.ts';
import type { Content, Entry, Summary } from './entry.ts';

export interface Replaying {
  /** What holds for all of the host's threads. */
  traits: Pick<Thread, 'host' | 'cutsAt' | 'compactsUnmarked'>;
  /** A transcript with no turn from this time on is not wanted for itself. */
  since: number;
  /** The names of the servers that the host has today. */
  servers(): readonly string[];
  contentOf(id: string): Content;
  prices: PriceBook;
}

/** The replay of one transcript. */
export interface ReplayStep extends Pick<Summary, 'first' | 'last' | 'projects'> {
  /** Its entry's. */
  id: string;
  place: number[];
  name: string;
  /** Those that its turns count for, as `host/session`. */
  sessions: string[];
  /** All that its events depend on beside the steps before it, as JSON. */
  inputs(): unknown;
  run(listener: ThreadListener, seen: Seen): void;
}

export function inOrder(steps: readonly ReplayStep[]): ReplayStep[] {
  const difference = (a: number[], b: number[]) => a.reduce((found, value, i) => found || value - (b[i] ?? 0), 0);
  return steps.toSorted((a, b) => difference(a.place, b.place) || (a.name < b.name ? -1 : 1));
}

const isSubagent = ({ summary }: Entry) => summary.threads.every(({ subagent }) => subagent);
const startOf = ({ summary }: Entry) =>
  summary.turns === 0 ? Number.POSITIVE_INFINITY : (summary.threads[0]?.forkedAt ?? summary.first);
const sessionsOf = ({ summary }: Entry) => summary.requests?.map(({ session }) => session) ?? [];

/** In the order of time. A conversation comes before its subagents, and an original before its forks. */
function placesIn(entries: readonly Entry[], rootsOf: (entry: Entry) => string[]): (entry: Entry) => number[] {
  const starts = new Map<string, number>();
  for (const entry of entries.filter((each) => !isSubagent(each)))
    for (const session of sessionsOf(entry)) starts.set(session, Math.max(starts.get(session) ?? 0, startOf(entry)));
  return (entry) => {
    const sessions = isSubagent(entry) ? [...sessionsOf(entry), ...rootsOf(entry)] : [];
    const time = Math.max(startOf(entry), ...sessions.map((session) => starts.get(session) ?? 0));
    return [time, Number(isSubagent(entry)), startOf(entry), entry.summary.last, Number(entry.stamp === undefined)];
  };
}

/** The rates that the host charged for a model in a conversation, else in the latest that says so. */
function hostRatesIn(entries: readonly Entry[]): (turn: Pick<Turn, 'model' | 'session'>) => Rates | undefined {
  const byModel = new Map<string, { latest: Rates; sessions: Map<string, Rates> }>();
  for (const note of entries
    .toSorted((a, b) => a.summary.last - b.summary.last || a.summary.first - b.summary.first || (a.id < b.id ? -1 : 1))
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

/** The steps for all that the ledger has of one host, and how many lines stand behind them. */
export function planReplay(
  entries: readonly Entry[],
  replaying: Replaying,
): { steps: ReplayStep[]; source: TranscriptSource } {
  const { traits, since, servers, contentOf, prices } = replaying;
  const threads = entries.flatMap(({ summary }) => summary.threads);
  const parents = new Map(threads.map(({ id, parent }) => [id, parent]));
  const forked = new Set(threads.flatMap(({ forkOf }) => forkOf ?? []));
  const notes = entries.flatMap(({ summary }) => summary.notes);
  const reusedKeys = new Set(notes.flatMap((note) => (note.kind === 'reused-key' ? note.key : [])));
  const hostRatesOf = hostRatesIn(entries);
  const rootsOf = ({ summary }: Entry) =>
    summary.threads.flatMap(({ parent }) => (parent === undefined ? [] : rootOf(parent, parents)));
  const placeOf = placesIn(entries, rootsOf);

  function inputsOf(entry: Entry): unknown {
    const { turns, lines, requests = [], hasJoinedNames, first, last } = entry.summary;
    const unlisted = requests.filter(({ model }) => !prices.rates(model, first));
    const outside = [rootsOf(entry), [...reusedKeys], unlisted.map(hostRatesOf), hasJoinedNames && servers()];
    return [entry.id, entry.stamp, turns, lines, last, outside];
  }

  function replayThread(
    [listener, seen]: Parameters<ReplayStep['run']>,
    thread: OpenedThread & { damage?: Damage },
    chunks: Content['chunks'],
    labels: readonly string[] = [],
  ): void {
    const write = listener({ ...thread, ...traits });
    const markCopy = copyFinder(traits.host, reusedKeys, seen)(thread);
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

  function replayEntry({ id, summary }: Entry, into: Parameters<ReplayStep['run']>): void {
    const { chunks, labels } = contentOf(id);
    const ofThread = groupBy(chunks, ({ thread }) => String(thread));
    const mainFirst = [...summary.threads.entries()].sort(([, a], [, b]) => Number(a.subagent) - Number(b.subagent));
    const damage = summary.notes.find((note) => note.kind === 'damage');
    for (const [index, thread] of mainFirst)
      replayThread(into, { ...thread, damage }, ofThread.get(String(index)) ?? [], labels[index]);
    if (damage && mainFirst.length === 0) replayThread(into, { subagent: false, damage }, []);
  }

  // An older thread is still needed to tell which turns of its forks are copies.
  const isWanted = ({ summary }: Entry) =>
    summary.last >= since || summary.threads.some(({ id }) => id !== undefined && forked.has(id));
  const wanted = entries.filter(isWanted);
  const steps = wanted.map(
    (entry): ReplayStep => ({
      id: entry.id,
      place: placeOf(entry),
      name: `${entry.summary.identity} ${entry.id}`,
      first: entry.summary.first,
      last: entry.summary.last,
      projects: entry.summary.projects,
      sessions: [...rootsOf(entry), ...sessionsOf(entry)].map((session) => `${traits.host}/${session}`),
      inputs: () => inputsOf(entry),
      run: (...into) => replayEntry(entry, into),
    }),
  );
  return { steps, source: sourceOf(traits.host, wanted) };
}
