import { isInside, projectRoot } from '../../hosts/reading/places.ts';
import type { Site } from '../../hosts/setup.ts';
import type { Reach } from '../../hosts/tuning.ts';
import { estimateForClaude, isClaude } from '../../tokens/estimates/claude.ts';
import { ENOUGH, type HistorySize } from '../usage/enough-history.ts';
import type { Conversation, Observed } from '../usage/observed.ts';
import type { WhatIf } from '../usage/usage.ts';
import { whatIfOf } from '../usage/what-if.ts';

export const DAY_MS = 86_400_000;

const MONTH_DAYS = 30;

/** What the conversations in some projects show. */
export interface Activity extends HistorySize {
  /** By `usedKey`. */
  used: ReadonlySet<string>;
  /** What one o200k_base token of fixed load costs a month. Absent where no turn has a price. */
  dollarsPerToken?: number;
}

export interface HostHistory extends Record<Reach, Activity> {
  /** The host's version in its latest conversation, and when that was. */
  version?: string;
  lastUsed?: number;
  /** Each policy's saving against today's settings: its share of all spending, and its dollars a month. */
  whatIf: (Pick<WhatIf, 'id' | 'what'> & { share: number; dollars?: number })[];
}

const sum = (conversations: readonly Conversation[], pick: (each: Conversation) => number) =>
  conversations.reduce((total, each) => total + pick(each), 0);

function daysOf(conversations: readonly Conversation[]): number {
  const first = conversations.reduce((earliest, each) => Math.min(earliest, each.first), Number.POSITIVE_INFINITY);
  const last = conversations.reduce((latest, each) => Math.max(latest, each.last), 0);
  return conversations.length > 0 ? Math.max(1, Math.ceil((last - first) / DAY_MS)) : 0;
}

/** A few busy days are not taken for a month's pace. */
const monthsOf = (conversations: readonly Conversation[]) => Math.max(ENOUGH.days, daysOf(conversations)) / MONTH_DAYS;

const providerTokensPerToken = (model: string) =>
  isClaude(model) ? estimateForClaude(model, { english: 500, code: 500, chinese: 0 }).tokens / 1000 : 1;

function activityOf(conversations: readonly Conversation[]): Activity {
  // A subagent has a fixed load of its own, which a change may not reach.
  const main = conversations.filter(({ subagent }) => !subagent);
  const dollars = sum(main, ({ costOfFixedToken, model }) => costOfFixedToken * providerTokensPerToken(model));
  return {
    days: daysOf(conversations),
    turns: sum(conversations, ({ turns }) => turns),
    used: new Set(conversations.flatMap(({ used }) => [...used])),
    dollarsPerToken: dollars > 0 ? dollars / monthsOf(conversations) : undefined,
  };
}

/** `observed` holds one host's transcripts. */
export function historyOf({ conversations, recorded, totals }: Observed, site: Site): HostHistory {
  const root = projectRoot(site) ?? site.dir;
  const folders = new Set(conversations.flatMap(({ project }) => project ?? []));
  const here = new Set([...folders].filter((folder) => isInside(root, folder)));
  const [user, project] = [conversations, conversations.filter(({ project = '' }) => here.has(project))];
  const ofProject = activityOf(project);
  // A conversation with no folder recorded may have been here, so what it used counts.
  const unplaced = conversations.filter((each) => each.project === undefined).flatMap(({ used }) => [...used]);
  const latest = conversations.toSorted((a, b) => a.last - b.last).at(-1);
  return {
    user: activityOf(user),
    project: { ...ofProject, used: new Set([...ofProject.used, ...unplaced]) },
    version: latest?.version,
    lastUsed: latest?.last,
    whatIf: whatIfOf(recorded).map(({ id, what, savesNow, weightedNow }) => ({
      id,
      what,
      share: totals.unpriced.length > 0 ? weightedNow / (totals.weighted || 1) : savesNow / (totals.cost || 1),
      dollars: savesNow > 0 ? savesNow / monthsOf(conversations) : undefined,
    })),
  };
}
