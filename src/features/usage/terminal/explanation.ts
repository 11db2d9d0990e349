import { formatCount, sumBy } from '../../../core/amounts.ts';
import { paragraphs, wrap } from '../../../render/layout.ts';
import type { TableData } from '../../../render/table-data.ts';
import { formatDollars, plural } from '../../../render/terminal.ts';
import { dayOf } from '../accounts.ts';
import type { ExplainedTurn, Explanation } from '../explain.ts';
import { amountText, CAUSE_NAMES, dollarsOf, MISS_NAMES, shareOf } from './findings.ts';
import { type Layout, listingLines } from './terminal.ts';
import { unpricedText } from './wording.ts';

const CHART_ROWS = 8;
const EIGHTHS = ' ▁▂▃▄▅▆▇█';
const MISSES_NAMED = 3;

/** The turns of the conversation itself; of its subagents where it has no others. */
export function ownTurns({ turns }: Explanation): ExplainedTurn[] {
  const own = turns.filter(({ subagent, parts }) => !subagent && parts);
  return own.length > 0 ? own : turns;
}

export function explanationHeadline(explanation: Explanation): string {
  const { session, task, cost, unpriced, turns } = explanation;
  const price = cost === 0 && unpriced.length > 0 ? 'has no known price' : `cost ${dollarsOf(explanation, cost).text}`;
  const day = turns[0] ? `, from ${dayOf(Date.parse(turns[0].ts))}` : '';
  return `${session}${task === undefined ? '' : `#${task}`} ${price}, in ${plural(turns.length, 'turn')}${day}.`;
}

function pauseText(ms: number): string {
  const minutes = Math.round(ms / 60_000);
  return minutes < 120 ? plural(minutes, 'minute') : plural(Math.round(minutes / 60), 'hour');
}

const missesOf = (turns: readonly ExplainedTurn[]) => turns.flatMap(({ miss }) => miss ?? []);
const costOf = (misses: readonly { cost: number }[]) => sumBy(misses, ({ cost }) => cost);

/** The figures of its row in `tare usage`, which hold its subagents, and then how much of them is the subagents'. */
function wholeSentences(explanation: Explanation): string[] {
  const { turns, peak } = explanation;
  const [misses, theirs] = [missesOf(turns), turns.filter(({ subagent }) => subagent)];
  const extra = (some: typeof misses) =>
    `${plural(some.length, 'cache miss', 'cache misses')}${costOf(some) > 0 ? ` for ${dollarsOf(explanation, costOf(some)).text}` : ''}`;
  const whole = `Its ${plural(turns.length, 'turn')} had a peak of ${formatCount(peak)} tokens, and ${extra(misses)}.`;
  if (theirs.length === 0 || theirs.length === turns.length) return [whole];
  return [
    `${whole} Subagents had ${formatCount(theirs.length)} of those turns and ${extra(missesOf(theirs))}; the chart and what follows are of the conversation's own.`,
  ];
}

export function explanationSentences(explanation: Explanation): string[] {
  const turns = ownTurns(explanation);
  const [first] = explanation.causes.toSorted((a, b) => shareOf(explanation, b).value - shareOf(explanation, a).value);
  const peak = turns.reduce((most, { prompt }) => Math.max(most, prompt), 0);
  const compactions = turns.filter(({ compacted }) => compacted).length;
  const misses = turns
    .flatMap(({ miss }, i) => (miss ? { ...miss, turn: i + 1 } : []))
    .sort((a, b) => b.cost - a.cost || b.tokens - a.tokens);
  const results = explanation.results.filter(({ tokens }) => tokens > 0).slice(0, 3);
  return [
    ...wholeSentences(explanation),
    `The context began at ${formatCount(turns[0]?.prompt ?? 0)} tokens${peak < explanation.peak ? ` and reached ${formatCount(peak)}` : ''}, with ${plural(compactions, 'compaction')}.`,
    ...(first ? [`The largest cause is ${CAUSE_NAMES[first.id]}: ${amountText(explanation, first)}.`] : []),
    ...misses.slice(0, MISSES_NAMED).map(({ turn, cause, tokens, cost, pauseMs }) => {
      const why = cause === 'idle' ? `after a pause of ${pauseText(pauseMs)}` : MISS_NAMES[cause];
      return `Turn ${turn} had a cache miss ${why}: ${formatCount(tokens)} tokens${cost > 0 ? `, ${formatDollars(cost)} extra` : ''}.`;
    }),
    ...(results.length > 0
      ? [
          `The largest results: ${results.map(({ tool, subject, tokens }) => `${subject ?? tool} (${formatCount(tokens)} tokens)`).join(', ')}.`,
        ]
      : []),
    ...unpricedText(explanation),
  ];
}

export function causesListing(explanation: Explanation): TableData {
  const rows = explanation.causes
    .filter(({ weighted }) => weighted !== 0)
    .sort((a, b) => shareOf(explanation, b).value - shareOf(explanation, a).value)
    .map((cause) => [CAUSE_NAMES[cause.id], dollarsOf(explanation, cause.cost), shareOf(explanation, cause)]);
  return { head: ['cause', 'cost', 'share'], rows };
}

/** The context's size, a column for each turn or for the largest of several, with marks under it. */
function chartLines(turns: readonly ExplainedTurn[], { paint, columns = 100 }: Layout): string[] {
  const peak = turns.reduce((most, { prompt }) => Math.max(most, prompt), 1);
  const top = formatCount(peak);
  const width = Math.min(turns.length, columns - top.length - 4);
  const startOf = (column: number) => Math.floor((column * turns.length) / width);
  const groups = Array.from({ length: width }, (_, column) => turns.slice(startOf(column), startOf(column + 1)));
  const heights = groups.map((group) =>
    Math.ceil((CHART_ROWS * 8 * Math.max(...group.map(({ prompt }) => prompt))) / peak),
  );
  const rows = Array.from({ length: CHART_ROWS }, (_, row) => {
    const floor = (CHART_ROWS - 1 - row) * 8;
    const label = row === 0 ? top : row === CHART_ROWS - 1 ? '0' : '';
    const bars = heights.map((height) => EIGHTHS[Math.max(0, Math.min(8, height - floor))]).join('');
    return `  ${label.padStart(top.length)} │${bars}`.trimEnd();
  });
  const marks = groups.map((group) =>
    group.some(({ compacted }) => compacted) ? 'C' : group.some(({ miss }) => miss) ? '!' : '─',
  );
  const margin = ' '.repeat(top.length + 3);
  return [
    ...rows,
    `${margin}└${marks.join('')}`,
    paint('dim', `${margin} tokens in turns 1 to ${formatCount(turns.length)}; ! a cache miss, C a compaction`),
  ];
}

export function explanationLines(explanation: Explanation, layout: Layout): string[] {
  const say = (text: string) => wrap(text, { columns: layout.columns ?? 100 });
  return paragraphs(
    [
      ...say(explanationHeadline(explanation)).map((line) => layout.paint('bold', line)),
      ...say(explanation.label).map((line) => layout.paint('dim', line)),
    ],
    chartLines(ownTurns(explanation), layout),
    explanationSentences(explanation).flatMap(say),
    listingLines(causesListing(explanation), layout),
  );
}
