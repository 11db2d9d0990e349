// What each change promised and what came, and how full a subscription ran: one wording for the terminal and the page.
import { formatCount, sumBy } from '../../../core/amounts.ts';
import { shellWord } from '../../../core/text.ts';
import type { Figure, TableData } from '../../../render/table-data.ts';
import { formatDollars, formatShare, plural } from '../../../render/terminal.ts';
import { dayOf } from '../accounts.ts';
import { windowName } from '../status-line.ts';
import type { ChangeOutcome, FreshStarts, Limit, ProofMethod, TuneOutcome } from '../usage.ts';
import { CAUSE_NAMES } from './findings.ts';
import { count } from './wording.ts';

const CAUSES_NAMED = 3;
const VERDICTS = { paid: 'paid', 'did-not-pay': 'did not pay', 'too-little': 'too little to tell' };

const money = (value: number | undefined): Figure =>
  value === undefined ? count(undefined) : { value, text: formatDollars(value) };

/** Those that did not pay come first, then the largest promises. */
export const provedChanges = ({ changes }: TuneOutcome): ChangeOutcome[] =>
  changes.toSorted(
    (a, b) =>
      Number(b.verdict === 'did-not-pay') - Number(a.verdict === 'did-not-pay') ||
      (b.promisedAMonth ?? 0) - (a.promisedAMonth ?? 0) ||
      b.promised - a.promised,
  );

export const proofListing = ({ host, at }: TuneOutcome, changes: readonly ChangeOutcome[]): TableData => ({
  head: [`${host}, tuned on ${dayOf(Date.parse(at))}`, 'promised a month', 'came a month', 'so far', 'verdict'],
  rows: changes.map(({ id, promisedAMonth, dollarsAMonth, dollars, verdict }) => [
    id,
    money(promisedAMonth),
    money(dollarsAMonth),
    money(dollars),
    VERDICTS[verdict],
  ]),
});

function methodSentence(method: ProofMethod, changes: readonly ChangeOutcome[], { saved = 0 }: TuneOutcome): string {
  const total = (pick: (change: ChangeOutcome) => number | undefined) => sumBy(changes, (change) => pick(change) ?? 0);
  const {
    conversations: { before, after } = { before: 0, after: 0 },
    id = '',
    dollars,
    interval,
    sharedWith,
  } = changes[0] ?? {};
  const subject =
    changes.length === 1
      ? id
      : method === 'fixed-load'
        ? 'The changes to the fixed load'
        : changes.map((change) => change.id).join(', ');
  const sides = `${plural(before, 'conversation')} before and ${formatCount(after)} after`;
  const divided = sharedWith
    ? ` That is this tune's share, by promises, of a saving with ${plural(sharedWith.length, 'change')} of others that came too close to tell apart.`
    : changes.length > 1
      ? ' The saving is divided among the changes in proportion to their promises.'
      : '';
  if (method === 'replay')
    return `${subject}: the ${plural(after, 'conversation')} since, priced again under the other lifetime.`;
  if (method === 'fresh-starts')
    return `${subject}: the requests after each fresh start, priced again with the old history in them.`;
  if (method === 'fixed-load') {
    if (dollars === undefined)
      return `${subject}: there are no conversations before and after, in one project and model, to compare yet.`;
    const promised = formatCount(total((change) => change.promised));
    return `${subject}: the first request ${saved < 0 ? 'grew' : 'shrank'} by ${formatCount(Math.abs(saved))} of the provider's tokens, by ${sides}; ${promised} of o200k_base were promised.${divided}`;
  }
  if (!interval)
    return `${subject}: it takes 5 conversations and 200 priced turns on each side, and there are ${sides}.`;
  const [low, high] = [0, 1].map((end) => formatDollars(total((change) => change.interval?.[end])));
  return `${subject}: by the cost of a turn in ${sides}, on other work. The 95% interval is ${low} to ${high} a month.${divided}`;
}

export function freshStartText({ offers, taken, saved, readAgain }: FreshStarts): string {
  const made = `${plural(offers, 'fresh start')} ${offers === 1 ? 'was' : 'were'} offered, and ${formatCount(taken)} taken.`;
  if (taken === 0) return made;
  const effect = `${saved < 0 ? 'cost' : 'saved'} ${formatDollars(Math.abs(saved))}`;
  return `${made} That ${effect} against going on, net of the hand-offs and of ${formatCount(readAgain)} tokens that were read again, with their turns.`;
}

export function proofSentences(outcome: TuneOutcome): string[] {
  const methods = [...new Set(outcome.changes.map(({ method }) => method))];
  const failed = outcome.changes.filter(({ verdict }) => verdict === 'did-not-pay').map(({ id }) => shellWord(id));
  return [
    ...methods.map((method) =>
      methodSentence(
        method,
        outcome.changes.filter((change) => change.method === method),
        outcome,
      ),
    ),
    ...(failed.length > 0
      ? [`\`tare undo --host ${outcome.host} ${failed.join(' ')}\` takes back what did not pay.`]
      : []),
  ];
}

const percent = (value: number): Figure => ({ value, text: `${Math.round(value)}%` });

export const limitsListing = (limits: readonly Limit[]): TableData => ({
  head: ['limit', 'windows', 'ran out', 'fullest', 'median'],
  rows: limits.map(({ host, minutes, windows, ranOut, peak, median }) => [
    `${host}, ${windowName(minutes)}`,
    count(windows),
    count(ranOut),
    percent(peak),
    percent(median),
  ]),
});

export const limitSentences = (limits: readonly Limit[]): string[] =>
  limits.flatMap(({ host, minutes, ranOut, causes }) => {
    const whole = sumBy(causes, ({ weighted }) => weighted);
    const named = causes
      .toSorted((a, b) => b.weighted - a.weighted)
      .filter(({ id }, i) => i < CAUSES_NAMED || id === 'polling')
      .map(({ id, weighted }) => `${CAUSE_NAMES[id]} ${formatShare(weighted, whole)}`);
    const which =
      ranOut === 0 ? 'the fullest window' : ranOut === 1 ? 'the window that ran out' : 'the windows that ran out';
    return named.length > 0 ? `${host}, ${windowName(minutes)}: what filled ${which}: ${named.join('; ')}.` : [];
  });
