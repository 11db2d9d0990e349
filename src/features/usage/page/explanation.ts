import { page } from '../../../render/html/document.ts';
import type { Content } from '../../../render/html/markup.ts';
import { chart, columns, note, section, sentences, sortable } from '../../../render/html/parts.ts';
import { causeOfPart } from '../causes.ts';
import type { Explanation } from '../explain.ts';
import { causesListing, explanationHeadline, explanationSentences, ownTurns } from '../terminal/explanation.ts';
import { CAUSE_NAMES, MISS_NAMES } from '../terminal/findings.ts';
import { PARTS } from '../usage.ts';

const MOST_POINTS = 400;

/** The context over the turns. Of a long conversation it keeps every marked turn, and an even share of the others. */
function contextChart(explanation: Explanation): Content {
  const all = ownTurns(explanation);
  const step = Math.ceil(all.length / MOST_POINTS);
  const turns = all
    .map((turn, i) => ({ ...turn, number: i + 1 }))
    .filter(
      ({ miss, compacted }, i) => i % step === 0 || miss || compacted || all[i + 1]?.compacted || i === all.length - 1,
    );
  const series = PARTS.map((part, colour) => ({
    name: CAUSE_NAMES[causeOfPart(part)],
    colour,
    values: turns.map(({ parts, prompt }) => parts?.[part] ?? (part === 'other' ? prompt : 0)),
  })).filter(({ values }) => values.some(Boolean));
  // One point has no area.
  if (turns.length === 1)
    return chart('The context of its one turn', {
      kind: 'bars',
      labels: ['turn 1'],
      series,
      unit: 'tokens',
      stacked: true,
      horizontal: true,
    });
  const marks = turns.flatMap(({ miss, compacted }, index) => {
    if (compacted) return { index, sign: 'C', text: 'compaction' };
    return miss ? { index, sign: '!', text: `cache miss ${MISS_NAMES[miss.cause]}` } : [];
  });
  return chart('The context, turn by turn: ! is a cache miss, and C a compaction', {
    kind: 'area',
    steps: turns.map(({ number }) => number),
    axis: 'turn',
    unit: 'tokens',
    series,
    marks,
  });
}

export const explanationContent = (explanation: Explanation): Content => [
  explanation.label && note(explanation.label),
  contextChart(explanation),
  columns(sentences(explanationSentences(explanation)), sortable('Cost by cause', causesListing(explanation))),
];

export const explanationPage = (explanation: Explanation): string =>
  page(
    'tare explain',
    explanationHeadline(explanation),
    section('Where the money went', explanationContent(explanation)),
  );
