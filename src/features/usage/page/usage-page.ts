import { formatCount, sumBy } from '../../../core/amounts.ts';
import { groupBy } from '../../../core/group-by.ts';
import { page } from '../../../render/html/document.ts';
import { type Content, html } from '../../../render/html/markup.ts';
import { chart, columns, note, opened, section, sentences, sortable, tiles } from '../../../render/html/parts.ts';
import type { TableData } from '../../../render/table-data.ts';
import { formatDollars, formatShare } from '../../../render/terminal.ts';
import { periodOf } from '../accounts.ts';
import { type Explanation, explanationOf } from '../explain.ts';
import type { ShownUsage } from '../group-rows.ts';
import { MOST_ROWS } from '../group-rows.ts';
import type { TurnDetail } from '../observed.ts';
import { averagePrice } from '../tally.ts';
import { explanationHeadline } from '../terminal/explanation.ts';
import {
  acrossParts,
  cheaperModelNote,
  dearestListing,
  dollarsOf,
  leadSentences,
  missesListing,
  partsListing,
  WHAT_IF_NOTE,
  whatIfListing,
} from '../terminal/findings.ts';
import {
  freshStartText,
  limitSentences,
  limitsListing,
  proofListing,
  proofSentences,
  provedChanges,
} from '../terminal/proof.ts';
import { suggestionLines } from '../terminal/suggestion.ts';
import {
  count,
  dearestFirst,
  gatewayListing,
  gatewayText,
  groupsListing,
  headline,
  isByTime,
  kindsListing,
  rowName,
  sourcesText,
  tokensOf,
  unpricedText,
} from '../terminal/wording.ts';
import { serverOf } from '../tool-ids.ts';
import type { Usage, UsageRow } from '../usage.ts';
import { explanationContent } from './explanation.ts';
import { verdictsContent } from './verdicts.ts';

const MOST_BARS = 15;
const MOST_IDLE_PERIODS = 1000;
/** Each adds up to 20 KB to the page. */
const MOST_EXPLAINED = 200;

const tableIfAny = (name: string, listing: TableData): Content => listing.rows.length > 0 && sortable(name, listing);

function totalsContent(usage: Usage): Content {
  const { cost, turns, calls, fixed } = usage.totals;
  return [
    tiles([
      turns > 0 && [dollarsOf(usage.totals, cost).text, 'at list prices'],
      turns > 0 && [formatCount(turns), 'turns'],
      [formatCount(calls), 'calls'],
      turns > 0 && [formatShare(fixed.tokens, tokensOf(usage.totals)), 'of tokens are fixed load'],
    ]),
    sentences([...leadSentences(usage), ...unpricedText(usage.totals)]),
  ];
}

const moneyContent = (usage: Usage): Content => [
  columns(sortable('Cost by part', partsListing(usage)), sortable('Tokens and cost by kind', kindsListing(usage))),
  note(acrossParts(usage)),
  tableIfAny('Cache misses', missesListing(usage)),
  tableIfAny('The dearest files', dearestListing(usage, 'dearest files', usage.dearest.files)),
  tableIfAny('The dearest commands', dearestListing(usage, 'dearest commands', usage.dearest.commands)),
];

/** Every period of the history, those with no row too. A stray date would make too many, and then they are left out. */
function calendarOf({ by, groups, span }: Usage): { label: string; row?: UsageRow }[] {
  const rows = new Map(groups.map((row) => [row.id, row]));
  const labels = new Set<string>();
  const [day, first] = [new Date(span?.to ?? 0), periodOf(by, Date.parse(span?.from ?? '')) ?? ''];
  for (day.setHours(12); !labels.has(first); day.setDate(day.getDate() - 1)) {
    if (labels.size > groups.length + MOST_IDLE_PERIODS) return groups.map((row) => ({ label: row.id, row }));
    labels.add(periodOf(by, day.getTime()) ?? '');
  }
  return [...labels].reverse().map((label) => ({ label, row: rows.get(label) }));
}

/** Dollars wherever any turn has a price. The unpriced part is drawn at the average price of the rest, and marked. */
function seriesOf({ totals }: Usage): { unit: string; parts: Record<string, (row: UsageRow) => number> } {
  if (totals.turns === 0)
    return { unit: 'calls', parts: { ok: (row) => row.ok, 'not ok': (row) => row.calls - row.ok } };
  if (totals.cost === 0) {
    return {
      unit: 'tokens',
      parts: { 'fixed load': (row) => row.fixed.tokens, "the task's own": (row) => row.own.tokens },
    };
  }
  const average = averagePrice(totals);
  const unpriced = { 'unpriced, drawn at the average price': (row: UsageRow) => row.unpricedWeight * average };
  const priced = { 'fixed load': (row: UsageRow) => row.fixed.cost, "the task's own": (row: UsageRow) => row.own.cost };
  return { unit: 'dollars', parts: totals.unpriced.length > 0 ? { ...priced, ...unpriced } : priced };
}

function groupBars(usage: Usage): Content {
  const { by, groups } = usage;
  const { unit, parts } = seriesOf(usage);
  const size = (row: UsageRow) => sumBy(Object.values(parts), (part) => part(row));
  const largest = groups.toSorted((a, b) => size(b) - size(a)).slice(0, MOST_BARS);
  const bars = isByTime(by) ? calendarOf(usage) : largest.map((row) => ({ label: row.label ?? rowName(row), row }));
  const which = isByTime(by)
    ? `: the most on ${largest[0]?.id}`
    : groups.length > MOST_BARS
      ? `: the largest ${MOST_BARS}`
      : '';
  return chart(`${unit[0]?.toUpperCase()}${unit.slice(1)} by ${by}${which}`, {
    kind: 'bars',
    labels: bars.map(({ label }) => label),
    series: Object.entries(parts).map(([name, part]) => ({
      name,
      values: bars.map(({ row }) => (row ? part(row) : 0)),
    })),
    unit,
    stacked: true,
    horizontal: !isByTime(by),
  });
}

/** How many of the dearest tasks or conversations a page explains. */
export const mostExplained = (by: Usage['by']): number =>
  by === 'task' || by === 'session' ? MOST_EXPLAINED : MOST_BARS;

/** The dearest tasks, or under `--by session` conversations, by the ids of their rows. */
function explained({ by, totals }: Usage, details: readonly TurnDetail[]): Map<string, Explanation> {
  const average = averagePrice(totals);
  const weight = (turns: TurnDetail[]) => sumBy(turns, ({ priced }) => priced.weighted * (priced.unit || average));
  const groups = groupBy(details, ({ session, task }) => (by === 'session' ? session : `${session}#${task}`));
  return new Map(
    [...groups]
      .map(([id, turns]) => ({ id, turns, weight: weight(turns) }))
      .sort((a, b) => b.weight - a.weight)
      .slice(0, mostExplained(by))
      .map(({ id, turns }) => [id, explanationOf(turns, by === 'session' ? undefined : turns[0]?.task)]),
  );
}

function tasksListing({ totals }: Usage, explanations: ReadonlyMap<string, Explanation>): TableData {
  const shown = [...explanations].map(([id, each]) => [
    rowName({ id, label: each.label }),
    count(each.turns.length),
    count(each.peak),
    dollarsOf(each, each.cost),
  ]);
  const rest = totals.cost - sumBy(explanations.values(), ({ cost }) => cost);
  const last = ['the rest', count(undefined), count(undefined), { value: rest, text: formatDollars(rest) }];
  return { head: ['task', 'turns', 'peak tokens', 'cost'], rows: rest >= 0.000_05 ? [...shown, last] : shown };
}

function resultsAgainstCalls({ tools }: Usage): Content {
  const points = tools.flatMap(({ id, calls, resultTokens }) =>
    resultTokens > 0 ? { name: id, calls, tokens: Math.ceil(resultTokens / calls) } : [],
  );
  return (
    points.length > 0 &&
    chart('Result tokens against calls', {
      kind: 'scatter',
      axis: 'tokens of one result, on average',
      series: [{ name: 'tools', points }],
    })
  );
}

function diffLine(line: string): Content {
  if (line.startsWith('+')) return html`<ins>${line}</ins>\n`;
  return line.startsWith('-') ? html`<del>${line}</del>\n` : html`${line}\n`;
}

/** Usage as one HTML file that works offline. `details` hold the turns of its dearest tasks, which it explains. */
export function usagePage(usage: ShownUsage, details: readonly TurnDetail[] = []): string {
  const { by, groups, gateway, verdicts, suggestion, totals } = usage;
  const rows = groups.length + (usage.groupsLeftOut ?? 0);
  const shown = dearestFirst(usage).slice(0, MOST_ROWS);
  const explanations = explained(usage, details);
  const anchors = new Map([...explanations.keys()].map((id, i) => [id, `explain-${i + 1}`]));
  const hasOwnRows = by === 'task' || by === 'session';
  return page(
    'tare usage',
    usage.span ? headline(usage) : 'No usage was found.',
    usage.span && section('Totals', totalsContent(usage)),
    usage.limits.length > 0 &&
      section(
        "The subscription's limits",
        sortable('Limits', limitsListing(usage.limits)),
        sentences(limitSentences(usage.limits)),
      ),
    usage.freshStarts && section('Fresh starts', sentences([freshStartText(usage.freshStarts)])),
    usage.tuned &&
      section(
        'Promised, and what came',
        usage.tuned.map((outcome) => [
          sortable(`The tune of ${outcome.host} at ${outcome.at}`, proofListing(outcome, provedChanges(outcome))),
          sentences(proofSentences(outcome)),
        ]),
      ),
    totals.turns > 0 && section('Where the money went', moneyContent(usage)),
    usage.whatIf &&
      section(
        'What if',
        sentences([WHAT_IF_NOTE]),
        sortable('What if', whatIfListing(usage)),
        sentences([cheaperModelNote(usage)].filter(Boolean)),
      ),
    groups.length > 0 &&
      section(
        `By ${by}`,
        columns(groupBars(usage), resultsAgainstCalls(usage)),
        sortable(`Usage by ${by}`, groupsListing(usage, shown), {
          anchors: shown.map(({ id }) => (hasOwnRows ? anchors.get(id) : undefined)),
          groups: by === 'tool' ? shown.map(({ id }) => serverOf(id, [])) : [],
        }),
        hasOwnRows &&
          groups.length > MOST_EXPLAINED &&
          note(`The dearest ${MOST_EXPLAINED} open here; tare explain ID opens any.`),
        rows > MOST_ROWS && note(`The first ${formatCount(MOST_ROWS)} of ${formatCount(rows)}; --csv has them all.`),
      ),
    !hasOwnRows &&
      explanations.size > 0 &&
      section(
        'The dearest tasks',
        sortable('The dearest tasks', tasksListing(usage, explanations), { anchors: [...anchors.values()] }),
      ),
    [...explanations].map(([id, each]) =>
      opened(anchors.get(id) ?? '', explanationHeadline(each), explanationContent(each)),
    ),
    verdicts !== undefined &&
      verdicts.length > 0 &&
      section('Keep, defer or drop', verdictsContent({ ...usage, verdicts })),
    gateway &&
      section(
        'The gateway',
        columns(sentences(gatewayText(gateway)), sortable("The gateway's saving", gatewayListing(gateway))),
      ),
    suggestion &&
      section(
        'Suggested changes',
        html`<pre class="scroll" tabindex="0">${suggestionLines(usage).join('\n').split('\n').map(diffLine)}</pre>`,
      ),
    note(sourcesText(usage)),
  );
}
