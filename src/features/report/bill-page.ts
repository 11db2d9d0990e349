import { formatCount } from '../../core/amounts.ts';
import { page } from '../../render/html/document.ts';
import { type Content, html } from '../../render/html/markup.ts';
import { chart, folded, note, section, sentences, sortable, tiles } from '../../render/html/parts.ts';
import { shortPath, shortPlace, type TerminalView } from '../../render/layout.ts';
import { priceText } from '../../render/savings.ts';
import { formatDollars, formatShare, plural } from '../../render/terminal.ts';
import type { Bill, BillFinding, HostBill } from '../audit/bill.ts';
import { answerTexts, headlineText } from '../audit/terminal/summary.ts';
import { verdictsContent } from '../usage/page/verdicts.ts';
import { count, uncalledTokens } from '../usage/terminal/wording.ts';
import type { HostUsage } from '../usage/usage.ts';
import { type ShownItem, shownItems, treemapOf } from './treemap.ts';

export interface SkillSections {
  name: string;
  tokens: number;
  sections: readonly { heading: string; tokens: number }[];
}

export interface BillExtras {
  /** Says from which folders paths are given. */
  view: TerminalView;
  usage?: readonly HostUsage[];
  /** Largest first. */
  skills?: readonly SkillSections[];
}

const MOST_BARS = 25;

function costTable({ name, everyTurn }: HostBill, items: readonly ShownItem[], view: TerminalView): Content {
  const sorted = items.toSorted((a, b) => b.everyTurn - a.everyTurn || b.tokens - a.tokens);
  const rows = sorted.map((item) => [
    item.kind === 'memory' && item.path ? shortPath(item.path, view) : item.name,
    item.part,
    count(item.everyTurn),
    { value: item.everyTurn, text: formatShare(item.everyTurn, everyTurn) },
    count(item.ifLoaded),
    count(item.tokens),
    [item.loading, item.estimated && 'estimated', item.note].filter(Boolean).join('; '),
  ]);
  const head = ['name', 'part', 'each turn', 'share', 'if loaded', 'tokens', 'loading'];
  return sortable(
    `The cost of each item in ${name}`,
    { head, rows },
    { groups: sorted.map(({ server, part }) => server ?? part) },
  );
}

/** The window is held against the model's own count where there is one, since that is what must fit. */
function hostTiles(
  { everyTurn, ifAllLoaded, window, modelCount, cost }: HostBill,
  usage: HostUsage | undefined,
): Content {
  const unused = uncalledTokens(usage?.verdicts ?? []);
  const counted = modelCount?.tokens ?? everyTurn;
  const by = modelCount ? ", by the model's count" : '';
  const left = window === undefined ? undefined : window - counted;
  return [
    tiles([
      [formatCount(everyTurn), 'tokens on every turn'],
      unused > 0 && [
        formatShare(unused, everyTurn),
        `of them are servers' tools and skills that had no calls in ${plural(usage?.span?.days ?? 0, 'day')}`,
      ],
      ifAllLoaded > everyTurn && [formatCount(ifAllLoaded), 'if all is loaded'],
      window !== undefined && [formatShare(counted, window), `of a window of ${formatCount(window)}${by}`],
      left !== undefined && [
        formatCount(Math.abs(left)),
        `${left < 0 ? 'too many for the window' : 'left for the task'}${by}`,
      ],
      cost !== undefined && [formatDollars(cost.cacheRead), `a turn, cached; ${formatDollars(cost.uncached)} uncached`],
    ]),
    window !== undefined &&
      html`<meter aria-label="Share of the window" min="0" max="${window}" low="${window / 4}" high="${window / 2}" optimum="0" value="${counted}"></meter>`,
  ];
}

function hostSections(host: HostBill, bill: Bill, { usage: tables = [], view }: BillExtras): Content {
  const { name, everyTurn, ifAllLoaded } = host;
  const usage = tables.find((table) => table.host === host.id);
  const items = shownItems(host.items);
  const allParts = [...new Set(bill.hosts.flatMap((each) => shownItems(each.items).map(({ part }) => part)))];
  const findings = bill.findings.filter((finding) => (finding.host ?? host.id) === host.id);
  const textsOf = (isAdvice: boolean) =>
    findings.filter(({ saves }) => (saves !== undefined) === isAdvice).map((finding) => findingText(finding, view));
  const said = answerTexts(host, bill, view);
  const onceLoaded = 'With every tool and skill loaded';
  const drawn = treemapOf(items, 'everyTurn', allParts, usage?.verdicts);
  const faded = drawn.items.some(({ unused }) => unused) ? ". Faded: servers' tools and skills with no calls" : '';
  return [
    section(
      headlineText(host, bill, view),
      hostTiles(host, usage),
      sentences([...said.sentences, ...textsOf(false)]),
      said.notes.map(note),
      everyTurn > 0 && chart(`What fills the window before the task begins${faded}`, drawn),
      ifAllLoaded > 1.1 * everyTurn &&
        folded(onceLoaded, chart(onceLoaded, treemapOf(items, 'ifLoaded', allParts, usage?.verdicts))),
    ),
    textsOf(true).length > 0 && section(`${name}: what to do`, sentences(textsOf(true))),
    usage && section(`${name}: keep, defer or drop`, verdictsContent(usage)),
    section(`${name}: the cost of each item`, costTable(host, items, view)),
  ];
}

const SEVERITIES = { error: 'Error:', warn: 'Warning:', info: '' };

function findingText(finding: BillFinding, view: TerminalView): string {
  const { severity, message, fix, saves } = finding;
  const place = shortPlace(finding, view);
  const saved = [finding.share && priceText(finding), saves && `${plural(saves, 'token')} a turn`]
    .filter(Boolean)
    .join(', ');
  const saving = saved && `Saves ${saved}.`;
  return [saves === undefined && SEVERITIES[severity], message, place && `(${place})`, fix, saving]
    .filter(Boolean)
    .join(' ');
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
export function billPage(bill: Bill, extras: BillExtras): string {
  const { skills = [] } = extras;
  return page(
    'tare audit',
    `What each host sends on every turn, in ${bill.tokenizer} tokens. The dearest is first, and hosts are never added together.`,
    bill.hosts.length === 0 && section('No host was found', sentences(bill.findings.map(({ message }) => message))),
    bill.hosts.toSorted((a, b) => b.everyTurn - a.everyTurn).map((host) => hostSections(host, bill, extras)),
    skills.length > 0 &&
      section(
        'The largest skills, by section',
        note('A skill is paid for whole from the turn that loads it.'),
        skills.map(skillContent),
      ),
  );
}
