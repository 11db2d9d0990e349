import { formatCount } from '../../core/amounts.ts';
import { page } from '../../render/html/document.ts';
import { type Content, html } from '../../render/html/markup.ts';
import { chart, folded, note, section, sentences, sortable, tiles } from '../../render/html/parts.ts';
import type { TableData } from '../../render/table-data.ts';
import { formatDollars, formatShare, plural } from '../../render/terminal.ts';
import type { Bill, BillFinding, HostBill } from '../audit/bill.ts';
import { verdictsContent } from '../usage/page/verdicts.ts';
import { count } from '../usage/terminal/wording.ts';
import type { HostUsage } from '../usage/usage.ts';
import { partOf, treemapOf } from './treemap.ts';

export interface SkillSections {
  name: string;
  tokens: number;
  sections: readonly { heading: string; tokens: number }[];
}

export interface BillExtras {
  usage?: readonly HostUsage[];
  /** Largest first. */
  skills?: readonly SkillSections[];
}

const MOST_BARS = 25;

const costListing = ({ items, everyTurn }: HostBill): TableData => ({
  head: ['name', 'part', 'each turn', 'share', 'if loaded', 'tokens', 'loading'],
  rows: items
    .toSorted((a, b) => b.everyTurn - a.everyTurn || b.tokens - a.tokens)
    .map((item) => [
      item.kind === 'instructions' ? 'instructions' : item.name,
      partOf(item),
      count(item.everyTurn),
      { value: item.everyTurn, text: formatShare(item.everyTurn, everyTurn) },
      count(item.ifLoaded),
      count(item.tokens),
      [item.loading, item.estimated && 'estimated', item.note].filter(Boolean).join('; '),
    ]),
});

function hostSections(host: HostBill, { findings }: Bill, usage: HostUsage | undefined): Content {
  const { name, everyTurn, ifAllLoaded, window, left, cost, items } = host;
  const advice = findings.filter((finding) => (finding.host ?? host.id) === host.id);
  const onceLoaded = 'With every tool and skill loaded';
  const drawn = treemapOf(items, 'everyTurn', usage?.verdicts);
  const unused = drawn.items.reduce((sum, tile) => sum + (tile.unused ? tile.tokens : 0), 0);
  const faded = unused > 0 ? '. Faded tiles had no calls' : '';
  return [
    section(
      name,
      tiles([
        [formatCount(everyTurn), 'tokens on every turn'],
        unused > 0 && [formatShare(unused, everyTurn), `of them unused in ${plural(usage?.span?.days ?? 0, 'day')}`],
        ifAllLoaded > everyTurn && [formatCount(ifAllLoaded), 'if all is loaded'],
        window !== undefined && [formatShare(everyTurn, window), `of a window of ${formatCount(window)}`],
        left !== undefined && [formatCount(Math.abs(left)), left < 0 ? 'too many for the window' : 'left for the task'],
        cost !== undefined && [
          formatDollars(cost.cacheRead),
          `a turn, cached; ${formatDollars(cost.uncached)} uncached`,
        ],
      ]),
      window !== undefined &&
        html`<meter aria-label="Share of the window" min="0" max="${window}" low="${window / 4}" high="${window / 2}" optimum="0" value="${everyTurn}"></meter>`,
      everyTurn > 0 && chart(`What fills the window before the task begins${faded}`, drawn),
      ifAllLoaded > 1.1 * everyTurn &&
        folded(onceLoaded, chart(onceLoaded, treemapOf(items, 'ifLoaded', usage?.verdicts))),
    ),
    advice.length > 0 && section(`${name}: what to do`, sentences(advice.map(adviceText))),
    usage && section(`${name}: keep, defer or drop`, verdictsContent(usage)),
    section(`${name}: the cost of each item`, sortable(`The cost of each item in ${name}`, costListing(host))),
  ];
}

function adviceText({ message, fix, saves, path, line }: BillFinding): string {
  const place = path && `(${path}${line === undefined ? '' : `:${line}`})`;
  return [message, place, fix, saves && `Saves ${plural(saves, 'token')} a turn.`].filter(Boolean).join(' ');
}

function skillContent({ name, tokens, sections }: SkillSections, index: number): Content {
  const largest = new Set(sections.toSorted((a, b) => b.tokens - a.tokens).slice(0, MOST_BARS));
  const drawn = sections.filter((part) => largest.has(part));
  const title = `The ${drawn.length < sections.length ? 'largest ' : ''}sections of ${name}`;
  const series = [{ name: 'tokens', values: drawn.map((part) => part.tokens) }];
  const listing = { head: ['section', 'tokens'], rows: sections.map((part) => [part.heading, count(part.tokens)]) };
  const content = [
    chart(title, {
      kind: 'bars',
      horizontal: true,
      unit: 'tokens',
      labels: drawn.map(({ heading }) => heading),
      series,
    }),
    folded('As a table', sortable(`The sections of ${name}`, listing)),
  ];
  return folded(`${name}: ${plural(tokens, 'token')}`, content, index === 0);
}

/** The bill as one HTML file that works offline. */
export function billPage(bill: Bill, { usage = [], skills = [] }: BillExtras = {}): string {
  return page(
    'tare audit',
    `What each host sends on every turn, in ${bill.tokenizer} tokens. The dearest is first, and hosts are never added together.`,
    bill.hosts.length === 0 && section('No host was found', sentences(bill.findings.map(({ message }) => message))),
    bill.hosts
      .toSorted((a, b) => b.everyTurn - a.everyTurn)
      .map((host) =>
        hostSections(
          host,
          bill,
          usage.find((table) => table.host === host.id),
        ),
      ),
    skills.length > 0 &&
      section(
        'The largest skills, by section',
        note('A skill is paid for whole from the turn that loads it.'),
        skills.map(skillContent),
      ),
  );
}
