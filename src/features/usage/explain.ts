import { DAY_MS, sumBy } from '../../core/amounts.ts';
import { TareError } from '../../core/errors.ts';
import { groupBy } from '../../core/group-by.ts';
import { loadPrices } from '../../tokens/prices/price-book.ts';
import { tableOf } from './breakdown.ts';
import { addCauses, type CauseSums, closeCauses } from './causes.ts';
import { labelOf } from './ledger/entry.ts';
import { type ObserveOptions, type Observing, observe } from './observe.ts';
import type { Observed, TurnDetail } from './observed.ts';
import { withPipesCopied } from './pipes.ts';
import { missWeight, promptTokens } from './pricing.ts';
import { averagePrice, spend } from './tally.ts';
import { type Cause, type MissCause, PARTS, type PartName, type Spend } from './usage.ts';

const WEEK_MS = 7 * DAY_MS;
const RESULTS_NAMED = 5;

export interface ExplainedTurn {
  ts: string;
  model: string;
  prompt: number;
  cost: number;
  /** What the prompt held. Absent for a request beside the conversation. */
  parts?: Record<PartName, number>;
  miss?: Spend & { cause: MissCause; pauseMs: number };
  /** Set on the first turn after a compaction. */
  compacted?: true;
  subagent?: true;
}

/** The answer of `tare explain`. */
export interface Explanation {
  /** `host/session`. */
  session: string;
  /** Set where one task of the session was asked for. */
  task?: number;
  label: string;
  /** In US dollars, without the `unpriced` models. */
  cost: number;
  unpriced: string[];
  /** All turns as a weight, and the unpriced ones alone: see `Share`. */
  weighted: number;
  unpricedWeight: number;
  /** The largest context, a subagent's too, as in the rows of `tare usage`. */
  peak: number;
  turns: ExplainedTurn[];
  /** They add up to `cost`. A part's cost is that of carrying it in a warm cache. Dearest first. */
  causes: Cause[];
  /** The largest single results. `turn` counts from 1. */
  results: { turn: number; tool: string; subject?: string; tokens: number }[];
}

const dollars = (amount: number) => spend(0, amount).cost;

function explainTurn({ at, model, priced, window, subagent }: TurnDetail): ExplainedTurn {
  const miss = window?.miss;
  return {
    ts: new Date(at).toISOString(),
    model,
    prompt: promptTokens(priced.tokens),
    cost: dollars(priced.cost),
    parts: window && tableOf(PARTS, (part) => Math.round(window.parts[part])),
    miss: miss && { ...miss, cost: dollars(missWeight(priced, miss.tokens) * priced.unit), pauseMs: window.pause },
    compacted: window?.compacted || undefined,
    subagent: subagent || undefined,
  };
}

/** `details` are the turns of one session, or of one task of it. */
export function explanationOf(details: readonly TurnDetail[], task?: number): Explanation {
  const ordered = details.toSorted((a, b) => a.at - b.at);
  const sums: CauseSums = new Map();
  for (const detail of ordered) addCauses(sums, detail);
  const results = ordered.flatMap(({ calls }, i) =>
    calls.map(({ id, subject, tokens }) => ({ turn: i + 1, tool: id, subject, tokens: Math.round(tokens) })),
  );
  const turns = ordered.map(explainTurn);
  const weightOf = (some: TurnDetail[]) => Math.round(sumBy(some, ({ priced }) => priced.weighted));
  return {
    session: ordered[0]?.session ?? '',
    task,
    label: labelOf(ordered.find(({ title }) => title)?.title ?? ''),
    cost: dollars(sumBy(ordered, ({ priced }) => priced.cost)),
    unpriced: [...new Set(ordered.flatMap(({ priced }) => priced.unpriced ?? []))].sort(),
    weighted: weightOf(ordered),
    unpricedWeight: weightOf(ordered.filter(({ priced }) => priced.unpriced !== undefined)),
    peak: turns.reduce((peak, { prompt, parts }) => Math.max(peak, parts ? prompt : 0), 0),
    turns,
    causes: closeCauses(sums),
    results: results.sort((a, b) => b.tokens - a.tokens).slice(0, RESULTS_NAMED),
  };
}

export interface ExplainOptions extends Pick<ObserveOptions, 'env' | 'dir' | 'config' | 'hosts' | 'turns' | 'warn'> {
  /** The start of a session's id, with or without `host/`, and with `#N` for one task of it. */
  id?: string;
}

/** The ids of the `most` dearest rows with turns. An unpriced turn counts at the average price of the others. */
function dearestRows({ groups, totals }: Pick<Observed, 'groups' | 'totals'>, most: number): string[] {
  const unit = averagePrice(totals);
  let rows: { id: string; cost: number }[] = [];
  const dearest = () => rows.sort((a, b) => b.cost - a.cost).slice(0, most);
  for (const { id, turns, cost, unpricedWeight } of groups)
    if (turns > 0 && rows.push({ id, cost: cost + unpricedWeight * unit }) > 2 * most) rows = dearest();
  return dearest().map(({ id }) => id);
}

/** The turns of the `most` dearest tasks or sessions, whose rows may be `known`. Only the batches that hold one of them are replayed. */
export async function dearestTurns(
  options: ObserveOptions,
  by: 'task' | 'session',
  most: number,
  known?: Pick<Observed, 'groups' | 'totals'>,
): Promise<TurnDetail[]> {
  const prices = await loadPrices(options.config?.prices);
  const asked = { ...options, by, whatIf: false };
  const observing = { wholeLog: false, prices, onlySums: true };
  const ids = new Set(dearestRows(known ?? (await observe(asked, observing)).observed, most));
  const sessions = new Set([...ids].map((id) => (by === 'task' ? id.replace(/#\d+$/, '') : id)));
  const needsTurn = ({ session, task }: TurnDetail) => by === 'session' || ids.has(`${session}#${task}`);
  // Turn records have no stored sums to go by, and their rows need not be made twice.
  const again = { ...asked, by: options.turns?.length ? 'tool' : by } as const;
  return (await observe(again, { ...observing, needsTurn, needsTurnsOf: (session) => sessions.has(session) })).details;
}

async function dearestSession(read: (more: Partial<ObserveOptions>) => ReturnType<typeof observe>): Promise<string> {
  for (const since of [new Date(Date.now() - WEEK_MS), undefined]) {
    const [dearest] = dearestRows((await read({ by: 'session', since })).observed, 1);
    if (dearest) return dearest;
  }
  throw new TareError('bad-input', 'found no conversation in any transcript, so there is nothing to explain.');
}

/** Accounts for one conversation or task. Without an id it takes the dearest of the last week, else of all time. */
export const explain = (options: ExplainOptions): Promise<Explanation> => withPipesCopied(options, explainFound);

async function explainFound({ id, ...options }: ExplainOptions): Promise<Explanation> {
  const prices = await loadPrices(options.config?.prices);
  const read = (more: Partial<ObserveOptions>, needsTurnsOf?: Observing['needsTurnsOf']) =>
    observe({ ...options, log: false, ...more }, { wholeLog: false, prices, onlySums: true, needsTurnsOf });
  const [, start = '', number] = /^(.*?)(?:#(\d+))?$/s.exec(id ?? (await dearestSession(read))) ?? [];
  const namesOf = (session: string) => [session, session.slice(session.indexOf('/') + 1)];
  const { details } = await read({}, (session) => namesOf(session).some((name) => name.startsWith(start)));

  const sessions = groupBy(details, ({ session }) => session);
  const exact = [...sessions.keys()].filter((session) => namesOf(session).includes(start));
  const [session, ...others] = exact.length > 0 ? exact : [...sessions.keys()];
  if (session === undefined) {
    throw new TareError(
      'usage',
      `no conversation's id starts with "${start}". \`tare usage --by session\` lists them.`,
    );
  }
  if (others.length > 0) {
    const some = [session, ...others].slice(0, 3).join(', ');
    throw new TareError(
      'usage',
      `the ids of ${others.length + 1} conversations start with "${start}", such as ${some}. Give more of it.`,
    );
  }
  const all = sessions.get(session) ?? [];
  if (number === undefined) return explanationOf(all);
  const ofTask = all.filter(({ task }) => task === Number(number));
  if (ofTask.length > 0) return explanationOf(ofTask, Number(number));
  const last = all.reduce((most, { task }) => Math.max(most, task), 0);
  throw new TareError('usage', `${session} has no task ${number}. Its tasks are 1 to ${last}.`);
}
