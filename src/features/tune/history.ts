import { existsSync } from 'node:fs';
import { sumBy } from '../../core/amounts.ts';
import { homeFolder } from '../../core/locations.ts';
import { isInside, pathIdentity, projectRoot, repositoryOf } from '../../hosts/reading/places.ts';
import type { Site } from '../../hosts/setup.ts';
import type { Reach } from '../../hosts/tuning.ts';
import { DAY_MS, type HistorySize } from '../usage/enough-history.ts';
import type { Conversation, Observed } from '../usage/observed.ts';
import { entryOf } from '../usage/tally.ts';
import { type Witnesses, witnessesOf } from './witnesses.ts';

/** What the conversations in some projects show. `days` is their span. */
export type Activity = HistorySize & Witnesses;

export interface HostHistory extends Record<Reach, Activity> {
  /** The host's version in its latest conversation, and when that was. */
  version?: string;
  lastUsed?: number;
}

function daysOf(conversations: readonly Conversation[]): number {
  const first = conversations.reduce((earliest, each) => Math.min(earliest, each.first), Number.POSITIVE_INFINITY);
  const last = conversations.reduce((latest, each) => Math.max(latest, each.last), 0);
  return conversations.length > 0 ? Math.max(1, Math.ceil((last - first) / DAY_MS)) : 0;
}

const sizeOf = (conversations: readonly Conversation[]): HistorySize => ({
  days: daysOf(conversations),
  turns: sumBy(conversations, ({ turns }) => turns),
});

/** Whether a conversation's folder belongs to this project or to a worktree of it. Each folder is looked up once. */
export function projectTest(site: Site): (folder: string | undefined) => boolean {
  const root = projectRoot(site) ?? site.dir;
  const home = pathIdentity(homeFolder(site.env));
  const repository = repositoryOf(root, home);
  const isHere = (folder: string) =>
    isInside(root, folder) || (repository !== undefined && repositoryOf(folder, home) === repository);
  const known = new Map<string, boolean>();
  return (folder) => folder !== undefined && entryOf(known, folder, () => isHere(folder));
}

/** `observed` holds one host's transcripts. */
export function historyOf({ conversations, evidence, unread }: Observed, site: Site, now = Date.now()): HostHistory {
  const isHere = projectTest(site);
  const exists = new Map<string, boolean>();
  // With no folder recorded it may have been here, and a folder that is gone may have been a worktree.
  const unplaced = evidence.filter(({ project }) => !project || !entryOf(exists, project, () => existsSync(project)));
  const here = evidence.filter(({ project }) => isHere(project));
  const latest = conversations.toSorted((a, b) => a.last - b.last).at(-1);
  return {
    user: { ...sizeOf(conversations), ...witnessesOf(evidence, [], now, unread) },
    project: {
      ...sizeOf(conversations.filter(({ project }) => isHere(project))),
      ...witnessesOf(here, unplaced, now, unread),
    },
    version: latest?.version,
    lastUsed: latest?.last,
  };
}
