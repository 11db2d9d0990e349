import { readSavedTools } from '../../catalog/saved.ts';
import type { Config } from '../../config/load.ts';
import { TareError } from '../../core/errors.ts';
import type { Finding } from '../../core/findings.ts';
import type { LintedTools } from '../../features/lint/lint-config.ts';
import { consentTo } from '../config-access.ts';
import type { ConfigFlags } from '../flags.ts';
import { warn } from '../output.ts';

export interface ToolFlags extends ConfigFlags {
  from?: string[];
  baseline?: string;
}

function savedTools(paths: readonly string[]): LintedTools {
  const saved = paths.map((path) => ({ path, ...readSavedTools(path) }));
  return {
    catalogs: saved.flatMap(({ catalogs }) => catalogs),
    findings: saved.flatMap(({ findings }) => findings),
    pathOf: (name) => saved.find(({ catalogs }) => catalogs.some(({ server }) => server === name))?.path,
  };
}

/** Lists them anew, since a cached list would hide the change that a check is run for. */
async function servedTools(config: Config, flags: ConfigFlags): Promise<LintedTools> {
  if (config.servers.size === 0) return { catalogs: [] };
  if (!(await consentTo(config, flags))) {
    const finding: Finding = {
      rule: 'server-untrusted',
      severity: 'warn',
      ...config.placeOf(['servers']),
      message: 'The tools of its servers were not checked, since this file is not trusted yet.',
      fix: 'Read it, then pass --trust. Or pass saved tools with --from.',
    };
    return { catalogs: [], findings: [finding] };
  }
  const { openServers } = await import('../../mcp/upstream/pool/pool.ts');
  const pool = openServers({ config, env: process.env, refresh: true, warn });
  try {
    await pool.ready();
    const findings = [...pool.failures()].map(
      ([server, reason]): Finding => ({
        rule: 'server-failed',
        severity: 'error',
        ...config.placeOf(['servers', server]),
        message: `The tools of ${server} were not checked: ${reason}`,
        fix: 'Mend its entry, or pass its saved tools with --from.',
      }),
    );
    return { catalogs: pool.catalogs(), findings };
  } finally {
    await pool.close();
  }
}

/** The tools in the files after --from, or else those of the config's servers. */
export async function toolsToLint(flags: ToolFlags, config: Config | undefined): Promise<LintedTools | undefined> {
  const baseline = flags.baseline === undefined ? undefined : readSavedTools(flags.baseline).catalogs;
  const tools = flags.from ? savedTools(flags.from) : config && (await servedTools(config, flags));
  if (baseline && !flags.from && !tools?.catalogs.length) {
    throw new TareError(
      'usage',
      '--baseline needs tools to compare: pass --from FILE, or a trusted config whose servers start.',
    );
  }
  return tools && { ...tools, baseline };
}
