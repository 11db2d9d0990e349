import { matchesGlob } from '../core/globs.ts';
import type { Host } from './host.ts';
import type { HostServer, ToolRule } from './setup.ts';

/** The rule that decides on a tool, given by the server's own name for it. With none, the host's default holds. */
export function ruleFor(host: Host, server: Pick<HostServer, 'name' | 'rules'>, tool: string): ToolRule | undefined {
  const hostsName = host.toolName(server.name, tool);
  return server.rules.findLast(
    ({ pattern, qualified, except }) => matchesGlob(pattern, qualified ? hostsName : tool) && !except?.includes(tool),
  );
}
