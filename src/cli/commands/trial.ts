import { dirname, join } from 'node:path';
import { InvalidArgumentError } from 'commander';
import { compareRuns } from '../../features/compare/compare.ts';
import { comparisonLines } from '../../features/compare/terminal.ts';
import { planLines, planTrial, runTrial } from '../../features/compare/trial/trial.ts';
import { loadTrial } from '../../features/compare/trial/trial-file.ts';
import { printable } from '../../render/terminal.ts';
import { interruptible } from '../audit/interrupt.ts';
import { commandNamed } from '../flags.ts';
import { paint, print, printJson, show, warn } from '../output.ts';
import { atTerminal, confirm } from '../prompt.ts';

interface Flags {
  out?: string;
  budget?: number;
  dryRun?: boolean;
  yes?: boolean;
  json?: boolean;
}

function dollarsFlag(value: string): number {
  const dollars = Number(value.replace(/^\$/, ''));
  if (!(dollars > 0)) throw new InvalidArgumentError('Expected US dollars, such as 5 or 0.50.');
  return dollars;
}

export async function run(argv: string[]): Promise<number> {
  const command = commandNamed('trial')
    .argument('<file>', 'YAML with `arms` and `tasks`')
    .option(
      '--out <file>',
      'the run records; runs that it has are not made again (default: runs.jsonl beside the file)',
    )
    .option('--budget <dollars>', 'start no run that would take all runs together past this', dollarsFlag)
    .option('--dry-run', 'show the plan and run nothing')
    .option('-y, --yes', 'run without asking')
    .option('--json', 'print one JSON object')
    .parse(argv, { from: 'user' });
  const { out, budget, dryRun, yes, json } = command.opts<Flags>();
  const { env } = process;
  const trial = loadTrial(command.args[0] ?? '', env);
  const plan = planTrial(trial, out ?? join(dirname(trial.path), 'runs.jsonl'), env);
  const { total, todo, estimate } = plan;
  (dryRun && !json ? print : show)(planLines(plan, budget).map(printable));
  if (dryRun || (todo.length > 0 && !yes && !(atTerminal() && (await confirm('Run them?'))))) {
    if (json) printJson({ total, left: todo.length, estimate });
    if (!dryRun) warn('nothing was run. Pass --yes to run without a question.');
    return dryRun ? 0 : 1;
  }

  return interruptible(async ({ signal }) => {
    const { records, stopped } = await runTrial(plan, {
      env,
      budget,
      signal,
      onRun({ arm, task, score, wall_s: seconds, reason }, done, spent) {
        const result = reason ?? `score ${Number(score.toFixed(2))}`;
        show(printable(`${done}/${total}  ${arm} at ${task}: ${result} (${seconds} s; $${spent.toFixed(2)} so far)`));
      },
    });
    if (stopped) warn(printable(`stopped: ${stopped}. The same command goes on from here.`));
    const runs = records.map(({ arm, task, wall_s, turns, tokens, cost, score }) => {
      const figures = Object.entries({ wall_s, turns, tokens, cost, score }).flatMap(([name, value]) =>
        value === undefined ? [] : [[name, value]],
      );
      return { arm, task, metrics: Object.fromEntries(figures) };
    });
    // In the file's order, so that its first arm is the baseline where none is named as one.
    const order = [...trial.arms.keys()];
    const comparison =
      runs.length > 0 ? compareRuns(runs.sort((a, b) => order.indexOf(a.arm) - order.indexOf(b.arm))) : undefined;
    if (json) printJson({ ...comparison, out: plan.out, total, stopped });
    else if (comparison) print(['', ...comparisonLines(comparison, paint)]);
    return stopped ? 1 : 0;
  });
}
