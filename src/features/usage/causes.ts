// What one turn's cost goes to. The causes of a turn add up to it, and no two overlap.
import type { TurnDetail } from './observed.ts';
import { missWeight } from './pricing.ts';
import { spend } from './tally.ts';
import { type Cause, type CauseId, PARTS, type PartName } from './usage.ts';

const CAUSE_OF_PART: Record<PartName, CauseId> = {
  fixed: 'fixed-load',
  results: 'results',
  mcpResults: 'mcp-results',
  toolInputs: 'tool-inputs',
  text: 'text',
  thinking: 'thinking',
  user: 'user',
  summary: 'summary',
  other: 'other',
};
export const causeOfPart = (part: PartName): CauseId => CAUSE_OF_PART[part];

export type CausedTurn = Pick<TurnDetail, 'priced' | 'window' | 'subagent' | 'polls'>;

/** A turn's weight by cause. What a cache miss added is taken out of the parts that it fell on. */
function causesOf({ priced, window, subagent, polls }: CausedTurn): [CauseId, number][] {
  if (subagent) return [['subagents', priced.weighted]];
  const ofMiss = missWeight(priced, window?.miss?.tokens ?? 0);
  if (polls)
    return [
      ['cache-misses', ofMiss],
      ['polling', priced.weighted - ofMiss],
    ];
  const output = priced.tokens.output * priced.ratios.output;
  if (!window)
    return [
      ['output', output],
      ['other', priced.weighted - output],
    ];
  const { parts, miss, prompt } = window;
  const missed = miss?.tokens ?? 0;
  const ofFixed = Math.min(missed, Math.max(0, parts.fixed - priced.tokens.cacheRead));
  const ownWeight = priced.ownWeight - missWeight(priced, missed - ofFixed) / (prompt - parts.fixed || 1);
  const weightOf = (part: PartName) =>
    part === 'fixed' ? priced.fixed.weighted - missWeight(priced, ofFixed) : parts[part] * ownWeight;
  return [
    ['output', output],
    ['cache-misses', ofMiss],
    ...PARTS.map((part): [CauseId, number] => [causeOfPart(part), weightOf(part)]),
  ];
}

export type CauseSums = Map<CauseId, Cause>;

export function addCause(sums: CauseSums, { id, cost, weighted }: Cause): void {
  const sum = sums.get(id) ?? { id, cost: 0, weighted: 0 };
  sum.cost += cost;
  sum.weighted += weighted;
  sums.set(id, sum);
}

export function addCauses(sums: CauseSums, turn: CausedTurn): void {
  for (const [id, weighted] of causesOf(turn)) addCause(sums, { id, cost: weighted * turn.priced.unit, weighted });
}

/** Dearest first. */
export const closeCauses = (sums: CauseSums): Cause[] =>
  [...sums.values()]
    .map(({ id, cost, weighted }) => ({ id, cost: spend(0, cost).cost, weighted: Math.round(weighted) + 0 }))
    .sort((a, b) => b.cost - a.cost || b.weighted - a.weighted);
