// On how many recent days a thing was offered to the model, and whether it was ever used.
import { sum } from '../../core/amounts.ts';
import { compareVersions } from '../../hosts/versions.ts';
import { type HistorySize, RECENT_DAYS } from '../usage/enough-history.ts';
import { dayOf, type Listing, type ThreadEvidence } from '../usage/evidence.ts';
import { entryOf } from '../usage/tally.ts';

/** A tool of the host, a server, a skill or a subagent. */
export interface Offered {
  kind: Listing['covers'][number];
  /** By `usedKey`. It was offered where a listing has any of them. */
  keys: readonly string[];
  /** For conversations that record no listing: since when it has been set up, and the oldest version that has it. */
  since?: number;
  leastVersion?: string;
}

/** What the conversations in some projects prove. */
export interface Witnesses {
  /** By `usedKey`, the first day on which each thing was used. Any use counts, however old. */
  used: ReadonlyMap<string, number>;
  /** The recent days of use, and their turns. */
  recent: HistorySize;
  /** Those of them on which a thing was offered. */
  offered(thing: Offered): HistorySize;
  /** Says, for each part of the recent history that cannot be read, which it is. Anything may have been used there. */
  unreadable: readonly string[];
}

/** Turns by day. */
type Days = Map<number, number>;

function addDays(sum: Days, days: Days, from = 0): void {
  for (const [day, turns] of days) if (day >= from) sum.set(day, (sum.get(day) ?? 0) + turns);
}

const sizeOf = (days: Days): HistorySize => ({
  days: days.size,
  turns: sum(days.values()),
});

const KINDS = ['own-tool', 'server', 'skill', 'agent'] as const;

/** `threads` ran in those projects. `maybe` are threads that may have, so that only their uses count. */
export function witnessesOf(
  threads: readonly ThreadEvidence[],
  maybe: readonly ThreadEvidence[],
  now: number,
  unread: readonly string[] = [],
): Witnesses {
  const firstDay = dayOf(now) - RECENT_DAYS;
  const used = new Map<string, number>();
  const unreadable = new Set(unread);
  for (const { used: keys, turns, damage } of [...threads, ...maybe]) {
    const [day = dayOf(now)] = turns.keys();
    for (const key of keys) used.set(key, Math.min(day, used.get(key) ?? day));
    if (damage?.isUnreadable && dayOf(damage.at) >= firstDay) unreadable.add(`${damage.path}: cannot be read`);
  }

  const recent: Days = new Map();
  const listed = new Map<Listing, Days>();
  /** By kind and then by version: the days of the threads that do not record what they offered of that kind. */
  const unlisted = new Map(KINDS.map((kind) => [kind, new Map<string | undefined, Days>()]));
  for (const { subagent, damage, turns, listings, version } of threads) {
    // A subagent is offered less than its conversation, and on the same days.
    if (subagent || damage) continue;
    addDays(recent, turns, firstDay);
    for (const [listing, from] of listings)
      addDays(
        entryOf(listed, listing, () => new Map()),
        turns,
        Math.max(from, firstDay),
      );
    const covered = new Set([...listings.keys()].flatMap(({ covers }) => covers));
    for (const [kind, byVersion] of unlisted)
      if (!covered.has(kind))
        addDays(
          entryOf(byVersion, version, () => new Map()),
          turns,
          firstDay,
        );
  }

  function offered({ kind, keys, since = 0, leastVersion = '0' }: Offered): HistorySize {
    const days: Days = new Map();
    for (const [listing, itsDays] of listed) {
      if (!keys.some((key) => listing.keys.has(key))) continue;
      // One thread may have it in several listings, so their turns do not add up.
      for (const [day, turns] of itsDays) days.set(day, Math.max(turns, days.get(day) ?? 0));
    }
    for (const [version, itsDays] of unlisted.get(kind) ?? [])
      if (version === undefined || compareVersions(version, leastVersion) >= 0) addDays(days, itsDays, dayOf(since));
    return sizeOf(days);
  }

  return { used, recent: sizeOf(recent), offered, unreadable: [...unreadable] };
}
