import type { LoggedCall, ThreadListener } from '../../hosts/transcripts/events.ts';
import { newBreakdown } from './breakdown.ts';
import { concentrationOf } from './concentration.ts';
import { addGatewayUse, closeGatewayTotals, newGatewayTotals } from './gateway-saving.ts';
import { labelOf } from './ledger/entry.ts';
import { groupRow, type LedgerOptions, type LedgerState, noteTime, periodOf, postUse } from './ledger-state.ts';
import { indexLog } from './log-index.ts';
import type { Observed } from './observed.ts';
import { amountsOf, newTally, type Tally } from './tally.ts';
import { followThread } from './thread-ledger.ts';
import { openToolExposure } from './tool-exposure.ts';
import type { Grouping, UsageRow } from './usage.ts';
import { usesOfLine } from './uses.ts';
import { weighThread } from './window.ts';

/** Adds up threads as they stream past. It keeps sums, and no event. */
export interface Accounting {
  listener: ThreadListener;
  /** Counts the logged calls that no transcript held, as if their host cut results at `cutsAt` bytes. */
  postRestOfLog(cutsAt: number): void;
  close(): Observed;
}

const LOG_ONLY = '(log only)';
const DAY_MS = 86_400_000;

function postRestOfLog(ledgerState: LedgerState, cutsAt: number): void {
  const { by, until } = ledgerState;
  const byTurn = by !== 'tool' && by !== 'server' && by !== 'skill';
  for (const line of ledgerState.log.rest()) {
    if (line.at >= until) continue;
    noteTime(ledgerState, line.at);
    const row = byTurn ? groupRow(ledgerState, periodOf(by, line.at) ?? LOG_ONLY) : undefined;
    for (const use of usesOfLine(line, ledgerState.log, cutsAt)) {
      postUse(ledgerState, use, row);
      if (use.viaGateway) addGatewayUse(ledgerState.gateway, use);
    }
  }
}

const byId = (a: UsageRow, b: UsageRow) => (a.id < b.id ? -1 : 1);
const byCalls = (a: UsageRow, b: UsageRow) => b.calls - a.calls || byId(a, b);
const byCost = (a: UsageRow, b: UsageRow) => b.cost - a.cost || b.weighted - a.weighted || byCalls(a, b);
const ORDERS = {
  tool: byCalls,
  server: byCalls,
  skill: byCalls,
  session: byCost,
  task: byCost,
  model: byCost,
  project: byCost,
  day: byId,
  week: byId,
  month: byId,
};

function rowsOf(tallies: ReadonlyMap<string, Tally>, by: Grouping, labels?: ReadonlyMap<string, string>): UsageRow[] {
  const rows = [...tallies].map(([id, tally]): UsageRow => {
    const title = labels?.get(id);
    return { id, label: title && labelOf(title), ...amountsOf(tally) };
  });
  return rows.sort(ORDERS[by]);
}

function close(ledgerState: LedgerState): Observed {
  const { by, first, last } = ledgerState;
  const tools = rowsOf(ledgerState.tools, 'tool');
  const exposure = ledgerState.exposure.result();
  const days = Math.max(1, Math.ceil((last - first) / DAY_MS));
  return {
    span: first > last ? undefined : { from: new Date(first).toISOString(), to: new Date(last).toISOString(), days },
    totals: { ...amountsOf(ledgerState.totals), sessions: ledgerState.sessions.size, tasks: ledgerState.tasks },
    tools,
    by,
    groups: by === 'tool' ? tools : rowsOf(ledgerState.groups, by, ledgerState.labels),
    concentration: concentrationOf(exposure.callers),
    breakdown: ledgerState.breakdown,
    conversations: ledgerState.conversations,
    recorded: ledgerState.recorded,
    ...exposure,
    ...closeGatewayTotals(ledgerState.gateway),
  };
}

export function startAccounting(options: LedgerOptions, log: readonly LoggedCall[]): Accounting {
  const ledgerState: LedgerState = {
    ...options,
    log: indexLog(log),
    totals: newTally(),
    breakdown: newBreakdown(),
    conversations: [],
    recorded: [],
    tools: new Map(),
    groups: new Map(),
    labels: new Map(),
    sessions: new Map(),
    tasks: 0,
    fixedLoads: new Map(),
    first: Number.POSITIVE_INFINITY,
    last: Number.NEGATIVE_INFINITY,
    exposure: openToolExposure(),
    gateway: newGatewayTotals(),
  };
  return {
    listener: (thread) => weighThread(thread, ledgerState.fixedLoads, followThread(ledgerState, thread)),
    postRestOfLog: (cutsAt) => postRestOfLog(ledgerState, cutsAt),
    close: () => close(ledgerState),
  };
}
