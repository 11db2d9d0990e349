import { resolve } from 'node:path';
import { TareError } from '../../core/errors.ts';
import { forget } from '../../features/usage/ledger/forget.ts';
import { plural } from '../../render/terminal.ts';
import { commandNamed } from '../flags.ts';
import { print, printJson } from '../output.ts';

const parser = () =>
  commandNamed('forget')
    .argument('[dir]', 'the project: conversations that began in this folder or below it')
    .option('--all', 'forget every project')
    .option('--json', 'print one JSON object');

export async function run(argv: string[]): Promise<number> {
  const command = parser().parse(argv, { from: 'user' });
  const { all = false, json } = command.opts<{ all?: boolean; json?: boolean }>();
  const [dir] = command.args;
  // An unset variable in place of the folder would otherwise stand for this one, and all below it.
  if (dir === '' || all === (dir !== undefined))
    throw new TareError(
      'usage',
      "give either a project's folder or --all. `tare usage --by project` lists the projects.",
    );
  const forgotten = await forget(process.env, dir === undefined ? undefined : resolve(dir));
  const { transcripts, present } = forgotten;
  if (json) printJson(forgotten);
  else if (transcripts === 0) print([`The ledger holds no transcript${all ? '' : ' of that project'}.`]);
  else {
    const again = ` The hosts still have ${present} of them, which the next report reads again.`;
    print([`Forgot ${plural(transcripts, 'transcript')}.${present > 0 ? again : ''}`]);
  }
  return 0;
}
