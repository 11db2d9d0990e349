import { formatCount } from '../../../core/amounts.ts';
import { formatShare } from '../../../render/terminal.ts';
import { ENOUGH, sizeInWords } from '../../usage/enough-history.ts';
import { COMPACTIONS, OTHER_POLICIES } from '../../usage/what-if.ts';
import { type Change, type TuneFacts, thisTare } from '../change.ts';

/** A simulation is an upper bound, so a smaller saving may be none. */
const LEAST_SIMULATED_SHARE = 0.03;

const GIVEN_UP: Record<string, string> = {
  compact: 'detail that a summary leaves out, sooner',
  cap: 'seeing a long result whole at once',
  cache: 'the better price under the other pace of work',
};

/** Of the policies that set one thing, such as when to compact, the best is offered, and another where it is named. */
export function historyChanges({ setup, tuning, history }: TuneFacts): Change[] {
  const offered = new Set<string>();
  return history.whatIf
    .toSorted((a, b) => b.share - a.share)
    .flatMap(({ id, what, share }): Change | [] => {
      const { policy } = [...COMPACTIONS, ...OTHER_POLICIES].find((each) => each.id === id) ?? {};
      const at = policy?.compactsAt && tuning.compactAt?.(setup, policy.compactsAt);
      const setting = at ? { set: () => at, givesUp: undefined } : tuning.history[id];
      const scope = setting?.set(setup)?.reach;
      if (!setting || !scope) return [];
      const [family = ''] = id.split('-');
      const pays = share >= LEAST_SIMULATED_SHARE && history.user.turns >= ENOUGH.turns && !offered.has(family);
      if (pays) offered.add(family);
      const effect = `${formatShare(Math.abs(share), 1)} ${share < 0 ? 'more' : 'less'}`;
      return {
        id,
        kind: 'tradeoff',
        rule: 'history-setting',
        message: what.charAt(0).toUpperCase() + what.slice(1),
        evidence: `simulated on ${sizeInWords(history.user)}: ${effect}`,
        givesUp: [GIVEN_UP[family], setting.givesUp].filter(Boolean).join(', and '),
        scope,
        policy,
        alternatives: family,
        onRequest: !pays,
        edits: (changed) => [setting.set(changed) ?? []].flat(),
      };
    });
}

/** One read can fill a window up to this size. */
const SMALL_WINDOW = 66_000;

export function readBudgetChange({ setup, tuning, window }: TuneFacts): Change[] {
  const tokens = Math.round(Math.min(window ?? SMALL_WINDOW, SMALL_WINDOW) / 8000) * 1000 || 1000;
  const edits = tuning.readBudget?.(setup, thisTare(), tokens) ?? [];
  if (edits.length === 0) return [];
  return [
    {
      id: 'read-budget',
      kind: 'tradeoff',
      rule: 'history-setting',
      message: `Cut each read of a file to ${formatCount(tokens)} tokens, by a plugin`,
      evidence: window === undefined ? undefined : `one read can fill a window of ${formatCount(window)}`,
      givesUp: GIVEN_UP.cap,
      scope: 'user',
      onRequest: window === undefined || window > SMALL_WINDOW,
      edits: () => edits,
    },
  ];
}
