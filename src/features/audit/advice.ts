import { formatCount } from '../../core/amounts.ts';
import { GENERIC_HOST } from '../../hosts/registry.ts';
import type { BillFinding, BillItem, HostBill } from './bill.ts';
import { everyTurnOf, toolsOf } from './totals.ts';

/** The tools of a role that nobody has written yet. */
export const TYPICAL_ROLE = 10;

/** A change to a server is worth its trouble from here. */
const LEAST_SAVING = { tokens: 2000, share: 0.1 };

/** Whether a fall in a host's `everyTurn` outweighs a gateway's round trips and upkeep. */
export const gatewayPays = (before: number, after: number): boolean =>
  before - after >= Math.max(LEAST_SAVING.tokens, before * LEAST_SAVING.share);

const tools = (value: number) => `${formatCount(value)} ${value === 1 ? 'tool' : 'tools'}`;

function useGateway({ id, everyTurn, choices, items }: HostBill): BillFinding[] {
  const search = choices.find(({ name }) => name === 'search');
  if (!search || !gatewayPays(everyTurn, search.everyTurn)) return [];
  return [
    {
      rule: 'defer-tools',
      severity: 'warn',
      message: `Defer ${tools(toolsOf(items).length)} behind the gateway's search, at one more turn to find a tool.`,
      fix:
        id === GENERIC_HOST
          ? 'Run `tare serve` before them, with `expose: search`.'
          : `Run \`tare init --host ${id}\`.`,
      saves: everyTurn - search.everyTurn,
    },
  ];
}

function narrowServer({ id, everyTurn }: HostBill, server: string, items: readonly BillItem[]): BillFinding[] {
  const own = toolsOf(items);
  const weight = everyTurnOf(own);
  const narrowed = own.length > TYPICAL_ROLE;
  const saves = narrowed ? Math.round(weight * (1 - TYPICAL_ROLE / own.length)) : everyTurnOf(items);
  if (!gatewayPays(everyTurn, everyTurn - saves)) return [];
  const allowlist =
    id === GENERIC_HOST
      ? 'Name them in a role in tare.yaml.'
      : '`tare usage` shows which; `tare export` writes the allowlist.';
  return [
    {
      rule: 'heavy-server',
      severity: 'info',
      server,
      message: narrowed
        ? `Narrow ${server} from ${tools(own.length)} to the ${TYPICAL_ROLE} or so that you use.`
        : `${server} takes ${formatCount(weight)} tokens for ${tools(own.length)}.`,
      fix: narrowed ? allowlist : 'Switch it off where you do not use it.',
      saves,
    },
  ];
}

/**
 * What to do about tools that no host's files name, such as saved ones. Elsewhere the changes of `tare tune` take its
 * place. `searches` says whether the host has a search of its own or the gateway's, where a second only costs a turn.
 */
export function adviceFor(bill: HostBill, searches: boolean): BillFinding[] {
  const servers = bill.parts.filter(({ kind }) => kind === 'server').map(({ name }) => name);
  const itemsOf = (name: string) => bill.items.filter(({ server }) => server === name);
  return [...(searches ? [] : useGateway(bill)), ...servers.flatMap((name) => narrowServer(bill, name, itemsOf(name)))];
}
