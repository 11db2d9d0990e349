import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, relative } from 'node:path';
import { Option } from 'commander';
import { findConfig } from '../../config/access/find.ts';
import type { Config } from '../../config/load.ts';
import { sumBy } from '../../core/amounts.ts';
import { type LintReport, lint } from '../../features/lint/lint.ts';
import { LINT_RULES, ruleSummaries } from '../../features/lint/rules.ts';
import { isInside } from '../../hosts/reading/places.ts';
import { DEFAULT_HOST } from '../../hosts/registry.ts';
import { githubAnnotations } from '../../render/findings/github.ts';
import { sarifLog } from '../../render/findings/sarif.ts';
import { tally } from '../../render/findings/text.ts';
import { table } from '../../render/terminal.ts';
import { ENCODINGS, loadCounter, loadTokenizer } from '../../tokens/counter.ts';
import { EMBEDDINGS_FLAG, meaningOf } from '../embeddings-flag.ts';
import { commandNamed, repeated, tokenAmountFlag, withConfigFlags } from '../flags.ts';
import { reportLines } from '../lint/report-text.ts';
import type { ToolFlags } from '../lint/tools.ts';
import { print, printDocument, printJson, printVerbatim, warn } from '../output.ts';

interface Flags extends ToolFlags {
  maxTokens?: number;
  tokenizer?: string;
  bothEncodings?: boolean;
  host?: string;
  fix?: boolean;
  strict?: boolean;
  verbose?: boolean;
  rules?: boolean;
  embeddings?: string;
  json?: boolean;
  sarif?: boolean;
  github?: boolean;
}

const parser = () =>
  withConfigFlags(commandNamed('lint'))
    .argument('[path...]', 'skills, folders of them, projects or memory files (default: this folder, unless --from)')
    .option('--from <file>', "check these saved tools, not the config's servers (repeatable)", repeated)
    .option('--baseline <file>', 'show how the tools differ from this snapshot of `tare audit --save`')
    .option(
      '--max-tokens <tokens>',
      'the most that a SKILL.md may hold (default: lint.maxTokens, else 3000)',
      tokenAmountFlag,
    )
    .option('--tokenizer <name>', 'o200k_base (default), cl100k_base, or a tokenizer.json')
    .option('--both-encodings', 'count each file in o200k_base and in cl100k_base')
    .option('--host <id>', `the host whose listing and hooks are meant (default: ${DEFAULT_HOST.id})`)
    .option('--fix', 'make the safe edits')
    .option('--strict', 'exit 1 on a warning too')
    .option('--verbose', 'show each file by heading, and every note')
    .option(...EMBEDDINGS_FLAG)
    .option('--rules', 'list the rules')
    .addOption(new Option('--json', 'print JSON').conflicts(['sarif', 'github']))
    .addOption(new Option('--sarif', 'print a SARIF 2.1.0 log').conflicts('github'))
    .option('--github', 'print annotations for GitHub Actions');

/** The config of what is being checked: the one nearest to the first path, or else to this folder. */
async function configFor(flags: Flags, [first = '.']: readonly string[]): Promise<Config | undefined> {
  const stats = existsSync(first) ? statSync(first) : undefined;
  const named = stats?.isFile() && /tare.*\.ya?ml$/.test(basename(first)) ? first : undefined;
  const path = flags.config ?? named ?? findConfig(stats?.isDirectory() ? first : dirname(first)) ?? findConfig('.');
  return path === undefined ? undefined : (await import('../../config/load.ts')).loadConfig(path);
}

/** Checking one skill of a project starts none of its servers. */
const coversConfig = (paths: readonly string[], config: Config) =>
  paths.some((path) => existsSync(path) && isInside(realpathSync(path), config.path));

/** Paths from the working folder where they lie in it, which is what code scanning and annotations need. */
function withShortPaths(report: LintReport): LintReport {
  const short = (path?: string) =>
    path && isAbsolute(path) && isInside(process.cwd(), path) ? relative('.', path) || '.' : path;
  return { ...report, findings: report.findings.map((finding) => ({ ...finding, path: short(finding.path) })) };
}

export async function run(argv: string[]): Promise<number> {
  const command = parser().parse(argv, { from: 'user' });
  const flags = command.opts<Flags>();
  if (flags.rules) {
    print(table(Object.entries(LINT_RULES).map(([rule, { severity, summary }]) => [rule, severity, summary])));
    return 0;
  }
  const paths = command.args.length > 0 || flags.from ? command.args : ['.'];
  const config = await configFor(flags, command.args);
  const wholeConfig =
    config && (command.args.length === 0 || flags.config || flags.baseline || coversConfig(paths, config));
  const hasTools = wholeConfig || flags.from || flags.baseline;
  const tools = hasTools ? await (await import('../lint/tools.ts')).toolsToLint(flags, config) : undefined;
  const counter = await loadTokenizer(flags.tokenizer);
  const others = flags.bothEncodings ? ENCODINGS.filter((name) => name !== counter.name) : [];
  const otherCounters = await Promise.all(others.map((name) => loadCounter(name)));
  const meaning = tools && (await meaningOf(config ?? (await import('../../config/load.ts')).defineConfig(), flags));
  const withModel = tools && { ...tools, vectorsOf: meaning?.vectorsOf };
  const report = withShortPaths(await lint({ ...flags, paths, config, tools: withModel, counter, otherCounters }));
  meaning?.close();

  const { findings, skills, memory } = report;
  if (!tools && skills.length + memory.length + findings.length === 0)
    warn('found no skill, memory file or tare.yaml to check.');
  const toolCount = sumBy(tools?.catalogs ?? [], (catalog) => catalog.tools.length);
  if (flags.json) printJson(report);
  else if (flags.sarif) printDocument(sarifLog(findings, ruleSummaries()));
  else if (flags.github) printVerbatim([...githubAnnotations(findings), tally(findings)]);
  else print(reportLines(report, toolCount, Boolean(flags.verbose)));
  return findings.some(({ severity }) => severity === 'error' || (flags.strict && severity === 'warn')) ? 1 : 0;
}
