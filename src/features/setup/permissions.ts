import { matchesGlob, matchesList } from '../../core/globs.ts';
import type { Host } from '../../hosts/host.ts';
import type { HostInstaller } from '../../hosts/installer.ts';
import { ruleFor } from '../../hosts/rules.ts';
import type { HostServer, HostSetup, ToolRule } from '../../hosts/setup.ts';

/** What a host does with a call. `default`: no rule says, and the host asks as its user's mode has it. */
export type PermissionLevel = ToolRule['action'] | 'default';

export type Ruled = Pick<HostServer, 'name' | 'rules' | 'entry'>;

/** Stands for the tools that a server will add later. No rule can name it. */
const FUTURE_TOOL = '\0';

/** A set-up whose servers have all the rules that judge their calls. */
export function withCallRules(setup: HostSetup, installer: HostInstaller): HostSetup {
  const servers = setup.servers.map((server) => {
    const further = installer.callRules?.(server, setup) ?? [];
    // The last rule that matches decides, and none of these may lift a denial.
    const denials = further.length > 0 ? server.rules.filter(({ action }) => action === 'deny') : [];
    return { ...server, rules: [...server.rules, ...further, ...denials] };
  });
  return { ...setup, servers };
}

export function standingOf(host: Host, installer: HostInstaller, server: Ruled, tool: string): PermissionLevel {
  return ruleFor(host, server, tool)?.action ?? (installer.runsUnasked?.(server.entry) ? 'allow' : 'default');
}

/** A rule's pattern over the server's own names of tools, where it has one. */
function ownPattern(host: Host, server: Ruled, { pattern, qualified }: ToolRule): string[] {
  if (!qualified) return [pattern];
  const prefix = host.toolName(server.name, '');
  if (pattern.startsWith(prefix)) return [pattern.slice(prefix.length)];
  const star = pattern.indexOf('*');
  return star !== -1 && prefix.startsWith(pattern.slice(0, star)) ? [pattern.slice(star)] : [];
}

/** Globs and names that take the chosen tools and no other, and that go on taking what the host's rules would. */
export interface Selection {
  patterns: string[];
  /** False where a rule has exceptions among today's tools, so that only names could be given for it. */
  coversFuture: boolean;
}

export function selectTools(
  host: Host,
  server: Ruled,
  tools: readonly string[],
  isChosen: (tool: string) => boolean,
): Selection {
  const fromRules = server.rules.flatMap((rule) => ownPattern(host, server, rule));
  const candidates = [...new Set(['*', ...fromRules])].filter((glob) => isChosen(glob.replaceAll('*', FUTURE_TOOL)));
  const named = [...tools, ...fromRules.filter((glob) => !glob.includes('*'))];
  const others = named.filter((tool) => !isChosen(tool));
  const exact = candidates.filter((glob) => !glob.includes('*') || !others.some((tool) => matchesGlob(glob, tool)));
  const globs = exact.includes('*') ? ['*'] : exact;
  const byName = new Set(globs);
  const names = tools.filter((tool) => isChosen(tool) && !byName.has(tool) && !matchesList(globs, tool));
  return { patterns: [...globs, ...names], coversFuture: exact.length === candidates.length };
}

/** A role's patterns for one server. Where a denial cannot be said in full, it lists what is allowed instead. */
export function rolePatterns(id: string, allowed: readonly string[], denied: Selection): string[] {
  if (denied.coversFuture) return [`${id}.*`, ...denied.patterns.map((pattern) => `!${id}.${pattern}`)];
  return allowed.filter((tool) => !tool.includes('*')).map((tool) => `${id}.${tool}`);
}
