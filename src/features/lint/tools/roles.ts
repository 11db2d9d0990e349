import { type Catalog, nearestTools } from '../../../catalog/catalog.ts';
import { listingText, planShownTools } from '../../../catalog/shown-tools.ts';
import type { KeyPath } from '../../../config/issues.ts';
import type { Config } from '../../../config/load.ts';
import { listingSettings } from '../../../config/lookup.ts';
import type { Role } from '../../../config/sections/roles.ts';
import { matchesGlob, matchesList } from '../../../core/globs.ts';
import { groupBy } from '../../../core/group-by.ts';
import { nearestNames } from '../../../core/nearest.ts';
import type { Tool } from '../../../core/tools.ts';
import { OWN_TOOLS } from '../../../core/tools.ts';
import { gatedIds } from '../../../flow/steps.ts';
import { roleHas, visibleTools } from '../../../policy/access.ts';
import { offeredSkills } from '../../../skills/offered.ts';
import { tokenCounterOf } from '../../../tokens/budget/budget-counter.ts';
import type { Counter } from '../../../tokens/counter.ts';
import { draft, listed, type ToolFinding, tokensText } from './rules.ts';

interface Subject {
  config: Config;
  catalog: Catalog;
  counter: Counter;
}

/** Whether an id or glob surely matches nothing. One that may be about a server whose tools are unknown is not judged. */
function matchesNothing({ config, catalog }: Subject, pattern: string): boolean {
  if (catalog.tools.some(({ id }) => matchesGlob(pattern, id))) return false;
  const known = catalog.servers.map(({ server }) => server);
  const [head = ''] = pattern.split('*');
  const mayBeOf = (server: string) =>
    head.startsWith(`${server}.`) || (head !== pattern && `${server}.`.startsWith(head));
  const unseen = [...config.servers.keys()].filter((server) => !known.includes(server));
  // A config without servers may be for hooks or the library, whose tools come from elsewhere.
  return !['host', ...unseen].some(mayBeOf) && (config.servers.size > 0 || known.some(mayBeOf));
}

function guess({ catalog }: Subject, pattern: string): string {
  const globs = catalog.servers.map(({ server }) => `${server}.*`);
  const [nearest] = pattern.includes('*')
    ? nearestNames(pattern, globs)
    : nearestTools(pattern, catalog.tools).map(({ id }) => id);
  return nearest ? `Did you mean ${nearest}?` : 'Correct it or remove it; `tare search` shows the ids.';
}

function entryFindings(subject: Subject, name: string, role: Role): ToolFinding[] {
  const placeOf = (key: 'tools' | 'onDemand', index: number) => {
    const lines = [[key, index], [index]].map((keys: KeyPath) => subject.config.placeOf(['roles', name, ...keys]));
    // A role written as a bare list has no `tools` key, and a missing key gives the line of the role itself.
    return lines.reduce((a, b) => ((b.line ?? 0) > (a.line ?? 0) ? b : a));
  };
  return (['tools', 'onDemand'] as const).flatMap((key) =>
    role[key].flatMap((entry, index) => {
      const pattern = entry.replace(/^!/, '');
      if (OWN_TOOLS.some((own) => own === pattern) || !matchesNothing(subject, pattern)) return [];
      return draft('role-names-no-tool', {
        ...placeOf(key, index),
        // An exclusion may stand guard against a tool that comes later.
        ...(entry !== pattern && { severity: 'warn' }),
        message: `The role "${name}" names ${entry}, which matches no tool.`,
        fix: guess(subject, pattern),
      });
    }),
  );
}

async function budgetFindings({ config, catalog, counter }: Subject, name: string, role: Role): Promise<ToolFinding[]> {
  const { expose, budget } = listingSettings(config, name);
  const tools = visibleTools(config, { id: 'lint', role: name, scopes: 'all' }, catalog.tools);
  const gated = gatedIds(config.flows, tools);
  const plan = (mode: typeof expose) =>
    planShownTools({
      config: { ...config, roles: new Map([[name, { ...role, expose: mode }]]) },
      role: name,
      tools,
      servers: catalog.servers,
      gated,
      skills: offeredSkills(config),
      tokenCounter: tokenCounterOf(counter),
    });
  const shownTools = await plan(expose);
  const pushedOut = shownTools.onDemand.filter(({ id }) => matchesList(role.tools, id) && !gated.has(id));
  const overflows = expose === 'auto' && pushedOut.length > 0;
  const tokens = counter.count(listingText(overflows ? await plan('search') : shownTools));
  // Under `native` the host defers what is not marked.
  if (tokens <= budget || expose === 'native') return [];
  const effect = overflows
    ? `, so ${listed(
        pushedOut.map(({ id }) => id),
        4,
      )} must be searched for`
    : '';
  return [
    draft('role-over-budget', {
      ...config.placeOf(['roles', name]),
      ...(overflows && { severity: 'warn' }),
      message: `The role "${name}" lists ${tokensText(tokens)}, over its budget of ${tokensText(budget)}${effect}.`,
      fix: 'Move rarely used tools to `onDemand`, set `detail: brief` for some, or raise `budget`.',
      ...(!overflows && { saves: tokens - budget }),
    }),
  ];
}

/** One finding a server. */
function strayFindings({ config, catalog }: Subject): ToolFinding[] {
  const roles = [...config.roles.values()];
  const isStray = ({ id, manual }: Tool) => roles.length > 0 && !manual && !roles.some((role) => roleHas(role, id));
  return [...groupBy(catalog.tools.filter(isStray), ({ server }) => server).values()].map((tools) =>
    draft('tool-in-no-role', {
      ...config.placeOf(['roles']),
      message: `No role has ${listed(
        tools.map(({ id }) => id),
        20,
      )}.`,
      fix: 'Add each to a role, under `onDemand` if it is rarely needed, or mark it `manual: true`.',
    }),
  );
}

const settingFindings = (subject: Subject): ToolFinding[] =>
  [...subject.config.tools.keys()]
    .filter((key) => !OWN_TOOLS.some((own) => matchesGlob(key, own)) && matchesNothing(subject, key))
    .map((key) =>
      draft('setting-names-no-tool', {
        ...subject.config.placeOf(['tools', key]),
        message: `${key} under \`tools\` matches no tool, so its settings and rules bind nothing.`,
        fix: guess(subject, key),
      }),
    );

export async function configFindings(subject: Subject): Promise<ToolFinding[]> {
  const findings = [...strayFindings(subject), ...settingFindings(subject)];
  for (const [name, role] of subject.config.roles) {
    findings.push(...entryFindings(subject, name, role), ...(await budgetFindings(subject, name, role)));
  }
  return findings;
}
