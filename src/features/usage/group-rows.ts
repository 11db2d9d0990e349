// The rows of `--by`. By task there may be hundreds of thousands, so one that is not being added to is held as bare numbers.
import { labelOf } from './ledger/entry.ts';
import { newNumberTable } from './number-table.ts';
import { amountsOf, newTally, type Tally } from './tally.ts';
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
  title: string | undefined;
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

type Ranked = Pick<UsageRow, 'id' | 'calls' | 'cost' | 'weighted'>;

const byId = (a: Ranked, b: Ranked) => (a.id < b.id ? -1 : 1);
const byCalls = (a: Ranked, b: Ranked) => b.calls - a.calls || byId(a, b);
const byCost = (a: Ranked, b: Ranked) => b.cost - a.cost || b.weighted - a.weighted || byCalls(a, b);
const ORDERS = {
  tool: byCalls,
  server: byCalls,
  skill: byCalls,
  session: byCost,
  task: byCost,
  model: byCost,
  project: byCost,
  day: byId,
  week: byId,
  month: byId,
};

export const toolRows = (tools: ReadonlyMap<string, Tally>): UsageRow[] =>
  [...tools].flatMap(([id, tally]) => (tally.calls > 0 ? { id, ...amountsOf(tally) } : [])).sort(byCalls);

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
  const places = new Map<string, number>();
  const titles: (string | undefined)[] = [];
  const unpriced = new Map<number, string[]>();
  const numbers = newNumberTable();
  const opened = new Map<string, Tally>();

  function tallyAt(place: number): Tally {
    const tally = newTally();
    let i = 0;
    for (const key of SUMS) tally[key] = numbers.get(place, i++);
    for (const key of COSTS) tally.costs[key] = numbers.get(place, i++);
    for (const key of FIXED) tally.fixed[key] = numbers.get(place, i++);
    tally.unpriced = unpriced.get(place) ?? [];
    return tally;
  }

  function putAway(id: string): void {
    const [place, tally] = [places.get(id), opened.get(id)];
    if (place === undefined || !tally) return;
    let i = 0;
    for (const key of SUMS) numbers.set(place, i++, tally[key]);
    for (const key of COSTS) numbers.set(place, i++, tally.costs[key]);
    for (const key of FIXED) numbers.set(place, i++, tally.fixed[key]);
    if (tally.unpriced.length > 0) unpriced.set(place, tally.unpriced);
    opened.delete(id);
  }

  return {
    open(id, title) {
      const known = places.get(id);
      const place = known ?? places.size;
      const tally = opened.get(id) ?? (known === undefined ? newTally() : tallyAt(known));
      places.set(id, place);
      opened.set(id, tally);
      titles[place] ||= title;
      return tally;
    },
    putAway,
    list: () =>
      Array.from(places, ([id, place]) => ({ id, title: titles[place], tally: opened.get(id) ?? tallyAt(place) })),
    close(by) {
      for (const id of opened.keys()) putAway(id);
      const ids = [...places.keys()];
      places.clear();
      const [calls, cost, weighted] = [SUMS.indexOf('calls'), SUMS.indexOf('cost'), SUMS.indexOf('weighted')];
      const ranked = (place: number): Ranked => ({
        id: ids[place] ?? '',
        calls: numbers.get(place, calls),
        cost: numbers.get(place, cost),
        weighted: numbers.get(place, weighted),
      });
      const order = Uint32Array.from(ids.keys()).sort((a, b) => ORDERS[by](ranked(a), ranked(b)));
      return {
        length: ids.length,
        *[Symbol.iterator]() {
          for (const place of order) {
            const title = titles[place];
            yield { id: ids[place] ?? '', label: title ? labelOf(title) : undefined, ...amountsOf(tallyAt(place)) };
          }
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
