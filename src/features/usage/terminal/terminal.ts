import { formatCount } from '../../../core/amounts.ts';
import type { TableData } from '../../../render/table-data.ts';
import { type Paint, printable, table } from '../../../render/terminal.ts';
import type { HostUsage, Usage, Verdict } from '../usage.ts';
import {
  concentrationText,
  gatewayListing,
  gatewayText,
  groupsListing,
  headline,
  insights,
  kindsListing,
  shortSpanText,
  sourcesText,
  spanText,
  verdictsListing,
  verdictsText,
} from './wording.ts';

const GROUPS_SHOWN = 15;
const OF_EACH_VERDICT = 5;
const LONGEST_NAME = 60;
const NO_USAGE =
  'No usage was found in the transcripts of Claude Code, Codex, OpenCode or Gemini CLI, or in a call log (--log).';
const NO_VERDICTS =
  'For the tools that were never called, and what dropping them saves, run `tare usage --suggest` or `tare audit`.';

export interface Layout {
  paint: Paint;
  /** Whether to show every row, and the flag that asks for that. */
  all?: boolean;
  more: string;
}

const shortened = (name: string) =>
  name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 1).toWellFormed()}…` : name;

function listingLines({ head, rows }: TableData, { paint, more }: Layout, leftOut = 0): string[] {
  const figures = head.flatMap((_, i) => (typeof rows[0]?.[i] === 'object' ? i : []));
  const texts = rows.map((row) =>
    row.map((entry, i) => (typeof entry === 'object' ? entry.text : i === 0 ? shortened(entry) : entry)),
  );
  const [header = '', ...body] = table([head, ...texts], figures);
  const rest = leftOut > 0 ? [paint('dim', `and ${formatCount(leftOut)} more; ${more} shows them`)] : [];
  return [paint('bold', header), ...body, ...rest].map((line) => `  ${line}`);
}

function verdictLines(verdicts: readonly Verdict[], span: Usage['span'], layout: Layout): string[] {
  const shown = layout.all
    ? verdicts
    : verdicts.filter(({ verdict }, i) => verdicts[i - OF_EACH_VERDICT]?.verdict !== verdict);
  const caveat = verdicts.some(({ verdict }) => verdict === 'drop') ? shortSpanText(span) : [];
  return [
    ...caveat,
    verdictsText(verdicts),
    ...listingLines(verdictsListing(shown), layout, verdicts.length - shown.length),
  ];
}

/** The table that joins one host's bill to its usage. Without `all`, the dearest few of each verdict. */
export function hostUsageLines(name: string, { span, concentration, verdicts }: HostUsage, layout: Layout): string[] {
  return [
    `${layout.paint('bold', `Usage in ${name}`)}, ${spanText(span)}.`,
    ...(concentration ? [concentrationText(concentration)] : []),
    ...verdictLines(verdicts, span, layout),
  ];
}

export function usageLines(usage: Usage, layout: Layout): string[] {
  const { paint, all } = layout;
  const { by, groups, totals, gateway, verdicts } = usage;
  const shown = all ? groups : by === 'day' ? groups.slice(-GROUPS_SHOWN) : groups.slice(0, GROUPS_SHOWN);
  const sections = [
    usage.span ? [paint('bold', headline(usage)), ...insights(usage).map(printable)] : [NO_USAGE],
    totals.turns > 0 ? listingLines(kindsListing(usage), layout) : [],
    groups.length > 0
      ? listingLines(groupsListing({ ...usage, groups: shown }), layout, groups.length - shown.length)
      : [],
    usage.span && groups.length === 0 ? [`Nothing to show by ${by}.`] : [],
    gateway ? [...gatewayText(gateway), ...listingLines(gatewayListing(gateway), layout)] : [],
    verdicts?.length ? verdictLines(verdicts, usage.span, layout) : [],
    usage.concentration && !verdicts ? [NO_VERDICTS] : [],
    [paint('dim', sourcesText(usage))],
  ];
  return sections.filter(({ length }) => length > 0).flatMap((lines, i) => (i > 0 ? ['', ...lines] : lines));
}
