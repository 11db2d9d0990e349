import { formatCount } from '../../../core/amounts.ts';
import type { Figure, TableData } from '../../../render/table-data.ts';
import { formatShare, plural } from '../../../render/terminal.ts';
import { dayOf } from '../ledger-state.ts';
import type { Amounts, Concentration, GatewaySaving, Spend, Usage, UsageRow, Verdict } from '../usage.ts';

export function formatDollars(amount: number): string {
  const size = Math.abs(amount);
  const digits = size > 0 && size < 0.1 ? 4 : 2;
  const [whole = '', fraction] = size.toFixed(digits).split('.');
  return `${amount < 0 ? '-' : ''}$${formatCount(Number(whole))}.${fraction}`;
}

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

/** Under this, a tool with no calls may simply not have had its occasion. */
const FEWEST_DAYS = 14;

export const shortSpanText = (span: Usage['span']): string[] =>
  span && span.days < FEWEST_DAYS
    ? ['The span is short: a tool with no calls may yet be needed. `keep` in tare.yaml spares one.']
    : [];

export function headline({ totals, span }: Usage): string {
  const calls = plural(totals.calls, 'call');
  if (totals.turns === 0)
    return `${calls} (${spanText(span)}). No transcript was read, so there are no turns or dollars.`;
  const cost = totals.cost === 0 && totals.unpriced.length > 0 ? 'An unknown sum' : formatDollars(totals.cost);
  return `${cost} for ${plural(totals.turns, 'turn')} and ${calls}, in ${plural(totals.tasks, 'task')} of ${plural(totals.sessions, 'conversation')} (${spanText(span)}).`;
}

export function concentrationText({ tools, of, share }: Concentration): string {
  return `${formatCount(tools.length)} of the ${plural(of, 'server tool')} that were called ${tools.length === 1 ? 'makes' : 'make'} ${formatShare(share, 1)} of their calls.`;
}

/** What the totals mean, a sentence each. */
export function insights({ totals, concentration }: Usage): string[] {
  const { fixed, own, turns, resultTokens, resentTokens, resultCost, cost, unpriced } = totals;
  const paid = (amount: number) => (cost > 0 ? ` (${formatDollars(amount)})` : '');
  return [
    turns > 0 &&
      `The fixed load is ${formatCount(fixed.tokens / turns)} tokens a turn: ${formatShare(fixed.tokens, tokensOf(totals))} of all tokens${paid(fixed.cost)}, against ${formatShare(own.tokens, tokensOf(totals))} for the tasks' own${paid(own.cost)}.`,
    turns > 0 &&
      resultTokens > 0 &&
      `Results of about ${formatCount(resultTokens)} tokens were paid for again ${(resentTokens / resultTokens).toFixed(1)} times on average${paid(resultCost).replace(')', ' in all)')}.`,
    concentration && concentrationText(concentration),
    unpriced.length > 0 &&
      `Unpriced, and so in no sum of dollars: ${unpriced.join(', ')}. Give a price under \`prices\` in tare.yaml.`,
  ].filter((sentence) => typeof sentence === 'string');
}

export function kindsListing({ totals }: Usage): TableData {
  const { costs } = totals;
  const kinds: [string, number, number][] = [
    ['input', totals.input, costs.input],
    ['cache read', totals.cacheRead, costs.cacheRead],
    ['cache write, 5 min', totals.cacheWrite - totals.cacheWrite1h, costs.cacheWrite],
    ['cache write, 1 h', totals.cacheWrite1h, costs.cacheWrite1h],
    ['output', totals.output, costs.output],
  ];
  const rows = kinds.map(([name, tokens, cost]) => [name, count(tokens), tokens > 0 ? costOf(totals, cost) : money(0)]);
  return {
    head: ['kind', 'tokens', 'cost'],
    rows: costs.unsplit > 0 ? [...rows, ['priced by the host', count(undefined), money(costs.unsplit)]] : rows,
  };
}

/** A session's id is long, and its start tells it apart. */
export const rowName = ({ id, label }: UsageRow): string =>
  label === undefined ? id : `${id.replace(/^([^/]+\/.{13})[^#]+/, '$1')} ${label}`;

function timesAgain({ resultTokens, resentTokens }: Amounts): Figure {
  const value = resultTokens && resentTokens / resultTokens;
  return { value, text: `${value.toFixed(1)}x` };
}

export function groupsListing({ by, groups }: Usage): TableData {
  // A task or a day pays again for results that are not its own, so a ratio would mean nothing there.
  const ownsResults = by === 'tool' || by === 'server' || by === 'skill';
  return {
    head: [by, 'calls', 'errors', 'invalid', 'result tokens', 'paid again', 'turns', 'cost', 'of results'],
    rows: groups.map((row) => [
      rowName(row),
      count(row.calls),
      count(row.errors + row.denied),
      { value: row.invalidRate, text: formatShare(row.invalid, row.calls) },
      count(row.resultTokens),
      ownsResults ? timesAgain(row) : count(row.resentTokens),
      count(row.turns),
      costOf(row, row.cost),
      costOf(row, row.resultCost),
    ]),
  };
}

export function gatewayText({ net, definitions, calls, logOnlyCalls, unloggedCalls }: GatewaySaving): string[] {
  const amount = `${formatCount(Math.abs(net.tokens))} tokens`;
  const dollars = net.cost === 0 ? '' : `, and ${net.cost < 0 ? 'cost' : 'saved'} ${formatDollars(Math.abs(net.cost))}`;
  return [
    `Net, the gateway ${net.tokens < 0 ? 'added' : 'saved'} about ${amount}${dollars}, over ${plural(calls, 'call')}.`,
    ...(definitions ? [] : ["That leaves out definitions: they take the servers' tools and a transcript's turns."]),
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

export function gatewayListing({ definitions, results, searches, rereads, extraTurns, net }: GatewaySaving): TableData {
  const parts: Record<string, Spend | undefined> = {
    definitions,
    'results withheld': results,
    searches,
    're-reads': rereads,
    'turns for those two': extraTurns,
    net,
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

export function verdictsText(verdicts: readonly Verdict[]): string {
  const parts = (['keep', 'defer', 'drop'] as const).map((word) => {
    const some = verdicts.filter(({ verdict }) => verdict === word);
    const tokens = some.reduce((sum, { everyTurn = 0 }) => sum + everyTurn, 0);
    return `${word} ${formatCount(some.length)}${tokens > 0 ? ` (${formatCount(tokens)} tokens a turn)` : ''}`;
  });
  return `Verdicts: ${parts.join(', ')}.`;
}

export function sourcesText({ sources, skipped, priceList }: Usage): string {
  const read = sources
    .filter((source) => source.files + source.read > 0)
    .map(({ name, files }) => (files > 0 ? `${name} (${plural(files, 'file')})` : name));
  const lost = skipped > 0 ? ` Skipped ${plural(skipped, 'unreadable line')}.` : '';
  return `Read: ${read.join(', ') || 'nothing'}.${lost} List prices of ${priceList.date}; result tokens are estimated from bytes.`;
}
