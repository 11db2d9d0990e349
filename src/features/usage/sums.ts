// What any number of conversations add up to. It is plain data, so that it can be stored and added to other sums.
import type { ToolId } from '../../core/tools.ts';
import { type BreakdownSums, newBreakdown } from './breakdown.ts';
import type { FreshStartSavings } from './fresh-starts.ts';
import { type GatewayTotals, newGatewayTotals } from './gateway-saving.ts';
import type { LimitCauses } from './limits.ts';
import type { Conversation } from './observed.ts';
import { newTally, type Tally } from './tally.ts';
import { type Exposed, nothingExposed } from './tool-exposure.ts';
import type { Simulated } from './what-if-rows.ts';

export interface Sums {
  breakdown: BreakdownSums;
  conversations: Conversation[];
  simulated: Simulated;
  limitCauses: LimitCauses;
  freshStarts: FreshStartSavings;
  totals: Tally;
  tools: Map<ToolId, Tally>;
  counts: { sessions: number; tasks: number };
  span: { first: number; last: number };
  exposed: Exposed;
  gateway: GatewayTotals;
  /** Of the calls that were looked for in a log with ids, by `hashOfId`. */
  callIds: number[];
}

export const noSums = (): Sums => ({
  breakdown: newBreakdown(),
  conversations: [],
  simulated: new Map(),
  limitCauses: new Map(),
  freshStarts: new Map(),
  totals: newTally(),
  tools: new Map(),
  counts: { sessions: 0, tasks: 0 },
  span: { first: Number.POSITIVE_INFINITY, last: Number.NEGATIVE_INFINITY },
  exposed: nothingExposed(),
  gateway: newGatewayTotals(),
  callIds: [],
});

const isRecord = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;

function combined(sum: unknown, more: unknown, field?: string): unknown {
  if (typeof sum === 'number' && typeof more === 'number') {
    if (field === 'peak' || field === 'last') return Math.max(sum, more);
    return field === 'first' ? Math.min(sum, more) : sum + more;
  }
  if (sum instanceof Map && more instanceof Map) {
    more.forEach((value, key) => void sum.set(key, sum.has(key) ? combined(sum.get(key), value) : value));
  } else if (sum instanceof Set && more instanceof Set) {
    for (const item of more) sum.add(item);
  } else if (Array.isArray(sum) && Array.isArray(more)) {
    for (const item of more) sum.push(item);
  } else if (isRecord(sum) && isRecord(more)) {
    for (const key in more) sum[key] = combined(sum[key], more[key], key);
  }
  return sum ?? more;
}

/**
 * Numbers are added, but for a `peak`, a `first` and a `last`. Lists and sets are joined, and text stays. `sum` takes
 * over the objects of `more` that it lacks.
 */
export function addInto<Each extends Sums | Tally>(sum: NoInfer<Each>, more: Each): void {
  combined(sum, more);
}
