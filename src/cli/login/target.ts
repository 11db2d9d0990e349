import { realpathSync } from 'node:fs';
import type { Config } from '../../config/load.ts';
import { resolveLaunch } from '../../config/variables.ts';
import { TareError } from '../../core/errors.ts';
import type { ServerLaunch } from '../../core/source.ts';
import { withheldServers } from '../../gateway/consent.ts';
import { withHeldVariables } from '../../gateway/held-variables.ts';
import { launchOf } from '../../hosts/launch.ts';
import { discoverHost, HOSTS, hostNamed } from '../../hosts/registry.ts';
import { printable } from '../../render/terminal.ts';
import { consentAtTerminal } from '../audit/consent.ts';
import { consentTo, optionalConfig, untrusted } from '../config-access.ts';
import type { ConfigFlags } from '../flags.ts';

export interface TargetFlags extends ConfigFlags {
  host?: string;
}

export interface LoginTarget {
  launch: ServerLaunch;
  startTimeout?: number;
}

const usage = (message: string, path?: string) => new TareError('usage', printable(message), { path });

/** Tokens are kept by address, so a sign-in to a host's own entry serves `tare audit`, and the gateway after `tare init`. */
async function inHosts(name: string, { host, trust }: TargetFlags): Promise<ServerLaunch | undefined> {
  const site = { dir: realpathSync('.'), env: process.env, platform: process.platform };
  const found = new Map<string, ServerLaunch>();
  for (const { id } of host === undefined ? HOSTS : [hostNamed(host)]) {
    const setup = discoverHost(id, site);
    const server = setup.servers.find((each) => each.name === name && !each.off && each.spec.transport !== 'stdio');
    if (!server) continue;
    const { withheld } = await withheldServers({ ...setup, servers: [server] }, { trust, consent: consentAtTerminal });
    if (withheld.size > 0)
      throw new TareError('untrusted', 'is not trusted yet. Read it, then pass --trust.', { path: server.path });
    found.set(id, launchOf(setup, server).launch);
  }
  const addresses = new Set([...found.values()].map((launch) => 'url' in launch && launch.url));
  if (addresses.size <= 1) return [...found.values()][0];
  throw usage(`${[...found.keys()].join(' and ')} have different addresses for ${name}. Choose one with --host.`);
}

function unknownServer(name: string, config: Config | undefined): TareError {
  if (!config)
    return usage(
      `no host has a remote server named ${name}, and there is no tare.yaml here or above. --config FILE names one.`,
    );
  const remote = [...config.servers].flatMap(([known, { url }]) => (url ? known : []));
  const hint = remote.length > 0 ? `Remote servers: ${remote.join(', ')}.` : 'It has no remote servers.';
  return usage(`no server is named ${name}. ${hint}`, config.path);
}

/** The server to sign in to: the config's, else one in the hosts' own files. */
export async function targetNamed(name: string, flags: TargetFlags): Promise<LoginTarget> {
  const config = flags.host === undefined ? optionalConfig(flags) : undefined;
  const entry = config?.servers.get(name);
  if (config && entry) {
    if (!(await consentTo(config, flags))) throw untrusted(config);
    const env = await withHeldVariables(config, process.env, { trust: flags.trust });
    return { launch: resolveLaunch(config, name, env), startTimeout: entry.startTimeout };
  }
  const launch = flags.config === undefined ? await inHosts(name, flags) : undefined;
  if (launch) return { launch };
  throw flags.host === undefined
    ? unknownServer(name, config)
    : usage(`${flags.host} has no remote server named ${name}.`);
}
