// Settings that act on a conversation's history. The plan replays each, and takes the best of a set where it pays.

import { formatCount } from '../../../core/amounts.ts';
import { hostNamed } from '../../../hosts/registry.ts';
import type { HostSetup } from '../../../hosts/setup.ts';
import { SMALL_WINDOW } from '../../setup/small-window.ts';
import { COMPACTIONS, OTHER_POLICIES } from '../../usage/what-if.ts';
import { type Change, type TuneFacts, thisTare } from '../change.ts';

const GIVEN_UP: Record<string, string> = {
  compact: 'detail that a summary leaves out, sooner',
  cap: 'seeing a long result whole at once',
  cache: 'the better price under the other pace of work',
};

export function historyChanges({ setup, tuning }: TuneFacts): Change[] {
  const today = hostNamed(setup.host).historyHabits?.(setup).compactsAt ?? Number.POSITIVE_INFINITY;
  return [...COMPACTIONS, ...OTHER_POLICIES].flatMap(({ id, what, policy }): Change | [] => {
    const { compactsAt } = policy;
    const setting =
      compactsAt === undefined
        ? tuning.history[id]
        : { set: (changed: HostSetup) => tuning.compactAt?.(changed, compactsAt), givesUp: undefined };
    const scope = setting?.set(setup)?.reach;
    if (!setting || !scope) return [];
    const [family = ''] = id.split('-');
    const isLaterThanToday = compactsAt !== undefined && compactsAt >= today;
    return {
      id,
      kind: 'tradeoff',
      message: what.charAt(0).toUpperCase() + what.slice(1),
      givesUp: [GIVEN_UP[family], setting.givesUp].filter(Boolean).join(', and '),
      scope,
      policy,
      alternatives: family,
      edits: (changed) => (isLaterThanToday ? [] : [setting.set(changed) ?? []].flat()),
    };
  });
}

export function readBudgetChange({ setup, tuning, window }: TuneFacts): Change[] {
  const tokens = Math.round(Math.min(window ?? SMALL_WINDOW, SMALL_WINDOW) / 8000) * 1000 || 1000;
  const edits = tuning.readBudget?.(setup, thisTare(), tokens) ?? [];
  if (edits.length === 0) return [];
  return [
    {
      id: 'read-budget',
      kind: 'tradeoff',
      message: `Cut each read of a file to ${formatCount(tokens)} tokens, by a plugin`,
      evidence: window === undefined ? undefined : `one read can fill a window of ${formatCount(window)}`,
      givesUp: GIVEN_UP.cap,
      scope: 'user',
      onRequest: window === undefined || window > SMALL_WINDOW,
      edits: () => edits,
    },
  ];
}
