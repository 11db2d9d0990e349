import type { Tile, Treemap } from '../../render/html/chart-spec.ts';
import type { BillItem } from '../audit/bill.ts';
import type { Verdict } from '../usage/usage.ts';

/** Beyond this many, a part's smallest items are drawn as one. */
const MOST_IN_PART = 150;
const PARTS = {
  builtin: 'the host itself',
  skill: 'skills',
  command: 'commands',
  agent: 'subagents',
  memory: 'memory files',
};

export const partOf = ({ kind, server }: BillItem): string =>
  kind === 'tool' || kind === 'instructions' ? `server ${server}` : PARTS[kind];

function nameOf({ kind, name }: BillItem): string {
  if (kind === 'instructions') return 'instructions';
  return kind === 'memory' ? name.split(/[\\/]/).slice(-2).join('/') : name;
}

/** The treemap of some items. Those that `verdicts` has with no calls are marked. */
export function treemapOf(
  items: readonly BillItem[],
  field: 'everyTurn' | 'ifLoaded',
  verdicts: readonly Verdict[] = [],
): Treemap {
  const uncalled = new Set(verdicts.flatMap(({ kind, id, calls }) => (calls === 0 ? `${kind} ${id}` : [])));
  const parts = new Map(items.map((item) => [partOf(item), new Map<string, Tile>()]));
  for (const item of items.filter((some) => some[field] > 0).sort((a, b) => b[field] - a[field])) {
    const part = partOf(item);
    const tiles = parts.get(part) ?? new Map<string, Tile>();
    const name = tiles.size < MOST_IN_PART ? nameOf(item) : 'the rest';
    const unused = uncalled.has(
      item.kind === 'tool' ? `tool ${item.server}.${item.name}` : `${item.kind} ${item.name}`,
    );
    const before = tiles.get(name) ?? { tokens: 0, unused };
    tiles.set(name, { part, name, tokens: before.tokens + item[field], unused: before.unused && unused });
  }
  return { kind: 'treemap', items: [...parts.values()].flatMap((tiles) => [...tiles.values()]) };
}
