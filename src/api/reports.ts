// Each loads its part on first use, so that importing the library stays cheap.

import * as z from 'zod';
import type { Env } from '../core/locations.ts';
import type { ServerCatalog } from '../core/tools.ts';
import type { Against, GrowthLimit } from '../features/audit/against/compare.ts';
import type { Bill, BillFinding } from '../features/audit/bill.ts';
import { compareRuns as compare } from '../features/compare/compare.ts';
import type { BenchmarkRun, Comparison } from '../features/compare/comparison.ts';
import type { LintReport } from '../features/lint/lint.ts';
import type { Usage } from '../features/usage/usage.ts';
import { loadTokenizer } from '../tokens/counter.ts';
import { type ConfigGiven, configOf } from './config-given.ts';
import { checkedCatalogs, option, optionsCheck } from './options.ts';

export interface AuditOptions {
  /** The project's folder. The default is the working folder. */
  dir?: string;
  hosts?: readonly string[];
  /** Files of saved tools, which are weighed in place of all servers. */
  from?: readonly string[];
  /** Weighs each host with what the gateway lists for this role. */
  role?: string;
  /** A file with the body of a request to a model, which is weighed in place of any host. */
  request?: string;
  /** The path of a tare.yaml, which is then trusted. */
  config?: string;
  /** Starts a project's servers. */
  trust?: boolean;
  /** How long each server has to list its tools. */
  timeoutMs?: number;
  signal?: AbortSignal;
  onProgress?: (progress: { done: number; total: number; waiting: string[] }) => void;
  /** `o200k_base` (the default), `cl100k_base`, or the path of a tokenizer.json. */
  tokenizer?: string;
  model?: string;
  /** The context window in tokens. The default is the model's. */
  window?: number;
  /** The most tokens that a host may send on each turn. */
  budget?: number;
  /** The environment that hosts would start in; its `HOME` says whose files are read. The default is the process's. */
  env?: Env;
}

const checkAuditOptions = optionsCheck<AuditOptions>({
  dir: option.text,
  hosts: option.texts,
  from: option.texts,
  role: option.text,
  request: option.text,
  config: option.text,
  trust: option.flag,
  timeoutMs: option.amount,
  signal: option.signal,
  onProgress: option.callback,
  tokenizer: option.text,
  model: option.text,
  window: option.amount,
  budget: option.amount,
  env: option.object,
});

/**
 * What each host sends on every turn, and what to do about it. It starts the user's own servers to list their tools,
 * and a project's only with `trust`. A broken file or server is a finding; wrong options reject with a `TareError`.
 */
export async function audit(options: AuditOptions = {}): Promise<Bill> {
  checkAuditOptions(options);
  const { advisedBill } = await import('../features/report/advised-bill.ts');
  return (await advisedBill({ ...options, env: options.env ?? process.env })).bill;
}

export interface AgainstOptions extends Pick<AuditOptions, 'dir' | 'from' | 'config' | 'trust' | 'tokenizer' | 'env'> {
  /** The growth past which the result has `exceeded`: `{ tokens: 500 }` or `{ share: 0.05 }`. */
  maxGrowth?: GrowthLimit;
}

const growth = z.number().nonnegative();
const checkAgainstOptions = optionsCheck<AgainstOptions>({
  dir: option.text,
  from: option.texts,
  config: option.text,
  trust: option.flag,
  tokenizer: option.text,
  env: option.object,
  maxGrowth: z.union([z.strictObject({ tokens: growth }), z.strictObject({ share: growth })]).optional(),
});

/** What has changed since `base`, a file of saved tools or a git ref. For a ref it starts no server. */
export async function auditAgainst(
  base: string,
  given: AgainstOptions = {},
): Promise<Against & { tokenizer: string; findings: BillFinding[] }> {
  checkAgainstOptions(given);
  const { maxGrowth, env = process.env, ...options } = given;
  const { compareAgainst } = await import('../features/audit/against/against.ts');
  const { against, tokenizer, findings } = await compareAgainst(base, { ...options, env }, maxGrowth);
  return { ...against, tokenizer, findings };
}

export interface UsageOptions {
  dir?: string;
  /** A call log in place of the config's, or `false` for none. */
  log?: string | false;
  hosts?: readonly string[];
  by?: 'tool' | 'server' | 'skill' | 'session' | 'task' | 'day' | 'model' | 'project' | 'week' | 'month';
  since?: Date;
  until?: Date;
  /** Only conversations that began in this folder or below it. */
  project?: string;
  /** Files of turn records, in place of the transcripts. */
  turns?: readonly string[];
  whatIf?: boolean;
  /** The servers' definitions, which add the verdicts. */
  catalogs?: readonly ServerCatalog[];
  warn?: (message: string) => void;
  /** Says where each host's transcripts are. The default is the process's. */
  env?: Env;
  /** `false` leaves the ledger alone: only transcripts that exist count, and nothing is stored. */
  ledger?: boolean;
  /** Gives the prices, the tools to keep and the call log. */
  config?: ConfigGiven;
}

/** What was called and paid for, from the call log and the hosts' transcripts. It starts nothing, and writes only the ledger. */
export async function usage(given: UsageOptions = {}): Promise<Usage> {
  const [{ GROUPINGS }, { TRANSCRIPT_HOSTS }] = await Promise.all([
    import('../features/usage/usage.ts'),
    import('../hosts/transcripts/readers.ts'),
  ]);
  const checkUsageOptions = optionsCheck<UsageOptions>({
    dir: option.text,
    log: z.union([z.string(), z.literal(false)], 'expected a path or false').optional(),
    hosts: z.array(z.enum(TRANSCRIPT_HOSTS)).optional(),
    by: z.enum(GROUPINGS).optional(),
    since: option.date,
    until: option.date,
    project: option.text,
    turns: option.texts,
    whatIf: option.flag,
    ledger: option.flag,
    catalogs: z.unknown().optional(),
    warn: option.callback,
    env: option.object,
    config: option.config,
  });
  checkUsageOptions(given);
  const { config, env = process.env, ...options } = given;
  const catalogs = given.catalogs && checkedCatalogs(given.catalogs);
  const settings = config === undefined ? undefined : configOf(config, options.dir);
  return (await import('../features/report/usage-report.ts')).usage({ ...options, env, catalogs, config: settings });
}

export interface LintOptions {
  /** Skills, folders of them, projects and memory files. */
  paths?: readonly string[];
  /** The host whose listing and hooks are meant. */
  host?: string;
  maxTokens?: number;
  /** Makes the safe edits first, and reports what is left. */
  fix?: boolean;
  /** Tools to check. */
  catalogs?: readonly ServerCatalog[];
  /** An earlier state of those tools, to report what grew or changed. */
  baseline?: readonly ServerCatalog[];
  /** Its `lint` settings hold, and its roles and flows are checked. */
  config?: ConfigGiven;
  /** `o200k_base` (the default), `cl100k_base`, or the path of a tokenizer.json. */
  tokenizer?: string;
}

const checkLintOptions = optionsCheck<LintOptions>({
  paths: option.texts,
  host: option.text,
  maxTokens: option.amount,
  fix: option.flag,
  catalogs: z.unknown().optional(),
  baseline: z.unknown().optional(),
  config: option.config,
  tokenizer: option.text,
});

/** Checks skills, memory files, tools and flows. It starts nothing, and writes only with `fix`. */
export async function lint(given: LintOptions): Promise<LintReport> {
  checkLintOptions(given);
  const { catalogs, baseline, config, tokenizer, ...options } = given;
  const tools = { catalogs: checkedCatalogs(catalogs ?? []), baseline: baseline && checkedCatalogs(baseline) };
  return (await import('../features/lint/lint.ts')).lint({
    ...options,
    config: config === undefined ? undefined : configOf(config),
    tools: catalogs || config !== undefined ? tools : undefined,
    counter: await loadTokenizer(tokenizer),
  });
}

const checkCompareOptions = optionsCheck({ baseline: option.text, seed: z.number().optional() });

/**
 * Compares the arms of a benchmark with a baseline, overall and task by task. The default baseline is an arm named
 * `none`, `bare` or the like, else the first. The same runs and seed always give the same intervals.
 */
export function compareRuns(
  runs: readonly BenchmarkRun[],
  options: { baseline?: string; seed?: number } = {},
): Comparison {
  checkCompareOptions(options);
  return compare(runs, options);
}
