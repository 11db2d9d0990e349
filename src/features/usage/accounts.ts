import type { Thread } from '../../hosts/transcripts/events.ts';
import type { PriceBook } from '../../tokens/prices/price-book.ts';
import type { EvidenceNotes, ThreadEvidence } from './evidence.ts';
import type { TakenOffer } from './fresh-starts.ts';
import type { GroupRows } from './group-rows.ts';
import type { LimitWindows } from './limits.ts';
import type { LogIndex } from './log-index.ts';
import type { TurnDetail } from './observed.ts';
import type { Policy } from './replay.ts';
import type { Sums } from './sums.ts';
import { addUse, entryOf, newTally, type Tally } from './tally.ts';
import type { ToolExposure } from './tool-exposure.ts';
import { serverOf } from './tool-ids.ts';
import type { Grouping } from './usage.ts';
import type { Use } from './uses.ts';
import type { RecordedThread } from './what-if.ts';

export interface Task {
  at: number;
  /** From 1, within its session. */
  number: number;
  title: string;
}

export interface AccountingOptions {
  by: Grouping;
  /** Turns outside this time or this project are read for what they left in the window, and not counted. */
  since: number;
  until: number;
  inProject(folder: string | undefined): boolean;
  prices: PriceBook;
  /** The names of the servers that are known. */
  servers: readonly string[];
  /** Each host's settings of today. With it, history is replayed under other settings. */
  habitsOf?(host: string): Policy;
  /** Each thread is replayed under the policies of a what-if as it is read, and its requests are not kept. */
  onlySums: boolean;
  /** The fresh starts whose saving is wanted, oldest first. */
  offers: readonly TakenOffer[];
  onTurn?(turn: TurnDetail): void;
}

/** The running sums, which all threads of a batch write to, and what they work with. */
export interface Accounts extends AccountingOptions, Sums {
  /** The tasks of each host's sessions. Only `by: task` and `onTurn` need more than the last. */
  sessions: Map<string, Task[]>;
  /** By host: the fixed load of its latest conversation. */
  fixedLoads: Map<string, number>;
  limits: LimitWindows[];
  evidence: ThreadEvidence[];
  beginNotes(thread: Thread): EvidenceNotes;
  /** Each thread's requests, where `habitsOf` is given without `onlySums`. */
  recorded: RecordedThread[];
  log: LogIndex;
  /** The rows of `by`, where that is not `tool`. */
  groups: GroupRows;
  exposure: ToolExposure;
}

export function noteTime({ span }: Accounts, at: number): void {
  span.first = Math.min(span.first, at);
  span.last = Math.max(span.last, at);
}

/** In the local time zone. */
export function dayOf(at: number): string {
  const date = new Date(at);
  return `${date.getFullYear()}-${String(date.getMonth() + 1).padStart(2, '0')}-${String(date.getDate()).padStart(2, '0')}`;
}

/** The id of the row that a time falls in, under a grouping by time. A week goes by its Monday. */
export function periodOf(by: Grouping, at: number): string | undefined {
  if (by === 'day') return dayOf(at);
  if (by === 'month') return dayOf(at).slice(0, 7);
  if (by !== 'week') return undefined;
  const date = new Date(at);
  return dayOf(date.setDate(date.getDate() - ((date.getDay() + 6) % 7)));
}

export const groupRow = (accounts: Accounts, id: string): Tally => accounts.groups.open(id);

/** Counts a call, and gives the rows that belong to its tool: the tool's own, and its server's or its skill's. */
export function postUse(accounts: Accounts, use: Use, turnRow: Tally | undefined): Tally[] {
  const rows = [entryOf(accounts.tools, use.id, newTally)];
  if (accounts.by === 'server') rows.push(groupRow(accounts, serverOf(use.id, accounts.servers)));
  if (accounts.by === 'skill' && use.skill) rows.push(groupRow(accounts, use.skill));
  for (const row of rows) addUse(row, use);
  addUse(accounts.totals, use);
  if (turnRow) addUse(turnRow, use);
  if (use.skill) accounts.exposure.loadSkill(use.skill);
  accounts.exposure.note(use);
  return rows;
}
