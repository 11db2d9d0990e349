import { formatCount } from '../../../core/amounts.ts';
import { page } from '../../../render/html/document.ts';
import { type Content, html } from '../../../render/html/markup.ts';
import { chart, columns, note, section, sentences, sortable, tiles } from '../../../render/html/parts.ts';
import { formatShare } from '../../../render/terminal.ts';
import { suggestionLines } from '../terminal/suggestion.ts';
import {
  formatDollars,
  gatewayListing,
  gatewayText,
  groupsListing,
  headline,
  insights,
  kindsListing,
  rowName,
  sourcesText,
  tokensOf,
} from '../terminal/wording.ts';
import type { Usage, UsageRow } from '../usage.ts';
import { verdictsContent } from './verdicts.ts';

const MOST_BARS = 15;
const MOST_DAYS = 90;
const MOST_ROWS = 5000;

function totalsContent(usage: Usage): Content {
  const { cost, unpriced, turns, calls, fixed } = usage.totals;
  return [
    tiles([
      turns > 0 && [cost === 0 && unpriced.length > 0 ? 'unpriced' : formatDollars(cost), 'at list prices'],
      turns > 0 && [formatCount(turns), 'turns'],
      [formatCount(calls), 'calls'],
      turns > 0 && [formatShare(fixed.tokens, tokensOf(usage.totals)), 'of tokens are fixed load'],
    ]),
    columns(sentences(insights(usage)), turns > 0 && sortable('Tokens and cost by kind', kindsListing(usage))),
  ];
}

/** In dollars where all is priced, else in tokens; a log alone has only calls. */
function groupBars({ by, groups, totals }: Usage): Content {
  const field = totals.unpriced.length === 0 ? 'cost' : 'tokens';
  const parts: Record<string, (row: UsageRow) => number> =
    totals.turns > 0
      ? { 'fixed load': (row) => row.fixed[field], "the task's own": (row) => row.own[field] }
      : { ok: (row) => row.ok, 'not ok': (row) => row.calls - row.ok };
  const size = (row: UsageRow) => Object.values(parts).reduce((sum, part) => sum + part(row), 0);
  const rows =
    by === 'day' ? groups.slice(-MOST_DAYS) : groups.toSorted((a, b) => size(b) - size(a)).slice(0, MOST_BARS);
  const unit = totals.turns === 0 ? 'calls' : field === 'cost' ? 'dollars' : 'tokens';
  const series = Object.entries(parts).map(([name, part]) => ({ name, values: rows.map(part) }));
  const labels = rows.map((row) => row.label ?? rowName(row));
  return chart(`${unit[0]?.toUpperCase()}${unit.slice(1)} by ${by}`, {
    kind: 'bars',
    labels,
    series,
    unit,
    stacked: true,
    horizontal: by !== 'day',
  });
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

/** Usage as one HTML file that works offline. */
export function usagePage(usage: Usage): string {
  const { by, groups, gateway, verdicts, suggestion } = usage;
  return page(
    'tare usage',
    usage.span ? headline(usage) : 'No usage was found.',
    usage.span && section('Totals', totalsContent(usage)),
    groups.length > 0 &&
      section(
        `By ${by}`,
        columns(groupBars(usage), resultsAgainstCalls(usage)),
        sortable(`Usage by ${by}`, groupsListing({ ...usage, groups: groups.slice(0, MOST_ROWS) })),
        groups.length > MOST_ROWS &&
          note(`The first ${formatCount(MOST_ROWS)} of ${formatCount(groups.length)}; --csv has them all.`),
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
