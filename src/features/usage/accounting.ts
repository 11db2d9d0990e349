import { DAY_MS } from '../../core/amounts.ts';
import type { LimitReading, LoggedCall, ThreadListener } from '../../hosts/transcripts/events.ts';
import { type AccountingOptions, type Accounts, groupRow, noteTime, periodOf, postUse } from './accounts.ts';
import { concentrationOf } from './concentration.ts';
import { evidenceKeeper } from './evidence.ts';
import { savingsOf, sessionsOfOffer } from './fresh-starts.ts';
import { addGatewayUse, closeGatewayTotals } from './gateway-saving.ts';
import { type GroupRow, startGroupRows, toolRows } from './group-rows.ts';
import { closeLimit, limitWindows, windowsBetween } from './limits.ts';
import { hashOfId, indexLog, type LogIndex } from './log-index.ts';
import type { Observed, TurnDetail } from './observed.ts';
import { addInto, noSums, type Sums } from './sums.ts';
import { amountsOf } from './tally.ts';
import { followThread } from './thread-accounting.ts';
import { openToolExposure } from './tool-exposure.ts';
import { usesOfLine } from './uses.ts';
import { weighThread } from './window.ts';

/** What is known of a batch of whole conversations before its turns are read. */
export interface BatchScope {
  first: number;
  last: number;
  /** As `host/session`. */
  sessions: ReadonlySet<string>;
  projects: readonly string[];
}

export interface BatchSums {
  sums: Sums;
  rows: GroupRow[];
  /** As they stand after it. */
  fixedLoads: Map<string, number>;
  /** The places of the calls that are taken after it, among those that were logged near its time. */
  taken: number[];
  /** It took a call that was logged at a far time, as by a wrong clock, and so cannot be stored. */
  tookOthers: boolean;
}

/** Adds up threads as they stream past. It keeps sums, and no event. */
export interface Accounting {
  /** Takes what is known of a host's subscription, before the first thread. */
  addLimits(host: string, readings: readonly LimitReading[]): void;
  /** Sessions that must lie in one batch. */
  linkedSessions: string[][];
  /** What a batch's sums take from the options, the limits, the log and the batches before it, as JSON. */
  inputsOf(batch: BatchScope): unknown;
  /** Whether the log holds one of these sums' calls at a far time, which `inputsOf` does not show. */
  isLoggedFar(batch: BatchScope, sums: BatchSums): boolean;
  /** Adds up a batch by itself. */
  openBatch(batch: BatchScope): { listener: ThreadListener; close(): BatchSums };
  addBatch(batch: BatchScope, sums: BatchSums): void;
  /** All batches so far as one, which `scope` covers. Its sums are good only until the next is added. */
  soFar(scope: BatchScope): BatchSums;
  /** For threads that belong to no batch. */
  listener: ThreadListener;
  /** Counts the logged calls that no transcript held, as if their host cut results at `cutsAt` bytes. */
  postRestOfLog(cutsAt: number): void;
  close(): Observed;
}

const LOG_ONLY = '(log only)';
/** A host's clock may differ from the log's, and a call may take long. */
const LOG_SLACK_MS = DAY_MS;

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
  const { by } = accounts;
  const { first, last } = accounts.span;
  const tools = toolRows(accounts.tools);
  const exposure = accounts.exposure.result();
  const days = Math.max(1, Math.ceil((last - first) / DAY_MS));
  return {
    span: first > last ? undefined : { from: new Date(first).toISOString(), to: new Date(last).toISOString(), days },
    totals: { ...amountsOf(accounts.totals), ...accounts.counts },
    tools,
    by,
    groups: by === 'tool' ? tools : accounts.groups.close(by),
    concentration: concentrationOf(exposure.callers),
    breakdown: accounts.breakdown,
    conversations: accounts.conversations,
    evidence: accounts.evidence,
    recorded: accounts.recorded,
    simulated: accounts.simulated,
    freshStarts: accounts.freshStarts,
    limits: accounts.limits.map((windows) => closeLimit(windows, accounts.limitCauses)),
    ...exposure,
    ...closeGatewayTotals(accounts.gateway),
  };
}

const listenerOf =
  (accounts: Accounts): ThreadListener =>
  (thread) =>
    weighThread(thread, accounts.fixedLoads, followThread(accounts, thread));

const opened = (sums: Sums) => ({
  ...sums,
  sessions: new Map(),
  groups: startGroupRows(),
  exposure: openToolExposure(sums.exposed),
});

const offersIn = ({ offers }: Accounts, { sessions }: BatchScope) =>
  offers.filter((offer) => sessionsOfOffer(offer).some((session) => sessions.has(session)));

const loggedNear = ({ log }: Accounts, { first, last }: BatchScope) =>
  log.between(first - LOG_SLACK_MS, last + LOG_SLACK_MS);

const placesTaken = ({ log }: Accounts, lines: readonly LoggedCall[]) =>
  lines.flatMap((line, place) => (log.taken.has(line) ? place : []));

function inputsOf(accounts: Accounts, batch: BatchScope): unknown {
  const { since, until, inProject, fixedLoads, limits, log } = accounts;
  const { first, last, projects } = batch;
  return [
    since > first && since,
    until <= last && until,
    [undefined, ...projects].map(inProject),
    [...fixedLoads],
    windowsBetween(limits, first, last),
    offersIn(accounts, batch),
    log.hasIds,
    loggedNear(accounts, batch).map((line) => !log.taken.has(line) && [line, log.madeBy(line)]),
  ];
}

function isLoggedFar(whole: Accounts, batch: BatchScope, { sums }: BatchSums): boolean {
  const near = new Set(loggedNear(whole, batch));
  return whole.log.withIds(sums.callIds).some((line) => !near.has(line) && !whole.log.taken.has(line));
}

function openBatch(whole: Accounts, batch: BatchScope): ReturnType<Accounting['openBatch']> {
  const offers = offersIn(whole, batch);
  const details: TurnDetail[] = [];
  function keepTurn(turn: TurnDetail): void {
    details.push(turn);
    whole.onTurn?.(turn);
  }
  const sums = noSums();
  const take: LogIndex['take'] = (call, at) => {
    if (whole.log.hasIds) sums.callIds.push(hashOfId(call.id));
    return whole.log.take(call, at);
  };
  const accounts = {
    ...whole,
    ...opened(sums),
    log: { ...whole.log, take },
    fixedLoads: new Map(whole.fixedLoads),
    onTurn: offers.length > 0 ? keepTurn : whole.onTurn,
  };
  const lines = loggedNear(whole, batch);
  const { taken } = whole.log;
  const countOthers = () => taken.size - lines.filter((line) => taken.has(line)).length;
  const othersBefore = countOthers();
  return {
    listener: listenerOf(accounts),
    close: () => ({
      sums: { ...sums, freshStarts: savingsOf(offers, details) },
      rows: accounts.groups.list(),
      fixedLoads: accounts.fixedLoads,
      taken: placesTaken(whole, lines),
      tookOthers: countOthers() > othersBefore,
    }),
  };
}

function addBatch(whole: Accounts, batch: BatchScope, { sums, rows, fixedLoads, taken }: BatchSums): void {
  const lines = loggedNear(whole, batch);
  for (const line of taken.flatMap((place) => lines[place] ?? [])) whole.log.taken.add(line);
  addInto<Sums>(whole, sums);
  whole.fixedLoads = fixedLoads;
  for (const { id, title, tally } of rows) {
    addInto(whole.groups.open(id, title), tally);
    whole.groups.putAway(id);
  }
}

function soFar(whole: Accounts, sums: Sums, scope: BatchScope): BatchSums {
  const taken = placesTaken(whole, loggedNear(whole, scope));
  const tookOthers = whole.log.taken.size > taken.length;
  return { sums, rows: whole.groups.list(), fixedLoads: whole.fixedLoads, taken, tookOthers };
}

export function startAccounting(options: AccountingOptions, log: readonly LoggedCall[]): Accounting {
  const total = noSums();
  const accounts: Accounts = {
    ...options,
    ...opened(total),
    fixedLoads: new Map(),
    limits: [],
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
    linkedSessions: options.offers.map(sessionsOfOffer),
    inputsOf: (batch) => inputsOf(accounts, batch),
    isLoggedFar: (batch, sums) => isLoggedFar(accounts, batch, sums),
    openBatch: (batch) => openBatch(accounts, batch),
    addBatch: (batch, sums) => addBatch(accounts, batch, sums),
    soFar: (scope) => soFar(accounts, total, scope),
    listener: listenerOf(accounts),
    postRestOfLog: (cutsAt) => postRestOfLog(accounts, cutsAt),
    close: () => close(accounts),
  };
}
