import type { Thread, ThreadEvent, Turn } from '../../hosts/transcripts/events.ts';
import { type Carried, newCarried } from './carried.ts';
import { addGatewayUse, isDetour } from './gateway-saving.ts';
import { dayOf, groupRow, type LedgerState, noteTime, postUse, type Task } from './ledger-state.ts';
import { type PricedTurn, priceTurn, promptTokens } from './pricing.ts';
import { addSpending, addUse, entryOf, type Tally } from './tally.ts';
import { GATEWAY, idOfListed } from './tool-ids.ts';
import { estimateTokens, type Use, usesOfCall } from './uses.ts';

/** What the ledger remembers of one context window. */
interface Window {
  thread: Thread;
  carried: Carried;
  /** Tokens of the results in it: those that a turn has read, and those that the next one will. */
  old: number;
  fresh: number;
  fixed?: number;
  lastPrompt: number;
  /** A prompt that no turn has answered yet. */
  prompt?: { at: number; title: string; bytes: number };
  /** Skills that the user loaded since the last turn. */
  loaded: { name: string; bytes: number }[];
  /** The skill that the task in hand loaded last. */
  skill?: string;
  continued: boolean;
  turns: number;
  costOfFixedToken: number;
  gateway?: { role?: string };
}

function forget(window: Window): void {
  window.carried.clear();
  window.old = 0;
  window.fresh = 0;
  window.lastPrompt = 0;
}

/** The first request less the user's words; where that holds earlier history too, the host's last known load. */
function measureFixed({ fixedLoads }: LedgerState, window: Window, prompt: number): number {
  const { host, subagent } = window.thread;
  const own = window.loaded.reduce((sum, { bytes }) => sum + bytes, window.prompt?.bytes ?? 0);
  const measured = Math.max(0, Math.round(prompt - estimateTokens(own)));
  if (window.continued) return Math.min(measured, fixedLoads.get(host) ?? measured);
  if (!subagent) fixedLoads.set(host, measured);
  return measured;
}

/** A subagent works on the task that its conversation had in hand. */
function taskOf(ledgerState: LedgerState, { thread, prompt }: Window, { session, at }: Turn): Task {
  const tasks = entryOf(ledgerState.sessions, `${thread.host}/${session}`, () => []);
  const last = tasks.at(-1);
  if (last && thread.subagent) return tasks.findLast((task) => task.at <= at) ?? last;
  if (last && !prompt) return last;
  const task = { at: prompt?.at ?? at, number: (last?.number ?? 0) + 1, title: prompt?.title ?? '' };
  if (ledgerState.by !== 'task') tasks.pop();
  tasks.push(task);
  ledgerState.tasks++;
  return task;
}

/** The row that takes a turn with all its calls, under the groupings that go by turns. */
function rowOfTurn(ledgerState: LedgerState, window: Window, turn: Turn): Tally | undefined {
  const task = turn.copy ? undefined : taskOf(ledgerState, window, turn);
  if (ledgerState.by === 'day') return groupRow(ledgerState, dayOf(turn.at));
  if (ledgerState.by === 'model') return groupRow(ledgerState, turn.model);
  if (ledgerState.by !== 'session' && ledgerState.by !== 'task') return undefined;
  const session = `${window.thread.host}/${turn.session}`;
  const id = ledgerState.by === 'task' ? `${session}#${task?.number ?? 1}` : session;
  if (task?.title && !ledgerState.labels.has(id)) ledgerState.labels.set(id, task.title);
  return groupRow(ledgerState, id);
}

function carry(window: Window, accounts: readonly Tally[], tokens: number): void {
  window.carried.add(accounts, tokens);
  window.fresh += tokens;
}

function postLoadedSkills(ledgerState: LedgerState, window: Window): void {
  for (const { name, bytes } of window.loaded) {
    ledgerState.exposure.loadSkill(name);
    window.skill = name;
    if (ledgerState.by !== 'skill') continue;
    const [row, tokens] = [groupRow(ledgerState, name), estimateTokens(bytes)];
    addUse(row, { outcome: 'ok', tokens });
    window.carried.add([row], tokens);
  }
}

/** Hosts drop old results without a word, so no more of them is charged than the prompt can hold. */
function chargeResults(window: Window, priced: PricedTurn, rows: readonly Tally[]): void {
  const share = Math.min(1, promptTokens(priced.tokens) / (window.old + window.fresh || 1));
  window.carried.charge(share, priced.costOfOwnToken);
  for (const row of rows) {
    row.resentTokens += share * window.old;
    row.resultCost += share * (window.old + window.fresh) * priced.costOfOwnToken;
  }
  window.turns++;
  window.costOfFixedToken += priced.fixed.cost / (priced.fixed.tokens || 1);
}

/** A turn is shared evenly between the calls that it made. */
function postCalls(
  ledgerState: LedgerState,
  window: Window,
  calls: readonly Use[][],
  priced: PricedTurn,
  turnRow: Tally | undefined,
): void {
  const sharers = new Set<Tally>();
  for (const uses of calls) {
    for (const [i, use] of uses.entries()) {
      const rows = postUse(ledgerState, use, turnRow);
      carry(window, rows, use.tokens);
      for (const row of i > 0 ? [] : rows.slice(0, ledgerState.by === 'skill' ? 1 : undefined)) {
        addSpending(row, priced, 1 / calls.length);
        sharers.add(row);
      }
      if (use.skill && use.outcome === 'ok') window.skill = use.skill;
      if (!use.viaGateway) continue;
      window.carried.add([addGatewayUse(ledgerState.gateway, use)], use.withheld);
      window.gateway = { role: use.role };
    }
  }
  for (const row of sharers) row.turns++;
  if (calls.length > 0 && calls.every(([use]) => use && isDetour(use)))
    addSpending(ledgerState.gateway.extraTurns, priced, 1);
}

function postTurn(ledgerState: LedgerState, window: Window, turn: Turn): void {
  const turnRow = rowOfTurn(ledgerState, window, turn);
  const rows = turnRow ? [ledgerState.totals, turnRow] : [ledgerState.totals];
  const priced = priceTurn(turn, turn.aside ? 0 : (window.fixed ?? 0), ledgerState.prices);
  const isRequest = !turn.copy && promptTokens(turn.tokens) + turn.tokens.output > 0;
  noteTime(ledgerState, turn.at);
  if (!turn.copy) postLoadedSkills(ledgerState, window);
  if (isRequest && !turn.aside) chargeResults(window, priced, rows);
  if (ledgerState.by === 'skill' && window.skill) rows.push(groupRow(ledgerState, window.skill));
  for (const row of isRequest || turn.copy ? rows : []) {
    addSpending(row, priced, 1);
    row.turns += Number(isRequest);
  }
  if (turn.copy) return;
  window.old += window.fresh;
  window.fresh = 0;
  const calls = turn.calls.map((call) => usesOfCall(call, turn.at, ledgerState.log, window.thread));
  postCalls(ledgerState, window, calls, priced, turnRow);
}

/** A turn that is not counted here has left its results in the window all the same. */
function passTurn(ledgerState: LedgerState, window: Window, { calls }: Turn): void {
  window.carried.age();
  window.old += window.fresh;
  window.fresh = 0;
  for (const call of calls) {
    const row = ledgerState.tools.get(idOfListed(call));
    carry(window, row ? [row] : [], estimateTokens(call.resultBytes));
  }
}

function readTurn(ledgerState: LedgerState, window: Window, turn: Turn): void {
  const prompt = turn.aside ? 0 : promptTokens(turn.tokens);
  if (prompt > 0) {
    window.fixed ??= measureFixed(ledgerState, window, prompt);
    // Gemini CLI leaves no mark of a compaction but the smaller prompt.
    if (prompt < window.lastPrompt / 2) forget(window);
    window.lastPrompt = prompt;
  }
  const counts = turn.at >= ledgerState.since;
  if (counts && turn.copy?.moreOutput !== 0) postTurn(ledgerState, window, turn);
  if (!counts || turn.copy) passTurn(ledgerState, window, turn);
  window.prompt = undefined;
  window.loaded = [];
}

function close({ gateway }: LedgerState, window: Window): void {
  if (!window.gateway || window.turns === 0) return;
  const [{ host }, { role }] = [window.thread, window.gateway];
  const sum = entryOf(gateway.turns, `${host}\n${role}`, () => ({ host, role, turns: 0, costOfToken: 0 }));
  sum.turns += window.turns;
  sum.costOfToken += window.costOfFixedToken;
}

export function followThread(ledgerState: LedgerState, thread: Thread): (event: ThreadEvent) => void {
  const window: Window = {
    thread,
    carried: newCarried(),
    old: 0,
    fresh: 0,
    lastPrompt: 0,
    loaded: [],
    continued: Boolean(thread.continued),
    turns: 0,
    costOfFixedToken: 0,
  };
  return (event) => {
    if (event.kind === 'turn') readTurn(ledgerState, window, event);
    else if (event.kind === 'skill') window.loaded.push(event);
    else if (event.kind === 'end') close(ledgerState, window);
    else if (event.kind === 'prompt') {
      window.prompt = event;
      window.skill = undefined;
    } else if (event.kind === 'shown') {
      ledgerState.exposure.show(event.tools.map(idOfListed), event.how);
      if (event.tools.some(({ server }) => server === GATEWAY)) window.gateway ??= {};
    } else {
      forget(window);
      window.continued = true;
    }
  };
}
