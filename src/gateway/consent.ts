import { isTrusted, rememberTrust, type Subject } from '../config/access/trust.ts';
import type { Config } from '../config/load.ts';
import type { HostFinding } from '../core/findings.ts';
import type { Env } from '../core/locations.ts';
import { describeSpec } from '../hosts/launch.ts';
import type { HostServer, HostSetup } from '../hosts/setup.ts';
import { isSharedGateway } from '../hosts/slots.ts';

/** How to ask a person whether a project's own files may start programs. */
export interface Consent {
  /** `runs` is a server's command line or address, with secrets masked. A yes holds until an entry changes. */
  servers(path: string, servers: readonly { name: string; runs: string }[]): Promise<boolean>;
  /** Remembering a yes is up to this function, since it covers all that the file can run. */
  config(config: Config): Promise<boolean>;
  /** Whether a host may be run once in a folder, where it starts whatever the project's files name. */
  probe?(host: string, dir: string): Promise<boolean>;
}

export interface ConsentOptions {
  /** Starts a project's servers without asking. */
  trust?: boolean;
  /** Without it, only what was agreed to earlier is started. */
  consent?: Consent;
}

const subjectOf = ({ path, name, spec, variables }: HostServer): Subject => ({
  path,
  content: { name, spec, variables },
});

const FIX = 'Read it, then pass --trust, or run tare at a terminal to be asked.';
const FIX_CONFIG = 'Read tare.yaml, then run `tare trust` in its folder, or pass --trust.';

/** The servers that may not start, each with a finding for its file. It asks once a file. */
export async function withheldServers(setup: HostSetup, { trust, consent }: ConsentOptions) {
  const { env } = setup.site;
  const waiting = setup.servers.filter(
    (server) => !trust && !server.off && server.needsConsent && !isTrusted(subjectOf(server), env),
  );
  const withheld = new Set<HostServer>();
  const findings: HostFinding[] = [];
  for (const path of new Set(waiting.map((server) => server.path))) {
    const servers = waiting.filter((server) => server.path === path);
    const shown = servers.map(({ name, spec }) => ({ name, runs: describeSpec(spec) }));
    if (await consent?.servers(path, shown)) {
      for (const server of servers) rememberTrust(subjectOf(server), env);
      continue;
    }
    for (const server of servers) withheld.add(server);
    const message = `Not started, so not in the bill: ${servers.map(({ name }) => name).join(', ')}. A project's servers need your consent.`;
    findings.push({
      rule: 'server-untrusted',
      severity: 'warn',
      host: setup.host,
      path,
      line: servers[0]?.line,
      message,
      fix: servers.every(isSharedGateway) ? FIX_CONFIG : FIX,
    });
  }
  return { withheld, findings };
}

/** A finding, unless a tare.yaml that was found in a project may start its servers. */
export async function withheldConfig(
  config: Config,
  env: Env,
  { trust, consent }: ConsentOptions,
): Promise<HostFinding | undefined> {
  const { path, hash, servers } = config;
  if (trust || servers.size === 0 || isTrusted({ path, content: hash }, env) || (await consent?.config(config)))
    return undefined;
  const message = `Not started, so not in the bill: ${[...servers.keys()].join(', ')}. A project's tare.yaml needs your consent.`;
  return { rule: 'server-untrusted', severity: 'warn', path, message, fix: FIX_CONFIG };
}
