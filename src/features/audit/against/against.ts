// What is compared with what: saved tools with present ones, or a git ref with the files on disk.
import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { readSavedTools } from '../../../catalog/saved.ts';
import { findConfig } from '../../../config/access/find.ts';
import { loadConfig } from '../../../config/load.ts';
import { TareError } from '../../../core/errors.ts';
import { printable } from '../../../render/terminal.ts';
import { ignoredBy } from '../../lint/skills/settings.ts';
import { type AuditOptions, audit, loadCounters } from '../audit.ts';
import { catalogsOf } from '../survey.ts';
import { isOmission } from '../verdicts.ts';
import { compareVersions, type GrowthLimit, type Version } from './compare.ts';
import { versionsAround } from './git-versions.ts';

/** Against a file, the tools that the audit lists. Against a ref, only files, so that no server is started for it. */
export async function compareAgainst(base: string, options: AuditOptions, limit?: GrowthLimit) {
  const { from = [], budget, window } = options;
  const saved = statSync(base, { throwIfNoEntry: false })?.isFile() ? readSavedTools(base) : undefined;
  const needsBill = saved || from.length > 0 || (budget ?? window) !== undefined;
  const { bill, surveyed } = needsBill ? await audit(options) : {};
  const findings = [...(saved?.findings ?? []), ...(bill?.findings ?? [])];
  const catalogs = surveyed && (saved || from.length > 0) ? catalogsOf(surveyed) : [];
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
  const configPath = options.config ?? findConfig(dir);
  const [earlier, present]: [Version, Version] = saved
    ? [
        { catalogs: saved.catalogs, files: [] },
        { catalogs, files: [] },
      ]
    : versionsAround(base, {
        dir,
        from,
        catalogs,
        isIgnored: ignoredBy(configPath === undefined ? undefined : loadConfig(configPath)),
      });
  const { counter } = await loadCounters(options.tokenizer);
  const against = compareVersions(earlier, present, { base, counter, limit });
  return { bill, tokenizer: counter.name, findings, against };
}
