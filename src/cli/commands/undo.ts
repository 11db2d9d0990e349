import { type UndoResult, undo } from '../../features/setup/undo.ts';
import { printable } from '../../render/terminal.ts';
import { commandNamed } from '../flags.ts';
import { type ChangeFlags, diffLines, mayChange, notChanged, noteLines, withChangeFlags } from '../init/changes.ts';
import { print, printJson } from '../output.ts';

interface Flags extends ChangeFlags {
  host?: string;
  last?: boolean;
  force?: boolean;
}

const parser = () =>
  withChangeFlags(
    commandNamed('undo')
      .argument('[id...]', "only these of tune's changes, which then stay back; may hold *")
      .option('--host <id>', 'only what was done to this host')
      .option('--last', 'only the latest init or tune')
      .option('--force', 'take back what tare wrote even where it has been edited since'),
  );

function runLines({ command, host, at, changes }: UndoResult['runs'][number]): string[] {
  const run = `the ${command} of ${host} on ${at.slice(0, 10)}`;
  if (changes.length === 0) return [`This takes back ${run}.`];
  return [`This takes back, of ${run}:`, ...changes.map(({ id, message }) => printable(`  ${id}: ${message}`))];
}

export async function run(argv: string[]): Promise<number> {
  const command = parser().parse(argv, { from: 'user' });
  const flags = command.opts<Flags>();
  const { host, last, force, json, dryRun } = flags;
  const result = await undo({
    ids: command.args,
    host,
    last,
    force,
    agree({ runs, files, findings }) {
      if (!json) print([...diffLines(files), ...noteLines(findings), '', ...new Set(runs.flatMap(runLines))]);
      return mayChange(flags, 'Make these changes?');
    },
  });
  const { runs, applied } = result;
  const staysBack = command.args.length > 0 ? ' Only `tare tune --apply ID` makes such a change again.' : '';
  if (json) printJson(result);
  else if (runs.length === 0) print(['There is nothing to undo here.', ...noteLines(result.findings)]);
  else print(applied ? `Done. Restart the host, so that it reads its settings again.${staysBack}` : notChanged(flags));
  return runs.length > 0 && !applied && !dryRun ? 1 : 0;
}
