import type { ToolId } from '../../core/tools.ts';
import type { HistoryHabits } from '../../hosts/host.ts';
import type { PriceBook } from '../../tokens/prices/price-book.ts';
import type { BreakdownSums } from './breakdown.ts';
import type { GatewayTotals } from './gateway-saving.ts';
import type { LogIndex } from './log-index.ts';
import type { Conversation, TurnDetail } from './observed.ts';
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

export interface LedgerOptions {
  by: Grouping;
  /** Turns outside this time or this project are read for what they left in the window, and not counted. */
  since: number;
  until: number;
  inProject(folder: string | undefined): boolean;
  prices: PriceBook;
  /** The names of the servers that are known. */
  servers: readonly string[];
  /** Each host's settings of today. With it, history is replayed under other settings. */
  habitsOf?(host: string): HistoryHabits;
  onTurn?(turn: TurnDetail): void;
}

/** The running state of a ledger, which all its threads write to. */
export interface LedgerState extends LedgerOptions {
  breakdown: BreakdownSums;
  conversations: Conversation[];
  /** Each thread's requests, where a what-if was asked for. */
  recorded: RecordedThread[];
  log: LogIndex;
  totals: Tally;
  tools: Map<ToolId, Tally>;
  /** The rows of `by`, where that is not `tool`. */
  groups: Map<string, Tally>;
  labels: Map<string, string>;
  /** Each session's tasks. Only `by: task` and `onTurn` need more than the last. */
  sessions: Map<string, Task[]>;
  tasks: number;
  /** By host: the fixed load of its latest conversation. */
  fixedLoads: Map<string, number>;
  first: number;
  last: number;
  exposure: ToolExposure;
  gateway: GatewayTotals;
}

export function noteTime(ledgerState: LedgerState, at: number): void {
  ledgerState.first = Math.min(ledgerState.first, at);
  ledgerState.last = Math.max(ledgerState.last, at);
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

export const groupRow = (ledgerState: LedgerState, id: string): Tally => entryOf(ledgerState.groups, id, newTally);

/** Counts a call, and gives the rows that belong to its tool: the tool's own, and its server's or its skill's. */
export function postUse(ledgerState: LedgerState, use: Use, turnRow: Tally | undefined): Tally[] {
  const rows = [entryOf(ledgerState.tools, use.id, newTally)];
  if (ledgerState.by === 'server') rows.push(groupRow(ledgerState, serverOf(use.id, ledgerState.servers)));
  if (ledgerState.by === 'skill' && use.skill) rows.push(groupRow(ledgerState, use.skill));
  for (const row of rows) addUse(row, use);
  addUse(ledgerState.totals, use);
  if (turnRow) addUse(turnRow, use);
  if (use.skill) ledgerState.exposure.loadSkill(use.skill);
  ledgerState.exposure.note(use);
  return rows;
}
