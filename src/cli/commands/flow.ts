import type { Command } from 'commander';
import type { Config } from '../../config/load.ts';
import { storeLocation } from '../../config/state.ts';
import { secretsOf } from '../../config/variables.ts';
import { TareError } from '../../core/errors.ts';
import { stringifyJson } from '../../core/json.ts';
import { maskJson } from '../../core/secrets.ts';
import type { Run } from '../../flow/run.ts';
import { describeMatch } from '../../flow/step-text.ts';
import type { Step } from '../../flow/steps.ts';
import { printable, table } from '../../render/terminal.ts';
import { openApprovals } from '../../runtime/approvals.ts';
import { abortRun, listRuns, readRun } from '../../runtime/flows/stored-runs.ts';
import { openStore } from '../../store/open.ts';
import type { Store } from '../../store/store.ts';
import { trustedConfig } from '../config-access.ts';
import { type ConfigFlags, commandNamed, withConfigFlags } from '../flags.ts';
import { print, printJson } from '../output.ts';

interface Flags extends ConfigFlags {
  json?: boolean;
  all?: boolean;
}

const SHOWN_CHARACTERS = 200;

const iso = (time: number) => new Date(time).toISOString();
const minute = (time: number) => `${iso(time).slice(0, 16).replace('T', ' ')}Z`;

/** Leaves out the secret that confirm tokens are made from. */
const summaryOf = ({ id, flow, owner, status, step, startedAt, expiresAt }: Run) => ({
  id,
  flow,
  owner,
  status,
  step,
  startedAt: iso(startedAt),
  expiresAt: iso(expiresAt),
});

async function runNamed(store: Store, id: string): Promise<Run> {
  const exact = await readRun(store, id);
  if (exact) return exact.run;
  const [run, ...others] = (await listRuns(store)).filter((candidate) => id !== '' && candidate.id.startsWith(id));
  if (run && others.length === 0) return run;
  const cause = run ? `${others.length + 1} runs begin with` : 'no run, or only one that has expired, is named';
  throw new TareError('usage', `${cause} "${printable(id)}". \`tare flow list --all\` shows them.`);
}

async function list(store: Store, { all, json }: Flags): Promise<void> {
  const every = await listRuns(store);
  const runs = all ? every : every.filter(({ status }) => status === 'active');
  if (json) return printJson({ runs: runs.map(summaryOf) });
  const rows = runs.map((run) => [
    run.id,
    run.flow,
    run.step,
    run.status,
    run.owner,
    minute(run.startedAt),
    minute(run.expiresAt),
  ]);
  const over = every.length - runs.length;
  print([
    ...(rows.length > 0
      ? table([['Run', 'Flow', 'Step', 'Status', 'Caller', 'Started', 'Expires'], ...rows])
      : ['No run is under way.']),
    ...(over > 0 ? [`--all adds the ${over} that ${over === 1 ? 'is' : 'are'} over.`] : []),
  ]);
}

function stepRow(run: Run, { id, tools, until }: Step): string[] {
  const state = id === run.step && run.status !== 'done' ? 'here' : Object.hasOwn(run.seen, id) ? 'done' : '';
  return [`  ${state}`, id, tools.map(describeMatch).join(', '), until ? `until ${describeMatch(until)}` : ''];
}

const approvalsFor = async (store: Store, { id }: Run, { retention }: Config) =>
  (await openApprovals(store, retention.approvals).waiting()).filter(({ run }) => run === id);

async function show(store: Store, run: Run, { json }: Flags, config: Config): Promise<void> {
  const approvals = (await approvalsFor(store, run, config)).map(({ id }) => id);
  const secrets = secretsOf(config, process.env);
  const seen = Object.entries(run.seen).map(([id, evidence]) => [id, maskJson(evidence, secrets)] as const);
  if (json)
    return printJson({
      run: { ...summaryOf(run), steps: run.steps, seen: Object.fromEntries(seen), spent: run.spent, approvals },
    });
  const brief = (text: string) =>
    text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS).toWellFormed()}… (--json has all)` : text;
  print([
    printable(
      `Run ${run.id} of flow "${run.flow}" is ${run.status}. It belongs to "${run.owner}" and expires at ${minute(run.expiresAt)}.`,
    ),
    ...table(run.steps.map((step) => stepRow(run, step))),
    ...seen
      .filter(([id]) => run.seen[id]?.tool)
      .map(([id, evidence]) => printable(`Step ${id} saw ${brief(stringifyJson(evidence))}`)),
    ...approvals.map((id) => `It waits for a person: tare approve ${id}`),
    ...(run.spent.length > 0 ? [printable(`Irreversible calls made: ${run.spent.join(', ')}`)] : []),
  ]);
}

async function abort(store: Store, { id }: Run, { json }: Flags, config: Config): Promise<void> {
  const aborted = await abortRun(store, id);
  if (!aborted) throw new TareError('conflict', `run ${id} is already over.`);
  for (const { use } of await approvalsFor(store, aborted, config)) await store.commit([use]);
  if (json) printJson({ run: summaryOf(aborted) });
  else print(printable(`Aborted run ${id} at step "${aborted.step}".`));
}

async function withStore(command: Command, work: (store: Store, flags: Flags, config: Config) => Promise<void>) {
  const flags = command.optsWithGlobals<Flags>();
  const config = await trustedConfig(flags);
  const store = openStore(storeLocation(config, process.env));
  await work(store, flags, config).finally(store.close);
}

export async function run(argv: string[]): Promise<number> {
  const flow = withConfigFlags(commandNamed('flow'))
    .option('--json', 'print JSON')
    .configureHelp({ showGlobalOptions: true });
  flow
    .command('list', { isDefault: true })
    .description('list the runs that are under way')
    .option('--all', 'with those that are done or aborted')
    .allowExcessArguments()
    .action((_flags, command: Command) => {
      const [word] = command.args;
      if (word === undefined) return withStore(command, list);
      throw new TareError('usage', `\`tare flow\` takes list, show RUN or abort RUN, not "${printable(word)}".`);
    });
  flow
    .command('show <run>')
    .description('show where a run stands, and what its steps saw; the start of its id is enough')
    .action((id: string, _flags, command: Command) =>
      withStore(command, async (store, flags, config) => show(store, await runNamed(store, id), flags, config)),
    );
  flow
    .command('abort <run>')
    .description('end a run where it stands')
    .action((id: string, _flags, command: Command) =>
      withStore(command, async (store, flags, config) => abort(store, await runNamed(store, id), flags, config)),
    );
  await flow.parseAsync(argv, { from: 'user' });
  return 0;
}
