import { buildCatalog } from '../../../catalog/catalog.ts';
import { definitionTokens } from '../../../catalog/definitions.ts';
import { firstSentence } from '../../../catalog/prose.ts';
import type { Edit } from '../../../config/edit/edit.ts';
import type { Config } from '../../../config/load.ts';
import { toolFields } from '../../../config/lookup.ts';
import type { ToolSettings } from '../../../config/sections/tools.ts';
import { sumBy } from '../../../core/amounts.ts';
import { canonicalJson } from '../../../core/json.ts';
import type { Tool } from '../../../core/tools.ts';
import { roleHas } from '../../../policy/access.ts';
import { plural } from '../../../render/terminal.ts';
import type { CallerUse } from '../../usage/observed.ts';
import { serverOf } from '../../usage/tool-ids.ts';
import type { SuggestedChange, Verdict } from '../../usage/usage.ts';
import { type CallerRef, type Served, shownTo } from './offers.ts';
import { listsFor, type RoleLists, roleNameFor } from './roles.ts';

interface ToolChange extends Omit<SuggestedChange, 'sets'> {
  settings: Pick<ToolSettings, 'manual' | 'detail'>;
}

/** `manual` hides a tool from every model, and leaves it to `tare call`. */
const dropOf = ({ id, reason, everyTurn }: Verdict): ToolChange => ({
  kind: 'drop',
  subject: id,
  reason,
  saves: everyTurn,
  settings: { manual: true },
});

function wordingOf(
  { id, verdict, calls, reason, tokens, everyTurn }: Verdict,
  tool: Tool | undefined,
  { config, counter }: Served,
): ToolChange[] {
  const fields = toolFields(config, id);
  const detail = verdict === 'keep' ? 'full' : 'brief';
  if (calls === 0 || fields.description !== undefined || detail === (fields.detail ?? 'full')) return [];
  const change: ToolChange = { kind: detail, subject: id, reason, settings: { detail } };
  // The config's wording reaches only its own servers.
  if (!tool && config.servers.size > 0 && !config.servers.has(serverOf(id, [...config.servers.keys()]))) return [];
  if (!tool || tokens === undefined || everyTurn === undefined) return [change];
  const given = tool.definition.description ?? '';
  if (firstSentence(given) === given.trim()) return [];
  const description = detail === 'brief' ? firstSentence(given) : given;
  // A host that defers a tool sends its name, whatever its wording.
  const isSent = 2 * everyTurn >= tokens;
  return [{ ...change, saves: isSent ? tokens - definitionTokens({ ...tool.definition, description }, counter) : 0 }];
}

function withToolChanges(config: Config, changes: readonly ToolChange[]): Config {
  const tools = new Map(config.tools);
  for (const { subject, settings } of changes) tools.set(subject, { ...tools.get(subject), ...settings });
  return { ...config, tools };
}

async function listedTokens(served: Served, caller: CallerRef): Promise<number> {
  const { definitions, instructions = '' } = await shownTo(served, caller);
  const { counter } = served;
  return counter.count(instructions) + sumBy(definitions, (tool) => definitionTokens(tool, counter));
}

function describeRole(
  { caller, direct }: CallerUse,
  name: string,
  { tools, onDemand }: RoleLists,
  config: Config,
): string {
  const lists = `${caller} calls ${plural(tools.length, 'tool')} most${onDemand.length > 0 ? ', and finds the rest on demand' : ''}`;
  if (direct)
    return `${lists}; \`tare export --host ${caller} --role ${name}\` gives its own allowlist, while wording and search take the gateway`;
  return config.callers.has(caller) ? lists : `${lists}; start the gateway with --role ${name}`;
}

/** A host is only known to have the servers that it called. */
function ofItsServers({ calls }: CallerUse, verdicts: readonly Verdict[], { catalogs }: Served): Verdict[] {
  const known = catalogs.map(({ server }) => server);
  const called = new Set([...calls.keys()].map((id) => serverOf(id, known)));
  return verdicts.filter(({ id }) => called.has(serverOf(id, known)));
}

async function roleChange(
  use: CallerUse,
  name: string,
  lists: RoleLists,
  served: Served,
  verdicts: readonly Verdict[],
): Promise<SuggestedChange> {
  const { config } = served;
  const old = config.roles.get(use.role ?? '');
  const { tools: _tools, onDemand: _onDemand, ...own } = old ?? lists;
  const role = { ...own, ...lists };
  const isShort = Object.keys(own).length === 0 && lists.onDemand.length === 0;
  const inPlace = name === use.role && Object.keys(own).length > 0;
  const sets: SuggestedChange['sets'] = inPlace
    ? Object.entries(lists).map(([key, value]) => ({ keys: ['roles', name, key], value }))
    : [{ keys: ['roles', name], value: isShort ? lists.tools : role }];
  if (config.callers.has(use.caller)) sets.push({ keys: ['callers', use.caller, 'role'], value: name });

  const after = { ...served, config: { ...config, roles: new Map(config.roles).set(name, role) } };
  const isLeftOut = ({ id, verdict }: Verdict) => verdict !== 'drop' && !roleHas(role, id);
  const saves = use.direct
    ? sumBy(ofItsServers(use, verdicts, served).filter(isLeftOut), ({ everyTurn = 0 }) => everyTurn)
    : (await listedTokens(served, use)) - (await listedTokens(after, { caller: use.caller, role: name }));
  const lost = verdicts.filter((each) => isLeftOut(each) && (!old || roleHas(old, each.id)));
  const losing =
    lost.length > 0
      ? `; it loses ${plural(lost.length, 'tool')} that it did not call in ${plural(use.days.size, 'day')} of use`
      : '';
  const reason = describeRole(use, name, lists, config) + losing;
  return { kind: 'role', subject: name, reason, saves: served.catalogs.length > 0 ? saves : undefined, sets };
}

const spelled = ({ tools, onDemand }: RoleLists) => canonicalJson([tools.toSorted(), onDemand.toSorted()]);

async function roleChanges(
  callers: readonly CallerUse[],
  verdicts: readonly Verdict[],
  served: Served,
): Promise<SuggestedChange[]> {
  const changes: SuggestedChange[] = [];
  const roles = new Map(served.config.roles);
  for (const seen of callers) {
    // What counts is the role that the caller has now: by the config, or by an earlier suggestion.
    const named = served.config.roles.has(seen.caller) && seen.direct ? seen.caller : undefined;
    const use = { ...seen, role: served.config.callers.get(seen.caller)?.role ?? seen.role ?? named };
    const old = served.config.roles.get(use.role ?? '');
    const lists = listsFor(use, seen.direct ? undefined : old, verdicts, served.config);
    const exists = [old, served.config.roles.get(use.caller)].some((role) => role && spelled(role) === spelled(lists));
    if (lists.tools.length === 0 || exists) continue;
    const name = roleNameFor(use, callers, { ...served.config, roles });
    roles.set(name, lists);
    changes.push(await roleChange(use, name, lists, served, verdicts));
  }
  return changes;
}

/** A caller that the config names has one role now, whichever it had when it made its calls. */
function mergeCallers(callers: readonly CallerUse[], config: Config): CallerUse[] {
  const merged = new Map<string, CallerUse>();
  for (const use of callers) {
    const key = `${use.caller}\n${use.direct}\n${config.callers.has(use.caller) || use.role}`;
    const calls = new Map(merged.get(key)?.calls);
    for (const [id, count] of use.calls) calls.set(id, (calls.get(id) ?? 0) + count);
    merged.set(key, { ...use, calls, days: new Set([...(merged.get(key)?.days ?? []), ...use.days]) });
  }
  return [...merged.values()];
}

export const editsOf = (changes: readonly SuggestedChange[]): Edit[] =>
  changes.flatMap(({ sets }) => sets.map((set): Edit => ({ op: 'set', ...set })));

/** What the verdicts suggest for tare.yaml: tools to drop, then wording, then a role for each caller. */
export async function suggestChanges(
  verdicts: readonly Verdict[],
  callers: readonly CallerUse[],
  served: Served,
): Promise<SuggestedChange[]> {
  const catalog = buildCatalog(served.catalogs, served.config);
  const ofTools = verdicts.filter(({ kind }) => kind === 'tool');
  const toolChanges = ofTools.flatMap((verdict) =>
    verdict.verdict === 'drop' ? dropOf(verdict) : wordingOf(verdict, catalog.named(verdict.id)[0], served),
  );
  const changed = { ...served, config: withToolChanges(served.config, toolChanges) };
  return [
    ...toolChanges.map(({ settings, ...change }) => ({
      ...change,
      sets: Object.entries(settings).map(([key, value]) => ({ keys: ['tools', change.subject, key], value })),
    })),
    ...(await roleChanges(mergeCallers(callers, served.config), ofTools, changed)),
  ];
}
