import { formatCount, sumBy } from '../../../core/amounts.ts';
import { GENERIC_HOST } from '../../../hosts/registry.ts';
import { bar, clip, note, shortPath, shortPlace, type TerminalView, wrap } from '../../../render/layout.ts';
import { formatShare, plural, table } from '../../../render/terminal.ts';
import type { Bill, BillItem, HostBill, Part } from '../bill.ts';
import { partsOf } from '../totals.ts';
import { isIncomplete } from '../verdicts.ts';

const PARTS_SHOWN = 10;
const PARTS_ON_FIRST_SCREEN = 6;

const NOUNS = { server: 'tool', skill: 'skill', command: 'command', agent: 'subagent', memory: 'file' };

const itemsOf = ({ kind, name }: Part, items: readonly BillItem[]) =>
  items.filter((item) => (kind === 'server' ? item.kind === 'tool' && item.server === name : item.kind === kind));

/** What a part holds, and how much of it the host holds back. */
function contents(part: Part, items: readonly BillItem[], view: TerminalView): string {
  if (part.kind === 'builtin') return '';
  const own = itemsOf(part, items);
  const [only] = own;
  if (part.kind === 'memory' && own.length === 1 && only?.path) return clip(shortPath(only.path, view), 24);
  const on = own.filter(({ loading }) => loading !== 'off');
  const deferred = on.filter(({ loading }) => loading === 'deferred').length;
  const counted = `${on.length < own.length ? `${formatCount(on.length)} of ` : ''}${plural(own.length, NOUNS[part.kind])}`;
  if (part.kind !== 'server' && part.kind !== 'memory') return `${counted} listed`;
  return deferred === 0 ? counted : `${counted}, ${deferred < on.length ? `${formatCount(deferred)} ` : ''}deferred`;
}

/** A server may be named `memory` or `skills` too, so a server's row says that it is one where its name could mislead. */
function labelOf({ kind, name }: Part): string {
  if (kind === 'memory') return 'memory files';
  return kind === 'server' && /^(?:memory|skills|commands|subagents)$/.test(name) ? `${name} server` : clip(name, 20);
}

function offTexts({ serversOff }: HostBill, view: TerminalView): string[] {
  if (serversOff.length === 0) return [];
  if (!view.detail) return [`Switched off: ${serversOff.map(({ name }) => name).join(', ')}.`];
  return serversOff.map((off) => `${off.name} is off, since ${off.reason} (${shortPlace(off, view)}).`);
}

interface Row {
  label: string;
  holds: string;
  mark: string;
  tokens: number;
}

/** The host's own prompt or tools, with the dearest things in it that a setting removes. */
function ownRow({ name, everyTurn, estimated, parts = [] }: BillItem): Row {
  const named = parts.filter((part) => part.everyTurn > 0 && !part.name.startsWith('the rest'));
  const [first = '', second] = named.map((part) => part.name);
  const dearest = second && `${first}, ${second}`.length <= 30 ? [first, second] : [first];
  const holds = [...dearest, ...(named.length > dearest.length ? ['…'] : [])].join(', ');
  return { label: `own ${name}`, holds, mark: estimated ? '~' : '', tokens: everyTurn };
}

/** A plugin has one row for all that it brings. */
function rowsOf({ items, plugins }: HostBill, view: TerminalView): Row[] {
  const rest = items.filter(({ kind, plugin }) => kind !== 'builtin' && plugin === undefined);
  const parts = partsOf(rest).filter(
    ({ kind, everyTurn }) => view.detail || everyTurn > 0 || kind === 'server' || kind === 'memory',
  );
  return [
    ...items.filter(({ kind, everyTurn }) => kind === 'builtin' && everyTurn > 0).map(ownRow),
    ...parts.map((part) => ({
      label: labelOf(part),
      holds: contents(part, rest, view),
      mark: '',
      tokens: part.everyTurn,
    })),
    ...plugins.map(({ name, count, everyTurn }) => {
      return { label: clip(name, 20), holds: `plugin, ${plural(count, 'item')}`, mark: '', tokens: everyTurn };
    }),
  ].sort((a, b) => b.tokens - a.tokens);
}

function partLines(host: HostBill, view: TerminalView, most = PARTS_SHOWN): string[] {
  const rows = rowsOf(host, view);
  if (!view.detail && rows.length > most + 1) {
    const rest = rows.splice(most);
    const tokens = sumBy(rest, (row) => row.tokens);
    rows.push({ label: `${rest.length} more`, holds: '', mark: '', tokens });
  }
  const lines = table(
    rows.map(({ label, holds, mark, tokens }) => [
      `  ${label}`,
      holds,
      mark + formatCount(tokens),
      formatShare(tokens, host.everyTurn),
    ]),
    [2, 3],
  );
  const room = Math.min(24, view.columns - 2 - Math.max(0, ...lines.map((line) => line.length)));
  return lines.map((line, i) =>
    `${line}  ${bar((rows[i]?.tokens ?? 0) / (host.everyTurn || 1), Math.max(room, 0))}`.trimEnd(),
  );
}

function basis({ id, name, seenOn, model, probed }: HostBill, { tokenizer }: Bill): string {
  if (probed) return `Measured: this is the first request that your ${name} sent, for ${probed.model}.`;
  if (id === GENERIC_HOST) return 'Every definition, with no gateway. Its own prompt is not counted.';
  if (!seenOn) return `By its documentation, not measured. Its own prompt and tools are left out.`;
  return `~ Estimated from ${seenOn}${model ? `, for ${model}` : ''}${tokenizer === 'o200k_base' ? '' : ' in o200k_base'}. --probe measures yours.`;
}

const dollars = (amount: number) => `$${amount >= 1 || amount === 0 ? amount.toFixed(2) : amount.toPrecision(2)}`;

function windowText({ window, left = 0, ifAllLoaded, modelCount }: HostBill): string | undefined {
  if (window === undefined) return undefined;
  const size = `a window of ${formatCount(window)}`;
  const it = modelCount ? "By the model's own count, below, it" : 'It';
  if (left < 0) return `${it} does not fit ${size}: it is ${formatCount(-left)} over before the task begins.`;
  const fits = `${it} fits ${size}, and leaves ${formatCount(left)} (${formatShare(left, window)}) for the task.`;
  return ifAllLoaded > window ? `${fits} With everything loaded it would not fit.` : fits;
}

function modelTexts({ modelCount, cost }: HostBill, { model }: Bill, view: TerminalView): string[] {
  if (!model) return [];
  const texts: string[] = [];
  if (modelCount?.basis === 'estimated') {
    const { tokens, low, high } = modelCount;
    texts.push(
      `${model.id} counts more: an estimated ${formatCount(tokens)} (${formatCount(low)} to ${formatCount(high)}).`,
    );
  } else if (modelCount) {
    const { tokens, estimated } = modelCount;
    const own = estimated > 0 ? `, and the host's own part is an estimated ${formatCount(estimated)} more` : '';
    texts.push(`Anthropic counts ${formatCount(tokens - estimated)} for ${model.id}${own}.`);
  }
  if (cost && model.prices) {
    const { source, asOf } = model.prices;
    const amounts = `${dollars(cost.uncached)} uncached, ${dollars(cost.cacheWrite)} as a cache write, ${dollars(cost.cacheRead)} as a cache read`;
    texts.push(
      `A turn${modelCount ? '' : ` of ${model.id}`} costs ${amounts} (prices of ${asOf}, from ${shortPath(source, view)}).`,
    );
  }
  return texts;
}

export function headlineText(host: HostBill, bill: Bill, view: TerminalView): string {
  const sends = isIncomplete(bill, host.id) && !host.probed ? 'sends at least' : 'sends';
  return `${host.name} ${sends} ${formatCount(host.everyTurn)} tokens on every turn (${shortPath(bill.tokenizer, view)})`;
}

const headlineLines = (host: HostBill, bill: Bill, view: TerminalView): string[] =>
  wrap(headlineText(host, bill, view), view).map((line) => view.paint('bold', line));

/** The bill by part, and the window where the load takes much of it. */
export const shortAnswerLines = (host: HostBill, bill: Bill, view: TerminalView): string[] => [
  ...headlineLines(host, bill, view),
  ...partLines(host, view, PARTS_ON_FIRST_SCREEN),
  ...note(basis(host, bill), view),
  ...wrap((host.window !== undefined && host.everyTurn > host.window / 4 && windowText(host)) || '', view),
];

/** All that is said beside a host's figures, in the terminal and on the page: where they come from, and what follows. */
export function answerTexts(host: HostBill, bill: Bill, view: TerminalView): { notes: string[]; sentences: string[] } {
  const { everyTurn, ifAllLoaded } = host;
  const loaded =
    ifAllLoaded > everyTurn
      ? `With everything loaded it would be ${formatCount(ifAllLoaded)}.`
      : 'Nothing is held back, so it is the same with everything loaded.';
  const budget =
    bill.budget !== undefined && everyTurn <= bill.budget
      ? `It is within the budget of ${formatCount(bill.budget)}.`
      : undefined;
  return {
    notes: [...offTexts(host, view), basis(host, bill)],
    sentences: [loaded, windowText(host), budget, ...modelTexts(host, bill, view)].flatMap((text) => text ?? []),
  };
}

/** What the host sends on each turn, by part; then with everything loaded, in the window, and in dollars. */
export function answerLines(host: HostBill, bill: Bill, view: TerminalView): string[] {
  const { notes, sentences } = answerTexts(host, bill, view);
  return [
    ...headlineLines(host, bill, view),
    ...partLines(host, view),
    ...notes.flatMap((text) => note(text, view)),
    '',
    ...sentences.flatMap((text) => wrap(text, view)),
  ];
}
