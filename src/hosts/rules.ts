import { matchesGlob } from '../core/globs.ts';
import { groupBy } from '../core/group-by.ts';
import type { Host } from './host.ts';
import type { HostServer, ToolRule } from './setup.ts';

/** The rules with their places, by the one name that each takes, and under `*` the globs. An allowlist has a rule for each tool. */
const indexes = new WeakMap<readonly ToolRule[], Map<string, [number, ToolRule][]>>();

function indexOf(rules: readonly ToolRule[]): Map<string, [number, ToolRule][]> {
  const index =
    indexes.get(rules) ?? groupBy([...rules.entries()], ([, { pattern }]) => (pattern.includes('*') ? '*' : pattern));
  indexes.set(rules, index);
  return index;
}

/** The rule that decides on a tool, given by the server's own name for it. With none, the host's default holds. */
export function ruleFor(host: Host, server: Pick<HostServer, 'name' | 'rules'>, tool: string): ToolRule | undefined {
  const hostsName = host.toolName(server.name, tool);
  const index = indexOf(server.rules);
  const near = [hostsName, tool, '*'].flatMap((name) => index.get(name) ?? []).sort(([a], [b]) => a - b);
  return near.findLast(
    ([, { pattern, qualified, except }]) =>
      matchesGlob(pattern, qualified ? hostsName : tool) && !except?.includes(tool),
  )?.[1];
}
