import { readSavedTools } from '../../catalog/saved.ts';
import type { Config } from '../../config/load.ts';
import type { ServerCatalog } from '../../core/tools.ts';
import type { UsageOptions } from '../../features/report/usage-advice.ts';
import { logNeedsConsent } from '../../features/usage/observe.ts';
import { printable } from '../../render/terminal.ts';
import { consentAtTerminal } from '../audit/consent.ts';
import { showProgress } from '../audit/progress.ts';
import { consentTo, hasConsent, optionalConfig, untrusted } from '../config-access.ts';
import { warn } from '../output.ts';
import { isCostTable, type UsageFlags } from './flags.ts';

function savedCatalogs(paths: readonly string[]): ServerCatalog[] {
  const saved = paths.map((path) => readSavedTools(path));
  for (const { message } of saved.flatMap(({ findings }) => findings)) warn(printable(message));
  return saved.flatMap(({ catalogs }) => catalogs);
}

/** From the gateway's cache. Only a server that it does not know is started. */
async function servedCatalogs(config: Config, { trust }: UsageFlags): Promise<readonly ServerCatalog[]> {
  const { withHeldVariables } = await import('../../gateway/held-variables.ts');
  const env = await withHeldVariables(config, { TARE_CWD: process.cwd(), ...process.env }, { trust });
  const { openServers } = await import('../../mcp/upstream/pool/pool.ts');
  const pool = openServers({ config, env, warn });
  try {
    await pool.ready();
    return pool.catalogs();
  } finally {
    await pool.close();
  }
}

/** The servers that the hosts start themselves, as `tare audit` lists them. */
async function hostCatalogs({ host, trust }: UsageFlags): Promise<Pick<UsageOptions, 'catalogs' | 'surveyed'>> {
  const { catalogsOf, survey } = await import('../../features/audit/survey.ts');
  const surveyed = await survey({
    env: process.env,
    hosts: host,
    trust,
    consent: consentAtTerminal,
    onProgress: showProgress,
  });
  for (const { rule, message } of surveyed.findings) if (rule.startsWith('server-')) warn(printable(message));
  return { catalogs: catalogsOf({ ...surveyed, gateways: [] }), surveyed };
}

async function catalogsFor(flags: UsageFlags, config: Config | undefined, trusted: boolean) {
  if (flags.from) return { catalogs: savedCatalogs(flags.from) };
  if (config?.servers.size) return trusted ? { catalogs: await servedCatalogs(config, flags) } : {};
  return (flags.suggest || isCostTable(flags)) && flags.transcripts ? hostCatalogs(flags) : {};
}

/** The config, the log and the tools' definitions, as far as the flags and the user's consent reach. */
export async function settingOf(
  flags: UsageFlags,
): Promise<Pick<UsageOptions, 'config' | 'log' | 'catalogs' | 'surveyed'>> {
  const config = optionalConfig(flags);
  if (!config) return { log: flags.log, ...(await catalogsFor(flags, config, false)) };

  const forServers = !flags.from && config.servers.size > 0;
  const forLog = flags.log === undefined && logNeedsConsent(config);
  const trusted = forLog || (forServers && flags.suggest) ? await consentTo(config, flags) : hasConsent(config, flags);
  if (!trusted && (forLog || forServers)) {
    warn(`${untrusted(config).message} Until then its ${forLog ? 'call log is' : "servers' tools are"} left out.`);
  }
  return { config, log: forLog && !trusted ? false : flags.log, ...(await catalogsFor(flags, config, trusted)) };
}
