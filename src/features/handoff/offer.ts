// The fresh start in a running conversation: the offer, the hand-off after it, and the person's words after a compaction.
// It runs for each prompt, so what reads a whole conversation is loaded only when it is needed.
import type { FreshEvent } from '../../hosts/hooks/fresh-start.ts';
import type { FreshStartSettings, HookAnswer } from '../../runtime/hooks/events.ts';
import { fingerprint } from '../../runtime/hooks/fingerprint.ts';
import { sessionFolder, sweepSessions, takeFact, writeFact } from '../../runtime/hooks/sessions.ts';
import { cacheLifeOf, deservesOffer } from './offer-rule.ts';
import type { FreshStartContext } from './offer-settings.ts';
import {
  keepOffer,
  logOffer,
  offerOf,
  readOfferFact,
  takeOffer,
  type WaitingOffer,
  waitingOffers,
} from './offer-state.ts';

type PromptEvent = Extract<FreshEvent, { kind: 'prompt' }>;
type Terminal = Pick<FreshStartContext, 'host' | 'traits' | 'env'>;

/** A host reports the end of one conversation and the start of the next within this time. */
const CLEAR_TAKES_MS = 30_000;
/** An offer that was left unanswered for longer than this interrupts no other conversation. */
const ASKS_FOR_MS = 3600_000;
const LAST_OFFER = 'offer.json';
const AWAITS_PROMPT = 'awaits-prompt.json';

const WOULD_LOSE_TASK =
  'tare stopped this thread unfinished, since a compaction with no summary would lose its task. `tare undo fresh-start-auto` lets it run on.';

const loadDelivery = () => import('./offer-delivery.ts');
const promptPrint = (prompt: string) => fingerprint(prompt.trim().replace(/\s+/g, ' '));
const terminalOf = ({ traits, env }: Terminal) => traits.terminalVariable && env[traits.terminalVariable];

async function offer(
  event: PromptEvent,
  context: FreshStartContext,
  settings: FreshStartSettings,
): Promise<HookAnswer> {
  const { host, traits, env, entry } = context;
  const { session, transcript, cwd, fields } = event;
  const folder = sessionFolder(session, env);
  const waiting = offerOf(host, session, env);
  // The person sent a prompt here again, which is a "no".
  if (waiting?.entry === entry && traits.follows !== 'place' && traits.isTyped(fields, env)) takeOffer(waiting, env);

  // Such a host starts afresh by itself.
  if (context.skipsSummary && settings.mode === 'auto') return {};
  const request = traits.lastRequest(fields);
  if (!request) return {};
  const now = Date.now();
  const isCold = now - request.at > cacheLifeOf(request.model, request.longCache);
  const last = readOfferFact(folder, LAST_OFFER);
  if (last?.requestAt === request.at) return {};
  const declinedAt = Number(last?.context) || undefined;
  const sized = { context: request.context, fixed: 0, isCold, declinedAt };
  if (!deservesOffer(settings, sized) || !traits.isTyped(fields, env)) return {};
  const moment = { ...sized, fixed: Math.min(traits.firstRequest(fields) ?? 0, request.context) };
  if (!deservesOffer(settings, moment) || !(await (await loadDelivery()).canHandOff(event, context))) return {};

  const { offerText } = await import('./offer-text.ts');
  const rates = await context.ratesOf(request.model, request.context);
  const deny = offerText({ moment, request, rates, isAuto: await context.isAuto(), howTo: traits.howTo, now });
  const prompt = promptPrint(event.prompt);
  const made = { host, session, transcript, cwd, at: now, context: request.context, isCold, prompt, entry };
  // Where this cannot be written, the prompt goes through: else it would be stopped each time.
  sweepSessions(env);
  writeFact(folder, LAST_OFFER, { context: request.context, requestAt: request.at });
  logOffer(made, undefined, env);
  keepOffer(made, env);
  return { deny };
}

/** Offers that a new conversation in this folder may follow, on a host that does not say which conversation ended. */
const offersHere = ({ cwd, session }: FreshEvent, { host, env }: FreshStartContext) =>
  waitingOffers(host, env).filter((waiting) => waiting.cwd === cwd && waiting.session !== session);

/** The offer that a conversation's first prompt takes up, and those that it might. */
async function offersFor(event: PromptEvent, context: FreshStartContext, isCleared: boolean) {
  const { host, traits, env } = context;
  const { passwordOf } = await import('./offer-text.ts');
  const here = traits.follows === 'prompt' && traits.isTyped(event.fields, env) ? offersHere(event, context) : [];
  const samePrompt = here.filter(({ prompt }) => prompt === promptPrint(event.prompt));
  const due =
    waitingOffers(host, env).find(({ to }) => to === event.session) ??
    here.find((waiting) => event.prompt.includes(passwordOf(waiting))) ??
    (isCleared && samePrompt.length === 1 ? samePrompt[0] : undefined);
  return { due, here, samePrompt };
}

/** The entry that holds the flows runs side by side with the one that gives the hand-off, so it cannot wait for that. */
async function takeOverFlows(event: PromptEvent, context: FreshStartContext): Promise<void> {
  const awaited = readOfferFact(sessionFolder(event.session, context.env), AWAITS_PROMPT);
  const due = awaited && (await offersFor(event, context, awaited.isCleared === true)).due;
  if (due) (await loadDelivery()).carryFlowsAhead(due, event, context);
}

async function answerFirstPrompt(
  event: PromptEvent,
  context: FreshStartContext,
  isCleared: boolean,
): Promise<HookAnswer> {
  const folder = sessionFolder(event.session, context.env);
  const { whichOneText } = await import('./offer-text.ts');
  const { due, here, samePrompt } = await offersFor(event, context, isCleared);
  if (due) {
    const answer = await (await loadDelivery()).deliver(due, event, context);
    takeFact(folder, AWAITS_PROMPT);
    return answer;
  }
  const recent = isCleared ? here.filter(({ at }) => at > Date.now() - ASKS_FOR_MS) : [];
  const doubtful = samePrompt.length > 0 ? samePrompt : recent;
  const askedBy = readOfferFact(folder, AWAITS_PROMPT)?.askedBy;
  if (doubtful.length > 0 && askedBy === undefined) {
    writeFact(folder, AWAITS_PROMPT, { isCleared: false, askedBy: context.entry });
    return { deny: whichOneText(doubtful) };
  }
  if (askedBy === undefined || askedBy === context.entry) takeFact(folder, AWAITS_PROMPT);
  return {};
}

/** The waiting offer of the conversation that was just cleared in this terminal. */
export function justCleared(context: Terminal): WaitingOffer | undefined {
  const since = Date.now() - (context.traits.startsWithPrompt ? ASKS_FOR_MS : CLEAR_TAKES_MS);
  const cleared = waitingOffers(context.host, context.env).filter(
    ({ clearedAt = 0, terminal, to }) => !to && clearedAt > since && terminal === terminalOf(context),
  );
  return cleared.length === 1 ? cleared[0] : undefined;
}

async function answerStart(event: FreshEvent, context: FreshStartContext, isCleared: boolean): Promise<HookAnswer> {
  const { traits, env } = context;
  const awaitPrompt = () => writeFact(sessionFolder(event.session, env), AWAITS_PROMPT, { isCleared });
  if (traits.follows === 'prompt') {
    if (offersHere(event, context).length > 0) awaitPrompt();
    return {};
  }
  const due = isCleared ? justCleared(context) : undefined;
  if (!due) return {};
  if (!traits.dropsStartContext) return (await loadDelivery()).deliver(due, event, context);
  keepOffer({ ...due, to: event.session }, env);
  awaitPrompt();
  return { warning: 'tare: the hand-off goes along with your next prompt.' };
}

/** Rejects on any fault, which the caller takes as no answer. */
export async function answerFreshStart(event: FreshEvent, context: FreshStartContext): Promise<HookAnswer> {
  const { host, settings, env } = context;
  if (event.kind === 'will-compact')
    return context.skipsSummary && context.traits.isSideThread?.(event.fields) ? { deny: WOULD_LOSE_TASK } : {};
  // No project's config can waive the hand-off that stands in for a summary which the host no longer makes.
  if (settings?.mode === 'off' && !(event.kind === 'compacted' && context.skipsSummary)) return {};
  const folder = sessionFolder(event.session, env);
  if (event.kind === 'compacted' || event.kind === 'compacting') {
    // A "no" was about a context that is gone now.
    const last = context.traits.addsPerRequest ? undefined : readOfferFact(folder, LAST_OFFER);
    if (last?.context) writeFact(folder, LAST_OFFER, { requestAt: last.requestAt });
    const { afterCompaction, deliver, inPlaceOfSummary } = await loadDelivery();
    if (event.kind === 'compacted') return afterCompaction(event, context);
    if (!event.isAccepted) return inPlaceOfSummary(event, context);
    const waiting = offerOf(host, event.session, env);
    return waiting ? deliver(waiting, event, context) : {};
  }
  if (!settings && event.kind === 'prompt') await takeOverFlows(event, context);
  if (!settings) return {};
  if (event.kind === 'start') return answerStart(event, context, event.isCleared);
  if (event.kind === 'cleared') {
    const waiting = offerOf(host, event.session, env);
    if (waiting) keepOffer({ ...waiting, clearedAt: Date.now(), terminal: terminalOf(context) }, env);
    return {};
  }
  const awaited = readOfferFact(folder, AWAITS_PROMPT);
  return awaited ? answerFirstPrompt(event, context, awaited.isCleared === true) : offer(event, context, settings);
}
