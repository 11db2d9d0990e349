// What a host's conversations prove: on how many recent days a thing was offered to the model, and whether it was ever used.
import { existsSync } from 'node:fs';
import { DAY_MS, sum, sumBy } from '../../core/amounts.ts';
import { homeFolder } from '../../core/locations.ts';
import { isInside, pathIdentity, projectRoot, repositoryOf } from '../../hosts/reading/places.ts';
import type { Site } from '../../hosts/setup.ts';
import type { Reach } from '../../hosts/tuning.ts';
import { compareVersions } from '../../hosts/versions.ts';
import { type HistorySize, RECENT_DAYS } from '../usage/enough-history.ts';
import { dayOf, type Listing, type ThreadEvidence } from '../usage/evidence.ts';
import type { Observed } from '../usage/observed.ts';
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
interface Proof {
  /** By `usedKey`, the first day on which each thing was used. Any use counts, however old. */
  used: ReadonlyMap<string, number>;
  /** The recent days of use, and their turns. */
  recent: HistorySize;
  /** Those of them on which a thing was offered. */
  offered(thing: Offered): HistorySize;
  /** Names each part of the recent history that cannot be read. Anything may have been used there. */
  unreadable: readonly string[];
}

/** `days` is the span of all conversations. `version` and `lastUsed` are those of the latest. */
export interface HostHistory extends HistorySize, Record<Reach, Proof> {
  version?: string;
  lastUsed: number;
  /** The folders of the conversations, as far as they still exist. */
  folders: readonly string[];
  /** Whether a conversation's folder belongs to this project or to a worktree of it. */
  isHere(folder: string | undefined): boolean;
}

/** Turns by day. */
type Days = Map<number, number>;

function addDays<Key>(sums: Map<Key, Days>, key: Key, days: Days, from: number): void {
  const own = entryOf(sums, key, (): Days => new Map());
  for (const [day, turns] of days) if (day >= from) own.set(day, (own.get(day) ?? 0) + turns);
}

const sizeOf = (days: Days = new Map()): HistorySize => ({ days: days.size, turns: sum(days.values()) });

/** `threads` ran in those projects. `maybe` are threads that may have, so that only their uses count. */
function proofOf(threads: ThreadEvidence[], maybe: ThreadEvidence[], unread: readonly string[]): Proof {
  const today = dayOf(Date.now());
  const firstDay = today - RECENT_DAYS;
  const used = new Map<string, number>();
  const unreadable = new Set(unread);
  for (const { used: keys, turns, damage } of [...threads, ...maybe]) {
    const [day = today] = turns.keys();
    for (const key of keys) used.set(key, Math.min(day, used.get(key) ?? day));
    if (damage?.isUnreadable && dayOf(damage.at) >= firstDay) unreadable.add(`${damage.path}: cannot be read`);
  }

  const listed = new Map<Listing | 'all', Days>();
  /** By kind and then by version: the days of the threads that do not record what they offered of that kind. */
  const unlisted = new Map<Offered['kind'], Map<string | undefined, Days>>();
  for (const { subagent, damage, turns, listings, version } of threads) {
    // A subagent is offered less than its conversation, and on the same days.
    if (subagent || damage) continue;
    addDays(listed, 'all', turns, firstDay);
    for (const [listing, from] of listings) addDays(listed, listing, turns, Math.max(from, firstDay));
    const covered = new Set([...listings.keys()].flatMap(({ covers }) => covers));
    for (const kind of ['own-tool', 'server', 'skill', 'agent'] as const) {
      const byVersion = entryOf(unlisted, kind, () => new Map());
      if (!covered.has(kind)) addDays(byVersion, version, turns, firstDay);
    }
  }

  function offered({ kind, keys, since = 0, leastVersion = '0' }: Offered): HistorySize {
    const days: Days = new Map();
    for (const [listing, itsDays] of listed) {
      if (listing === 'all' || !keys.some((key) => listing.keys.has(key))) continue;
      // One thread may have it in several listings, so their turns do not add up.
      for (const [day, turns] of itsDays) days.set(day, Math.max(turns, days.get(day) ?? 0));
    }
    for (const [version, itsDays] of unlisted.get(kind) ?? []) {
      if (version !== undefined && compareVersions(version, leastVersion) < 0) continue;
      for (const [day, turns] of itsDays) if (day >= dayOf(since)) days.set(day, (days.get(day) ?? 0) + turns);
    }
    return sizeOf(days);
  }

  return { used, recent: sizeOf(listed.get('all')), offered, unreadable: [...unreadable] };
}

/** `observed` holds one host's transcripts. */
export function historyOf({ conversations, evidence, unread = [] }: Observed, site: Site): HostHistory {
  const root = projectRoot(site) ?? site.dir;
  const home = pathIdentity(homeFolder(site.env));
  const repository = repositoryOf(root, home);
  const places = new Map<string, { isHere: boolean; exists: boolean }>();
  const placeOf = (folder: string) =>
    entryOf(places, folder, () => ({
      isHere: isInside(root, folder) || (repository !== undefined && repositoryOf(folder, home) === repository),
      exists: existsSync(folder),
    }));
  const isHere = (folder: string | undefined) => folder !== undefined && placeOf(folder).isHere;
  const here = evidence.filter(({ project }) => isHere(project));
  // With no folder recorded it may have been here, and a folder that is gone may have been a worktree.
  const unplaced = evidence.filter(({ project }) => !project || !placeOf(project).exists);
  const { version, last = 0 } = conversations.toSorted((a, b) => a.last - b.last).at(-1) ?? {};
  const first = conversations.reduce((earliest, each) => Math.min(earliest, each.first), last);
  return {
    days: conversations.length > 0 ? Math.max(1, Math.ceil((last - first) / DAY_MS)) : 0,
    turns: sumBy(conversations, ({ turns }) => turns),
    user: proofOf(evidence, [], unread),
    project: proofOf(here, unplaced, unread),
    version,
    lastUsed: last,
    folders: [...places].flatMap(([folder, { exists }]) => (exists ? folder : [])),
    isHere,
  };
}
