import type { Config } from '../../../config/load.ts';
import { toolFields } from '../../../config/lookup.ts';
import { matchesList } from '../../../core/globs.ts';
import type { ToolId } from '../../../core/tools.ts';
import { toolPatterns } from '../../../flow/steps.ts';
import { concentrationOf } from '../../usage/concentration.ts';
import { isEnough } from '../../usage/enough-history.ts';
import type { Observed } from '../../usage/observed.ts';
import { looseName } from '../../usage/tool-ids.ts';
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

const sum = (counts: Iterable<number>) => [...counts].reduce((total, count) => total + count, 0);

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

function spanInWords({ span, totals }: Observed): string {
  const days = span?.days === 1 ? '1 day' : `${span?.days ?? 0} days`;
  return totals.turns > 0 ? `${days} and ${totals.turns} turn${totals.turns === 1 ? '' : 's'}` : days;
}

/** A call log alone has no turns to count, and is judged as it is. */
const isTooLittle = ({ span, totals: { turns } }: Observed) => turns > 0 && !isEnough({ days: span?.days ?? 0, turns });
const TOO_LITTLE = 'too little history to call it unused';

function judgeSkill({ shown: _, ...offer }: OfferedItem, observed: Observed): Verdict {
  // A plugin's skill is `plugin:name` in a call, and `name` by its folder.
  const bare = (name: string) => name.slice(name.lastIndexOf(':') + 1);
  const calls = sum([...observed.skills].flatMap(([name, loads]) => (bare(name) === bare(offer.id) ? loads : [])));
  if (calls === 0 && isTooLittle(observed)) return { ...offer, calls, verdict: 'keep', reason: TOO_LITTLE };
  return calls > 0
    ? { ...offer, calls, verdict: 'keep', reason: 'in use' }
    : { ...offer, calls, verdict: 'drop', reason: `not loaded in ${spanInWords(observed)}` };
}

function judgeUncalled(offer: OfferedItem, observed: Observed, missedBy: string[], kept: string | undefined): Verdict {
  const seen = observed.shown.get(looseName(offer.id));
  const shown = offer.shown === 'listed' ? 'listed' : (seen ?? offer.shown ?? 'unknown');
  const missed =
    missedBy.length > 0 ? `missed by the searches ${missedBy.map((query) => JSON.stringify(query)).join(', ')}` : '';
  const reason = [kept, `no calls in ${spanInWords(observed)}`, SHOWN_IN_WORDS[shown], missed]
    .filter(Boolean)
    .join('; ');
  // A model cannot call what it never saw, and a search for it is a sign of need.
  const verdict = kept ? 'keep' : shown === 'never' || missed ? 'defer' : 'drop';
  if (verdict === 'drop' && isTooLittle(observed)) {
    return { ...offer, calls: 0, verdict: 'keep', reason: TOO_LITTLE, shown, missedBy };
  }
  return { ...offer, calls: 0, verdict, reason, shown, missedBy };
}

/** Keep, defer or drop for each offer: the dearest first, within each verdict. Called tools need not be on offer. */
export function verdictsFor(offers: readonly OfferedItem[], observed: Observed, config?: Config): Verdict[] {
  const calls = new Map<string, number>();
  for (const [id, count] of observed.callers.flatMap((caller) => [...caller.calls])) {
    calls.set(looseName(id), (calls.get(looseName(id)) ?? 0) + count);
  }
  const [hot, total, missedBy] = [hotTools(calls), sum(calls.values()), missedSearches(observed.fruitless)];

  const verdicts = offers.flatMap((offer): Verdict | [] => {
    if (offer.kind === 'skill') return judgeSkill(offer, observed);
    if (config && toolFields(config, offer.id).manual) return [];
    const [count, kept] = [calls.get(looseName(offer.id)), whyKept(config, offer.id)];
    if (!count) return judgeUncalled(offer, observed, missedBy(offer.id), kept);
    const share = `${((100 * count) / total).toFixed(1)}% of calls`;
    const called = { ...offer, shown: undefined, calls: count };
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
