import { printable } from '../../render/terminal.ts';
import { amountsOf, newTally } from './tally.ts';
import { looseName } from './tool-ids.ts';
import type { Usage, UsageRow, Verdict } from './usage.ts';

type Cell = string | number | undefined;

/** A sum that would be zero only for want of a price stays empty. */
const dollars = (pick: (row: UsageRow) => number) => (row: UsageRow) =>
  row.unpriced.length > 0 && row.cost === 0 ? undefined : pick(row);

const COLUMNS: Record<string, (row: UsageRow) => Cell> = {
  label: ({ label }) => label && printable(label),
  calls: (row) => row.calls,
  ok: (row) => row.ok,
  errors: (row) => row.errors,
  denied: (row) => row.denied,
  invalid: (row) => row.invalid,
  invalid_rate: (row) => Number(row.invalidRate.toFixed(4)),
  result_tokens: (row) => row.resultTokens,
  resent_tokens: (row) => row.resentTokens,
  turns: (row) => row.turns,
  input: (row) => row.input,
  output: (row) => row.output,
  cache_read: (row) => row.cacheRead,
  cache_write: (row) => row.cacheWrite,
  cache_write_1h: (row) => row.cacheWrite1h,
  fixed_tokens: (row) => row.fixed.tokens,
  cost: dollars((row) => row.cost),
  cost_input: dollars((row) => row.costs.input),
  cost_output: dollars((row) => row.costs.output),
  cost_cache_read: dollars((row) => row.costs.cacheRead),
  cost_cache_write_5m: dollars((row) => row.costs.cacheWrite5m),
  cost_cache_write_1h: dollars((row) => row.costs.cacheWrite1h),
  cost_fixed: dollars((row) => row.fixed.cost),
  cost_results: dollars((row) => row.resultCost),
  unpriced: (row) => printable(row.unpriced.join(' ')),
};

const VERDICT_COLUMNS: Record<string, (verdict: Verdict) => Cell> = {
  definition_tokens: ({ tokens }) => tokens,
  tokens_each_turn: ({ everyTurn }) => everyTurn,
  verdict: ({ verdict }) => verdict,
  reason: ({ reason }) => printable(reason),
};

/** A header and one record for each group, for a spreadsheet. Tools and skills have their verdicts, and those never called a record too. */
export function* usageRecords(
  { by, verdicts = [] }: Pick<Usage, 'by' | 'verdicts'>,
  groups: Iterable<UsageRow>,
): Iterable<Cell[]> {
  const uncalled = new Map(
    verdicts.filter(({ kind }) => kind === by).map((verdict) => [looseName(verdict.id), verdict]),
  );
  const more = by === 'tool' || by === 'skill' ? VERDICT_COLUMNS : {};
  const recordOf = (row: UsageRow, verdict: Verdict | undefined) => [
    printable(row.id),
    ...Object.values(COLUMNS).map((cell) => cell(row)),
    ...Object.values(more).map((cell) => verdict && cell(verdict)),
  ];
  yield [by, ...Object.keys(COLUMNS), ...Object.keys(more)];
  for (const row of groups) {
    const name = uncalled.size > 0 ? looseName(row.id) : '';
    yield recordOf(row, uncalled.get(name));
    uncalled.delete(name);
  }
  for (const verdict of uncalled.values()) yield recordOf({ id: verdict.id, ...amountsOf(newTally()) }, verdict);
}
