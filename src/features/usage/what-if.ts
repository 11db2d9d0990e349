// A recorded history under other settings and at other prices: what `usage --what-if` and tune price by.

import { sumBy } from '../../core/amounts.ts';
import type { Thread, Turn } from '../../hosts/transcripts/events.ts';
import { estimateForClaude, isClaude } from '../../tokens/estimates/claude.ts';
import type { PriceBook } from '../../tokens/prices/price-book.ts';
import { splitSpeed } from '../../tokens/prices/speeds.ts';
import type { Thresholds } from '../handoff/offer-rule.ts';
import { listedCost, type PricedTurn } from './pricing.ts';
import {
  addMoney,
  type Money,
  noOutcome,
  onTopOf,
  type Policy,
  type RecordedRequest,
  type ReplayOutcome,
  type ReplayState,
  replay,
  replayStart,
} from './replay.ts';
import { entryOf } from './tally.ts';
import type { WhatIf } from './usage.ts';
import type { TurnWindow } from './window.ts';

export type { Policy };

export interface RecordedThread extends Pick<Thread, 'host' | 'subagent'> {
  project?: string;
  /** What its host's settings do today. */
  today: Policy;
  requests: RecordedRequest[];
  /** Set where it is replayed in parts: how each policy stands after the earlier ones. */
  states?: Map<string, ReplayState>;
}

/** The same tokens at another price. */
export interface OtherPrice {
  model?: string;
  /** Without the surcharge of a fast or priority tier. */
  standardTier?: true;
  subagentsOnly?: true;
}

export type NamedPolicy = Pick<WhatIf, 'id' | 'what'> & { policy: Policy };

/** The thresholds that are tried on a history, from the most offers to the fewest. A cold cache's is two thirds of a warm one's. */
export const FRESH_START_LADDER = [
  80, 85, 90, 95, 100, 105, 110, 115, 120, 125, 130, 135, 140, 150, 160, 170, 180, 200, 225, 250, 300,
].map((above): Thresholds => ({ coldAbove: Math.round(above / 15) * 10_000, above: above * 1000 }));
/** A person is interrupted at no more than this share of their prompts. */
export const MOST_OFFERS = 0.1;

/** The sizes at which compaction is tried, in thousands of tokens. Below the first, a summary follows a summary. */
const COMPACTION_POINTS = [400, 350, 300, 250, 225, 200, 180, 160, 150, 140, 130, 120, 110, 100];

export const COMPACTIONS = COMPACTION_POINTS.map(
  (point): NamedPolicy => ({
    id: `compact-${point}k`,
    what: `compact at ${point},000 tokens`,
    policy: { compactsAt: point * 1000 },
  }),
);

export const OTHER_POLICIES: readonly NamedPolicy[] = [
  { id: 'trim-batched', what: 'trim old results in batches', policy: { trimsFrom: 20_000 } },
  { id: 'trim-every-turn', what: 'trim old results on every turn', policy: { trimsFrom: 1 } },
  { id: 'cap-2k', what: 'cap long output at 2,000 tokens', policy: { resultCap: 2000 } },
  { id: 'cache-1h', what: 'keep the prompt cache for an hour', policy: { cacheLifetime: '1h' } },
  { id: 'cache-5m', what: 'keep the prompt cache for five minutes', policy: { cacheLifetime: '5m' } },
];

export function recordRequest(
  thread: RecordedThread,
  turn: Turn,
  window: TurnWindow,
  priced: PricedTurn,
  counts: boolean,
): void {
  thread.project ??= turn.project;
  thread.requests.push({
    at: turn.at,
    model: window.model,
    prompt: window.prompt,
    fixed: window.parts.fixed,
    carried: window.carried,
    pause: window.pause,
    dropped: window.dropped,
    arrived: window.arrived,
    longCache: window.longCache,
    prompted: window.prompted,
    missedWhileIdle: window.miss?.cause === 'idle',
    tokens: priced.tokens,
    ratios: priced.ratios,
    paidWeight: priced.paidWeight,
    weighted: priced.weighted,
    unit: priced.unit,
    priceFactor: turn.priceFactor,
    counts,
  });
}

const providerTokensPerToken = (model: string) =>
  isClaude(model) ? estimateForClaude(model, { english: 500, code: 500, chinese: 0 }).tokens / 1000 : 1;

/** What is known of a thread whose requests are all recorded: its largest prompt, and its outcome under each policy so far. */
const replayed = new WeakMap<
  RecordedThread,
  { peak: number; peakAtPrompt: number; tokensPerToken: number; outcomes: Map<string, ReplayOutcome> }
>();

function keyOf<Field extends string>(fields: Record<Field, unknown>): string {
  let key = '';
  for (const field in fields) if (fields[field] !== undefined) key += `${field} ${fields[field]},`;
  return key;
}

/** Most threads never reach most thresholds, so many policies come to the same for them, and are replayed once. */
export function replayOnce(thread: RecordedThread, policy: Policy): { outcome: ReplayOutcome; tokensPerToken: number } {
  // A part that is still to come may reach any threshold.
  const unseen = thread.states ? Number.POSITIVE_INFINITY : 0;
  const known = replayed.get(thread) ?? {
    peak: thread.requests.reduce((most, { prompt }) => Math.max(most, prompt), unseen),
    peakAtPrompt: thread.requests.reduce(
      (most, { prompt, prompted }) => (prompted ? Math.max(most, prompt) : most),
      unseen,
    ),
    tokensPerToken: thread.subagent ? 0 : providerTokensPerToken(thread.requests[0]?.model ?? ''),
    outcomes: new Map<string, ReplayOutcome>(),
  };
  replayed.set(thread, known);
  const { compactsAt = known.peak, freshStart, resultCap } = policy;
  const mayOffer =
    freshStart && !thread.subagent && Math.min(freshStart.coldAbove, freshStart.above) <= known.peakAtPrompt;
  const inEffect: Record<keyof Policy, unknown> = {
    compactsAt: compactsAt < known.peak ? compactsAt : undefined,
    freshStart: mayOffer ? `${freshStart.coldAbove} ${freshStart.above}` : undefined,
    cacheLifetime: policy.cacheLifetime,
    trimsFrom: policy.trimsFrom,
    searchesFirst: policy.searchesFirst,
    resultCap,
    cuts: resultCap === undefined ? undefined : JSON.stringify(policy.cuts),
  };
  const key = keyOf(inEffect);
  const outcome = entryOf(known.outcomes, key, () =>
    replay(thread.requests, onTopOf({}, policy), thread.states && entryOf(thread.states, key, replayStart)),
  );
  return { outcome, tokensPerToken: known.tokensPerToken };
}

/**
 * One replay of some threads, each under the policy that `policyOf` gives it. `fixedToken` is for a token of o200k_base,
 * and leaves subagents out: they have a fixed load of their own, which a change may not reach.
 */
export function simulate(
  threads: readonly RecordedThread[],
  policyOf: (thread: RecordedThread) => Policy,
): ReplayOutcome {
  const sum = noOutcome();
  for (const thread of threads) {
    const { outcome, tokensPerToken } = replayOnce(thread, policyOf(thread));
    const { saved, fixedToken, offers } = outcome;
    sum.saved = addMoney(sum.saved, saved);
    sum.fixedToken = addMoney(sum.fixedToken, fixedToken, tokensPerToken);
    sum.offers += offers;
  }
  return sum;
}

export const simulateToday = (threads: readonly RecordedThread[], policy: Policy = {}): ReplayOutcome =>
  simulate(threads, ({ today }) => onTopOf(today, policy));

export const promptsIn = ({ requests }: RecordedThread): number =>
  requests.filter(({ prompted, counts }) => prompted && counts).length;

/** The most offers of a fresh start that a history's prompts bear. */
export const mostOffers = (threads: readonly RecordedThread[]): number =>
  MOST_OFFERS * sumBy(threads, (thread) => promptsIn(thread));

/** What a request would have cost less on another model, in US dollars. Nothing where either has no price. */
export function savedOn(request: RecordedRequest, model: string, prices: PriceBook): number {
  const { weighted, unit, counts } = request;
  const cost = counts && unit ? listedCost(request, model, prices) : undefined;
  return cost === undefined ? 0 : weighted * unit - cost;
}

/** In US dollars. A request that was on a still cheaper model counts as a loss. */
export function savedAtPrice(threads: readonly RecordedThread[], other: OtherPrice, prices: PriceBook): number {
  let saved = 0;
  for (const { subagent, requests } of threads) {
    if (other.subagentsOnly && !subagent) continue;
    for (const request of requests) {
      const { model, speed } = splitSpeed(request.model);
      const instead = other.model ?? (other.standardTier && speed === 'fast' ? model : undefined);
      if (instead !== undefined) saved += savedOn(request, instead, prices);
    }
  }
  return saved;
}

export const sizeOf = ({ cost, weighted }: Money): number => cost || weighted;

/** The lowest rung that does not make over `most` offers, or a higher one for as long as it saves no less. */
export function bestRung(most: number, outcomeAt: (rung: number) => ReplayOutcome): number {
  const top = FRESH_START_LADDER.length - 1;
  let rung = 0;
  for (let bearable = top; rung < bearable; ) {
    const middle = (rung + bearable) >> 1;
    if (outcomeAt(middle).offers <= most) bearable = middle;
    else rung = middle + 1;
  }
  while (rung < top && sizeOf(outcomeAt(rung + 1).saved) >= sizeOf(outcomeAt(rung).saved)) rung++;
  return rung;
}

export function bestFreshStart(threads: readonly RecordedThread[]): Thresholds | undefined {
  const outcomeAt = (rung: number) => simulateToday(threads, { freshStart: FRESH_START_LADDER[rung] });
  return FRESH_START_LADDER[bestRung(mostOffers(threads), outcomeAt)];
}
