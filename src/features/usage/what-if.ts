// Replays a thread under other settings. The model is taken to do the same, so a saving is an upper bound.
import type { HistoryHabits } from '../../hosts/host.ts';
import { cacheLifeOf, deservesOffer, FRESH_START, type Thresholds } from '../handoff/offer-rule.ts';
import type { PricedTurn } from './pricing.ts';
import type { PolicyId } from './usage.ts';
import { CACHE_LIFETIME_MS, type TurnWindow } from './window.ts';

export interface Policy extends HistoryHabits {
  /** Old results are trimmed once this many tokens can go. */
  trimsFrom?: number;
  /** Each offer of a fresh start is taken. */
  freshStart?: Thresholds;
}

/** The thresholds that are tried on a history, from the most offers to the fewest. */
export const FRESH_START_LADDER: readonly Thresholds[] = [
  { coldAbove: 60_000, above: 100_000 },
  { coldAbove: 80_000, above: 120_000 },
  { coldAbove: 100_000, above: 140_000 },
  { coldAbove: 120_000, above: 160_000 },
  { coldAbove: 120_000, above: 200_000 },
  { coldAbove: 200_000, above: 300_000 },
];
/** A person is interrupted at no more than this share of their prompts. */
export const MOST_OFFERS = 0.1;

export const POLICIES: Record<PolicyId, Policy & { what: string }> = {
  'fresh-start': { what: 'take each offer of a fresh start' },
  'compact-150k': { what: 'compact at 150,000 tokens', compactsAt: 150_000 },
  'compact-200k': { what: 'compact at 200,000 tokens', compactsAt: 200_000 },
  'trim-batched': { what: 'trim old results in batches', trimsFrom: 20_000 },
  'trim-every-turn': { what: 'trim old results on every turn', trimsFrom: 1 },
  'cap-2k': { what: 'cap each result at 2,000 tokens', resultCap: 2000 },
  'cache-1h': { what: 'keep the prompt cache for an hour', cacheLifetime: '1h' },
  'cache-5m': { what: 'keep the prompt cache for five minutes', cacheLifetime: '5m' },
};

/** A compaction writes a summary, begins with some of the history, and reads more of it again in extra turns. */
const COMPACTION = { summary: 5000, kept: 15_000, readAgain: 20_000, extraTurns: 5 };
/** A result that is larger and older than this becomes a stub. */
const TRIM = { above: 100, afterTurns: 10, stub: 15 };
/** The share of capped results whose rest the model fetches, in a turn of its own. */
const FETCHED_BACK = 0.5;
const EXTRA_TURN_OUTPUT = 100;

const lower = (a: number | undefined, b: number | undefined) =>
  a === undefined || b === undefined ? (a ?? b) : Math.min(a, b);

/** A policy on top of what a host does today. */
export const onTopOf = (today: HistoryHabits, policy: Policy): Policy => ({
  compactsAt: lower(today.compactsAt, policy.compactsAt),
  resultCap: lower(today.resultCap, policy.resultCap),
  cacheLifetime: policy.cacheLifetime ?? today.cacheLifetime,
  trimsFrom: policy.trimsFrom,
  freshStart: policy.freshStart,
});

/** Takes each request of one thread in order, and gives the weight that the policy saves on it. */
export type Replay = (window: TurnWindow, priced: PricedTurn) => number;

/** `onOffer` is told of each fresh start, before its request's saving is given. */
export function replayUnder(policy: Policy, onOffer?: () => void): Replay {
  const { compactsAt, trimsFrom, resultCap, cacheLifetime, freshStart } = policy;
  /** Tokens that the real window holds and this one does not; `ofResults` of them were trimmed or capped. */
  let removed = 0;
  let ofResults = 0;
  let turn = 0;
  /** Results that may be trimmed, oldest first. The first `due` are old enough, and `dueTokens` can go from them. */
  let results: { turn: number; tokens: number; after: number }[] = [];
  let due = 0;
  let dueTokens = 0;

  function forget(): void {
    [results, due, dueTokens, ofResults] = [[], 0, 0, 0];
  }

  /** Gives the extra turns that it takes. */
  function admit({ arrived, carried }: TurnWindow): number {
    let extraTurns = 0;
    for (const whole of arrived) {
      const cut = Math.max(0, whole - (resultCap ?? whole)) * (1 - FETCHED_BACK);
      if (trimsFrom && whole - cut > TRIM.above) results.push({ turn, tokens: whole - cut, after: carried - removed });
      if (cut > 0) extraTurns += FETCHED_BACK;
      removed += cut;
      ofResults += cut;
    }
    return extraTurns;
  }

  /** Gives the tokens before the first changed result, which is all that the cache still holds. */
  function trim(): number {
    for (let next = results[due]; next && turn - next.turn > TRIM.afterTurns; next = results[++due]) {
      dueTokens += next.tokens - TRIM.stub;
    }
    if (!trimsFrom || dueTokens < trimsFrom) return Number.POSITIVE_INFINITY;
    const [first] = results.splice(0, due);
    for (const later of results) later.after -= dueTokens;
    removed += dueTokens;
    ofResults += dueTokens;
    [due, dueTokens] = [0, 0];
    return Math.max(0, first?.after ?? 0);
  }

  return (window, { tokens, ratios, paidWeight }) => {
    const { prompt, carried, pause, longCache } = window;
    const { fixed } = window.parts;
    turn++;
    if (carried === 0) {
      forget();
      removed = 0;
    }
    // What the host dropped by itself is no longer this policy's saving.
    const overlap = Math.min(window.dropped, ofResults);
    ofResults -= overlap;
    removed = Math.max(0, Math.min(removed - overlap, carried - fixed));
    const removedBefore = removed;

    // Only a cache whose writes cost extra has a lifetime to choose.
    const lifetime = ratios.cacheWrite > ratios.input ? cacheLifetime : undefined;
    const realWrite = longCache ? ratios.cacheWrite1h : ratios.cacheWrite;
    const write = lifetime ? ratios[lifetime === '1h' ? 'cacheWrite1h' : 'cacheWrite'] : realWrite;
    const paid = prompt - tokens.cacheRead;
    const written = tokens.cacheWrite + tokens.cacheWrite1h;
    const newPaidWeight = lifetime && paid > 0 ? (tokens.input + written * write) / paid : paidWeight;

    let cached = tokens.cacheRead;
    if (lifetime === '1h' && window.miss?.cause === 'idle' && pause <= CACHE_LIFETIME_MS['1h']) cached = carried;
    if (lifetime === '5m' && longCache && pause > CACHE_LIFETIME_MS['5m']) cached = 0;
    const warmShare = carried > fixed ? Math.min(1, Math.max(0, (cached - fixed) / (carried - fixed))) : 0;
    let extraTurns = admit(window);
    let read = Math.min(cached - removedBefore * warmShare, trim());
    let size = prompt - removed;
    let extra = 0;

    if (freshStart && window.prompted && carried > 0) {
      const isCold = pause > cacheLifeOf(window.model, lifetime ? lifetime === '1h' : longCache);
      if (deservesOffer(freshStart, { context: size, fixed, isCold })) {
        onOffer?.();
        forget();
        extraTurns += FRESH_START.extraTurns;
        size = Math.min(size, fixed + FRESH_START.handoff + FRESH_START.readAgain + prompt - carried);
        read = Math.min(cached, fixed);
        removed = prompt - size;
      }
    }
    const afterCompaction = fixed + COMPACTION.kept + COMPACTION.readAgain;
    if (compactsAt !== undefined && size > compactsAt && size > afterCompaction) {
      // The summary's request reads the window as this turn would have.
      extra = read * ratios.cacheRead + (size - read) * newPaidWeight + COMPACTION.summary * ratios.output;
      extraTurns += COMPACTION.extraTurns;
      forget();
      [size, read, removed] = [afterCompaction, 0, prompt - afterCompaction];
    }
    extra += extraTurns * (size * ratios.cacheRead + EXTRA_TURN_OUTPUT * ratios.output);
    const asBefore = Math.min(size - read, paid);
    const simulated = read * ratios.cacheRead + asBefore * newPaidWeight + (size - read - asBefore) * write + extra;
    return tokens.cacheRead * ratios.cacheRead + paid * paidWeight - simulated;
  };
}
