import type { Config } from '../../../config/load.ts';
import type { Role } from '../../../config/sections/roles.ts';
import { matchesGlob, matchesList } from '../../../core/globs.ts';
import type { ToolId } from '../../../core/tools.ts';
import { roleHas } from '../../../policy/access.ts';
import type { CallerUse } from '../../usage/observed.ts';
import { looseName } from '../../usage/tool-ids.ts';
import type { Verdict } from '../../usage/usage.ts';
import { hasEnoughDays, hotTools, whyKept } from './verdicts.ts';

export type RoleLists = Pick<Role, 'tools' | 'onDemand'>;

/** Models choose well among this many tools. */
const MOST_LISTED = 20;

/** The caller's hot tools, and on demand whatever else it may need. It never holds a tool that its role does not,
 * and loses one only where the caller's own history shows no need of it. */
export function listsFor(
  use: CallerUse,
  old: Role | undefined,
  verdicts: readonly Verdict[],
  config: Config,
): RoleLists {
  const reachable = verdicts.filter(({ kind, id }) => kind === 'tool' && (!old || roleHas(old, id)));
  const ids = new Map(reachable.map(({ id }) => [looseName(id), id]));
  const used = new Map(
    [...use.calls].flatMap(([id, count]): [ToolId, number][] => {
      const known = ids.get(looseName(id));
      return known ? [[known, count]] : [];
    }),
  );
  const hot = [...hotTools(used)].sort((a, b) => (used.get(b) ?? 0) - (used.get(a) ?? 0)).slice(0, MOST_LISTED);
  const isProved = hasEnoughDays([use]);
  const needed = reachable.filter(
    ({ id, calls, verdict, missedBy = [] }) =>
      !isProved || used.has(id) || missedBy.length > 0 || (calls === 0 && verdict === 'keep') || whyKept(config, id),
  );
  const listed = new Set(hot);
  const cold = needed.map(({ id }) => id).filter((id) => !listed.has(id));
  // Nothing speaks against tools that were never shown, or whose server's list is not known.
  const patterns = old ? [...old.tools, ...old.onDemand] : ['*'];
  const isUnknown = (pattern: string) =>
    /^[^!].*\*|^\*/.test(pattern) &&
    !reachable.some(({ id, tokens }) => tokens !== undefined && matchesGlob(pattern, id));
  const hasUnseen = reachable.some(({ shown, verdict }) => shown === 'never' && verdict === 'defer');
  if (isProved && !hasUnseen && !patterns.some(isUnknown)) return { tools: hot.sort(), onDemand: cold.sort() };

  if (!old?.onDemand.length) return { tools: hot.sort(), onDemand: patterns };
  const beyond = cold.filter((id) => !matchesList(old.onDemand, id));
  const globs = old.tools.some(isUnknown)
    ? old.tools.filter((pattern) => pattern.startsWith('!') || isUnknown(pattern))
    : [];
  return { tools: [...hot, ...beyond, ...globs].sort(), onDemand: old.onDemand };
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
