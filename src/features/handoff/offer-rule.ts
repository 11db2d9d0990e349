// When a fresh start is offered, and what it costs. Every host's hook and the simulation decide by this file.
import type { Rates } from '../../tokens/prices/rates.ts';

/** The context's size, in the provider's tokens, past which a prompt gets the offer: with a cold cache, and a warm one. */
export interface Thresholds {
  coldAbove: number;
  above: number;
}

/** A conversation as a person sends a prompt into it. */
export interface PromptMoment {
  /** The tokens that the next request would carry over. */
  context: number;
  /** The part of them that a new conversation would send too. */
  fixed: number;
  isCold: boolean;
  /** The context's size at the last offer that was not taken. */
  declinedAt?: number;
}

/**
 * What a fresh start is charged: the hand-off, and files and results that are read again in turns of their own.
 * After real compactions an agent read about 10,000 tokens again, in two to five more calls.
 */
export const FRESH_START = { handoff: 3000, readAgain: 10_000, extraTurns: 5, outputOfTurn: 100 };

/** With less history than this to leave behind, the new conversation is soon as large as the old. */
const LEAST_HISTORY = 3 * (FRESH_START.handoff + FRESH_START.readAgain);
/** After a "no", the context must grow by this factor. */
const GROWTH_AFTER_NO = 1.5;

const MINUTE_MS = 60_000;

/** How long a pause the prompt cache outlives. Other providers than Anthropic state no lifetime, and few hits come after an hour. */
export const cacheLifeOf = (model: string, longCache: boolean): number =>
  /claude/i.test(model) && !longCache ? 5 * MINUTE_MS : 60 * MINUTE_MS;

export function deservesOffer({ coldAbove, above }: Thresholds, moment: PromptMoment): boolean {
  const { context, fixed, isCold, declinedAt = 0 } = moment;
  const threshold = isCold ? Math.min(coldAbove, above) : above;
  return context > threshold && context - fixed > LEAST_HISTORY && context > declinedAt * GROWTH_AFTER_NO;
}

/** US dollars for the prompt's first request, and for each later one before anything is added. */
export interface WayPrice {
  first: number;
  later: number;
}

/** The first request of a fresh start is charged all that is read again. `rates` are for a million tokens. */
export function priceBothWays(
  { context, fixed, isCold }: PromptMoment,
  rates: Rates,
  longCache: boolean,
): { goOn: WayPrice; fresh: WayPrice } {
  const read = rates.cacheRead / 1e6;
  const write = Math.max(rates.input, longCache ? rates.cacheWrite1h : rates.cacheWrite) / 1e6;
  const carry = isCold ? write : read;
  const added = FRESH_START.handoff + FRESH_START.readAgain;
  const later = (fixed + added) * read;
  const extraTurns = FRESH_START.extraTurns * (later + (FRESH_START.outputOfTurn * rates.output) / 1e6);
  return {
    goOn: { first: context * carry, later: context * read },
    fresh: { first: fixed * carry + added * write + extraTurns, later },
  };
}
