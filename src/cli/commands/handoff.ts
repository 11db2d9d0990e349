import { messageOf } from '../../core/errors.ts';
import { chooseHistory } from '../../features/handoff/choose.ts';
import { HANDOFF_LIMIT, handoffText } from '../../features/handoff/handoff.ts';
import { commandNamed, countFlag } from '../flags.ts';
import { flowTextOf } from '../hook/flow-text.ts';
import { printData, printJson, warn } from '../output.ts';

interface Flags {
  host?: string;
  limit: number;
  json?: boolean;
}

const parser = () =>
  commandNamed('handoff')
    .argument('[session]', "the start of a conversation's id (default: this project's latest)")
    .option('--host <id>', "look only among this host's conversations")
    .option('--limit <characters>', 'the most that it may take', countFlag, HANDOFF_LIMIT)
    .option('--json', 'print one JSON object');

export async function run(argv: string[]): Promise<number> {
  const command = parser().parse(argv, { from: 'user' });
  const { host, limit, json } = command.opts<Flags>();
  const history = await chooseHistory({
    env: process.env,
    folder: process.cwd(),
    host,
    session: command.args[0],
    anyProject: true,
    warn,
  });
  const flow = await flowTextOf(history.session, {}, process.env).catch((error) => {
    warn(`the running flow is left out: ${messageOf(error)}`);
    return undefined;
  });
  const text = handoffText(history, { limit, flow });
  if (json) printJson({ host: history.host, session: history.session, text });
  else printData(text);
  return 0;
}
