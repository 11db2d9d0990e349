import type { Config } from '../../config/load.ts';
import { roleNamed, toolEntries } from '../../config/lookup.ts';
import { TareError } from '../../core/errors.ts';
import type { Finding } from '../../core/findings.ts';
import type { Tool } from '../../core/tools.ts';
import { entriesFor } from '../../flow/steps.ts';
import type { ServerAllowance } from '../../hosts/installer.ts';
import { HOSTS, hostNamed } from '../../hosts/registry.ts';
import type { HostServer, HostSetup } from '../../hosts/setup.ts';
import { isGateway } from '../../hosts/slots.ts';
import { visibleTools } from '../../policy/access.ts';
import { note, warning } from './context.ts';

export interface ExportedRole {
  /** The host's file that `text` is a piece of, or is. */
  file: string;
  text: string;
  findings: Finding[];
}

export type Exporter = (setup: HostSetup, config: Config, role: string, tools: readonly Tool[]) => ExportedRole;

const running = ({ servers }: HostSetup) => servers.filter((server) => !server.off && !isGateway(server));

/** The host's servers that tare.yaml does not have. A role is judged on these too, else they would stay whole. */
const hostsOwn = (setup: HostSetup, config: Config) =>
  running(setup).filter(({ name, scope }) => scope !== 'plugin' && !config.servers.has(name));

/** Those of the host's own servers that a role may have tools of. The others are switched off unseen. */
export function serversToList(setup: HostSetup, config: Config, role: string): HostServer[] {
  const { tools, onDemand } = roleNamed(config, role);
  const mayName = (pattern: string, prefix: string) =>
    pattern.startsWith(prefix) || (pattern.includes('*') && prefix.startsWith(pattern.slice(0, pattern.indexOf('*'))));
  return hostsOwn(setup, config).filter(({ name }) =>
    [...tools, ...onDemand].some((each) => mayName(each, `${name}.`)),
  );
}

function allowances(
  setup: HostSetup,
  config: Config,
  chosen: { allowed: readonly Tool[]; asked: readonly Tool[] },
  tools: readonly Tool[],
): ServerAllowance[] {
  const allowed = new Set(chosen.allowed);
  return [...config.servers.keys(), ...hostsOwn(setup, config).map(({ name }) => name)].map((server) => {
    const names = (some: readonly Tool[]) =>
      some.flatMap((tool) => (tool.server === server ? tool.definition.name : []));
    return {
      server,
      allowed: names(chosen.allowed),
      asked: names(chosen.asked),
      others: names(tools.filter((tool) => !allowed.has(tool))),
    };
  });
}

/** Whether a rule or a step of a flow has a say in a tool's calls, other than by asking. */
function isJudged(config: Config, { id, effect }: Tool): boolean {
  const inFlows = [...config.flows.values()].flatMap(({ steps }) => steps).flatMap(({ tools }) => tools);
  const isRuled = toolEntries(config, id).some(([, rule]) => rule.require || rule.once || rule.before || rule.after);
  return isRuled || (effect !== 'read' && entriesFor(inFlows, id).length > 0);
}

/** A host can judge no rule. So it asks before each call that one concerns, and where it cannot ask, the tool is left out. */
function sortByRules(config: Config, visible: readonly Tool[], canAsk: boolean) {
  const judged = visible.filter((tool) => isJudged(config, tool));
  const guarded = visible.filter(
    (tool) => judged.includes(tool) || toolEntries(config, tool.id).some(([, { ask }]) => ask),
  );
  const changed = (canAsk ? judged : guarded).map(({ id }) => id).join(', ');
  const outcome = canAsk ? 'the host asks before each call' : 'they are left out';
  const message = `Without the gateway, the rules on these tools cannot be checked, so ${outcome}: ${changed}.`;
  return {
    allowed: canAsk ? visible : visible.filter((tool) => !guarded.includes(tool)),
    asked: canAsk ? guarded : [],
    findings: changed ? [warning('rules-not-exported', message, config.path)] : [],
  };
}

/** Where the host's servers are not the ones that the allowlist speaks of. */
function mismatches(setup: HostSetup, servers: readonly ServerAllowance[]): Finding[] {
  const { name: host } = hostNamed(setup.host);
  const has = running(setup).map(({ name }) => name);
  const missing = servers.flatMap(({ server }) => (has.includes(server) ? [] : server));
  const uncovered = has.filter((name) => !servers.some(({ server }) => server === name));
  const remedy = setup.servers.some(isGateway)
    ? '`tare undo` brings back those that init moved.'
    : 'Add them under these names, or leave their parts out.';
  return [
    ...(missing.length > 0
      ? [
          note(
            'server-missing',
            `${host} does not run these servers: ${missing.join(', ')}. ${remedy}`,
            undefined,
            'warn',
          ),
        ]
      : []),
    ...(uncovered.length > 0
      ? [
          note(
            'server-uncovered',
            `These come from plugins, and keep all their tools: ${uncovered.join(', ')}.`,
            undefined,
            'warn',
          ),
        ]
      : []),
  ];
}

/** Words a role for one host. Throws `usage` at once where the host has no such thing, before any server is started. */
export async function exporterFor(hostId: string, asSubagent: boolean): Promise<Exporter> {
  const host = hostNamed(hostId);
  const form = asSubagent ? 'subagent' : 'allowlist';
  const { allowlist, subagent } = (await host.loadInstaller?.()) ?? {};
  const serialize = asSubagent
    ? subagent
    : allowlist &&
      ((_role: string, servers: readonly ServerAllowance[]) => ({
        file: allowlist.file,
        text: allowlist.serialize(servers),
      }));
  if (!serialize) {
    const installers = await Promise.all(HOSTS.map((each) => each.loadInstaller?.()));
    const able = HOSTS.filter((_, i) => installers[i]?.[form]).map(({ id }) => id);
    throw new TareError('usage', `tare knows no ${form} of ${host.name}. It can export one for: ${able.join(', ')}.`);
  }
  const canAsk = !asSubagent && allowlist?.asks === true;
  return (setup, config, role, tools) => {
    const sorted = sortByRules(config, visibleTools(config, { id: 'local', role, scopes: 'all' }, tools), canAsk);
    const empty =
      sorted.allowed.length === 0 ? [warning('role-empty', `The role ${role} has no tools.`, config.path)] : [];
    const servers = allowances(setup, config, sorted, tools);
    const { file, text } = serialize(role, servers);
    const entry = allowlist?.inEntries
      ? running(setup).find(({ name }) => servers.some(({ server }) => server === name))
      : undefined;
    return {
      file: entry?.path ?? file,
      text,
      findings: [...empty, ...mismatches(setup, servers), ...sorted.findings],
    };
  };
}
