import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { findConfig } from '../../config/access/find.ts';
import { platformConfigFolder } from '../../core/locations.ts';
import type { UsageOptions } from '../../features/report/usage-advice.ts';
import { usageAndRows } from '../../features/report/usage-report.ts';
import { usageRecords } from '../../features/usage/csv-records.ts';
import { MOST_ROWS, withFirstRows } from '../../features/usage/group-rows.ts';
import { ledgerFile } from '../../features/usage/ledger/database.ts';
import { withPipesCopied } from '../../features/usage/pipes.ts';
import { suggestionLines } from '../../features/usage/terminal/suggestion.ts';
import { usageLines } from '../../features/usage/terminal/terminal.ts';
import { printable } from '../../render/terminal.ts';
import { paint, print, printInParts, printJsonWithList, terminalColumns, warn } from '../output.ts';
import { isCostTable, type UsageFlags, usageCommand } from './flags.ts';

/** Where `tare init` puts a user's servers. It is the user's own file, so it counts as named. */
function usersOwnConfig(): string | undefined {
  const path = join(platformConfigFolder(process.env), 'tare', 'tare.yaml');
  return existsSync(path) ? path : undefined;
}

export const hasLedger = (): boolean => existsSync(ledgerFile(process.env));

const warned = new Set<string>();

/** A page reads the history more than once. */
function warnOnce(message: string): void {
  if (!warned.has(message)) warn(printable(message));
  warned.add(message);
}

export async function report(argv: string[]): Promise<number> {
  const flags = usageCommand().parse(argv, { from: 'user' }).opts<UsageFlags>();
  // A row for each of 200,000 tasks, or a page's 200 explanations, is mostly garbage, for which the young heap would grow by 50 MB.
  if ((flags.turns || flags.html) && (flags.by === 'task' || flags.by === 'session'))
    setFlagsFromString('--semi-space-growth-factor=1');
  const nearest = findConfig('.');
  flags.config ??= nearest ? undefined : usersOwnConfig();
  // Loading a config's parsers takes as long as reading 20 MB of transcripts.
  const hasSetting = flags.config !== undefined || flags.from || flags.suggest || isCostTable(flags) || nearest;
  const options: UsageOptions = {
    env: process.env,
    log: flags.log,
    hosts: flags.transcripts ? flags.host : [],
    by: flags.by,
    since: flags.since,
    until: flags.until,
    project: flags.project,
    turns: flags.turns,
    whatIf: flags.whatIf,
    suggest: flags.suggest,
    warn: warnOnce,
    ...(hasSetting && (await (await import('./setting.ts')).settingOf(flags))),
  };
  await withPipesCopied(options, (readable) => show(flags, readable));
  return 0;
}

async function show(flags: UsageFlags, options: UsageOptions): Promise<void> {
  const { found, groups } = await usageAndRows(options);
  const shown = () => withFirstRows(found, groups, flags.all ? groups.length : MOST_ROWS);
  if (flags.html !== undefined) {
    const { mostExplained, usagePage } = await import('../../features/usage/page/usage-page.ts');
    const { dearestTurns } = await import('../../features/usage/explain.ts');
    const { writeReport } = await import('../own-files.ts');
    const by = found.by === 'session' ? 'session' : 'task';
    const known = found.by === by ? { groups, totals: found.totals } : undefined;
    writeReport(flags.html, usagePage(shown(), await dearestTurns(options, by, mostExplained(found.by), known)));
  }
  if (flags.csv) {
    await printInParts(usageRecords(found, groups), (await import('../../render/csv.ts')).toCsv);
    if (found.skipped > 0) warn(`unreadable lines skipped: ${found.skipped}`);
  } else if (flags.json) await printJsonWithList(found, 'groups', groups);
  else if (flags.suggest) print(suggestionLines(shown()));
  else {
    const layout = { paint, columns: terminalColumns(), all: flags.all, more: '--all' };
    print(usageLines(shown(), layout, { by: flags.by !== undefined, verdicts: flags.from !== undefined }));
  }
}
