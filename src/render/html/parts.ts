import type { TableCell, TableData } from '../table-data.ts';
import { plural } from '../terminal.ts';
import type { Bars, ChartSpec } from './chart-spec.ts';
import { type Content, html, type Markup } from './markup.ts';

const VERDICTS = ['keep', 'defer', 'drop'];
/** More rows than this do not fit without scrolling. */
const ROWS_IN_VIEW = 14;

export const section = (title: string, ...content: Content[]): Markup =>
  html`<section><h2>${title}</h2>${content}</section>\n`;

/** A section that shows only while a row's link has led to it. Its own link, Escape and Back lead to that row again. */
export const opened = (anchor: string, title: string, content: Content): Markup =>
  html`<section class="opened" id="${anchor}" tabindex="-1"><a class="back" href="#to-${anchor}">Back to the table</a><h2>${title}</h2>${content}</section>\n`;

export const columns = (...content: Content[]): Markup => html`<div class="columns">${content}</div>`;

export const list = (items: readonly Content[]): Content =>
  items.length > 0 && html`<ul>${items.map((item) => html`<li>${item}</li>`)}</ul>`;

const prose = (text: string): Content => (/[/\\]/.test(text) ? breakable(text) : text);

const withCommands = (text: string): Content =>
  text.split(/`(tare [^`]*|prices|keep)`/).map((part, i) => (i % 2 === 1 ? html`<code>${part}</code>` : prose(part)));

export const sentences = (texts: readonly string[]): Content => list(texts.map(withCommands));

export const note = (text: string): Markup => html`<p class="note">${text}</p>`;

export const folded = (summary: string, content: Content, open = false): Markup =>
  html`<details${open && html` open`}><summary>${summary}</summary>${content}</details>`;

/** A row of headline figures, each with what it is. */
export const tiles = (figures: readonly ([value: string, what: string] | false)[]): Markup =>
  html`<dl class="tiles">${figures.map((tile) => tile && html`<div><dt>${tile[1]}</dt><dd>${tile[0]}</dd></div>`)}</dl>`;

/** A path or an id breaks after its separators, and not within a word. */
const breakable = (text: string): Content =>
  text.length > 24
    ? { markup: html`${text}`.markup.replace(/[/\\]/.test(text) ? /[/\\](?=.)/g : /[._](?=\w)/g, '$&<wbr>') }
    : text;

function cell(entry: TableCell, column: string | undefined): Markup {
  if (typeof entry === 'object') return html`<td class="figure" data-value="${entry.value}">${entry.text}</td>`;
  if (column === 'command' && entry.startsWith('tare ')) return html`<td><code>${entry}</code></td>`;
  return column === 'verdict' && VERDICTS.includes(entry)
    ? html`<td><span class="${entry}">${entry}</span></td>`
    : html`<td>${breakable(entry)}</td>`;
}

/** One entry for each row. */
interface RowExtras {
  /** The section that it opens. */
  anchors?: readonly (string | undefined)[];
  /** Its server or part, which a reader can choose. */
  groups?: readonly string[];
}

/** Each heading is a button that sorts by its column. A long table has a filter too. */
export function sortable(
  name: string,
  { head, rows }: TableData,
  { anchors = [], groups = [] }: RowExtras = {},
): Markup {
  const headings = head.map(
    (title, i) =>
      html`<th scope="col"${typeof rows[0]?.[i] === 'object' && html` class="figure"`}><button type="button">${title}</button></th>`,
  );
  const body = rows.map((row, r) => {
    const cells = row.map((entry, i) =>
      i === 0 && anchors[r] && typeof entry === 'string'
        ? html`<td><a id="to-${anchors[r]}" href="#${anchors[r]}">${entry}</a></td>`
        : cell(entry, head[i]),
    );
    return html`<tr${groups[r] !== undefined && html` data-group="${groups[r]}"`}>${cells}</tr>\n`;
  });
  const options = [...new Set(groups)].sort().map((group) => html`<option value="${group}">${group}</option>`);
  const choice =
    options.length > 1 &&
    html`<select aria-label="Server or part: ${name}"><option value="">All</option>${options}</select>`;
  const filter =
    rows.length > ROWS_IN_VIEW &&
    html`<p class="filter"><input type="search" placeholder="Filter" aria-label="Filter: ${name}">${choice}<span role="status">${plural(rows.length, 'row')}</span></p>`;
  return html`<div>${filter}<div class="scroll${filter && ' long'}" role="region" tabindex="0" aria-label="${name}"><table><thead><tr>${headings}</tr></thead><tbody>${body}</tbody></table></div></div>`;
}

const barsHeight = ({ horizontal, labels, series, stacked }: Bars) =>
  horizontal ? (labels.length === 1 ? 130 : 70) + labels.length * Math.max(24, stacked ? 0 : 12 * series.length) : 260;

/** A table must hold the same figures, for those who cannot see the picture. */
export function chart(title: string, spec: ChartSpec): Markup {
  const height = spec.kind === 'bars' ? barsHeight(spec) : spec.kind === 'treemap' ? 420 : 360;
  return html`<figure><figcaption>${title}</figcaption><div class="frame" style="height:${height}px"><canvas role="img" tabindex="0" aria-label="${title}. The arrow keys step through it." data-chart="${JSON.stringify(spec)}"></canvas></div><output class="unseen" aria-live="polite"></output></figure>`;
}
