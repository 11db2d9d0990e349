// What a person is told when a prompt is stopped. The Claude Code mod knows an offer by its first line, and drops its last.
import type { FreshStartHost, LastRequest } from '../../hosts/hooks/fresh-start.ts';
import type { Rates } from '../../tokens/prices/rates.ts';
import { usualRatios } from '../../tokens/prices/usual-ratios.ts';
import { type PromptMoment, priceBothWays, type WayPrice } from './offer-rule.ts';
import type { WaitingOffer } from './offer-state.ts';

const thousands = (tokens: number) => `${Math.round(tokens / 1000)}k`;

function pauseText(ms: number): string {
  const minutes = Math.round(ms / 60_000);
  if (minutes < 120) return `${minutes} minutes`;
  return minutes < 48 * 60 ? `${Math.round(minutes / 60)} hours` : `${Math.round(minutes / 1440)} days`;
}

export interface OfferFacts {
  moment: PromptMoment;
  request: LastRequest;
  /** Absent for a model with no known price. */
  rates?: Rates;
  isAuto: boolean;
  howTo: FreshStartHost['howTo'];
  now: number;
}

export function offerText({ moment, request, rates, isAuto, howTo, now }: OfferFacts): string {
  const { goOn, fresh } = priceBothWays(moment, rates ?? usualRatios(request.model), request.longCache);
  const amount = (dollars: number) =>
    rates ? `$${dollars.toFixed(dollars < 0.1 ? 3 : 2)}` : `${thousands(dollars * 1e6)} input tokens' worth`;
  const priced = ({ first, later }: WayPrice) =>
    `about ${amount(first)} now, and ${amount(later)} for each further step`;
  const cache = moment.isCold ? `, and its cache is cold after ${pauseText(now - request.at)}` : '';
  const lead = isAuto ? 'tare: time for a fresh start.' : 'tare offers a fresh start.';
  return [
    `${lead} This conversation carries ${thousands(moment.context)} tokens${cache}.`,
    `Going on: ${priced(goOn)}.`,
    `Starting afresh: ${priced(fresh)}, with what is read again.`,
    'Your words, the last answer and the files go along, and all else can be recalled.',
    `To start afresh, ${howTo.start}. To go on here, ${howTo.goOn}.`,
  ].join('\n');
}

/** What a prompt holds in order to ask for one conversation's hand-off. An id's end differs where its start is a time. */
export const passwordOf = ({ session }: WaitingOffer): string => `+handoff-${session.slice(-6)}`;

/** For a new conversation that may or may not be meant to follow one of these. */
export function whichOneText(offers: readonly WaitingOffer[]): string {
  const time = (at: number) => new Date(at).toTimeString().slice(0, 5);
  return [
    'tare cannot tell whether this conversation is to go on from an earlier one.',
    ...offers.map(
      (offer) =>
        `To go on from the one that was stopped at ${time(offer.at)}, add ${passwordOf(offer)} to your prompt.`,
    ),
    'To start without a hand-off, send the prompt again.',
  ].join('\n');
}
