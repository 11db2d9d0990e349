import type { Thread, Turn } from '../../hosts/transcripts/events.ts';
import { doubleUnderscored } from '../../hosts/transcripts/fields.ts';
import { addShare, addToBreakdown, subjectAccount } from './breakdown.ts';
import { type Carried, newCarried, type ResultAccount } from './carried.ts';
import { addGatewayUse, isDetour } from './gateway-saving.ts';
import { groupRow, type LedgerState, noteTime, periodOf, postUse, type Task } from './ledger-state.ts';
import type { Conversation } from './observed.ts';
import { missWeight, type PricedTurn, priceTurn, promptTokens } from './pricing.ts';
import { addSpending, addUse, entryOf, type Tally } from './tally.ts';
import { GATEWAY, idOfListed, serverOf, usedKey } from './tool-ids.ts';
import { type Use, usesOfCall } from './uses.ts';
import { type RecordedThread, recordRequest } from './what-if.ts';
import { bytesPerToken, type TurnWindow, type WeighedEvent, type WeighedTurn } from './window.ts';

const NO_PROJECT = '(no project recorded)';

/** What the ledger remembers of one thread. */
interface ThreadState {
  thread: Thread;
  carried: Carried;
  /** Tokens of the results that have entered the window: those that a turn has read, and those that the next one will. */
  old: number;
  fresh: number;
  /** A prompt that no turn has answered yet. */
  prompt?: { at: number; title: string };
  /** Skills that the user loaded since the last turn. */
  loaded: { name: string; bytes: number }[];
  /** The skill that the task in hand loaded last. */
  skill?: string;
  /** Whether the window began empty, so that its first prompt showed the fixed load. */
  isFresh: boolean;
  /** The rows of the last turn that counted, while a compaction after it waits for the next. */
  lastRows: readonly Tally[];
  compacting: boolean;
  conversation?: Conversation;
  /** The ids of the tools that it has called. */
  called: Set<string>;
  recorded?: RecordedThread;
  gateway?: { role?: string };
}

function forgetResults(state: ThreadState): void {
  state.carried.settle();
  state.old = 0;
  state.fresh = 0;
}

/** A subagent works on the task that its conversation had in hand. */
function taskOf(ledgerState: LedgerState, { thread, prompt }: ThreadState, { session, at }: Turn): Task {
  const tasks = entryOf(ledgerState.sessions, `${thread.host}/${session}`, () => []);
  const last = tasks.at(-1);
  if (last && thread.subagent) return tasks.findLast((task) => task.at <= at) ?? last;
  if (last && !prompt) return last;
  const task = { at: prompt?.at ?? at, number: (last?.number ?? 0) + 1, title: prompt?.title ?? '' };
  if (ledgerState.by !== 'task' && !ledgerState.onTurn) tasks.pop();
  tasks.push(task);
  ledgerState.tasks++;
  return task;
}

/** The row that takes a turn with all its calls, under the groupings that go by turns. */
function rowOfTurn(ledgerState: LedgerState, host: string, turn: Turn, task: Task | undefined): Tally | undefined {
  const { by, labels } = ledgerState;
  if (by === 'tool' || by === 'server' || by === 'skill') return undefined;
  if (by === 'model') return groupRow(ledgerState, turn.model);
  if (by === 'project') return groupRow(ledgerState, turn.project ?? NO_PROJECT);
  const period = periodOf(by, turn.at);
  if (period) return groupRow(ledgerState, period);
  const id = by === 'task' ? `${host}/${turn.session}#${task?.number ?? 1}` : `${host}/${turn.session}`;
  if (task?.title && !labels.has(id)) labels.set(id, task.title);
  return groupRow(ledgerState, id);
}

function conversationOf(ledgerState: LedgerState, state: ThreadState, turn: WeighedTurn): Conversation {
  if (!state.conversation) {
    const { host, subagent } = state.thread;
    const { project, model, at } = turn;
    const blank = { first: at, last: at, turns: 0, cost: 0, costOfFixedToken: 0, used: new Set<string>() };
    state.conversation = { host, subagent, project, model, ...blank };
    ledgerState.conversations.push(state.conversation);
  }
  if (state.isFresh) state.conversation.fixed ??= turn.window?.parts.fixed;
  state.conversation.version = turn.version;
  state.conversation.last = turn.at;
  return state.conversation;
}

function postLoadedSkills(ledgerState: LedgerState, state: ThreadState, { model }: Turn, { used }: Conversation): void {
  const [, command] = /^\/(\S+)/.exec(state.prompt?.title ?? '') ?? [];
  // A server's prompt is typed as a command too.
  if (command) used.add(usedKey('skill', command)).add(usedKey('server', doubleUnderscored(command).server));
  for (const { name, bytes } of state.loaded) {
    ledgerState.exposure.loadSkill(name);
    used.add(usedKey('skill', name));
    state.skill = name;
    if (ledgerState.by !== 'skill') continue;
    const [row, tokens] = [groupRow(ledgerState, name), bytes / bytesPerToken(model)];
    addUse(row, { outcome: 'ok', tokens });
    state.carried.add([row], tokens);
  }
}

/** Hosts drop old results without a word, so no more of them is charged than the window still holds. */
function postWindow(state: ThreadState, window: TurnWindow, priced: PricedTurn, rows: readonly Tally[]): void {
  const entered = state.old + state.fresh;
  const share = entered > 0 ? Math.min(1, (window.parts.results + window.parts.mcpResults) / entered) : 1;
  const { ownWeight, unit } = priced;
  state.carried.charge(share, ownWeight, ownWeight * unit);
  for (const row of rows) {
    row.resentTokens += share * state.old;
    row.resultWeight += share * entered * ownWeight;
    row.resultCost += share * entered * ownWeight * unit;
    row.missCost += missWeight(priced, window.miss?.tokens ?? 0) * unit;
    row.peak = Math.max(row.peak, window.prompt);
    row.compactions += Number(window.compacted);
  }
  state.lastRows = rows;
}

function noteUsed(ledgerState: LedgerState, state: ThreadState, turn: Turn, calls: readonly Use[][]): void {
  const note = (kind: Parameters<typeof usedKey>[0], name: string) => state.conversation?.used.add(usedKey(kind, name));
  for (const { resourcesOf, agent, inner = [] } of turn.calls) {
    if (resourcesOf) note('server', resourcesOf);
    if (agent) note('agent', agent);
    for (const name of inner.map(doubleUnderscored)) {
      note('tool', idOfListed(name));
      note('server', name.server);
    }
  }
  for (const [index, uses] of calls.entries()) {
    for (const { id, skill } of uses) {
      if (skill) note('skill', skill);
      if (state.called.has(id)) continue;
      state.called.add(id);
      note('tool', id);
      note('server', serverOf(id, ledgerState.servers));
      note('server', turn.calls[index]?.server ?? '');
    }
  }
}

/** A turn is shared evenly between the calls that it made. */
function postCalls(
  ledgerState: LedgerState,
  state: ThreadState,
  turn: Turn,
  calls: readonly Use[][],
  { priced, turnRow }: { priced: PricedTurn; turnRow: Tally | undefined },
): void {
  const sharers = new Set<Tally>();
  for (const [index, uses] of calls.entries()) {
    for (const [i, use] of uses.entries()) {
      const rows = postUse(ledgerState, use, turnRow);
      const subject = i === 0 && turn.calls[index]?.subject;
      const accounts: ResultAccount[] = [...rows];
      if (subject) accounts.push(subjectAccount(ledgerState.breakdown, subject.kind, subject.name, use.tokens));
      state.carried.add(accounts, use.tokens);
      state.fresh += use.tokens;
      for (const row of i > 0 ? [] : rows.slice(0, ledgerState.by === 'skill' ? 1 : undefined)) {
        addSpending(row, priced, 1 / calls.length);
        sharers.add(row);
      }
      if (use.skill && use.outcome === 'ok') state.skill = use.skill;
      if (!use.viaGateway) continue;
      state.carried.add([addGatewayUse(ledgerState.gateway, use)], use.withheld);
      state.gateway = { role: use.role };
    }
  }
  for (const row of sharers) row.turns++;
  if (calls.length > 0 && calls.every(([use]) => use && isDetour(use)))
    addSpending(ledgerState.gateway.extraTurns, priced, 1);
}

function postSpending(ledgerState: LedgerState, state: ThreadState, priced: PricedTurn, rows: Tally[], turns: number) {
  if (ledgerState.by === 'skill' && state.skill) rows.push(groupRow(ledgerState, state.skill));
  for (const row of rows) {
    addSpending(row, priced, 1);
    row.turns += turns;
    if (state.thread.subagent) row.subagentCost += priced.cost;
  }
}

/** A copy of a turn that was counted adds only the output that the earlier copy lacked. */
function postCopy(ledgerState: LedgerState, state: ThreadState, turn: WeighedTurn): void {
  const priced = priceTurn(turn, 0, ledgerState.prices);
  const turnRow = rowOfTurn(ledgerState, state.thread.host, turn, undefined);
  noteTime(ledgerState, turn.at);
  postSpending(ledgerState, state, priced, turnRow ? [ledgerState.totals, turnRow] : [ledgerState.totals], 0);
  addToBreakdown(ledgerState.breakdown, priced, undefined);
}

function postTurn(ledgerState: LedgerState, state: ThreadState, turn: WeighedTurn): void {
  const { window, at, model } = turn;
  const { host, subagent } = state.thread;
  const task = taskOf(ledgerState, state, turn);
  const turnRow = rowOfTurn(ledgerState, host, turn, task);
  const rows = turnRow ? [ledgerState.totals, turnRow] : [ledgerState.totals];
  const priced = priceTurn(turn, window?.parts.fixed ?? 0, ledgerState.prices);
  const conversation = conversationOf(ledgerState, state, turn);
  noteTime(ledgerState, at);
  postLoadedSkills(ledgerState, state, turn, conversation);
  if (window) {
    postWindow(state, window, priced, [...rows]);
    if (state.recorded) recordRequest(state.recorded, turn, window, priced, true);
    conversation.turns++;
    conversation.costOfFixedToken += (priced.fixed.weighted * priced.unit) / (priced.fixed.tokens || 1);
    state.old += state.fresh;
    state.fresh = 0;
  }
  const tokens = promptTokens(turn.tokens) + turn.tokens.output;
  if (tokens > 0) {
    postSpending(ledgerState, state, priced, rows, 1);
    addToBreakdown(ledgerState.breakdown, priced, window);
    conversation.cost += priced.cost;
    if (subagent) addShare(ledgerState.breakdown.subagents, tokens, priced.weighted, priced.unit);
  }
  const calls = turn.calls.map((call, i) =>
    usesOfCall(call, { at, tokens: turn.resultTokens[i] ?? 0 }, ledgerState.log, state.thread),
  );
  postCalls(ledgerState, state, turn, calls, { priced, turnRow });
  noteUsed(ledgerState, state, turn, calls);
  if (tokens === 0 || !ledgerState.onTurn) return;
  const made = calls.flatMap(([use], i) =>
    use ? { id: use.id, subject: turn.calls[i]?.subject?.name, tokens: use.tokens } : [],
  );
  const about = { session: `${host}/${turn.session}`, task: task.number, title: task.title, subagent };
  ledgerState.onTurn({ ...about, at, model, priced, window, calls: made });
}

/** A turn that is not counted here has left its results in the window all the same. */
function passTurn(ledgerState: LedgerState, state: ThreadState, turn: WeighedTurn): void {
  const { window, calls, resultTokens } = turn;
  if (window) {
    if (state.recorded) {
      const priced = priceTurn({ ...turn, copy: undefined }, window.parts.fixed, ledgerState.prices);
      recordRequest(state.recorded, turn, window, priced, false);
    }
    state.carried.charge(0, 0, 0);
    state.old += state.fresh;
    state.fresh = 0;
    state.lastRows = [];
    state.isFresh = false;
  }
  for (const [i, call] of calls.entries()) {
    const row = ledgerState.tools.get(idOfListed(call));
    state.carried.add(row ? [row] : [], resultTokens[i] ?? 0);
    state.fresh += resultTokens[i] ?? 0;
  }
}

function readTurn(ledgerState: LedgerState, state: ThreadState, turn: WeighedTurn): void {
  if (turn.window?.compacted) forgetResults(state);
  if (turn.window) state.compacting = false;
  const counts = turn.at >= ledgerState.since && turn.at < ledgerState.until && ledgerState.inProject(turn.project);
  if (counts && turn.copy?.moreOutput) postCopy(ledgerState, state, turn);
  if (counts && !turn.copy) postTurn(ledgerState, state, turn);
  else passTurn(ledgerState, state, turn);
  state.prompt = undefined;
  state.loaded = [];
}

function close({ gateway }: LedgerState, state: ThreadState): void {
  state.carried.settle();
  for (const row of state.compacting ? state.lastRows : []) row.compactions++;
  if (!state.gateway || !state.conversation?.turns) return;
  const [{ host }, { role }] = [state.thread, state.gateway];
  const sum = entryOf(gateway.turns, `${host}\n${role}`, () => ({ host, role, turns: 0, costOfToken: 0 }));
  sum.turns += state.conversation.turns;
  sum.costOfToken += state.conversation.costOfFixedToken;
}

export function followThread(ledgerState: LedgerState, thread: Thread): (event: WeighedEvent) => void {
  const today = ledgerState.habitsOf?.(thread.host);
  const state: ThreadState = {
    thread,
    carried: newCarried(),
    old: 0,
    fresh: 0,
    loaded: [],
    isFresh: !thread.continued,
    called: new Set(),
    lastRows: [],
    compacting: false,
    recorded: today && { host: thread.host, subagent: thread.subagent, today, requests: [] },
  };
  if (state.recorded) ledgerState.recorded.push(state.recorded);
  return (event) => {
    if (event.kind === 'turn') readTurn(ledgerState, state, event);
    else if (event.kind === 'skill') state.loaded.push(event);
    else if (event.kind === 'end') close(ledgerState, state);
    else if (event.kind === 'prompt') {
      state.prompt = event;
      state.skill = undefined;
    } else if (event.kind === 'shown') {
      ledgerState.exposure.show(event.tools.map(idOfListed), event.how);
      if (event.tools.some(({ server }) => server === GATEWAY)) state.gateway ??= {};
    } else {
      state.compacting = true;
      state.isFresh = false;
    }
  };
}
