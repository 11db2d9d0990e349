import type { Config } from '../../../config/load.ts';
import type { Role } from '../../../config/sections/roles.ts';
import { matchesList } from '../../../core/globs.ts';
import type { ToolId } from '../../../core/tools.ts';
import { roleHas } from '../../../policy/access.ts';
import type { CallerUse } from '../../usage/observed.ts';
import { looseName } from '../../usage/tool-ids.ts';
import type { Verdict } from '../../usage/usage.ts';
import { hotTools, whyKept } from './verdicts.ts';

export type RoleLists = Pick<Role, 'tools' | 'onDemand'>;

/** Models choose well among this many tools. */
const MOST_LISTED = 20;

/** The caller's hot tools, and on demand whatever else it may need. It never holds a tool that its role does not. */
export function listsFor(
  { calls }: CallerUse,
  old: Role | undefined,
  verdicts: readonly Verdict[],
  config: Config,
): RoleLists {
  const reachable = verdicts.filter(({ kind, id }) => kind === 'tool' && (!old || roleHas(old, id)));
  const ids = new Map(reachable.map(({ id }) => [looseName(id), id]));
  const used = new Map(
    [...calls].flatMap(([id, count]): [ToolId, number][] => {
      const known = ids.get(looseName(id));
      return known ? [[known, count]] : [];
    }),
  );
  const hot = [...hotTools(used)].sort((a, b) => (used.get(b) ?? 0) - (used.get(a) ?? 0)).slice(0, MOST_LISTED);
  const needed = reachable.filter(
    ({ id, missedBy = [] }) => used.has(id) || missedBy.length > 0 || whyKept(config, id),
  );
  const cold = needed.map(({ id }) => id).filter((id) => !hot.includes(id));
  if (!reachable.some(({ shown, verdict }) => shown === 'never' && verdict === 'defer'))
    return { tools: hot.sort(), onDemand: cold.sort() };

  // Nothing speaks against tools that were never shown, so a search keeps its reach.
  const reach = old ? (old.onDemand.length > 0 ? old.onDemand : old.tools) : ['*'];
  return { tools: [...hot, ...cold.filter((id) => !matchesList(reach, id))].sort(), onDemand: reach };
}

/** A role of the caller's own is changed in place. One that others share stays, and the caller gets a new one. */
export function roleNameFor({ caller, role }: CallerUse, callers: readonly CallerUse[], config: Config): string {
  const holders = [
    ...callers,
    ...[...config.callers].map(([name, settings]) => ({ caller: name, role: settings.role })),
  ];
  const isOwn = (name: string) => holders.every((other) => other.role !== name || other.caller === caller);
  if (role !== undefined && isOwn(role)) return role;
  const stem = caller.replace(/[^\p{L}\p{N}_-]+/gu, '-');
  let name = stem;
  for (let n = 2; config.roles.has(name); n++) name = `${stem}-${n}`;
  return name;
}
