// Gives a running conversation a hand-off or the person's words, within what its host passes on from a hook.
import { messageOf } from '../../core/errors.ts';
import type { FreshEvent } from '../../hosts/hooks/fresh-start.ts';
import type { Fits, HookAnswer } from '../../runtime/hooks/events.ts';
import * as sessions from '../../runtime/hooks/sessions.ts';
import { hasWorkInFlight, runningPrompt } from './activity.ts';
import { HANDOFF_LIMIT, handoffText, SMALLEST_LIMIT, wordsText } from './handoff.ts';
import { type History, readHistory } from './history.ts';
import type { FreshStartContext } from './offer-settings.ts';
import { logOffer, readOfferFact, takeOffer, type WaitingOffer } from './offer-state.ts';

const FLOWS_CARRIED = 'flows-carried.json';
const REPLACED_SUMMARY = 'replaced-summary.json';
/** The event after a compaction follows the one before it within this time, where no summary is asked for. */
const REPLACING_TAKES_MS = 60_000;

const historyOf = (
  { session, transcript }: Pick<FreshEvent, 'session' | 'transcript'>,
  { host, env }: FreshStartContext,
) => readHistory({ host, session, transcript }, env);

/** The longest form of a text that the host takes whole. */
function fitted(write: (limit: number) => string | undefined, fits: Fits): string | undefined {
  for (let limit = HANDOFF_LIMIT; limit >= SMALLEST_LIMIT; limit -= 1000) {
    const text = write(limit);
    // Gemini CLI escapes these two signs, which a shorter text would not mend.
    if (text === undefined || fits(text.replace(/[<>]/g, ' '))) return text;
  }
  return undefined;
}

/** Rejects where the conversation cannot be read, so that nobody is offered a hand-off that would not come. */
export const canHandOff = async (event: FreshEvent, context: FreshStartContext): Promise<boolean> =>
  !hasWorkInFlight(await historyOf(event, context));

/** Takes over the flows of an offer's conversation, so that their text comes in this event's answer. */
export function carryFlowsAhead(offer: WaitingOffer, event: FreshEvent, { env }: FreshStartContext): void {
  const [from, folder] = [sessions.sessionFolder(offer.session, env), sessions.sessionFolder(event.session, env)];
  if (sessions.readLinks(from).length === 0) return;
  sessions.writeFact(folder, FLOWS_CARRIED, { from: offer.session });
  sessions.carryRuns(from, folder);
  sessions.owe(folder, 'all');
}

/** Gives an offer's hand-off to the conversation of `event`, which takes over the old one's flows too. */
export async function deliver(offer: WaitingOffer, event: FreshEvent, context: FreshStartContext): Promise<HookAnswer> {
  const { env, command, fits } = context;
  const folder = sessions.sessionFolder(event.session, env);
  try {
    sessions.carryRuns(sessions.sessionFolder(offer.session, env), folder);
    const history = await historyOf(offer, context);
    const flow = await context.flowText(offer.session).catch(() => undefined);
    const text = fitted((limit) => handoffText(history, { limit, command, flow }), fits);
    // What is missing of a flow's text comes with the next event, from the entry that holds the flows.
    const hasFlowWhole = flow !== undefined && text?.includes(flow.trim());
    const isCarried = readOfferFact(folder, FLOWS_CARRIED)?.from === offer.session;
    if (!hasFlowWhole && !isCarried && sessions.readLinks(folder).length > 0) sessions.owe(folder, 'all');
    logOffer(offer, event.session, env);
    if (!takeOffer(offer, env)) return {};
    const origin = offer.session === event.session ? '' : ` of conversation ${offer.session}`;
    return { context: text, warning: `tare: this goes on from a hand-off${origin}.` };
  } catch (error) {
    const way = `Resume conversation ${offer.session} to go on with it`;
    return {
      warning: `tare could not make the hand-off, so this conversation starts empty. ${way}. The cause: ${messageOf(error)}`,
    };
  }
}

/** A plugin that can put a text in place of the host's summary gets the hand-off, where the person chose `auto`. */
export async function inPlaceOfSummary(event: FreshEvent, context: FreshStartContext): Promise<HookAnswer> {
  if (!(await context.isAuto())) return {};
  const history = await historyOf(event, context);
  const { prompt } = event.fields;
  const running = typeof prompt === 'string' ? prompt : runningPrompt(history);
  const text = handoffText(history, { command: context.command, running });
  sessions.writeFact(sessions.sessionFolder(event.session, context.env), REPLACED_SUMMARY, { at: Date.now() });
  return { context: text };
}

/** Of a user's entry and a project's, one gives the words. Where one's text would replace the other's, it is the one with the flows. */
function isMyTurn(folder: string, { messages }: History, { traits, isDedicated, entry }: FreshStartContext): boolean {
  if (traits.addsPerRequest) return !isDedicated || !sessions.hasWorkToReplay(folder);
  return sessions.claimFact(folder, `words-${messages.length}.json`, entry);
}

export async function afterCompaction(event: FreshEvent, context: FreshStartContext): Promise<HookAnswer> {
  const { traits, command, fits } = context;
  const folder = sessions.sessionFolder(event.session, context.env);
  const replacedAt = Number(readOfferFact(folder, REPLACED_SUMMARY)?.at);
  if (event.fields.replaced ?? replacedAt > Date.now() - REPLACING_TAKES_MS) return {};
  const history = await historyOf(event, context);
  if (context.skipsSummary) {
    const withPrompt = (running?: string) => fitted((limit) => handoffText(history, { limit, command, running }), fits);
    // A running prompt that the host would not take whole stands among the person's words, clipped like any paste.
    return { context: withPrompt(runningPrompt(history)) ?? withPrompt() };
  }
  const followsAnother = history.messages.some(({ kind }) => kind === 'handoff');
  if (traits.keepsWords && !followsAnother) return {};
  const text = fitted((limit) => wordsText(history, { limit, command }), fits);
  return text && isMyTurn(folder, history, context) ? { context: text } : {};
}
