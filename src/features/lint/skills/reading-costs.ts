import { formatCount, sumBy } from '../../../core/amounts.ts';
import type { ReferenceGraph } from '../../../skills/references/graph.ts';
import { firstReadsOf } from '../../../skills/split/occasions.ts';
import type { Counter } from '../../../tokens/counter.ts';
import { type FixableFinding, findingOf } from './rules.ts';

/** A skeleton may be within the budget while what a task must read with it is not. */
export function readingCosts(
  path: string,
  text: string,
  tokens: number,
  { reached }: ReferenceGraph,
  { counter, maxTokens }: { counter: Counter; maxTokens: number },
): FixableFinding[] {
  const over = `and the limit is ${formatCount(maxTokens)}`;
  const ofSteps = [...reached].flatMap(([file, step = '']) => {
    const size = file.startsWith('steps/') && Buffer.byteLength(step) > maxTokens ? counter.count(step) : 0;
    if (size <= maxTokens) return [];
    const message = `${file} has ${formatCount(size)} tokens, ${over}.`;
    return findingOf(path, {
      rule: 'step-too-large',
      line: 1,
      message,
      fix: 'Cut it into two steps, or move its examples to references/.',
    });
  });
  const first = firstReadsOf(text);
  const total = tokens + sumBy(first, (file) => counter.count(reached.get(file) ?? ''));
  if (tokens > maxTokens || total <= maxTokens) return ofSteps;
  const message = `With ${first.join(', ')}, which every task reads first, it has ${formatCount(total)} tokens, ${over}.`;
  return [
    ...ofSteps,
    findingOf(path, { rule: 'first-reads-too-large', line: 1, message, fix: 'Shorten what must be read first.' }),
  ];
}
