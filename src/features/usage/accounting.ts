import type { LimitReading, LoggedCall, ThreadListener } from '../../hosts/transcripts/events.ts';
import { type AccountingOptions, type Accounts, groupRow, noteTime, periodOf, postUse, type Sums } from './accounts.ts';
import { newBreakdown } from './breakdown.ts';
import { concentrationOf } from './concentration.ts';
import { evidenceKeeper } from './evidence.ts';
import { addGatewayUse, closeGatewayTotals, newGatewayTotals } from './gateway-saving.ts';
import { noGroups, startGroupRows, toolRows } from './group-rows.ts';
import { closeLimit, limitWindows, resumeLimits, windowsUntil } from './limits.ts';
import { indexLog } from './log-index.ts';
import type { Observed } from './observed.ts';
import { amountsOf, newTally } from './tally.ts';
import { followThread } from './thread-accounting.ts';
import { nothingExposed, openToolExposure } from './tool-exposure.ts';
import { usesOfLine } from './uses.ts';
import { addSimulated } from './what-if-rows.ts';
import { weighThread } from './window.ts';

/** Adds up threads as they stream past. It keeps sums, and no event. */
export interface Accounting {
  /** Takes what is known of a host's subscription, before the first thread. */
  addLimits(host: string, readings: readonly LimitReading[]): void;
  listener: ThreadListener;
  /** What the sums of the turns up to a time take from the limits. */
  limitsUntil(time: number): unknown;
  /** The sums so far, between two threads. The requests that were recorded go into them. */
  settle(): Sums;
  /** Goes on from what `settle` gave, in place of those threads. They then have no evidence. */
  resume(sums: Sums): void;
  /** Counts the logged calls that no transcript held, as if their host cut results at `cutsAt` bytes. */
  postRestOfLog(cutsAt: number): void;
  close(): Observed;
}

const LOG_ONLY = '(log only)';
const DAY_MS = 86_400_000;

function postRestOfLog(accounts: Accounts, cutsAt: number): void {
  const { by, until } = accounts;
  const byTurn = by !== 'tool' && by !== 'server' && by !== 'skill';
  for (const line of accounts.log.rest()) {
    if (line.at >= until) continue;
    noteTime(accounts, line.at);
    const row = byTurn ? groupRow(accounts, periodOf(by, line.at) ?? LOG_ONLY) : undefined;
    for (const use of usesOfLine(line, accounts.log, cutsAt)) {
      postUse(accounts, use, row);
      if (use.viaGateway) addGatewayUse(accounts.gateway, use);
    }
  }
}

function close(accounts: Accounts): Observed {
  const { by, first, last } = accounts;
  const tools = toolRows(accounts.tools);
  const exposure = accounts.exposure.result();
  const days = Math.max(1, Math.ceil((last - first) / DAY_MS));
  return {
    span: first > last ? undefined : { from: new Date(first).toISOString(), to: new Date(last).toISOString(), days },
    totals: { ...amountsOf(accounts.totals), sessions: accounts.sessions.size, tasks: accounts.tasks },
    tools,
    by,
    groups: by === 'tool' ? tools : accounts.groups.close(by),
    concentration: concentrationOf(exposure.callers),
    breakdown: accounts.breakdown,
    conversations: accounts.conversations,
    evidence: accounts.evidence,
    recorded: accounts.recorded,
    simulated: accounts.simulated,
    limits: accounts.limits.map(closeLimit),
    ...exposure,
    ...closeGatewayTotals(accounts.gateway),
  };
}

const noSums = (): Sums => ({
  totals: newTally(),
  breakdown: newBreakdown(),
  conversations: [],
  simulated: new Map(),
  limits: [],
  tools: new Map(),
  groupTable: noGroups(),
  sessions: new Map(),
  tasks: 0,
  fixedLoads: new Map(),
  first: Number.POSITIVE_INFINITY,
  last: Number.NEGATIVE_INFINITY,
  exposed: nothingExposed(),
  gateway: newGatewayTotals(),
});

const opened = (sums: Sums) => ({
  ...sums,
  groups: startGroupRows(sums.groupTable),
  exposure: openToolExposure(sums.exposed),
});

function settle(accounts: Accounts): Sums {
  addSimulated(accounts.simulated, accounts.recorded.splice(0), accounts.prices);
  const { totals, breakdown, conversations, simulated, limits, tools, groupTable } = accounts;
  const { sessions, tasks, fixedLoads, first, last, exposed, gateway } = accounts;
  return {
    totals,
    breakdown,
    conversations,
    simulated,
    limits,
    tools,
    groupTable,
    sessions,
    tasks,
    fixedLoads,
    first,
    last,
    exposed,
    gateway,
  };
}

export function startAccounting(options: AccountingOptions, log: readonly LoggedCall[]): Accounting {
  const accounts: Accounts = {
    ...options,
    ...opened(noSums()),
    log: indexLog(log),
    evidence: [],
    beginNotes: evidenceKeeper(options.servers),
    recorded: [],
  };
  return {
    addLimits(host, readings) {
      const counted = readings.filter(({ at }) => at >= options.since && at < options.until);
      accounts.limits.push(...limitWindows(host, counted));
    },
    listener: (thread) => weighThread(thread, accounts.fixedLoads, followThread(accounts, thread)),
    limitsUntil: (time) => windowsUntil(accounts.limits, time),
    settle: () => settle(accounts),
    resume: (sums) =>
      void Object.assign(accounts, opened(sums), { limits: resumeLimits(accounts.limits, sums.limits) }),
    postRestOfLog: (cutsAt) => postRestOfLog(accounts, cutsAt),
    close: () => close(accounts),
  };
}
