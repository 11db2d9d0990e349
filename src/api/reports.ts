// Each loads its part on first use, so that importing the library stays cheap.

import type { Env } from '../core/locations.ts';
import type { ServerCatalog } from '../core/tools.ts';
import type { UsageOptions as UsageSettings } from '../features/advice/advise.ts';
import type { AuditOptions as AuditSettings } from '../features/audit/audit.ts';
import type { Bill } from '../features/audit/bill.ts';
import type { LintReport, LintOptions as LintSettings } from '../features/lint/lint.ts';
import type { Usage } from '../features/usage/usage.ts';
import { loadTokenizer } from '../tokens/counter.ts';
import { type ConfigGiven, configOf } from './config-given.ts';
import { among, checkedCatalogs, checkOptions, oneOf } from './options.ts';

type AuditScope = 'dir' | 'hosts' | 'from' | 'config' | 'trust' | 'timeoutMs' | 'signal' | 'onProgress';

export interface AuditOptions extends Pick<AuditSettings, AuditScope | 'tokenizer' | 'model' | 'window' | 'budget'> {
  /** The environment that hosts would start in; its `HOME` says whose files are read. The default is the process's. */
  env?: Env;
}

/**
 * What each host sends on every turn, and what to do about it. It starts the user's own servers to list their tools,
 * and a project's only with `trust`. A broken file or server is a finding; wrong options reject with a `TareError`.
 */
export async function audit(options: AuditOptions = {}): Promise<Bill> {
  checkOptions(options);
  const { advisedBill } = await import('../features/advice/advised-bill.ts');
  return (await advisedBill({ ...options, env: options.env ?? process.env })).bill;
}

export interface UsageOptions
  extends Pick<
    UsageSettings,
    'dir' | 'log' | 'hosts' | 'by' | 'since' | 'until' | 'project' | 'turns' | 'whatIf' | 'catalogs' | 'warn'
  > {
  /** Says where each host's transcripts are. The default is the process's. */
  env?: Env;
  /** Gives the prices, the tools to keep and the call log. */
  config?: ConfigGiven;
}

/** What was called and paid for, from the call log and the hosts' transcripts. It starts nothing and writes nothing. */
export async function usage(given: UsageOptions = {}): Promise<Usage> {
  const [{ GROUPINGS }, { TRANSCRIPT_HOSTS }] = await Promise.all([
    import('../features/usage/usage.ts'),
    import('../hosts/transcripts/readers.ts'),
  ]);
  checkOptions(given, { by: oneOf(GROUPINGS), hosts: among(TRANSCRIPT_HOSTS) });
  const { config, env = process.env, ...options } = given;
  const catalogs = given.catalogs && checkedCatalogs(given.catalogs);
  const settings = config === undefined ? undefined : configOf(config, options.dir);
  return (await import('../features/advice/usage-report.ts')).usage({ ...options, env, catalogs, config: settings });
}

export interface LintOptions extends Pick<LintSettings, 'paths' | 'host' | 'maxTokens' | 'fix'> {
  /** Tools to check. */
  catalogs?: readonly ServerCatalog[];
  /** An earlier state of those tools, to report what grew or changed. */
  baseline?: readonly ServerCatalog[];
  /** Its `lint` settings hold, and its roles and flows are checked. */
  config?: ConfigGiven;
  /** `o200k_base` (the default), `cl100k_base`, or the path of a tokenizer.json. */
  tokenizer?: string;
}

/** Checks skills, memory files, tools and flows. It starts nothing, and writes only with `fix`. */
export async function lint(given: LintOptions): Promise<LintReport> {
  checkOptions(given);
  const { catalogs, baseline, config, tokenizer, ...options } = given;
  const tools = { catalogs: checkedCatalogs(catalogs ?? []), baseline: baseline && checkedCatalogs(baseline) };
  return (await import('../features/lint/lint.ts')).lint({
    ...options,
    config: config === undefined ? undefined : configOf(config),
    tools: catalogs || config !== undefined ? tools : undefined,
    counter: await loadTokenizer(tokenizer),
  });
}
