import { sum } from '../../core/amounts.ts';
import type { ToolId } from '../../core/tools.ts';
import type { CallerUse } from './observed.ts';
import type { Concentration } from './usage.ts';

const MOST_CALLS = 0.8;

export function concentrationOf(callers: readonly Pick<CallerUse, 'calls'>[]): Concentration | undefined {
  const calls = new Map<ToolId, number>();
  for (const caller of callers) for (const [id, count] of caller.calls) calls.set(id, (calls.get(id) ?? 0) + count);
  const total = sum(calls.values());
  const tools: ToolId[] = [];
  let made = 0;
  for (const [id, count] of [...calls].sort(([a, first], [b, second]) => second - first || (a < b ? -1 : 1))) {
    tools.push(id);
    made += count;
    if (made / total >= MOST_CALLS) return { tools, of: calls.size, share: made / total };
  }
  return undefined;
}
