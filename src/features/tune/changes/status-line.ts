import { programLine } from '../../../core/text.ts';
import { type Change, type TuneFacts, thisTare } from '../change.ts';

export function statusLineChange({ setup, tuning }: TuneFacts): Change[] {
  const words = [...thisTare(), 'statusline'];
  const line = tuning.statusLine?.(setup, programLine(words, setup.site.platform));
  if (!line) return [];
  const message = "Show the context's size and the next turn's price in the status line";
  const evidence = 'it saves nothing by itself';
  const givesUp = "the host's own hints in that line";
  return [
    {
      id: 'statusline',
      kind: 'tradeoff',
      message,
      evidence,
      givesUp,
      scope: line.reach,
      edits: () => [line],
    },
  ];
}
