import { sumBy } from '../../core/amounts.ts';
import type { Tile, Treemap } from '../../render/html/chart-spec.ts';
import type { BillItem } from '../audit/bill.ts';
import { idOfListed } from '../usage/tool-ids.ts';
import type { Verdict } from '../usage/usage.ts';

/** Beyond this many, a part's smallest items are drawn as one. */
const MOST_IN_PART = 150;
const PARTS = {
  skill: 'skills',
  command: 'commands',
  agent: 'subagents',
  memory: 'memory files',
};

/** An item of the bill, or one piece of the host's own prompt or tools. */
export interface ShownItem extends BillItem {
  part: string;
}

/** The bill's items, with the host's own tools and the parts of its prompt one by one. Their sums stay the same. */
export function shownItems(items: readonly BillItem[]): ShownItem[] {
  return items.flatMap((item): ShownItem | ShownItem[] => {
    const { kind, server, name, parts = [] } = item;
    if (kind === 'tool') return { ...item, part: `server ${server}` };
    if (kind === 'instructions') return { ...item, name: 'instructions', part: `server ${server}` };
    if (kind !== 'builtin') return { ...item, part: PARTS[kind] };
    const part = `own ${name}`;
    if (parts.length === 0) return { ...item, part };
    // What is not sent may be held back or switched off, and only the item's own sum tells how much is which.
    const unsent = sumBy(parts, ({ tokens, everyTurn }) => (everyTurn > 0 ? 0 : tokens));
    const loadable = (item.ifLoaded - item.everyTurn) / (unsent || 1);
    return parts.map(({ name, tokens, everyTurn }) => ({
      kind,
      part,
      name,
      tokens,
      everyTurn,
      ifLoaded: everyTurn || Math.round(tokens * Math.min(1, loadable)),
      loading: everyTurn > 0 ? 'sent' : loadable > 0 ? 'deferred' : 'off',
      estimated: item.estimated,
    }));
  });
}

const nameOf = ({ kind, name }: BillItem) => (kind === 'memory' ? name.split(/[\\/]/).slice(-2).join('/') : name);

/** The treemap of some items. Those that `verdicts` has with no calls are marked. A part's colour is its place in `allParts`. */
export function treemapOf(
  items: readonly ShownItem[],
  field: 'everyTurn' | 'ifLoaded',
  allParts: readonly string[],
  verdicts: readonly Verdict[] = [],
): Treemap {
  const uncalled = new Set(verdicts.flatMap(({ kind, id, calls }) => (calls === 0 ? `${kind} ${id}` : [])));
  const parts = new Map(items.map(({ part }) => [part, new Map<string, Tile>()]));
  for (const item of items.filter((some) => some[field] > 0).sort((a, b) => b[field] - a[field])) {
    const { kind, part, server = '' } = item;
    const tiles = parts.get(part) ?? new Map<string, Tile>();
    const unused = uncalled.has(`${kind} ${kind === 'tool' ? idOfListed({ server, tool: item.name }) : item.name}`);
    const name = tiles.size < MOST_IN_PART ? nameOf(item) : unused ? 'the rest, with no calls' : 'the rest';
    const before = tiles.get(name) ?? { tokens: 0, unused };
    const colour = allParts.indexOf(part);
    tiles.set(name, { part, name, colour, tokens: before.tokens + item[field], unused: before.unused && unused });
  }
  return { kind: 'treemap', items: [...parts.values()].flatMap((tiles) => [...tiles.values()]) };
}
