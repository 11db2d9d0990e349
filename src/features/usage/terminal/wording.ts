import { formatCount, sumBy } from '../../../core/amounts.ts';
import type { Figure, TableData } from '../../../render/table-data.ts';
import { formatDollars, formatShare, plural } from '../../../render/terminal.ts';
import { dayOf } from '../accounts.ts';
import type { ShownUsage } from '../group-rows.ts';
import { goesByDollars } from '../tally.ts';
import type { Amounts, Concentration, GatewaySaving, Spend, Usage, UsageRow, Verdict } from '../usage.ts';

export const count = (value: number | undefined): Figure => ({
  value: value ?? -1,
  text: value === undefined ? '-' : formatCount(value),
});
const money = (value: number): Figure => ({ value, text: formatDollars(value) });

/** A cost that leaves a model out says so. */
function costOf({ unpriced, turns }: Amounts, value: number): Figure {
  if (unpriced.length === 0) return turns === 0 && value === 0 ? { value, text: '-' } : money(value);
  return { value, text: value === 0 ? 'unpriced' : `${formatDollars(value)}+` };
}

export const tokensOf = ({ fixed, own }: Amounts): number => fixed.tokens + own.tokens;

export function spanText(span: Usage['span']): string {
  if (!span) return 'no time';
  const days = new Set([span.from, span.to].map((time) => dayOf(Date.parse(time))));
  return `${[...days].join(' to ')}, ${plural(span.days, 'day')}`;
}

export function headline({ totals, span }: Usage): string {
  const calls = plural(totals.calls, 'call');
  if (totals.turns === 0)
    return `${calls} (${spanText(span)}). No transcript was read, so there are no turns or dollars.`;
  const unpriced = `the worth of ${formatCount(totals.unpricedWeight)} input tokens`;
  const priced = formatDollars(totals.cost);
  const cost = !isPartlyPriced(totals)
    ? priced
    : totals.cost === 0
      ? unpriced.replace('the', 'The')
      : `${priced}, and ${unpriced} unpriced,`;
  return `${cost} for ${plural(totals.turns, 'turn')} and ${calls}, in ${plural(totals.tasks, 'task')} of ${plural(totals.sessions, 'conversation')} (${spanText(span)}).`;
}

export function concentrationText({ tools, of, share }: Concentration): string {
  return `${formatCount(tools.length)} of the ${plural(of, 'server tool')} that were called ${tools.length === 1 ? 'makes' : 'make'} ${formatShare(share, 1)} of their calls.`;
}

/** Under this share, unpriced turns would move no figure that is shown. */
const NEGLIGIBLE = 0.005;

export const isPartlyPriced = ({ weighted, unpricedWeight }: Pick<Amounts, 'weighted' | 'unpricedWeight'>): boolean =>
  unpricedWeight > NEGLIGIBLE * weighted;

type Pricing = Pick<Amounts, 'cost' | 'weighted' | 'unpricedWeight'>;

export function unpricedText(totals: Pricing & Pick<Amounts, 'unpriced'>): string[] {
  if (totals.unpriced.length === 0) return [];
  let shares = '';
  if (!goesByDollars(totals)) shares = " Shares go by tokens, weighted by the provider's usual cache ratios.";
  else if (isPartlyPriced(totals))
    shares = ` Shares are of the dollars, which leave out ${formatShare(totals.unpricedWeight, totals.weighted)} of the weighted tokens.`;
  return [
    `Unpriced, and so in no sum of dollars: ${totals.unpriced.join(', ')}.${shares} Give a price under \`prices\` in tare.yaml.`,
  ];
}

export function kindsListing({ totals }: Usage): TableData {
  const { costs } = totals;
  const kinds: [string, number, number][] = [
    ['input', totals.input, costs.input],
    ['cache read', totals.cacheRead, costs.cacheRead],
    ['cache write, 5 min', totals.cacheWrite - totals.cacheWrite1h, costs.cacheWrite5m],
    ['cache write, 1 h', totals.cacheWrite1h, costs.cacheWrite1h],
    ['output', totals.output, costs.output],
  ];
  const rows = kinds.map(([name, tokens, cost]) => [
    name,
    count(tokens),
    tokens > 0 && isPartlyPriced(totals) ? costOf(totals, cost) : money(cost),
  ]);
  return {
    head: ['kind', 'tokens', 'cost'],
    rows: costs.unsplit > 0 ? [...rows, ['priced by the host', count(undefined), money(costs.unsplit)]] : rows,
  };
}

/** A session's id is long, and its start tells it apart. */
export const rowName = ({ id, label }: Pick<UsageRow, 'id' | 'label'>): string =>
  label === undefined ? id : `${id.replace(/^([^/]+\/.{13})[^#]+/, '$1')} ${label}`;

export const isByTime = (by: Usage['by']): boolean => by === 'day' || by === 'week' || by === 'month';

/** A tool's dollars are those of the turns that called it and of sending its results. Periods keep their order. */
export function dearestFirst({ by, groups }: Pick<Usage, 'by' | 'groups'>): UsageRow[] {
  if (by !== 'tool' && by !== 'server' && by !== 'skill') return groups;
  const dollars = ({ cost, resultCost }: UsageRow) => cost + resultCost;
  return groups.toSorted(
    (a, b) => dollars(b) - dollars(a) || b.weighted + b.resultWeight - (a.weighted + a.resultWeight),
  );
}

/** `shown` are some of the groups. A last row holds whatever else it takes to reach the total. */
export function groupsListing(
  { by, groups, groupsLeftOut = 0, totals }: ShownUsage,
  shown: readonly UsageRow[],
): TableData {
  const ofCalls = by === 'tool' || by === 'server' || by === 'skill';
  const columns: [string, (row: UsageRow) => Figure][] = ofCalls
    ? [
        ['calls', (row) => count(row.calls)],
        ['failed', (row) => count(row.errors + row.denied)],
        ['bad arguments', (row) => count(row.invalid)],
        ['result tokens', (row) => count(row.resultTokens)],
        ['cost of its results', (row) => costOf(row, row.resultCost)],
        ['cost of its turns', (row) => costOf(row, row.cost)],
      ]
    : [
        ['turns', (row) => count(row.turns)],
        ['calls', (row) => count(row.calls)],
        ['peak tokens', (row) => count(row.peak)],
        ['cost of misses', (row) => costOf(row, row.missCost)],
        ['cost of subagents', (row) => costOf(row, row.subagentCost)],
        ['cost', (row) => costOf(row, row.cost)],
      ];
  const rows = shown.map((row) => [rowName(row), ...columns.map(([, cell]) => cell(row))]);
  const rest = totals.cost - sumBy(shown, ({ cost }) => cost);
  const hidden = groups.length + groupsLeftOut - shown.length;
  const others = [
    hidden > 0 && `${formatCount(hidden)} more`,
    ofCalls && `turns with no ${by === 'skill' ? by : 'call'}`,
  ];
  const blanks = columns.slice(1).map(() => count(undefined));
  const last = [`the rest: ${others.filter(Boolean).join(', and ')}`, ...blanks, money(rest)];
  return { head: [by, ...columns.map(([name]) => name)], rows: rest >= 0.000_05 ? [...rows, last] : rows };
}

export function gatewayText({
  net,
  complete,
  definitions,
  calls,
  logOnlyCalls,
  unloggedCalls,
}: GatewaySaving): string[] {
  const amount = `${formatCount(Math.abs(net.tokens))} tokens`;
  const dollars = net.cost === 0 ? '' : `, and ${net.cost < 0 ? 'cost' : 'saved'} ${formatDollars(Math.abs(net.cost))}`;
  return [
    complete
      ? `Net, the gateway ${net.tokens < 0 ? 'added' : 'saved'} about ${amount}${dollars}, over ${plural(calls, 'call')}.`
      : `The gateway served ${plural(calls, 'call')}. What would have been sent without it is not known, so there is no net figure.`,
    ...(definitions
      ? []
      : [
          "The saving on definitions takes the servers' tools, from a trusted config or --from, and a transcript's turns.",
        ]),
    ...(unloggedCalls > 0
      ? [
          `${plural(unloggedCalls, 'call')} in no log that was read: what was withheld is not known. --config or --log names the log.`,
        ]
      : []),
    ...(logOnlyCalls > 0
      ? [`${plural(logOnlyCalls, 'call')} in no transcript: each result counts once, with no price.`]
      : []),
  ];
}

export function gatewayListing({
  definitions,
  results,
  searches,
  rereads,
  extraTurns,
  net,
  complete,
}: GatewaySaving): TableData {
  const parts: Record<string, Spend | undefined> = {
    definitions,
    'results withheld': results,
    searches,
    're-reads': rereads,
    'turns for those two': extraTurns,
    net: complete ? net : undefined,
  };
  const rows = Object.entries(parts).flatMap(([name, part]) =>
    part ? [[name, count(part.tokens), money(part.cost)]] : [],
  );
  return { head: ['saved on', 'tokens', 'cost'], rows };
}

export const verdictsListing = (verdicts: readonly Verdict[]): TableData => ({
  head: ['tool or skill', 'tokens', 'each turn', 'calls', 'verdict', 'reason'],
  rows: verdicts.map(({ kind, id, tokens, everyTurn, calls, verdict, reason }) => [
    kind === 'skill' ? `skill ${id}` : id,
    count(tokens),
    count(everyTurn),
    count(calls),
    verdict,
    reason,
  ]),
});

/** What the tools and skills with no calls take on every turn, whatever their verdicts. */
export const uncalledTokens = (verdicts: readonly Verdict[]): number =>
  sumBy(verdicts, ({ calls, everyTurn = 0 }) => (calls === 0 ? everyTurn : 0));

export function verdictsText(verdicts: readonly Verdict[]): string {
  const parts = (['keep', 'defer', 'drop'] as const).map((word) => {
    const some = verdicts.filter(({ verdict }) => verdict === word);
    const tokens = sumBy(some, ({ everyTurn = 0 }) => everyTurn);
    return `${word} ${formatCount(some.length)}${tokens > 0 ? ` (${formatCount(tokens)} tokens a turn)` : ''}`;
  });
  const unused = uncalledTokens(verdicts);
  return `Verdicts: ${parts.join(', ')}.${unused > 0 ? ` Those with no calls take ${formatCount(unused)} tokens a turn.` : ''}`;
}

export function sourcesText({ sources, skipped, priceList }: Usage): string {
  const read = sources
    .filter((source) => source.files + source.read > 0)
    .map(({ name, files, gone = 0 }) => {
      const kept = gone > 0 ? `, and ${formatCount(gone)} more from the ledger` : '';
      return files + gone > 0 ? `${name} (${plural(files, 'file')}${kept})` : name;
    });
  const lost = skipped > 0 ? ` Skipped ${plural(skipped, 'unreadable line')}.` : '';
  return `Read: ${read.join(', ') || 'nothing'}.${lost} List prices of ${priceList.date}. The parts are rebuilt from the provider's counts.`;
}
