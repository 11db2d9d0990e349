import type { Content } from '../../../render/html/markup.ts';
import { chart, note, sortable } from '../../../render/html/parts.ts';
import { concentrationText, spanText, verdictsListing, verdictsText } from '../terminal/wording.ts';
import { serverOf } from '../tool-ids.ts';
import type { HostUsage, Verdict } from '../usage.ts';

function tokensAgainstCalls(verdicts: readonly Verdict[]): Content {
  const series = ['keep', 'defer', 'drop'].map((name) => ({
    name,
    points: verdicts.flatMap(({ id, verdict, tokens, calls }) =>
      verdict === name && tokens ? { name: id, tokens, calls } : [],
    ),
  }));
  const title = 'Tokens against calls: dear and unused is bottom right';
  return (
    series.some(({ points }) => points.length > 0) &&
    chart(title, { kind: 'scatter', axis: 'tokens of the definition or skill', series })
  );
}

/** The bill joined to the calls, as a picture and as the table. */
export const verdictsContent = ({ span, concentration, verdicts }: Omit<HostUsage, 'host'>): Content => [
  note(
    [`${spanText(span)}.`, concentration && concentrationText(concentration), verdictsText(verdicts)]
      .filter(Boolean)
      .join(' '),
  ),
  tokensAgainstCalls(verdicts),
  sortable('Keep, defer or drop', verdictsListing(verdicts), {
    groups: verdicts.map(({ kind, id }) => (kind === 'skill' ? 'skills' : serverOf(id, []))),
  }),
];
