import type { Config } from '../../../config/load.ts';
import { toolFields } from '../../../config/lookup.ts';
import { DAY_MS, sum } from '../../../core/amounts.ts';
import { matchesList } from '../../../core/globs.ts';
import type { ToolId } from '../../../core/tools.ts';
import { toolPatterns } from '../../../flow/steps.ts';
import { plural } from '../../../render/terminal.ts';
import { concentrationOf } from '../../usage/concentration.ts';
import { ENOUGH, RECENT_DAYS, sizeInWords } from '../../usage/enough-history.ts';
import type { CallerUse, Observed } from '../../usage/observed.ts';
import { callsByLooseName, looseName } from '../../usage/tool-ids.ts';
import type { Shown, Verdict } from '../../usage/usage.ts';
import type { OfferedItem } from './offers.ts';
import { missedSearches } from './searches.ts';

/** A tool with this share of the calls is hot, even where others make 80% without it. */
const HOT_SHARE = 0.05;

const SHOWN_IN_WORDS: Record<Shown, string> = {
  listed: 'shown to the model',
  found: 'shown by a search',
  named: 'shown by name only',
  never: 'never shown to a model',
  unknown: 'not known whether it was shown',
};

/** The tools that make most calls. Those that tie with the last of them are hot too. */
export function hotTools(calls: Map<ToolId, number>): Set<ToolId> {
  const last = concentrationOf([{ calls }])?.tools.at(-1) ?? '';
  const fewest = Math.min(calls.get(last) ?? 0, HOT_SHARE * sum(calls.values()));
  return new Set([...calls].flatMap(([id, count]) => (count >= fewest ? id : [])));
}

/** Why a tool stays whatever its calls, where the config says so. */
export function whyKept(config: Config | undefined, id: ToolId): string | undefined {
  if (!config) return undefined;
  const { keep } = toolFields(config, id);
  if (keep) return `kept by the config${keep === true ? '' : `: ${keep}`}`;
  const [flow] =
    [...config.flows].find(([, { steps }]) => toolPatterns(steps).some((pattern) => matchesList([pattern], id))) ?? [];
  return flow && `the flow ${flow} needs it`;
}

const spanInWords = ({ span, totals: { turns } }: Observed): string =>
  turns > 0 ? sizeInWords({ days: span?.days ?? 0, turns }) : plural(span?.days ?? 0, 'day');

/** Whether a caller was at work on enough recent days for the lack of a call to mean something. */
export function hasEnoughDays(callers: readonly Pick<CallerUse, 'days'>[]): boolean {
  const first = Date.now() / DAY_MS - RECENT_DAYS;
  return new Set(callers.flatMap(({ days }) => [...days].filter((day) => day >= first))).size >= ENOUGH.days;
}

// A plugin's skill is `plugin:name` in a call, and `name` by its folder.
const bareSkill = (name: string) => name.slice(name.lastIndexOf(':') + 1);

function judgeUncalled(
  { isUnused, ...offer }: OfferedItem,
  observed: Observed,
  { missedBy, kept, hasHistory }: { missedBy: string[]; kept?: string; hasHistory: boolean },
): Verdict {
  // A host's plan decides where there is one.
  const stays = (isUnused ?? hasHistory) ? undefined : '`tare tune` leaves it on';
  const reasonOf = (...facts: (string | undefined)[]) =>
    stays && !hasHistory ? 'too little history to call it unused' : [...facts, stays].filter(Boolean).join('; ');
  if (offer.kind === 'skill') {
    // The plan also sees a skill that was typed or read, which no count of loads holds.
    const reason = reasonOf(stays ? undefined : `not loaded in ${spanInWords(observed)}`);
    return { ...offer, shown: undefined, calls: 0, verdict: stays ? 'keep' : 'drop', reason };
  }
  const seen = observed.shown.get(looseName(offer.id));
  const shown = offer.shown === 'listed' ? 'listed' : (seen ?? offer.shown ?? 'unknown');
  const missed =
    missedBy.length > 0 ? `missed by the searches ${missedBy.map((query) => JSON.stringify(query)).join(', ')}` : '';
  // A model cannot call what it never saw, and a search for it is a sign of need.
  const mayBeNeeded = !isUnused && (shown === 'never' || missed !== '');
  const verdict = kept ? 'keep' : mayBeNeeded ? 'defer' : stays ? 'keep' : 'drop';
  const facts = [kept, `no calls in ${spanInWords(observed)}`, SHOWN_IN_WORDS[shown], missed];
  const reason = kept || mayBeNeeded ? facts.filter(Boolean).join('; ') : reasonOf(...facts);
  return { ...offer, calls: 0, verdict, reason, shown, missedBy };
}

/** Keep, defer or drop for each offer: the dearest first, within each verdict. Called tools need not be on offer. */
export function verdictsFor(offers: readonly OfferedItem[], observed: Observed, config?: Config): Verdict[] {
  const calls = callsByLooseName(observed.callers);
  const hot = hotTools(calls);
  const total = sum(calls.values());
  const missedBy = missedSearches(observed.fruitless);
  const loads = new Map<string, number>();
  for (const [name, count] of observed.skills) loads.set(bareSkill(name), (loads.get(bareSkill(name)) ?? 0) + count);
  const conversationDays = new Set(observed.conversations.map(({ first }) => Math.floor(first / DAY_MS)));
  const hasHistory = !observed.unread?.length && hasEnoughDays([...observed.callers, { days: conversationDays }]);

  const verdicts = offers.flatMap((offer): Verdict | [] => {
    const isTool = offer.kind === 'tool';
    if (isTool && config && toolFields(config, offer.id).manual) return [];
    const count = isTool ? calls.get(looseName(offer.id)) : loads.get(bareSkill(offer.id));
    const kept = isTool ? whyKept(config, offer.id) : undefined;
    if (!count) return judgeUncalled(offer, observed, { missedBy: isTool ? missedBy(offer.id) : [], kept, hasHistory });
    const { isUnused, shown, ...priced } = offer;
    const called = { ...priced, calls: count };
    if (!isTool) return { ...called, verdict: 'keep', reason: 'in use' };
    const share = `${((100 * count) / total).toFixed(1)}% of calls`;
    if (hot.has(looseName(offer.id))) return { ...called, verdict: 'keep', reason: `hot: ${share}` };
    return kept
      ? { ...called, verdict: 'keep', reason: kept }
      : { ...called, verdict: 'defer', reason: `cold: ${share}` };
  });
  const order = ['drop', 'defer', 'keep'];
  return verdicts.sort(
    (a, b) =>
      order.indexOf(a.verdict) - order.indexOf(b.verdict) ||
      (b.everyTurn ?? 0) - (a.everyTurn ?? 0) ||
      b.calls - a.calls ||
      (b.tokens ?? 0) - (a.tokens ?? 0),
  );
}
