import { formatCount } from '../../core/amounts.ts';
import type { Finding } from '../../core/findings.ts';
import { type HostInit, init } from '../../features/tune/init.ts';
import { hostsWith } from '../../hosts/registry.ts';
import { shortPath, wrap } from '../../render/layout.ts';
import { priceText } from '../../render/savings.ts';
import { printable } from '../../render/terminal.ts';
import { consentAtTerminal } from '../audit/consent.ts';
import { interruptible } from '../audit/interrupt.ts';
import { showProgress } from '../audit/progress.ts';
import { EMBEDDINGS_FLAG } from '../embeddings-flag.ts';
import { commandNamed, durationFlag, repeated, tokenAmountFlag } from '../flags.ts';
import {
  type ChangeFlags,
  diffLines,
  exitCodeOf,
  mayChange,
  notChanged,
  noteLines,
  view,
  withChangeFlags,
} from '../init/changes.ts';
import { paint, print, printJson } from '../output.ts';
import { confirm } from '../prompt.ts';

interface Flags extends ChangeFlags {
  host?: string[];
  role?: string;
  config?: string;
  trust?: boolean;
  force?: boolean;
  noneUnticked?: boolean;
  hooks?: boolean;
  shared?: boolean;
  embeddings?: string;
  window?: number;
  timeout?: number;
}

const HOOKS_DO = "hold flows and rules on the host's own tools, and bring a skill's step back after compaction";

const parser = () =>
  withChangeFlags(
    commandNamed('init')
      .option('--host <id>', `only this host; may be repeated: ${hostsWith('loadInstaller').join(', ')}`, repeated)
      .option('--role <name>', "the host's role; one that tare.yaml has is used as it is (default: the host's id)")
      .option('--config <file>', "the config to write (default: ./tare.yaml for a project's servers)")
      .option('--trust', "run what the project's own files name, without asking")
      .option(...EMBEDDINGS_FLAG)
      .option('--shared', "write a project's entry and config with no path of this machine, for a team to commit")
      .option(
        '--window <tokens>',
        "the model's context window, such as 32k; a small one gets tools listed",
        tokenAmountFlag,
      )
      .option('--force', 'put the gateway in even where it saves nothing')
      .option('--none-unticked', 'say that you switched off no tool in Claude Desktop, where tare cannot see that')
      .option('--hooks', `install the host's hooks, which ${HOOKS_DO}`)
      .option('--no-hooks', 'install no hook or plugin, and offer none')
      .option('--timeout <duration>', 'how long each server has to list its tools (default: 15s)', durationFlag),
  );

function verdict({ name, before, after, gateways, files, hooks, dollars, share }: HostInit): string {
  if (hooks === 'off' && files.length === 0) return `${name} was left as it is, with no hooks in force.`;
  if (gateways.length === 0) {
    return `${name} sends ${formatCount(before)} tokens a turn.${files.length === 0 ? ' There is nothing to change.' : ''}`;
  }
  const saving =
    share !== undefined && share > 0 ? `the gateway saves about ${priceText({ dollars, share })}. The` : 'the';
  return `${name}: ${saving} fixed load goes from ${formatCount(before)} to ${formatCount(after)} tokens a turn.`;
}

/** The verdict comes last, where the question follows it. */
function planLines(plan: HostInit): string[] {
  const moves = plan.gateways.flatMap(({ name, servers, expose }) =>
    wrap(printable(`${servers.join(', ')}: behind the gateway ${name}, with expose: ${expose}.`), view, '  '),
  );
  const offer = plan.hooks === 'offered' ? wrap(`--hooks adds tare's hooks, which ${HOOKS_DO}.`, view, '  ') : [];
  return [
    ...diffLines(plan.files),
    ...noteLines(plan.findings),
    '',
    ...wrap(verdict(plan), view).map((line) => paint('bold', line)),
    ...moves,
    ...offer,
  ];
}

/** `planned` are the findings that were shown before anything was written. */
function outcomeLines(hosts: readonly HostInit[], flags: Flags, planned: ReadonlySet<Finding>): string[] {
  const applied = hosts.filter((host) => host.applied);
  const outcomes = applied.flatMap(({ findings }) => findings.filter((finding) => !planned.has(finding)));
  const counted = paint('dim', 'Tokens are o200k_base; `tare audit` shows the parts.');
  if (hosts.length === 0)
    return ['Found no host with MCP servers here or in your home folder. `tare audit` shows what is there.'];
  if (applied.length === 0)
    return ['', counted, ...(hosts.some(({ files }) => files.length > 0) ? [notChanged(flags)] : [])];
  const names = new Intl.ListFormat('en-GB').format(applied.map(({ name }) => name));
  const unheld = hosts
    .flatMap(({ findings }) => findings)
    .filter(({ rule, severity }) => ['hooks-untrusted', 'hooks-off'].includes(rule) && severity === 'error');
  const isOpen = unheld.length > 0 || outcomes.some(({ severity }) => severity === 'error');
  const isUnproved = outcomes.some(({ severity }) => severity === 'warn');
  const doubt = isOpen
    ? 'Written, but not in force yet: see above.'
    : isUnproved && 'Written, but not proved: see above.';
  const next = `${doubt || 'Done.'} Restart ${names} to use it. \`tare undo\` takes it back.`;
  return [...noteLines(outcomes), '', counted, next];
}

export async function run(argv: string[]): Promise<number> {
  const flags = parser().parse(argv, { from: 'user' }).opts<Flags>();
  const { host, timeout, dryRun, yes, json, ...choices } = flags;
  const asks = !dryRun && !yes && !json;
  const planned = new Set<Finding>();
  return interruptible(async (stopping) => {
    const { hosts, findings } = await init({
      ...choices,
      env: process.env,
      hosts: host,
      timeoutMs: timeout,
      ...stopping,
      consent: consentAtTerminal,
      onProgress: showProgress,
      wantsHooks: async (name) => asks && (await confirm(`Add tare's hooks to ${name}? They ${HOOKS_DO}.`)) === true,
      hasNoneUnticked: async (name) =>
        asks &&
        (await confirm(
          `Are all your servers' tools switched on in ${name}? A gateway would bring back any that is off.`,
        )) === true,
      wantsShared: async (path) =>
        asks &&
        (await confirm(`git tracks ${shortPath(path, view)}. Write an entry that works for the whole team?`)) === true,
      agree(plan) {
        for (const finding of plan.findings) planned.add(finding);
        if (!json) print(planLines(plan));
        return plan.files.length > 0 && mayChange(flags, `Make these changes to ${plan.name}?`);
      },
    });
    if (json) printJson({ tokenizer: 'o200k_base', hosts, findings });
    else print([...noteLines(findings), ...outcomeLines(hosts, flags, planned)]);
    return exitCodeOf(hosts, findings, flags);
  });
}
