import { type Change, LEAST_SAVING, type TuneFacts } from '../change.ts';

export function toolSearchChange({ setup, tuning }: TuneFacts): Change[] {
  const { setBy, state } = setup.toolSearch;
  const on = setBy && state !== 'absent' ? tuning.toolSearchOn?.(setup) : undefined;
  if (!on || !setBy) return [];
  const { path, line, reason } = setBy;
  return [
    {
      id: 'tool-search',
      kind: on.givesUp ? 'tradeoff' : 'safe',
      path,
      line,
      message: 'Switch tool search back on',
      evidence: reason,
      givesUp: on.givesUp ?? 'one more turn to find a tool',
      scope: on.reach,
      addsSearch: true,
      leastSaving: LEAST_SAVING,
      edits: () => [on],
    },
  ];
}
