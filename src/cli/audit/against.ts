// `tare audit --against`: what is compared with what, and how it is printed.
import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { readSavedTools } from '../../catalog/saved.ts';
import { TareError } from '../../core/errors.ts';
import { againstLines, againstMarkdown, verdictOf } from '../../features/audit/against/against-text.ts';
import { compareVersions, type GrowthLimit, type Version } from '../../features/audit/against/compare.ts';
import { versionsAround } from '../../features/audit/against/git-versions.ts';
import { type AuditOptions, audit, loadCounters } from '../../features/audit/audit.ts';
import { catalogsOf, type Survey } from '../../features/audit/survey.ts';
import { problemLines } from '../../features/audit/terminal/bill-lines.ts';
import { isOmission } from '../../features/audit/verdicts.ts';
import { ignoredBy } from '../../features/lint/skills/settings.ts';
import { paragraphs, type TerminalView } from '../../render/layout.ts';
import { printable } from '../../render/terminal.ts';
import { optionalConfig } from '../config-access.ts';
import { print, printJson, printVerbatim, warn } from '../output.ts';

export interface AgainstFlags {
  against: string;
  maxGrowth?: GrowthLimit;
  markdown?: boolean;
  json?: boolean;
}

/** Against a file, the tools that the audit lists. Against a ref, only files, so that no server is started for it. */
export async function auditAgainst(flags: AgainstFlags, options: AuditOptions, view: TerminalView): Promise<number> {
  const { against: base, maxGrowth: limit } = flags;
  const { from = [], budget, window } = options;
  const saved = statSync(base, { throwIfNoEntry: false })?.isFile() ? readSavedTools(base) : undefined;
  const surveys: Survey[] = [];
  const needsBill = saved || from.length > 0 || (budget ?? window) !== undefined;
  const bill = needsBill ? await audit({ ...options, onSurvey: (survey) => surveys.push(survey) }) : undefined;
  const findings = [...(saved?.findings ?? []), ...(bill?.findings ?? [])];
  const catalogs = saved || from.length > 0 ? surveys.flatMap(catalogsOf) : [];
  const omission = saved && from.length === 0 && findings.find(isOmission);
  if (omission)
    throw new TareError(
      'server-failed',
      printable(
        `nothing is compared, since a missing server would pass for a saving. ${omission.message} ${omission.fix ?? ''}`,
      ),
    );
  if (saved && from.length === 0 && catalogs.length === 0)
    throw new TareError(
      'usage',
      'there are no tools to compare with that file. Pass --from FILE, or run it where the servers are configured.',
    );

  const dir = resolve(options.dir ?? '.');
  const [earlier, present]: [Version, Version] = saved
    ? [
        { catalogs: saved.catalogs, files: [] },
        { catalogs, files: [] },
      ]
    : versionsAround(base, { dir, from, catalogs, isIgnored: ignoredBy(optionalConfig(options, dir)) });
  const { counter } = await loadCounters(options.tokenizer);
  const against = compareVersions(earlier, present, { base, counter, limit });
  const problems = findings.filter(({ severity }) => severity === 'error').map(({ message }) => message);
  if (flags.json) printJson({ ...bill, tokenizer: counter.name, findings, against });
  else if (flags.markdown) {
    printVerbatim(againstMarkdown(against, counter.name, { detail: view.detail, problems }));
    // The Markdown goes to a file, and the log of a failed job must still say why.
    for (const problem of against.exceeded ? [verdictOf(against), ...problems] : problems) warn(printable(problem));
  } else print(paragraphs(againstLines(against, counter.name, view), problemLines(findings, view)));
  return against.exceeded || problems.length > 0 ? 1 : 0;
}
