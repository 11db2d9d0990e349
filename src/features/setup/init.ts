import { realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { isTrusted } from '../../config/access/trust.ts';
import type { Config } from '../../config/load.ts';
import { TareError } from '../../core/errors.ts';
import type { Finding } from '../../core/findings.ts';
import { builtEntry } from '../../core/locations.ts';
import { GENERIC_HOST, hostNamed } from '../../hosts/registry.ts';
import { type Counters, gatewayCatalogs, shownToolsOf } from '../audit/gateway-bill.ts';
import { type Survey, type SurveyedHost, type SurveyOptions, survey } from '../audit/survey.ts';
import type { Observed } from '../usage/observed.ts';
import type { InitChoices, InitRequest } from './context.ts';
import { planHost } from './plan-init.ts';
import { smallWindowOf } from './small-window.ts';

export interface InitOptions extends InitChoices, Omit<SurveyOptions, 'from' | 'model'> {
  /** The context window in tokens. The default is the model's. */
  window?: number;
}

/** The command that starts this install of tare. */
export const thisTare = (): [node: string, script: string] => [process.execPath, realpathSync(builtEntry('tare'))];

async function requireTrust(config: Config, { trust, consent, env, config: named }: InitOptions): Promise<void> {
  const { path, hash } = config;
  if (trust || named || isTrusted({ path, content: hash }, env) || (await consent?.config(config))) return;
  throw new TareError('untrusted', 'would be run by the host from now on. Read it, then pass --trust.', { path });
}

/** What init would do to one host. It writes nothing. */
export async function planInit(
  host: SurveyedHost,
  surveyed: Survey,
  counters: Counters,
  options: InitOptions & { observed?: Observed },
  objection: InitRequest['objection'],
) {
  const gateways = await gatewayCatalogs(host, counters);
  return planHost({
    role: options.role,
    force: options.force,
    noneUnticked: options.noneUnticked,
    objection,
    hooks: options.hooks,
    shared: options.shared,
    embeddings: options.embeddings,
    config: options.config && resolve(options.config),
    setup: host.setup,
    smallWindow: await smallWindowOf(host.setup, options),
    catalogs: [...host.catalogs, ...gateways],
    counter: counters.counter,
    tare: thisTare(),
    trust: (config) => requireTrust(config, options),
    async list({ path }) {
      const within = (found: Survey) => found.gateways.find(({ config }) => config.path === path)?.catalogs;
      return within(surveyed) ?? within(await survey({ ...options, hosts: [GENERIC_HOST], config: path })) ?? [];
    },
    shownTools: (config, catalogs, role) => shownToolsOf({ config, catalogs }, { role }, counters),
  });
}

/** Does some work on each host, and adds to `general`, the findings on no one host. One host's broken file hides no other host. */
export async function eachHost<Host extends SurveyedHost, Result>(
  hosts: readonly Host[],
  general: readonly Finding[],
  work: (host: Host) => Promise<Result>,
) {
  const results: Result[] = [];
  const findings = [...general];
  for (const host of hosts) {
    try {
      results.push(await work(host));
    } catch (error) {
      if (hosts.length === 1 || !(error instanceof TareError)) throw error;
      const message = `${hostNamed(host.setup.host).name} was left as it is: ${error.reason}`;
      findings.push({ rule: error.code, severity: 'error', path: error.path, line: error.line, message });
    }
  }
  return { hosts: results, findings };
}
