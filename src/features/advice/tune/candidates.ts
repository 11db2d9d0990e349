import { realpathSync } from 'node:fs';
import { formatCount } from '../../../core/amounts.ts';
import { builtEntry } from '../../../core/locations.ts';
import { shellWord } from '../../../core/text.ts';
import { formatShare } from '../../../render/terminal.ts';
import type { Counter } from '../../../tokens/counter.ts';
import { ENOUGH, sizeInWords } from '../../usage/enough-history.ts';
import type { Candidate } from './change.ts';
import { memoryChanges } from './memory-sections.ts';
import { LEAST_SAVING, type TuneFacts, unusedChanges } from './unused.ts';

/** A simulation is an upper bound, so a smaller saving may be none. */
const LEAST_SIMULATED_SHARE = 0.03;

export const GATEWAY_CHANGE: Candidate = {
  id: 'gateway',
  kind: 'safe',
  rule: 'defer-tools',
  message: "Put the servers behind tare's gateway",
  givesUp: 'one more turn to find a tool',
  scope: 'user',
  leastSaving: 1,
};

function toolSearchChange({ setup, tuning }: TuneFacts): Candidate[] {
  const { setBy, state } = setup.toolSearch;
  const on = setBy && state !== 'absent' ? tuning.toolSearchOn?.(setup) : undefined;
  if (!on || !setBy) return [];
  const { path, line, reason } = setBy;
  return [
    {
      id: 'tool-search',
      kind: on.givesUp ? 'tradeoff' : 'safe',
      rule: 'tool-search-off',
      path,
      line,
      message: 'Switch tool search back on',
      evidence: reason,
      givesUp: on.givesUp ?? 'one more turn to find a tool',
      scope: on.reach,
      leastSaving: LEAST_SAVING,
      edits: () => [on],
    },
  ];
}

const GIVEN_UP: Record<string, string> = {
  compact: 'detail that a summary leaves out, sooner',
  cap: 'seeing a long result whole at once',
  cache: 'the better price under the other pace of work',
};

/** Of the policies that set one thing, such as when to compact, the best is offered, and another where it is named. */
function historyChanges({ setup, tuning, history }: TuneFacts): Candidate[] {
  const offered = new Set<string>();
  return history.whatIf
    .toSorted((a, b) => b.share - a.share)
    .flatMap(({ id, what, share, dollars }): Candidate | [] => {
      const setting = tuning.history[id];
      if (!setting) return [];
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
        scope: setting.set(setup).reach,
        dollars,
        onRequest: !pays,
        edits: (changed) => [setting.set(changed)],
      };
    });
}

const thisTare = () => [process.execPath, realpathSync(builtEntry('tare'))];

/** One read can fill a window up to this size. */
const SMALL_WINDOW = 66_000;

function readBudgetChange({ setup, tuning, window }: TuneFacts): Candidate[] {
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

function statusLineChange({ setup, tuning }: TuneFacts): Candidate[] {
  const words = [...thisTare(), 'statusline'];
  const line = tuning.statusLine?.(setup, words.map((word) => shellWord(word, setup.site.platform)).join(' '));
  if (!line) return [];
  const message = "Show the context's size and the next turn's price in the status line";
  return [{ id: 'statusline', kind: 'tradeoff', rule: 'status-line', message, scope: line.reach, edits: () => [line] }];
}

/** In the order in which they are priced: the host's own switches, then the gateway for what they leave. */
export const candidatesFor = (facts: TuneFacts, counter: Counter): Candidate[] => [
  ...toolSearchChange(facts),
  ...unusedChanges(facts),
  GATEWAY_CHANGE,
  ...memoryChanges(facts, counter),
  ...historyChanges(facts),
  ...readBudgetChange(facts),
  ...statusLineChange(facts),
];
