import { compareRuns } from '../../features/compare/compare.ts';
import { readRuns } from '../../features/compare/runs.ts';
import { comparisonLines } from '../../features/compare/terminal.ts';
import { plural, printable } from '../../render/terminal.ts';
import { commandNamed, countFlag } from '../flags.ts';
import { paint, print, printJson, warn } from '../output.ts';
import { writeReport } from '../own-files.ts';

interface Flags {
  baseline?: string;
  seed?: number;
  json?: boolean;
  html?: string;
}

const LINES_NAMED = 10;

export async function run(argv: string[]): Promise<number> {
  const command = commandNamed('compare')
    .argument('<file>', 'run records, as JSON Lines or CSV: `arm`, `task` and any columns of numbers')
    .option('--baseline <arm>', 'the arm to compare with (default: one named none, bare or the like, else the first)')
    .option('--seed <n>', 'the seed of the bootstrap (default: 1)', countFlag)
    .option('--json', 'print one JSON object')
    .option('--html <file>', 'also write a report that works offline')
    .parse(argv, { from: 'user' });
  const flags = command.opts<Flags>();
  const [file = ''] = command.args;

  const { runs, skippedLines, textColumns } = readRuns(file);
  if (skippedLines.length > 0) {
    const named = skippedLines.slice(0, LINES_NAMED).join(', ') + (skippedLines.length > LINES_NAMED ? ', ...' : '');
    warn(`${file}: skipped ${plural(skippedLines.length, 'line')} (${named}): torn, or without an arm and a task`);
  }
  for (const column of textColumns)
    warn(`${file}: left out ${printable(column)}: most of its values are no plain numbers`);

  const comparison = compareRuns(runs, flags);
  if (flags.html !== undefined) {
    writeReport(flags.html, (await import('../../features/compare/page.ts')).comparisonPage(comparison));
  }
  if (flags.json) printJson({ ...comparison, skipped: skippedLines.length });
  else print(comparisonLines(comparison, paint));
  return 0;
}
