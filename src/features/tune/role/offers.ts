import { buildCatalog } from '../../../catalog/catalog.ts';
import { definitionTokens } from '../../../catalog/definitions.ts';
import type { ShownTools } from '../../../catalog/shown-tools.ts';
import type { Config } from '../../../config/load.ts';
import type { ServerCatalog, ToolId } from '../../../core/tools.ts';
import type { BillItem } from '../../audit/bill.ts';
import { type Counters, shownToolsOf } from '../../audit/gateway-bill.ts';
import type { CallerUse } from '../../usage/observed.ts';
import { idOfListed, isServerTool } from '../../usage/tool-ids.ts';
import type { Shown, Verdict } from '../../usage/usage.ts';

/** A tool or skill that a model may use, with its price. */
export interface OfferedItem extends Pick<Verdict, 'kind' | 'id' | 'tokens' | 'everyTurn'> {
  /** What the present set-up says: `listed`, or `never` where only the gateway's search could have shown it. */
  shown?: Shown;
  /** Whether the host's plan switches it off as unused. Absent for what no setting of a host reaches. */
  isUnused?: boolean;
}

export type CallerRef = Partial<Pick<CallerUse, 'caller' | 'role'>>;

/** The servers' definitions, the config that they are served under, and the counters that weigh them. */
export interface Served extends Counters {
  config: Config;
  catalogs: readonly ServerCatalog[];
}

/** What the gateway lists for a caller. A role that the log names may be gone from the config by now. */
export function shownTo(served: Served, { caller = '', role }: CallerRef): Promise<ShownTools> {
  const { config, catalogs } = served;
  const access = { role: config.roles.has(role ?? '') ? role : undefined, scopes: config.callers.get(caller)?.scopes };
  return shownToolsOf({ config, catalogs: [...catalogs] }, access, served);
}

const idOfItem = ({ kind, server = '', name }: BillItem) =>
  kind === 'tool' ? idOfListed({ server, tool: name }) : name;

/** `unused` is what the host's plan switches off, where it has one. */
export function offersOfBill(items: readonly BillItem[], unused?: readonly BillItem[]): OfferedItem[] {
  const unusedIds = unused && new Set(unused.map((item) => `${item.kind} ${idOfItem(item)}`));
  return items.flatMap((item): OfferedItem | [] => {
    const { kind, tokens, everyTurn, loading } = item;
    if (loading === 'off' || (kind !== 'tool' && kind !== 'skill')) return [];
    const id = idOfItem(item);
    const isUnused = unusedIds?.has(`${kind} ${id}`);
    return isServerTool(id)
      ? { kind, id, tokens, everyTurn, isUnused, shown: loading === 'sent' ? 'listed' : undefined }
      : [];
  });
}

/** The ids that a config names outright, which is all that is known of tools with no definition. */
function idsNamedIn({ roles, tools }: Config): ToolId[] {
  const patterns = [...[...roles.values()].flatMap((role) => [...role.tools, ...role.onDemand]), ...tools.keys()];
  return [...new Set(patterns)].filter(
    (pattern) => !/^!|\*/.test(pattern) && pattern.includes('.') && isServerTool(pattern),
  );
}

/** The tools of some servers, priced as the gateway lists them for its callers. With no caller, all count as sent. */
export async function offersOfCatalog(served: Served, callers: readonly CallerRef[]): Promise<OfferedItem[]> {
  const { config, catalogs, counter } = served;
  const shownToEach = await Promise.all(callers.map((caller) => shownTo(served, caller)));
  const listed = new Map(shownToEach.flatMap(({ definitions }) => definitions.map((sent) => [sent.name, sent])));
  const defined = buildCatalog(catalogs, config).tools.map(({ id, wireName, definition, description }): OfferedItem => {
    const tokens = definitionTokens({ ...definition, description: description || undefined }, counter);
    if (shownToEach.length === 0) return { kind: 'tool', id, tokens, everyTurn: tokens };
    const sent = listed.get(wireName);
    return {
      kind: 'tool',
      id,
      tokens,
      everyTurn: sent ? definitionTokens(sent, counter) : 0,
      shown: sent ? 'listed' : 'never',
    };
  });
  const undefinedIds = idsNamedIn(config).filter((id) => !catalogs.some(({ server }) => id.startsWith(`${server}.`)));
  return [...defined, ...undefinedIds.map((id): OfferedItem => ({ kind: 'tool', id }))];
}
