import { sumBy } from '../../core/amounts.ts';
import { groupBy } from '../../core/group-by.ts';
import type { BillItem, Family, Part, Subtotal } from './bill.ts';

export const everyTurnOf = (items: readonly BillItem[]): number => sumBy(items, (item) => item.everyTurn);

/** The tools that a model can reach. */
export const toolsOf = (items: readonly BillItem[]): BillItem[] =>
  items.filter(({ kind, loading }) => kind === 'tool' && loading !== 'off');

/** A server's instructions add to its tokens, but not to its count of tools. */
export const subtotal = (name: string, items: readonly BillItem[]): Subtotal => ({
  name,
  count: items.filter(({ kind }) => kind !== 'instructions').length,
  tokens: sumBy(items, (item) => item.tokens),
  everyTurn: sumBy(items, (item) => item.everyTurn),
  ifLoaded: sumBy(items, (item) => item.ifLoaded),
});

const PART_NAMES = { builtin: 'host', skill: 'skills', command: 'commands', agent: 'subagents', memory: 'memory' };

export const partsOf = (items: readonly BillItem[]): Part[] =>
  [...groupBy(items, ({ kind, server }) => (server === undefined ? kind : `server ${server}`)).values()]
    .map((group): Part => {
      const { kind = 'tool', server = '' } = group[0] ?? {};
      const ofServer = kind === 'tool' || kind === 'instructions';
      return ofServer ? { kind: 'server', ...subtotal(server, group) } : { kind, ...subtotal(PART_NAMES[kind], group) };
    })
    .sort((a, b) => b.everyTurn - a.everyTurn || b.ifLoaded - a.ifLoaded);

export function pluginsOf(items: readonly BillItem[]): Subtotal[] {
  const brought = items.filter(({ plugin }) => plugin !== undefined);
  return [...groupBy(brought, ({ plugin = '' }) => plugin)]
    .map(([plugin, own]) => subtotal(plugin, own))
    .sort((a, b) => b.everyTurn - a.everyTurn);
}

/** A name's first word with what follows it: `browser_` of `browser_click`, and `get` of `getUser`. */
const stemOf = (name: string) => /^[^_.:/ -]+[_.:/ -]+(?=.)|^\p{Ll}+(?=\p{Lu})/u.exec(name)?.[0] ?? name;

/** A tool that shares its first word with no other is a family of one, under its own name. */
export function familiesOf(items: readonly BillItem[]): Family[] {
  const tools = items.filter(({ kind }) => kind === 'tool');
  return [...groupBy(tools, ({ server, name }) => JSON.stringify([server, stemOf(name)])).values()]
    .map((group) => {
      const { server = '', name = '' } = group[0] ?? {};
      return { server, ...subtotal(group.length > 1 ? `${stemOf(name)}*` : name, group) };
    })
    .sort((a, b) => b.tokens - a.tokens);
}
