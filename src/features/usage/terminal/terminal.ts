import { formatCount } from '../../../core/amounts.ts';
import { clip, paragraphs, wrap } from '../../../render/layout.ts';
import type { TableData } from '../../../render/table-data.ts';
import { type Paint, table } from '../../../render/terminal.ts';
import type { ShownUsage } from '../group-rows.ts';
import type { HostUsage, Usage, Verdict } from '../usage.ts';
import {
  acrossParts,
  cheaperModelNote,
  dearestListing,
  leadSentences,
  missesListing,
  partsListing,
  WHAT_IF_NOTE,
  whatIfListing,
} from './findings.ts';
import { freshStartText, limitSentences, limitsListing, proofListing, proofSentences, provedChanges } from './proof.ts';
import {
  concentrationText,
  dearestFirst,
  gatewayListing,
  gatewayText,
  groupsListing,
  headline,
  isByTime,
  kindsListing,
  sourcesText,
  spanText,
  unpricedText,
  verdictsListing,
  verdictsText,
} from './wording.ts';

const GROUPS_SHOWN = 15;
const CHANGES_SHOWN = 6;
const OF_EACH_VERDICT = 5;
const LONGEST_NAME = 56;
const NO_USAGE = "No usage was found in any host's transcripts, in a call log (--log) or in turn records (--turns).";

export interface Layout {
  /** The width that sentences are wrapped to. */
  columns?: number;
  paint: Paint;
  /** Whether to show every row, and the flag that asks for that. */
  all?: boolean;
  more: string;
}

export function listingLines({ head, rows }: TableData, { paint, more }: Layout, leftOut = 0): string[] {
  const figures = head.flatMap((_, i) => (typeof rows[0]?.[i] === 'object' ? i : []));
  const texts = rows.map((row) =>
    row.map((entry, i) => (typeof entry === 'object' ? entry.text : i === 0 ? clip(entry, LONGEST_NAME) : entry)),
  );
  const [header = '', ...body] = table([head, ...texts], figures);
  const rest = leftOut > 0 ? [paint('dim', `and ${formatCount(leftOut)} more; ${more} shows them`)] : [];
  return [paint('bold', header), ...body, ...rest].map((line) => `  ${line}`);
}

function verdictLines(verdicts: readonly Verdict[], layout: Layout): string[] {
  const shown = layout.all
    ? verdicts
    : verdicts.filter(({ verdict }, i) => verdicts[i - OF_EACH_VERDICT]?.verdict !== verdict);
  return [verdictsText(verdicts), ...listingLines(verdictsListing(shown), layout, verdicts.length - shown.length)];
}

/** The table that joins one host's bill to its usage. Without `all`, the dearest few of each verdict. */
export function hostUsageLines(name: string, { span, concentration, verdicts }: HostUsage, layout: Layout): string[] {
  return [
    `${layout.paint('bold', `Usage in ${name}`)}, ${spanText(span)}.`,
    ...(concentration ? [concentrationText(concentration)] : []),
    ...verdictLines(verdicts, layout),
  ];
}

function groupLines(usage: ShownUsage, layout: Layout): string[] {
  const { by, groupsLeftOut = 0 } = usage;
  const groups = dearestFirst(usage);
  if (groups.length === 0) return [`Nothing to show by ${by}.`];
  const shown = layout.all ? groups : isByTime(by) ? groups.slice(-GROUPS_SHOWN) : groups.slice(0, GROUPS_SHOWN);
  const next = by === 'session' || by === 'task' ? ['`tare explain ID` accounts for one of them.'] : [];
  return [...listingLines(groupsListing(usage, shown), layout, groups.length + groupsLeftOut - shown.length), ...next];
}

const furtherListings = (usage: Usage): TableData[] => [
  missesListing(usage),
  dearestListing(usage, 'dearest files', usage.dearest.files),
  dearestListing(usage, 'dearest commands', usage.dearest.commands),
  kindsListing(usage),
];

/** `asked` says which tables the flags asked for. With none, it is the table of parts. */
export function usageLines(usage: Usage, layout: Layout, asked: { by?: boolean; verdicts?: boolean } = {}): string[] {
  const { paint, all, columns = 100 } = layout;
  const { totals, gateway, verdicts, concentration } = usage;
  const say = (text: string, lead = '') => wrap(text, { columns }, lead);
  const tableOf = (listing: TableData) => (listing.rows.length > 0 ? listingLines(listing, layout) : []);
  const sources = say(sourcesText(usage)).map((line) => paint('dim', line));
  if (!usage.span) return paragraphs([NO_USAGE], tableOf(limitsListing(usage.limits)), sources);
  const byGroup = asked.by || totals.turns === 0;
  const byPart = !byGroup && !usage.whatIf;
  const proofs = (usage.tuned ?? []).map((outcome) => {
    const shown = provedChanges(outcome).slice(0, all ? undefined : CHANGES_SHOWN);
    const table = listingLines(proofListing(outcome, shown), layout, outcome.changes.length - shown.length);
    return [...table, ...proofSentences(outcome).flatMap((text) => say(text))];
  });
  return paragraphs(
    [
      ...say(headline(usage)).map((line) => paint('bold', line)),
      ...leadSentences(usage).flatMap((sentence, i) => say(sentence, `${i + 1}. `)),
      ...(byGroup && usage.by === 'tool' && concentration ? say(concentrationText(concentration)) : []),
    ],
    [...tableOf(limitsListing(usage.limits)), ...limitSentences(usage.limits).flatMap((text) => say(text))],
    byPart ? [...tableOf(partsListing(usage)), ...say(acrossParts(usage))] : [],
    byGroup ? groupLines(usage, layout) : [],
    usage.whatIf && totals.turns > 0 ? [...tableOf(whatIfListing(usage)), ...say(WHAT_IF_NOTE)] : [],
    say(cheaperModelNote(usage)),
    ...(byPart && all ? furtherListings(usage).map(tableOf) : []),
    gateway
      ? [...gatewayText(gateway).flatMap((text) => say(text)), ...(all ? tableOf(gatewayListing(gateway)) : [])]
      : [],
    verdicts?.length && (all || asked.verdicts || totals.turns === 0) ? verdictLines(verdicts, layout) : [],
    usage.freshStarts ? say(freshStartText(usage.freshStarts)) : [],
    ...proofs,
    [
      ...unpricedText(totals).flatMap((text) => say(text)),
      ...(byPart && !all
        ? [paint('dim', '--all adds the misses and the dearest files and commands. --by shows other tables.')]
        : []),
      ...sources,
    ],
  );
}
