import { TareError } from '../../core/errors.ts';
import { chooseHistory } from '../../features/handoff/choose.ts';
import { parsePointer } from '../../features/handoff/marker.ts';
import { recall } from '../../features/handoff/recall.ts';
import { commandNamed, countFlag } from '../flags.ts';
import { printData, printJson, warn } from '../output.ts';

interface Flags {
  session?: string;
  page?: number;
  person?: boolean;
  files?: boolean;
  json?: boolean;
}

// An agent may run this unasked, so no flag names a path or reaches beyond the project.
const parser = () =>
  commandNamed('recall')
    .argument(
      '[words...]',
      'words to search for (after -- if one starts with -), a pointer such as k3f9:12, or k3f9:12-20',
    )
    .option('--session <id>', "the start of a conversation's id (default: the one that runs this, or the latest)")
    .option('--person', 'all that the person said')
    .option('--files', 'every file that was edited or read')
    .option('--page <n>', 'a later part of a long answer', countFlag)
    .option('--json', 'print one JSON object');

export async function run(argv: string[]): Promise<number> {
  const command = parser().parse(argv, { from: 'user' });
  const { session, page, person, files, json } = command.opts<Flags>();
  const [query, ...others] = [command.args.join(' ').trim(), person && '--person', files && '--files'].filter(Boolean);
  if (!query || others.length > 0)
    throw new TareError('usage', 'give one of: words to search for, a pointer, --person or --files.');
  const history = await chooseHistory({
    env: process.env,
    folder: process.cwd(),
    session,
    tag: parsePointer(query)?.tag,
    warn,
  });
  const text = recall(history, { query, page });
  if (json) printJson({ host: history.host, session: history.session, text });
  else printData(text);
  return 0;
}
