import type { Edit } from '../../config/edit/edit.ts';
import type { Finding } from '../../core/findings.ts';
import { asObject, isObject, type Json, valueAt } from '../../core/json.ts';
import type { HostInstaller, Slot } from '../../hosts/installer.ts';
import { ruleFor } from '../../hosts/rules.ts';
import type { HostServer } from '../../hosts/setup.ts';
import { type InitContext, note } from './context.ts';
import type { Moved } from './move-servers.ts';
import { type PermissionLevel, type Ruled, rolePatterns, selectTools, standingOf } from './permissions.ts';
import { smallListing } from './small-window.ts';

export type CarriedApproval = ReturnType<NonNullable<HostInstaller['approve']>>;

export interface Carried {
  /** For tare.yaml. */
  edits: Edit[];
  /** Set where the host is to run the gateway's tools unasked. */
  approval?: CarriedApproval;
  /** The ids of the tools that the host is to run unasked under their new names, where it sees each by itself. */
  allowed: string[];
  findings: Finding[];
}

export interface Carrying {
  moved: readonly Moved[];
  slot: Slot;
  /** The gateway's entry, where it is there already. */
  installed?: HostServer;
  role: string;
  /** tare.yaml as it is. */
  config: Json;
}

const toolNames = ({ catalog }: Moved) => catalog.tools.map(({ name }) => name);

/** The gateway as the host's rules see it. */
const gatewayAsRuled = ({ moved, slot, installed }: Carrying): Ruled =>
  installed ?? { name: slot.name, entry: {}, rules: moved[0]?.server.rules.filter(({ qualified }) => qualified) ?? [] };

function roleEdits(context: InitContext, { moved, role, config }: Carrying): Edit[] {
  const { host, installer, setup, smallWindow } = context;
  const existing = valueAt(config, ['roles', role]);
  const others = Object.keys(asObject(valueAt(config, ['servers'])));
  // The host's own role takes more servers. One that a person wrote is left as it is, and denials go to the tools.
  const isOurs = existing === undefined || (role === host.id && isObject(existing));
  const patterns = moved.flatMap((each) => {
    const isDenied = (tool: string) => standingOf(host, installer, each.server, tool) === 'deny';
    const denied = selectTools(host, each.server, toolNames(each), isDenied);
    if (!isOurs) return denied.patterns.map((pattern) => `${each.id}.${pattern}`);
    const lookalikes = others.filter((name) => name.startsWith(`${each.id}.`)).map((name) => `!${name}.*`);
    const allowed = toolNames(each).filter((tool) => !isDenied(tool));
    return [...rolePatterns(each.id, allowed, denied), ...lookalikes];
  });
  if (!isOurs) return patterns.map((id) => ({ op: 'set', keys: ['tools', id, 'manual'], value: true }));
  if (existing !== undefined)
    return patterns.map((value) => ({ op: 'append', keys: ['roles', role, 'onDemand'], value }));
  if (smallWindow) {
    const catalogs = moved.map(({ id, catalog }) => ({ ...catalog, server: id }));
    const value = { ...smallListing(context, smallWindow, catalogs, patterns), onDemand: patterns };
    return [{ op: 'set', keys: ['roles', role], value }];
  }
  const expose = setup.toolSearch.state === 'on' ? 'native' : 'search';
  return [{ op: 'set', keys: ['roles', role], value: { expose, onDemand: patterns } }];
}

/**
 * The host's deny and ask rules as tare.yaml's. The host sees only the gateway's names, so it may run those unasked
 * only if the gateway asks wherever the host did. Gives a reason where the host would refuse the gateway's tools.
 */
export function carryRules(context: InitContext, carrying: Carrying): Carried | string {
  const { host, installer, setup } = context;
  const { moved, slot, installed, role, config } = carrying;
  const gateway = gatewayAsRuled(carrying);
  const gatewayRule = ruleFor(host, gateway, 'call_tool');
  const gatewayStanding = standingOf(host, installer, gateway, 'call_tool');
  const standing = ({ server }: Moved, tool: string): PermissionLevel => standingOf(host, installer, server, tool);
  const standings = moved.flatMap((each) => toolNames(each).map((tool) => standing(each, tool)));

  const offered = installer.approve?.(slot, setup);
  if (gatewayStanding === 'deny' && !offered?.overridesDeny)
    return `${gatewayRule?.path} would deny the gateway's tools`;
  const isFresh = !installed && valueAt(config, ['roles', role]) === undefined;
  const wereUnasked = standings.includes('allow') && !standings.includes('default');
  const approval =
    gatewayStanding === 'deny' || (gatewayStanding === 'default' && isFresh && wereUnasked) ? offered : undefined;
  const hostAsks = !approval && gatewayStanding !== 'allow';

  const mustAsk = (each: Moved, tool: string) => {
    if (standing(each, tool) !== 'ask') return standing(each, tool) === 'default' && !hostAsks;
    // A rule that covers the gateway's names too goes on asking by itself.
    return !hostAsks || gatewayStanding !== 'ask';
  };
  const asked = moved.flatMap((each) =>
    selectTools(host, each.server, toolNames(each), (tool) => mustAsk(each, tool)).patterns.map(
      (glob) => `${each.id}.${glob}`,
    ),
  );
  const seesEach = setup.toolSearch.state === 'on' && installer.allowTools !== undefined;
  const allowed = moved.flatMap((each) =>
    toolNames(each).flatMap((tool) =>
      seesEach && gatewayStanding === 'default' && hostAsks && standing(each, tool) === 'allow'
        ? `${each.id}.${tool}`
        : [],
    ),
  );
  const findings = [
    asked.length > 0 &&
      `The gateway asks before ${asked.join(', ')}, as ${host.name} did. Where the host cannot show its question, \`tare approve\` answers it.`,
    hostAsks &&
      !seesEach &&
      standings.includes('allow') &&
      `Some of these tools ran unasked and some did not, so ${host.name} will ask about the gateway's calls. An "always" there covers every tool behind it; allowing ${host.toolName(slot.name, 'call_readonly_tool')} covers only reads.`,
  ].flatMap((message) => (message ? note('approvals-moved', message) : []));
  const asks = asked.map((id): Edit => ({ op: 'set', keys: ['tools', id, 'ask'], value: true }));
  return { edits: [...roleEdits(context, carrying), ...asks], approval, allowed, findings };
}
