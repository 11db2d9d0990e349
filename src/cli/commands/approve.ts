import { storeLocation } from '../../config/state.ts';
import { TareError } from '../../core/errors.ts';
import { stringifyJson } from '../../core/json.ts';
import { table } from '../../render/terminal.ts';
import { type Approval, type Approvals, openApprovals, wordApproval } from '../../runtime/approvals.ts';
import { openStore } from '../../store/open.ts';
import { askToApprove } from '../approval.ts';
import { trustedConfig } from '../config-access.ts';
import { type ConfigFlags, commandNamed, withConfigFlags } from '../flags.ts';
import { print, printDataJson, show } from '../output.ts';
import { atTerminal } from '../prompt.ts';

const ARGUMENTS_SHOWN = 60;

interface Flags extends ConfigFlags {
  deny?: boolean;
  json?: boolean;
}

function list(waiting: readonly Approval[], { json }: Flags): void {
  if (json) {
    printDataJson({ approvals: waiting.map(({ use: _, ...approval }) => approval) });
    return;
  }
  const rows = waiting.map(({ id, caller, subject, args, expiresAt }) => {
    const text = stringifyJson(args);
    const shown = text.length > ARGUMENTS_SHOWN ? `${text.slice(0, ARGUMENTS_SHOWN).toWellFormed()}…` : text;
    return [id, caller, subject, shown, `${Math.ceil((expiresAt - Date.now()) / 60_000)} min`];
  });
  if (rows.length === 0) print('No approval is waiting.');
  else
    print([
      ...table([['Id', 'Caller', 'Tool', 'Arguments', 'Expires in'], ...rows]),
      '',
      '`tare approve ID` shows one whole, and asks.',
    ]);
}

async function answer(approvals: Approvals, id: string, { deny }: Flags): Promise<number> {
  if (!atTerminal()) throw new TareError('refused', 'an approval is answered only by a person, at a terminal');
  const gone = new TareError(
    'refused',
    `no approval ${id} is waiting: it was answered or has expired. \`tare approve\` lists those that are.`,
  );
  const approval = await approvals.get(id);
  if (approval?.state !== 'waiting') throw gone;
  if (deny) show(wordApproval(approval));
  const approved = deny ? false : await askToApprove(wordApproval(approval));
  if (approved === undefined) throw new TareError('refused', 'no answer was given, so it still waits');
  if (!(await approvals.answer(id, approved))) throw gone;
  print(approved ? 'Approved, once. The agent can now make the same call again.' : 'Denied.');
  return 0;
}

export async function run(argv: string[]): Promise<number> {
  const command = withConfigFlags(commandNamed('approve'))
    .argument('[id]', 'the approval to answer; without it, those that wait are listed')
    .option('--deny', 'answer no')
    .option('--json', 'list them as JSON')
    .parse(argv, { from: 'user' });
  const [[id], flags] = [command.args, command.opts<Flags>()];
  if (flags.deny && id === undefined) throw new TareError('usage', '--deny needs the id of an approval');
  const config = await trustedConfig(flags);
  const store = openStore(storeLocation(config, process.env));
  try {
    const approvals = openApprovals(store, config.retention.approvals);
    if (id !== undefined) return await answer(approvals, id, flags);
    list(store.exists() ? await approvals.waiting() : [], flags);
    return 0;
  } finally {
    await store.close();
  }
}
