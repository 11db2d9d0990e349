// Advice for tools that no host's files name, such as saved ones. There is no file to edit, so there is no plan.

import { formatCount } from '../../core/amounts.ts';
import { groupBy } from '../../core/group-by.ts';
import { GENERIC_HOST } from '../../hosts/registry.ts';
import { plural } from '../../render/terminal.ts';
import type { BillFinding, BillItem, HostBill } from '../audit/bill.ts';
import { TYPICAL_ROLE } from '../audit/gateway-bill.ts';
import type { SurveyedHost } from '../audit/survey.ts';
import { everyTurnOf, toolsOf } from '../audit/totals.ts';
import { gatewayPays } from '../setup/choose.ts';

function useGateway({ id, everyTurn, choices, items }: HostBill): BillFinding[] {
  const search = choices.find(({ name }) => name === 'search');
  if (!search || !gatewayPays(everyTurn, search.everyTurn)) return [];
  return [
    {
      rule: 'defer-tools',
      severity: 'warn',
      message: `Defer ${plural(toolsOf(items).length, 'tool')} behind the gateway's search, at one more turn to find a tool.`,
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
        ? `Narrow ${server} from ${plural(own.length, 'tool')} to the ${TYPICAL_ROLE} or so that you use.`
        : `${server} takes ${formatCount(weight)} tokens for ${plural(own.length, 'tool')}.`,
      fix: narrowed ? allowlist : 'Switch it off where you do not use it.',
      saves,
    },
  ];
}

/** Where the host has a search of its own or the gateway's, a second would only cost a turn. */
export function savedToolsAdvice(bill: HostBill, { setup, gateways, catalogs }: SurveyedHost): BillFinding[] {
  const searches = setup.toolSearch.state !== 'absent' || (gateways.length > 0 && catalogs.length === 0);
  const servers = [...groupBy(bill.items, ({ server = '' }) => server)].filter(([name]) => name !== '');
  return [
    ...(searches ? [] : useGateway(bill)),
    ...servers.flatMap(([name, items]) => narrowServer(bill, name, items)),
  ];
}
