// Replays a thread under other settings. The model is taken to do the same, so a saving is an upper bound.
import type { HistoryHabits } from '../../hosts/host.ts';
import { HOST_SERVER, type Turn } from '../../hosts/transcripts/events.ts';
import type { ResultCuts } from '../../hosts/tuning.ts';
import { cacheLifeOf, deservesOffer, FRESH_START, type Thresholds } from '../handoff/offer-rule.ts';
import type { PricedTurn } from './pricing.ts';
import { CACHE_LIFETIME_MS, type TurnWindow } from './window.ts';

export interface Policy extends HistoryHabits {
  /** Old results are trimmed once this many tokens can go. */
  trimsFrom?: number;
  /** Each offer of a fresh start is taken. */
  freshStart?: Thresholds;
  /** A server's tool must be searched for before its first call, in a turn of its own. */
  searchesFirst?: true;
  /** How the host caps a result. A host that has no harmless way caps none. */
  cuts?: ResultCuts;
}

/** What a replay needs of one request. A history may hold a million, so it is flat. */
export interface RecordedRequest
  extends Omit<TurnWindow, 'parts' | 'miss' | 'compacted'>,
    Pick<PricedTurn, 'tokens' | 'ratios' | 'paidWeight' | 'weighted' | 'unit'>,
    Pick<Turn, 'at' | 'priceFactor'> {
  fixed: number;
  missedWhileIdle: boolean;
  /** A request that does not count still moves a replay on. */
  counts: boolean;
}

/** US dollars, and the same as a weight, which a model with no price has too. */
export interface Money {
  cost: number;
  weighted: number;
}

export interface ReplayOutcome {
  saved: Money;
  /** What one more token of fixed load would cost under the policy. */
  fixedToken: Money;
  /** Of a fresh start. */
  offers: number;
}

export const noOutcome = (): ReplayOutcome => ({
  saved: { cost: 0, weighted: 0 },
  fixedToken: { cost: 0, weighted: 0 },
  offers: 0,
});

export function addMoney(sum: Money, { cost, weighted }: Money, times = 1): Money {
  return { cost: sum.cost + times * cost, weighted: sum.weighted + times * weighted };
}

/** A compaction writes a summary, begins with some of the history, and reads more of it again in extra turns. */
const COMPACTION = { summary: 5000, kept: 15_000, readAgain: 20_000, extraTurns: 5 };
/** A result that is larger and older than this becomes a stub. */
const TRIM = { above: 100, afterTurns: 10, stub: 15 };
/** The share of capped results whose rest the model fetches, in a turn of its own. */
const FETCHED_BACK = 0.5;
const EXTRA_TURN_OUTPUT = 100;

const lower = (a: number | undefined, b: number | undefined) =>
  a === undefined || b === undefined ? (a ?? b) : Math.min(a, b);

/** A policy on top of another, such as what a host does today. */
export const onTopOf = (today: Policy, policy: Policy): Policy => ({
  compactsAt: lower(today.compactsAt, policy.compactsAt),
  resultCap: lower(today.resultCap, policy.resultCap),
  cacheLifetime: policy.cacheLifetime ?? today.cacheLifetime,
  trimsFrom: policy.trimsFrom ?? today.trimsFrom,
  freshStart: policy.freshStart ?? today.freshStart,
  searchesFirst: policy.searchesFirst ?? today.searchesFirst,
  cuts: policy.cuts ?? today.cuts,
});

function cappedAway(tokens: number, tool: string, { resultCap, cuts }: Policy): number {
  if (resultCap === undefined || !cuts || tokens <= resultCap) return 0;
  const isCut = (cuts.only?.includes(tool) ?? true) && !cuts.except?.includes(tool);
  return isCut ? tokens - Math.min(cuts.keeps, resultCap) : 0;
}

/** Whether a request follows the first call of a server's tool in its window. `found` holds those called before. */
function needsSearch({ arrived, carried }: RecordedRequest, found: Set<string>): boolean {
  if (carried === 0) found.clear();
  const known = found.size;
  for (const { server, tool } of arrived) if (server !== HOST_SERVER) found.add(`${server}.${tool}`);
  return found.size > known;
}

/** The results that a policy may trim, oldest first. The first `due` are old enough, and `dueTokens` can go from them. */
interface Trimmable {
  results: { turn: number; tokens: number; after: number }[];
  due: number;
  dueTokens: number;
}

const nothingToTrim = (): Trimmable => ({ results: [], due: 0, dueTokens: 0 });

/** Caps the results that arrive in a turn, behind `after` tokens, and notes those that may be trimmed later. */
function cutResults(arrived: TurnWindow['arrived'], policy: Policy, trimmable: Trimmable, turn: number, after: number) {
  const capped = { tokens: 0, fetches: 0 };
  for (const { tokens: whole, tool } of arrived) {
    const cut = cappedAway(whole, tool, policy) * (1 - FETCHED_BACK);
    if (policy.trimsFrom && whole - cut > TRIM.above)
      trimmable.results.push({ turn, tokens: whole - cut, after: after - capped.tokens });
    if (cut > 0) capped.fetches += FETCHED_BACK;
    capped.tokens += cut;
  }
  return capped;
}

/** Gives the tokens that go, and those before the first changed result, which is all that the cache still holds. */
function trim(trimmable: Trimmable, turn: number, trimsFrom: number): { tokens: number; intact: number } | undefined {
  const { results } = trimmable;
  for (let next = results[trimmable.due]; next && turn - next.turn > TRIM.afterTurns; next = results[++trimmable.due]) {
    trimmable.dueTokens += next.tokens - TRIM.stub;
  }
  const tokens = trimmable.dueTokens;
  if (tokens < trimsFrom) return undefined;
  const [first] = results.splice(0, trimmable.due);
  for (const later of results) later.after -= tokens;
  trimmable.due = 0;
  trimmable.dueTokens = 0;
  return { tokens, intact: Math.max(0, first?.after ?? 0) };
}

/** Where a replay stands after some requests. */
export interface ReplayState {
  /** Tokens that the real window holds and this one does not; `ofResults` of them were trimmed or capped. */
  removed: number;
  ofResults: number;
  turn: number;
  trimmable: Trimmable;
  /** The servers' tools that were called in this window. */
  found: Set<string> | undefined;
}

export const replayStart = (): ReplayState => ({
  removed: 0,
  ofResults: 0,
  turn: 0,
  trimmable: nothingToTrim(),
  found: undefined,
});

/**
 * What a policy saves on one thread's requests, against what they cost. It goes on from `state`, and moves that on. A
 * report runs it dozens of times for each thread.
 */
export function replay(requests: readonly RecordedRequest[], policy: Policy, state = replayStart()): ReplayOutcome {
  const { compactsAt, trimsFrom, resultCap, cacheLifetime, freshStart } = policy;
  let { removed, ofResults, turn, trimmable } = state;
  let [offers, savedWeight, savedCost, fixedWeight, fixedCost] = [0, 0, 0, 0, 0];
  const found = policy.searchesFirst && (state.found ?? new Set<string>());

  for (const request of requests) {
    const { prompt, carried, fixed, pause, longCache, tokens, ratios, paidWeight, missedWhileIdle } = request;
    const { cacheRead, cacheWrite, cacheWrite1h, output } = ratios;
    turn++;
    if (carried === 0) {
      trimmable = nothingToTrim();
      ofResults = 0;
      removed = 0;
    }
    // What the host dropped by itself is no longer this policy's saving.
    const overlap = Math.min(request.dropped, ofResults);
    ofResults -= overlap;
    removed = Math.max(0, Math.min(removed - overlap, carried - fixed));
    const removedBefore = removed;

    // Only a cache whose writes cost extra has a lifetime to choose.
    const lifetime = cacheWrite > ratios.input ? cacheLifetime : undefined;
    const isLong = lifetime ? lifetime === '1h' : longCache;
    const write = isLong ? cacheWrite1h : cacheWrite;
    const paid = prompt - tokens.cacheRead;
    const written = tokens.cacheWrite + tokens.cacheWrite1h;
    const newPaidWeight = lifetime && paid > 0 ? (tokens.input + written * write) / paid : paidWeight;

    let cached = tokens.cacheRead;
    if (pause <= CACHE_LIFETIME_MS['1h'] && lifetime === '1h' && missedWhileIdle) cached = carried;
    if (pause > CACHE_LIFETIME_MS['5m'] && lifetime === '5m' && longCache) cached = 0;
    const warmShare = carried > fixed ? Math.min(1, Math.max(0, (cached - fixed) / (carried - fixed))) : 0;
    let extraTurns = 0;
    if (found && needsSearch(request, found)) extraTurns++;
    let read = cached - removedBefore * warmShare;
    if (trimsFrom || resultCap !== undefined) {
      const capped = cutResults(request.arrived, policy, trimmable, turn, carried - removed);
      extraTurns += capped.fetches;
      removed += capped.tokens;
      ofResults += capped.tokens;
    }
    const trimmed = trimsFrom ? trim(trimmable, turn, trimsFrom) : undefined;
    if (trimmed) {
      removed += trimmed.tokens;
      ofResults += trimmed.tokens;
      read = Math.min(read, trimmed.intact);
    }
    let size = prompt - removed;
    let extra = 0;

    if (freshStart && request.prompted && carried > 0) {
      const isCold = pause > cacheLifeOf(request.model, isLong);
      if (deservesOffer(freshStart, { context: size, fixed, isCold })) {
        if (request.counts) offers++;
        trimmable = nothingToTrim();
        extraTurns += FRESH_START.extraTurns;
        size = Math.min(size, fixed + FRESH_START.handoff + FRESH_START.readAgain + prompt - carried);
        read = Math.min(cached, fixed);
        removed = prompt - size;
        // A host drops its oldest results first, and those were left behind.
        ofResults = removed;
      }
    }
    const afterCompaction = fixed + COMPACTION.kept + COMPACTION.readAgain;
    if (compactsAt !== undefined && size > compactsAt && size > afterCompaction) {
      // The summary's request reads the window as this turn would have.
      extra = read * cacheRead + (size - read) * newPaidWeight + COMPACTION.summary * output;
      extraTurns += COMPACTION.extraTurns;
      trimmable = nothingToTrim();
      ofResults = 0;
      size = afterCompaction;
      read = 0;
      removed = prompt - afterCompaction;
    }
    extra += extraTurns * (size * cacheRead + EXTRA_TURN_OUTPUT * output);
    const asBefore = Math.min(size - read, paid);
    const simulated = read * cacheRead + asBefore * newPaidWeight + (size - read - asBefore) * write + extra;
    if (!request.counts) continue;
    const saved = tokens.cacheRead * cacheRead + paid * paidWeight - simulated;
    const fixedRead = fixed > 0 ? Math.min(1, Math.max(0, read) / fixed) : 1;
    const fixedToken = (fixedRead + extraTurns) * cacheRead + (1 - fixedRead) * newPaidWeight;
    savedWeight += saved;
    savedCost += saved * request.unit;
    fixedWeight += fixedToken;
    fixedCost += fixedToken * request.unit;
  }
  Object.assign(state, { removed, ofResults, turn, trimmable, found });
  return {
    saved: { cost: savedCost, weighted: savedWeight },
    fixedToken: { cost: fixedCost, weighted: fixedWeight },
    offers,
  };
}
