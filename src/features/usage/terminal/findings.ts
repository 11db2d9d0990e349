// The sentences that say where the money went, and what to do about it.
import { formatCount } from '../../../core/amounts.ts';

import type { Figure, TableData } from '../../../render/table-data.ts';
import { formatDollars, formatShare, plural } from '../../../render/terminal.ts';
import { causeOfPart } from '../causes.ts';
import { goesByDollars } from '../tally.ts';
import {
  type Amounts,
  type CauseId,
  type DearSubject,
  MISS_CAUSES,
  type MissCause,
  PARTS,
  type Share,
  type Usage,
} from '../usage.ts';
import { count, isPartlyPriced } from './wording.ts';

export const CAUSE_NAMES: Record<CauseId, string> = {
  'fixed-load': 'fixed load',
  results: "results of the host's own tools",
  'mcp-results': 'results of MCP tools',
  'tool-inputs': 'tool inputs',
  text: "the model's text",
  thinking: 'thinking',
  user: 'your prompts and skills',
  summary: 'summaries',
  other: 'other, such as reminders',
  output: 'output, as it is written',
  'cache-misses': 'cache misses',
  subagents: 'subagents',
  polling: 'turns that only polled',
};

export const MISS_NAMES: Record<MissCause, string> = {
  idle: 'after a pause',
  model: 'after a change of model',
  history: 'after history was cut',
  unknown: 'of unknown cause',
};

/** Past this size, a window costs more to carry than to summarise. */
const LARGE_WINDOW = 200_000;

type Priced = Pick<Share, 'cost' | 'weighted'>;
/** What a share is taken of. */
export type Whole = Priced & Pick<Amounts, 'unpricedWeight'>;

const sizeIn = (whole: Whole, part: Priced) => (goesByDollars(whole) ? part.cost : part.weighted);
export const shareOf = (whole: Whole, part: Priced): Figure => ({
  value: sizeIn(whole, part),
  text: formatShare(sizeIn(whole, part), sizeIn(whole, whole)),
});

/** Dollars that leave a model out say so. */
export function dollarsOf(whole: Whole, value: number): Figure {
  if (!isPartlyPriced(whole)) return { value, text: formatDollars(value) };
  return { value, text: value === 0 ? 'unpriced' : `${formatDollars(value)}+` };
}

export const amountText = (whole: Whole, part: Priced): string =>
  part.cost === 0 ? shareOf(whole, part).text : `${shareOf(whole, part).text} (${dollarsOf(whole, part.cost).text})`;

function missSentence({ totals, cacheMisses }: Usage): string {
  const [cause = 'unknown'] = MISS_CAUSES.toSorted(
    (a, b) => cacheMisses.causes[b].weighted - cacheMisses.causes[a].weighted,
  );
  const causes = MISS_CAUSES.filter((each) => cacheMisses.causes[each].count > 0).map((each) => {
    const { count, cost } = cacheMisses.causes[each];
    return `${formatCount(count)} ${MISS_NAMES[each]}${cost > 0 ? `, ${formatDollars(cost)}` : ''}`;
  });
  const advice = {
    idle: 'Compact or start anew before a break, or see `tare usage --what-if` on a longer cache.',
    model: 'Change the model at the start of a conversation, not within it.',
    history: '`tare explain` shows where they fell.',
    unknown: '`tare explain` shows where they fell.',
  };
  return `Cache misses took ${amountText(totals, cacheMisses)}: ${causes.join('; ')}. ${advice[cause]}`;
}

function resultsSentence({ totals, dearest, whatIf }: Usage, results: Priced): string {
  const [first] = [...dearest.files, ...dearest.commands].sort((a, b) => sizeIn(totals, b) - sizeIn(totals, a));
  const times = Math.round(totals.resentTokens / totals.resultTokens);
  const again = totals.resultTokens > 0 && times > 1 ? `, since each is sent again ${times} times` : '';
  const named = first ? ` The dearest ${first.kind} is ${first.name}, at ${amountText(totals, first)}.` : '';
  const next = whatIf ? '' : ' `tare usage --what-if` prices a cap.';
  return `Tool results took ${amountText(totals, results)}${again}.${named}${next}`;
}

/** The three largest things that a person can change, each with the next step. */
export function leadSentences(usage: Usage): string[] {
  const { totals, parts, cacheMisses, subagents, polling, output, tunable } = usage;
  if (totals.turns === 0) return [];
  const plus = (...shares: Priced[]) =>
    shares.reduce((a, b) => ({ cost: a.cost + b.cost, weighted: a.weighted + b.weighted }));
  const results = plus(parts.results, parts.mcpResults);
  const history = plus(...PARTS.filter((part) => part !== 'fixed').map((part) => parts[part]));
  const peak = `The context peaked at ${formatCount(totals.peak)} tokens, with ${plural(totals.compactions, 'compaction')}`;
  const offers: [Priced, string | false][] = [
    [
      history,
      totals.peak > LARGE_WINDOW &&
        `Sending history took ${amountText(totals, history)}. ${peak}. \`tare usage --what-if\` prices compacting sooner.`,
    ],
    [
      parts.fixed,
      `The fixed load of ${formatCount(parts.fixed.tokens / totals.turns)} tokens a turn took ${amountText(totals, parts.fixed)}. ${tunable.length > 0 ? '`tare tune` lowers it.' : '`tare audit --request FILE` shows what is in it.'}`,
    ],
    [results, resultsSentence(usage, results)],
    [cacheMisses, missSentence(usage)],
    [
      subagents,
      `Subagents took ${amountText(totals, subagents)} in ${plural(subagents.count, 'turn')}. A smaller model for them costs less.`,
    ],
    [
      polling,
      `Polling took ${amountText(totals, polling)}: ${plural(polling.count, 'turn')} only asked whether a command or a subagent was done. Ask in AGENTS.md for a long yield_time_ms, which returns when the command ends.`,
    ],
    [output, `Output took ${amountText(totals, output)}. A lower reasoning effort writes less.`],
  ];
  return offers
    .filter(([share, sentence]) => sentence && share.weighted > 0)
    .sort(([a], [b]) => sizeIn(totals, b) - sizeIn(totals, a))
    .slice(0, 3)
    .map(([, sentence]) => String(sentence));
}

/** What the table of parts does not show, since it cuts across them. */
export function acrossParts({ totals, cacheMisses, subagents, polling }: Usage): string {
  return [
    `Within these, ${plural(cacheMisses.count, 'cache miss', 'cache misses')} took ${amountText(totals, cacheMisses)}`,
    subagents.count > 0 ? `, and subagents ${amountText(totals, subagents)}` : '',
    polling.count > 0 ? `, and ${plural(polling.count, 'turn')} that only polled ${amountText(totals, polling)}` : '',
    `. The largest context was ${formatCount(totals.peak)} tokens; there ${totals.compactions === 1 ? 'was' : 'were'} ${plural(totals.compactions, 'compaction')}.`,
  ].join('');
}

/** Its rows add up to the headline. */
export function partsListing({ totals, parts, output }: Usage): TableData {
  const rows = [
    ...PARTS.map((part) => ({ id: causeOfPart(part), ...parts[part] })),
    { id: 'output' as const, ...output },
  ]
    .filter(({ tokens }) => tokens > 0)
    .sort((a, b) => sizeIn(totals, b) - sizeIn(totals, a))
    .map((row) => [CAUSE_NAMES[row.id], count(row.tokens), dollarsOf(totals, row.cost), shareOf(totals, row)]);
  return { head: ['paid for', 'tokens, all turns', 'cost', 'share'], rows };
}

export const missesListing = ({ totals, cacheMisses: { causes } }: Usage): TableData => ({
  head: ['cache misses', 'times', 'tokens', 'extra cost'],
  rows: MISS_CAUSES.filter((cause) => causes[cause].count > 0).map((cause) => [
    MISS_NAMES[cause],
    count(causes[cause].count),
    count(causes[cause].tokens),
    dollarsOf(totals, causes[cause].cost),
  ]),
});

export const dearestListing = ({ totals }: Usage, title: string, subjects: readonly DearSubject[]): TableData => ({
  head: [title, 'calls', 'result tokens', 'cost of sending them', 'share'],
  rows: subjects.map((row) => [
    row.name,
    count(row.calls),
    count(row.resultTokens),
    dollarsOf(totals, row.cost),
    shareOf(totals, row),
  ]),
});

export const WHAT_IF_NOTE =
  "A simulation of your own history. It pays for each broken cache, summary and extra turn, and takes the model to do the same work, so a saving is an upper bound. The rows overlap. The first sum is against today's settings, and the second against history as it was.";

export function cheaperModelNote({ tunable, totals, cheaperModels = [] }: Usage): string {
  const rows = cheaperModels
    .slice(0, 3)
    .map(
      ({ model, instead, saves }) =>
        `${model} at the price of ${instead} would be ${formatDollars(saves)} less (${formatShare(saves / totals.cost, 1)} of the bill)`,
    );
  if (rows.length === 0) return '';
  const how = tunable.length > 0 ? ': `tare tune --trial FILE` writes one' : '';
  return `Apart from these, and in no total: the same tokens of ${rows.join('; those of ')}. Only a trial can say whether the work still gets done${how}.`;
}

const isCompaction = ({ id }: { id: string }) => id.startsWith('compact-');

export function whatIfListing({ totals, whatIf = [] }: Usage): TableData {
  function money(value: number, weight: number): Figure {
    if (totals.cost === 0) return count(undefined);
    return weight === 0 ? { value, text: formatDollars(value) } : dollarsOf(totals, value);
  }
  return {
    head: ['if you were to', 'saves now', 'share', 'in the past', 'command'],
    rows: whatIf
      .toSorted((a, b) => Number(!a.command) - Number(!b.command) || b.share - a.share)
      .filter((row, _, rows) => !isCompaction(row) || row === rows.find(isCompaction))
      .map((row) => [
        row.what,
        money(row.savesNow, row.weightedNow),
        { value: row.share, text: formatShare(row.share, 1) },
        money(row.saves, row.weighted),
        row.command ?? 'none does this',
      ]),
  };
}
