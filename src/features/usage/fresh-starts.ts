// What the fresh starts that were taken have saved: each real request after one, against that request with the old history in it.
import { sumBy } from '../../core/amounts.ts';
import { groupBy } from '../../core/group-by.ts';
import type { LoggedOffer } from '../handoff/offer-state.ts';
import type { TurnDetail } from './observed.ts';
import { promptTokens } from './pricing.ts';
import type { FreshStarts } from './usage.ts';

/** On a host that reads files by its shell, the ledger does not know which file. Each such read for the first prompt counts. */
const PRINTS_FILE = /^(?:cat|sed|head|tail|nl|bat)$/;

/** What the old conversation would still carry, and the files that it held. */
interface LeftBehind {
  tokens: number;
  files: Set<string>;
}

type Saving = Pick<FreshStarts, 'saved' | 'readAgain'>;

const isFile = (subject: string | undefined): subject is string => subject !== undefined && /[\\/.]/.test(subject);
const promptCost = ({ priced }: TurnDetail) =>
  (priced.weighted - priced.tokens.output * priced.ratios.output) * priced.unit;

/** Adds one fresh start's requests to the sums. Gives the tokens that going on would carry beyond them at their end. */
function addStretch(
  sums: Saving,
  offer: LoggedOffer,
  turns: readonly TurnDetail[],
  left: LeftBehind,
  compactsAt: number,
): number {
  let extra = left.tokens;
  for (const [index, turn] of turns.entries()) {
    const { tokens, ratios, unit, paidWeight, cost } = turn.priced;
    const prompt = promptTokens(tokens);
    if (index === 0) extra += Math.max(0, offer.context - prompt);
    // Past a compaction, real or in the conversation that went on, the two no longer differ in a known way.
    if (index > 0 && (turn.window?.compacted || prompt + extra > compactsAt)) return 0;
    const wasCold = index === 0 ? offer.isCold : turn.window?.miss !== undefined;
    const carrying = (wasCold ? paidWeight : ratios.cacheRead) * unit;
    sums.saved += index === 0 ? (prompt + extra) * carrying - promptCost(turn) : extra * carrying;

    const isFirstTask = turn.task === turns[0]?.task;
    const readsAgain = ({ subject, id }: TurnDetail['calls'][number]) =>
      subject === 'tare recall' ||
      (isFile(subject)
        ? left.files.delete(subject) && /read|view/i.test(id)
        : isFirstTask && PRINTS_FILE.test(subject ?? ''));
    const again = turn.calls.filter(readsAgain);
    const tokensAgain = sumBy(again, (call) => call.tokens);
    // A turn that only read again would not have been made.
    const ownTurn =
      again.length > 0 && again.length === turn.calls.length
        ? cost - promptCost(turn) + (prompt + extra) * ratios.cacheRead * unit
        : 0;
    const write = Math.max(ratios.input, turn.window?.longCache ? ratios.cacheWrite1h : ratios.cacheWrite);
    sums.saved -= ownTurn + tokensAgain * (write - ratios.cacheRead) * unit;
    sums.readAgain += Math.round(tokensAgain);
    extra -= tokensAgain;
  }
  return extra;
}

/** An offer that was taken, with the size at which its host compacts today. */
export type TakenOffer = LoggedOffer & { compactsAt: number | undefined };

/** By `idOf` an offer. */
export type FreshStartSavings = Map<string, Saving>;

const idOf = ({ host, session, at }: LoggedOffer) => `${host}/${session} ${at}`;

export const sessionsOfOffer = ({ host, session, to }: LoggedOffer): string[] => [
  `${host}/${session}`,
  `${host}/${to}`,
];

/** `taken` are the oldest first, and `details` hold the turns of all their sessions. */
export function savingsOf(taken: readonly TakenOffer[], details: readonly TurnDetail[]): FreshStartSavings {
  const savings: FreshStartSavings = new Map();
  const own = details.filter(({ subagent, window }) => !subagent && window);
  const turnsOf = groupBy(own, ({ session }) => session);
  const carried = new Map<string, LeftBehind>();
  for (const [index, offer] of taken.entries()) {
    const { host, session, to, at, compactsAt = Number.POSITIVE_INFINITY } = offer;
    const before = (turnsOf.get(`${host}/${session}`) ?? []).filter((turn) => turn.at < at);
    const earlier = carried.get(`${host}/${session}`);
    const held = before.flatMap(({ calls }) => calls.map(({ subject }) => subject).filter(isFile));
    const left = { tokens: earlier?.tokens ?? 0, files: new Set([...(earlier?.files ?? []), ...held]) };
    const next = taken.slice(index + 1).find((later) => later.host === host && later.session === to);
    const turns = (turnsOf.get(`${host}/${to}`) ?? []).filter((turn) => turn.at >= at && (!next || turn.at < next.at));
    const saving = { saved: 0, readAgain: 0 };
    const tokens = addStretch(saving, offer, turns, left, compactsAt);
    savings.set(idOf(offer), saving);
    carried.set(`${host}/${to}`, { tokens, files: left.files });
  }
  return savings;
}

export function freshStartsOf(offers: readonly LoggedOffer[], savings: FreshStartSavings): FreshStarts {
  const taken = offers.filter(({ to }) => to !== undefined);
  const total = (field: keyof Saving) => sumBy(taken, (offer) => savings.get(idOf(offer))?.[field] ?? 0);
  return { offers: offers.length, taken: taken.length, saved: total('saved'), readAgain: total('readAgain') };
}

/** Reports on the offers that `counts` picks. */
export type FreshStartsReport = (counts: (offer: LoggedOffer) => boolean) => FreshStarts;
