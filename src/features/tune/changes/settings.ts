// Single settings of a host: its tool search, those that act on a conversation's history, and the status line.
import { formatCount } from '../../../core/amounts.ts';
import { programLine } from '../../../core/text.ts';
import { hostNamed } from '../../../hosts/registry.ts';
import type { HistorySetting } from '../../../hosts/tuning.ts';
import { thisTare } from '../../setup/context.ts';
import { isSmall, SMALL_WINDOW } from '../../setup/small-window.ts';
import { COMPACTIONS, OTHER_POLICIES } from '../../usage/what-if.ts';
import { bySwitch, type Change, LEAST_SAVING, type TuneFacts } from '../change.ts';

const GIVEN_UP: Record<string, string> = {
  compact: 'detail that a summary leaves out, sooner',
  cap: 'seeing a long result whole at once',
  cache: 'the better price under the other pace of work',
};

export function toolSearchChange({ setup, tuning, window }: TuneFacts): Change[] {
  const { setBy, state } = setup.toolSearch;
  if (!setBy || state === 'absent') return [];
  return bySwitch(setup, tuning.toolSearchOn, {
    id: 'tool-search',
    kind: isSmall(window) ? 'tradeoff' : 'safe',
    path: setBy.path,
    line: setBy.line,
    message: 'Switch tool search back on',
    evidence: setBy.reason,
    givesUp: isSmall(window) ? 'listed tools, and a small model seldom searches' : 'one more turn to find a tool',
    policy: { searchesFirst: true },
    leastSaving: LEAST_SAVING.any,
  });
}

/** The plan replays each, and takes the best of a set where it pays. */
export function historyChanges({ setup, tuning }: TuneFacts): Change[] {
  const today = hostNamed(setup.host).historyHabits?.(setup).compactsAt ?? Number.POSITIVE_INFINITY;
  return [...COMPACTIONS, ...OTHER_POLICIES].flatMap(({ id, what, policy }) => {
    const { compactsAt } = policy;
    const setting: HistorySetting | undefined = compactsAt
      ? { set: (changed) => tuning.compactAt?.(changed, compactsAt) }
      : tuning.history[id];
    const [family = ''] = id.split('-');
    const isLaterThanToday = compactsAt !== undefined && compactsAt >= today;
    return bySwitch(setup, setting?.set, {
      id,
      message: what.charAt(0).toUpperCase() + what.slice(1),
      givesUp: [GIVEN_UP[family], setting?.givesUp].filter(Boolean).join(', and '),
      policy,
      alternatives: family,
      ...(isLaterThanToday && { edits: () => [] }),
    });
  });
}

export function readBudgetChange({ setup, tuning, window }: TuneFacts): Change[] {
  const tokens = Math.round(Math.min(window ?? SMALL_WINDOW, SMALL_WINDOW) / 8000) * 1000 || 1000;
  const edits = tuning.readBudget?.(setup, thisTare(), tokens) ?? [];
  const change: Change = {
    id: 'read-budget',
    kind: 'tradeoff',
    message: `Cut each read of a file to ${formatCount(tokens)} tokens, by a plugin`,
    evidence: window === undefined ? undefined : `one read can fill a window of ${formatCount(window)}`,
    givesUp: GIVEN_UP.cap,
    scope: 'user',
    onRequest: !isSmall(window),
    edits: () => edits,
  };
  return edits.length > 0 ? [change] : [];
}

export function statusLineChange({ setup, tuning }: TuneFacts): Change[] {
  const command = programLine([...thisTare(), 'statusline'], setup.site.platform);
  return bySwitch(setup, (changed) => tuning.statusLine?.(changed, command), {
    id: 'statusline',
    message: "Show the context's size and the next turn's price in the status line",
    evidence: 'it saves nothing by itself',
    givesUp: "the host's own hints in that line",
  });
}
