import { Option } from 'commander';
import { undo } from '../../features/setup/undo.ts';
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
      .option('--host <id>', 'only what was done to this host')
      .option('--last', 'only the latest init or tune')
      .option('--force', 'take back what tare wrote even where it has been edited since')
      // So that init's own command line works with `undo` in its place.
      .addOption(new Option('--trust').hideHelp())
      .addOption(new Option('--role <name>').hideHelp()),
  );

export async function run(argv: string[]): Promise<number> {
  const flags = parser().parse(argv, { from: 'user' }).opts<Flags>();
  const { host, last, force, json, dryRun } = flags;
  const result = await undo({
    env: process.env,
    host,
    last,
    force,
    agree({ inits, files, findings }) {
      const runs = inits.map(
        (each) => `This takes back the ${each.command} of ${each.host} on ${each.at.slice(0, 10)}.`,
      );
      if (!json) print([...diffLines(files), ...noteLines(findings), '', ...new Set(runs)]);
      return mayChange(flags, 'Make these changes?');
    },
  });
  const { inits, applied } = result;
  if (json) printJson(result);
  else if (inits.length === 0) print(['There is nothing to undo here.', ...noteLines(result.findings)]);
  else print(applied ? 'Done. Restart the host, so that it reads its settings again.' : notChanged(flags));
  return inits.length > 0 && !applied && !dryRun ? 1 : 0;
}
