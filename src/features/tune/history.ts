import { isInside, projectRoot } from '../../hosts/reading/places.ts';
import type { Site } from '../../hosts/setup.ts';
import type { Reach } from '../../hosts/tuning.ts';
import type { HistorySize } from '../usage/enough-history.ts';
import type { Conversation, Observed } from '../usage/observed.ts';
import { entryOf } from '../usage/tally.ts';

export const DAY_MS = 86_400_000;

/** What the conversations in some projects show. */
export interface Activity extends HistorySize {
  /** By `usedKey`. */
  used: ReadonlySet<string>;
}

export interface HostHistory extends Record<Reach, Activity> {
  /** The host's version in its latest conversation, and when that was. */
  version?: string;
  lastUsed?: number;
}

const sum = (conversations: readonly Conversation[], pick: (each: Conversation) => number) =>
  conversations.reduce((total, each) => total + pick(each), 0);

function daysOf(conversations: readonly Conversation[]): number {
  const first = conversations.reduce((earliest, each) => Math.min(earliest, each.first), Number.POSITIVE_INFINITY);
  const last = conversations.reduce((latest, each) => Math.max(latest, each.last), 0);
  return conversations.length > 0 ? Math.max(1, Math.ceil((last - first) / DAY_MS)) : 0;
}

function activityOf(conversations: readonly Conversation[]): Activity {
  return {
    days: daysOf(conversations),
    turns: sum(conversations, ({ turns }) => turns),
    used: new Set(conversations.flatMap(({ used }) => [...used])),
  };
}

/** Whether a conversation's folder belongs to this project. Transcripts name few folders, and each is looked up once. */
export function projectTest(site: Site): (folder: string | undefined) => boolean {
  const root = projectRoot(site) ?? site.dir;
  const known = new Map<string, boolean>();
  return (folder) => folder !== undefined && entryOf(known, folder, () => isInside(root, folder));
}

/** `observed` holds one host's transcripts. */
export function historyOf({ conversations }: Observed, site: Site): HostHistory {
  const isHere = projectTest(site);
  const project = conversations.filter((each) => isHere(each.project));
  const ofProject = activityOf(project);
  // A conversation with no folder recorded may have been here, so what it used counts.
  const unplaced = conversations.filter((each) => each.project === undefined).flatMap(({ used }) => [...used]);
  const latest = conversations.toSorted((a, b) => a.last - b.last).at(-1);
  return {
    user: activityOf(conversations),
    project: { ...ofProject, used: new Set([...ofProject.used, ...unplaced]) },
    version: latest?.version,
    lastUsed: latest?.last,
  };
}
