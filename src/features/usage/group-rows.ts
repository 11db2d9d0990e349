// The rows of `--by`. By task there may be hundreds of thousands, so one that is not being added to is held as bare numbers and bytes.
import { createSeen } from '../../hosts/transcripts/seen.ts';
import { labelOf } from './ledger/entry.ts';
import { newNumberTable } from './number-table.ts';
import { amountsOf, entryOf, newTally, type Tally } from './tally.ts';
import { newTextTable } from './text-table.ts';
import type { Grouping, Usage, UsageRow } from './usage.ts';

/** Rows in their order, each made when it is asked for. */
export interface Rows extends Iterable<UsageRow> {
  length: number;
}

/** Usage whose `groups` may be only the first of its rows. */
export type ShownUsage = Usage & { groupsLeftOut?: number };

/** The most that a page or a terminal shows unasked. */
export const MOST_ROWS = 5000;

export interface GroupRow {
  id: string;
  title: string;
  tally: Tally;
}

export interface GroupRows {
  /** The row of an id, to add to. The first title that it is given is its label. */
  open(id: string, title?: string): Tally;
  /** Nothing more may be added to the row until it is opened again. */
  putAway(id: string): void;
  /** All rows as plain data. */
  list(): GroupRow[];
  close(by: Grouping): Rows;
}

type Ranked = Pick<UsageRow, 'calls' | 'cost' | 'weighted'>;

const byId = (a: string, b: string) => (a < b ? -1 : 1);
const unranked = () => 0;
const byCalls = (a: Ranked, b: Ranked) => b.calls - a.calls;
const byCost = (a: Ranked, b: Ranked) => b.cost - a.cost || b.weighted - a.weighted || byCalls(a, b);
/** Rows of one rank go by their ids. */
const ORDERS = {
  tool: byCalls,
  server: byCalls,
  skill: byCalls,
  session: byCost,
  task: byCost,
  model: byCost,
  project: byCost,
  day: unranked,
  week: unranked,
  month: unranked,
};

export const toolRows = (tools: ReadonlyMap<string, Tally>): UsageRow[] =>
  [...tools]
    .flatMap(([id, tally]) => (tally.calls > 0 ? { id, ...amountsOf(tally) } : []))
    .sort((a, b) => byCalls(a, b) || byId(a.id, b.id));

function numberKeys<Key extends string>(record: Record<Key, unknown>): Key[] {
  const keys: Key[] = [];
  for (const key in record) if (typeof record[key] === 'number') keys.push(key);
  return keys;
}

type Sums = Omit<Tally, 'costs' | 'fixed' | 'unpriced'>;
const SUMS = numberKeys<keyof Sums>(newTally());
const COSTS = numberKeys(newTally().costs);
const FIXED = numberKeys(newTally().fixed);

export function startGroupRows(): GroupRows {
  const places = createSeen();
  let length = 0;
  const ids = newTextTable();
  const labels = newTextTable();
  const unpriced = newTextTable();
  const numbers = newNumberTable();
  const opened = new Map<string, { place: number; tally: Tally }>();

  function tallyAt(place: number): Tally {
    const tally = newTally();
    let i = 0;
    for (const key of SUMS) tally[key] = numbers.get(place, i++);
    for (const key of COSTS) tally.costs[key] = numbers.get(place, i++);
    for (const key of FIXED) tally.fixed[key] = numbers.get(place, i++);
    if (unpriced.has(place)) tally.unpriced = JSON.parse(unpriced.get(place));
    return tally;
  }

  function putAway(id: string): void {
    const row = opened.get(id);
    if (!row) return;
    const { place, tally } = row;
    let i = 0;
    for (const key of SUMS) numbers.set(place, i++, tally[key]);
    for (const key of COSTS) numbers.set(place, i++, tally.costs[key]);
    for (const key of FIXED) numbers.set(place, i++, tally.fixed[key]);
    if (tally.unpriced.length > 0) unpriced.set(place, JSON.stringify(tally.unpriced));
    opened.delete(id);
  }

  function rowOf(id: string): { place: number; tally: Tally } {
    const known = places.get(id);
    if (known !== undefined) return { place: known, tally: tallyAt(known) };
    places.raise(id, length);
    ids.set(length, id);
    return { place: length++, tally: newTally() };
  }

  return {
    open(id, title) {
      const { place, tally } = entryOf(opened, id, () => rowOf(id));
      if (title && !labels.has(place)) labels.set(place, labelOf(title));
      return tally;
    },
    putAway,
    list: () =>
      Array.from({ length }, (_, place) => {
        const id = ids.get(place);
        return { id, title: labels.get(place), tally: opened.get(id)?.tally ?? tallyAt(place) };
      }),
    close(by) {
      for (const id of opened.keys()) putAway(id);
      const [calls, cost, weighted] = [SUMS.indexOf('calls'), SUMS.indexOf('cost'), SUMS.indexOf('weighted')];
      const ranked = (place: number): Ranked => ({
        calls: numbers.get(place, calls),
        cost: numbers.get(place, cost),
        weighted: numbers.get(place, weighted),
      });
      const order = new Uint32Array(length).map((_, place) => place);
      order.sort((a, b) => ORDERS[by](ranked(a), ranked(b)) || byId(ids.get(a), ids.get(b)));
      return {
        length,
        *[Symbol.iterator]() {
          for (const place of order)
            yield { id: ids.get(place), label: labels.get(place) || undefined, ...amountsOf(tallyAt(place)) };
        },
      };
    },
  };
}

/** Tasks and sessions come dearest first, so no more than the first of them need be made. */
export function withFirstRows(found: Omit<Usage, 'groups'>, rows: Rows, most: number): ShownUsage {
  const groups: UsageRow[] = [];
  const limit = found.by === 'task' || found.by === 'session' ? most : rows.length;
  for (const row of rows) if (groups.push(row) >= limit) break;
  return { ...found, groups, groupsLeftOut: rows.length - groups.length };
}
