import type { Thread, Turn } from '../../hosts/transcripts/events.ts';
import { OWN_LOOP } from '../../hosts/transcripts/turn-records.ts';
import { type Accounts, groupRow, noteTime, periodOf, postUse, type Task } from './accounts.ts';
import { addShare, addToBreakdown, subjectAccount } from './breakdown.ts';
import { type Carried, newCarried } from './carried.ts';
import { dayOf, type EvidenceNotes } from './evidence.ts';
import { addGatewayUse, isDetour } from './gateway-saving.ts';
import { addToLimits } from './limits.ts';
import type { Conversation, TurnDetail } from './observed.ts';
import { missWeight, type PricedTurn, priceTurn, promptTokens } from './pricing.ts';
import { addSpending, addUse, entryOf, newTally, type Tally } from './tally.ts';
import { GATEWAY, idOfListed } from './tool-ids.ts';
import { type Use, usesOfCall } from './uses.ts';
import { type RecordedThread, recordRequest } from './what-if.ts';
import { addSimulated, savedByLifetime } from './what-if-rows.ts';
import { bytesPerToken, type TurnWindow, type WeighedEvent, type WeighedTurn } from './window.ts';

const NO_PROJECT = '(no project recorded)';
/** A loop that trims its own history may never begin a new window. It is replayed in parts of this many requests. */
const REQUESTS_IN_PART = 10_000;

/** What accounting remembers of one thread. */
interface ThreadState {
  thread: Thread;
  carried: Carried;
  /** Tokens of the results that have entered the window: those that a turn has read, and those that the next one will. */
  old: number;
  fresh: number;
  /** A prompt that no turn has answered yet. */
  prompt?: { at: number; title: string };
  /** Those of the last turn's session. */
  tasks?: { session: string; all: Task[] };
  /** Skills that the user loaded since the last turn. */
  loaded: { name: string; bytes: number }[];
  /** The skill that the task in hand loaded last. */
  skill?: string;
  /** Whether the window began empty, so that its first prompt showed the fixed load. */
  isFresh: boolean;
  /** The rows of the last turn that counted, while a compaction after it waits for the next. */
  lastRows: readonly Tally[];
  compacting: boolean;
  /** The id of the task's or the session's row that it is adding to. */
  rowId?: string;
  conversation?: Conversation;
  /** Only where more than the sums is wanted. */
  notes?: EvidenceNotes;
  recorded?: RecordedThread;
  gateway?: { role?: string };
}

function forgetResults(state: ThreadState): void {
  state.carried.settle();
  state.old = 0;
  state.fresh = 0;
}

/** A session of one's own loop is a single thread, and there may be too many to keep. */
const tasksOf = ({ sessions }: Accounts, { host }: Thread, session: string): Task[] =>
  host === OWN_LOOP ? [] : entryOf(sessions, `${host}/${session}`, () => []);

/** A subagent works on the task that its conversation had in hand. */
function taskOf(accounts: Accounts, state: ThreadState, { session, at }: Turn): Task {
  const { thread, prompt } = state;
  if (state.tasks?.session !== session) state.tasks = { session, all: tasksOf(accounts, thread, session) };
  const tasks = state.tasks.all;
  const last = tasks.at(-1);
  if (last && thread.subagent) return tasks.findLast((task) => task.at <= at) ?? last;
  if (last && !prompt) return last;
  const task = { at: prompt?.at ?? at, number: (last?.number ?? 0) + 1, title: prompt?.title ?? '' };
  // Only a subagent looks further back, and a loop of one's own has none.
  const needsEarlier = thread.host !== OWN_LOOP && (accounts.by === 'task' || accounts.onTurn);
  if (!needsEarlier) tasks.pop();
  tasks.push(task);
  accounts.counts.tasks++;
  if (!last) accounts.counts.sessions++;
  return task;
}

/** The row that takes a turn with all its calls, under the groupings that go by turns. */
function rowOfTurn(accounts: Accounts, state: ThreadState, turn: Turn, task: Task | undefined): Tally | undefined {
  const { by, groups } = accounts;
  const { host } = state.thread;
  if (by === 'tool' || by === 'server' || by === 'skill') return undefined;
  if (by === 'model') return groupRow(accounts, turn.model);
  if (by === 'project') return groupRow(accounts, turn.project ?? NO_PROJECT);
  const period = periodOf(by, turn.at);
  if (period) return groupRow(accounts, period);
  const id = by === 'task' ? `${host}/${turn.session}#${task?.number ?? 1}` : `${host}/${turn.session}`;
  // A copy may stand between two turns of a later task.
  if (task) {
    if (state.rowId !== undefined && state.rowId !== id) {
      groups.putAway(state.rowId);
      state.lastRows = state.lastRows.slice(0, 1);
    }
    state.rowId = id;
  }
  return groups.open(id, task?.title);
}

function conversationOf(accounts: Accounts, state: ThreadState, turn: WeighedTurn): Conversation {
  if (!state.conversation) {
    const { host, subagent } = state.thread;
    const { project, model, at } = turn;
    const blank = {
      first: at,
      last: at,
      turns: 0,
      cost: 0,
      weighted: 0,
      fixedWeight: 0,
      costOfFixedToken: 0,
    };
    state.conversation = { host, subagent, project, model, ...blank };
    // Of one's own loop only the days count, and it may have a conversation for each turn.
    const before = accounts.conversations.at(-1);
    const isKnownDay = host === OWN_LOOP && before?.host === host && dayOf(before.first) === dayOf(at);
    if (!isKnownDay) accounts.conversations.push(state.conversation);
  }
  if (state.isFresh) state.conversation.fixed ??= turn.window?.parts.fixed;
  state.conversation.version = turn.version;
  state.conversation.last = turn.at;
  return state.conversation;
}

function postLoadedSkills(accounts: Accounts, state: ThreadState, { model }: Turn): void {
  for (const { name, bytes } of state.loaded) {
    accounts.exposure.loadSkill(name);
    state.skill = name;
    if (accounts.by !== 'skill') continue;
    const [row, tokens] = [groupRow(accounts, name), bytes / bytesPerToken(model)];
    addUse(row, { outcome: 'ok', tokens });
    state.carried.add(row, tokens);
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

/** Counts a use whose result enters the window, and gives its tool's rows. */
function postResult(accounts: Accounts, state: ThreadState, use: Use, turnRow: Tally | undefined): Tally[] {
  const rows = postUse(accounts, use, turnRow);
  for (const row of rows) state.carried.add(row, use.tokens);
  state.fresh += use.tokens;
  state.notes?.noteCalled(use.id);
  if (use.skill && use.outcome === 'ok') state.skill = use.skill;
  if (use.viaGateway) {
    state.carried.add(addGatewayUse(accounts.gateway, use), use.withheld);
    state.gateway = { role: use.role };
  }
  return rows;
}

/** A turn is shared evenly between the calls that it made. The calls that a program made take no share. */
function postCalls(
  accounts: Accounts,
  state: ThreadState,
  { calls, at, resultTokens }: WeighedTurn,
  priced: PricedTurn,
  turnRow: Tally | undefined,
): TurnDetail['calls'] {
  const sharers = new Set<Tally>();
  let detours = 0;
  const made = calls.map((call, i) => {
    const { use, inner } = usesOfCall(call, { at, tokens: resultTokens[i] ?? 0 }, accounts.log, state.thread);
    const rows = postResult(accounts, state, use, turnRow);
    // A skill's row gets whole turns elsewhere.
    for (const row of accounts.by === 'skill' ? rows.slice(0, 1) : rows) {
      addSpending(row, priced, 1 / calls.length);
      sharers.add(row);
    }
    const { subject } = call;
    if (subject) state.carried.add(subjectAccount(accounts.breakdown, subject, use.tokens), use.tokens);
    for (const each of inner) postResult(accounts, state, each, turnRow);
    if (isDetour(use)) detours++;
    return { id: use.id, subject: subject?.name, tokens: use.tokens };
  });
  for (const row of sharers) row.turns++;
  if (detours > 0 && detours === calls.length) addSpending(accounts.gateway.extraTurns, priced, 1);
  return made;
}

function postSpending(
  accounts: Accounts,
  state: ThreadState,
  priced: PricedTurn,
  rows: readonly Tally[],
  turns: number,
) {
  for (const row of accounts.by === 'skill' && state.skill ? [...rows, groupRow(accounts, state.skill)] : rows) {
    addSpending(row, priced, 1);
    row.turns += turns;
    if (state.thread.subagent) row.subagentCost += priced.cost;
  }
}

/** A copy of a turn that was counted adds only the output that the earlier copy lacked. */
function postCopy(accounts: Accounts, state: ThreadState, turn: WeighedTurn): void {
  const priced = priceTurn(turn, 0, accounts.prices);
  const turnRow = rowOfTurn(accounts, state, turn, undefined);
  noteTime(accounts, turn.at);
  postSpending(accounts, state, priced, turnRow ? [accounts.totals, turnRow] : [accounts.totals], 0);
  addToBreakdown(accounts.breakdown, priced, undefined);
}

function postTurn(accounts: Accounts, state: ThreadState, turn: WeighedTurn): void {
  const { window, at, model } = turn;
  const { host, subagent } = state.thread;
  const task = taskOf(accounts, state, turn);
  const turnRow = rowOfTurn(accounts, state, turn, task);
  const rows = turnRow ? [accounts.totals, turnRow] : [accounts.totals];
  const priced = priceTurn(turn, window?.parts.fixed ?? 0, accounts.prices);
  const conversation = conversationOf(accounts, state, turn);
  noteTime(accounts, at);
  postLoadedSkills(accounts, state, turn);
  if (window) {
    postWindow(state, window, priced, rows);
    if (state.recorded) recordRequest(state.recorded, turn, window, priced, true);
    conversation.turns++;
    conversation.costOfFixedToken += (priced.fixed.weighted * priced.unit) / (priced.fixed.tokens || 1);
    state.old += state.fresh;
    state.fresh = 0;
  }
  const tokens = promptTokens(turn.tokens) + turn.tokens.output;
  const polls = turn.calls.length > 0 && turn.calls.every((call) => call.polls);
  if (tokens > 0) {
    postSpending(accounts, state, priced, rows, 1);
    addToBreakdown(accounts.breakdown, priced, window);
    conversation.cost += priced.cost;
    conversation.weighted += priced.weighted;
    conversation.fixedWeight += priced.fixed.weighted;
    addToLimits(accounts.limits, accounts.limitCauses, host, at, { priced, window, subagent, polls });
    if (polls) addShare(accounts.breakdown.polling, tokens, priced.weighted, priced.unit);
    if (subagent) addShare(accounts.breakdown.subagents, tokens, priced.weighted, priced.unit);
  }
  const calls = postCalls(accounts, state, turn, priced, turnRow);
  if (tokens === 0 || !accounts.onTurn) return;
  const about = { session: `${host}/${turn.session}`, task: task.number, title: task.title, subagent, polls };
  accounts.onTurn({ ...about, at, model, priced, window, calls });
}

/** A turn that is not counted here has left its results in the window all the same. */
function passTurn(accounts: Accounts, state: ThreadState, turn: WeighedTurn): void {
  const { window, calls, resultTokens } = turn;
  if (window) {
    if (state.recorded) {
      const priced = priceTurn({ ...turn, copy: undefined }, window.parts.fixed, accounts.prices);
      recordRequest(state.recorded, turn, window, priced, false);
    }
    state.carried.charge(0, 0, 0);
    state.old += state.fresh;
    state.fresh = 0;
    state.lastRows = [];
    state.isFresh = false;
  }
  for (const [i, call] of calls.entries()) {
    state.carried.add(entryOf(accounts.tools, idOfListed(call), newTally), resultTokens[i] ?? 0);
    state.fresh += resultTokens[i] ?? 0;
  }
}

/** No replay carries anything from one window into the next, so a long thread's requests need not all be held. */
function simulateWindow({ onlySums, simulated, prices }: Accounts, state: ThreadState): void {
  const { recorded, conversation } = state;
  if (!onlySums || !recorded?.requests.length) return;
  addSimulated(simulated, recorded, prices);
  if (conversation) conversation.savedByLifetime = savedByLifetime(recorded, conversation.savedByLifetime);
  state.recorded = { ...recorded, requests: [] };
}

function readTurn(accounts: Accounts, state: ThreadState, turn: WeighedTurn): void {
  if (turn.window?.carried === 0) simulateWindow(accounts, state);
  if (accounts.onlySums && state.recorded?.requests.length === REQUESTS_IN_PART) {
    state.recorded.states ??= new Map();
    simulateWindow(accounts, state);
  }
  if (turn.window?.compacted) forgetResults(state);
  if (turn.window) state.compacting = false;
  const counts = turn.at >= accounts.since && turn.at < accounts.until && accounts.inProject(turn.project);
  state.notes?.note(turn, counts && !turn.copy);
  if (counts && turn.copy?.moreOutput) postCopy(accounts, state, turn);
  if (counts && !turn.copy) postTurn(accounts, state, turn);
  else passTurn(accounts, state, turn);
  state.prompt = undefined;
  state.loaded = [];
}

function close(accounts: Accounts, state: ThreadState): void {
  const { gateway, groups } = accounts;
  simulateWindow(accounts, state);
  state.carried.settle();
  for (const row of state.compacting ? state.lastRows : []) row.compactions++;
  if (state.rowId !== undefined) groups.putAway(state.rowId);
  if (!state.gateway || !state.conversation?.turns) return;
  const [{ host }, { role }] = [state.thread, state.gateway];
  const sum = entryOf(gateway.turns, `${host}\n${role}`, () => ({ host, role, turns: 0, costOfToken: 0 }));
  sum.turns += state.conversation.turns;
  sum.costOfToken += state.conversation.costOfFixedToken;
}

export function followThread(accounts: Accounts, thread: Thread): (event: WeighedEvent) => void {
  const today = accounts.habitsOf?.(thread.host);
  const state: ThreadState = {
    thread,
    carried: newCarried(),
    old: 0,
    fresh: 0,
    loaded: [],
    isFresh: !thread.continued,
    // The evidence is for tune, which changes hosts alone.
    notes: accounts.onlySums || thread.host === OWN_LOOP ? undefined : accounts.beginNotes(thread),
    lastRows: [],
    compacting: false,
    recorded: today && { host: thread.host, subagent: thread.subagent, today, requests: [] },
  };
  if (state.recorded && !accounts.onlySums) accounts.recorded.push(state.recorded);
  if (state.notes) accounts.evidence.push(state.notes.evidence);
  return (event) => {
    if (event.kind !== 'turn') state.notes?.note(event);
    if (event.kind === 'turn') readTurn(accounts, state, event);
    else if (event.kind === 'skill') state.loaded.push(event);
    else if (event.kind === 'end') close(accounts, state);
    else if (event.kind === 'prompt') {
      state.prompt = event;
      state.skill = undefined;
    } else if (event.kind === 'shown') {
      accounts.exposure.show(event.tools.map(idOfListed), event.how);
      if (event.tools.some(({ server }) => server === GATEWAY)) state.gateway ??= {};
    } else if (event.kind === 'compaction') {
      state.compacting = true;
      state.isFresh = false;
    }
  };
}
