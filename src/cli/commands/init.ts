import { formatCount } from '../../core/amounts.ts';
import type { Finding } from '../../core/findings.ts';
import { type HostInit, init } from '../../features/tune/init.ts';
import { shortPath, wrap } from '../../render/layout.ts';
import { priceText } from '../../render/savings.ts';
import { printable } from '../../render/terminal.ts';
import { EMBEDDINGS_FLAG } from '../embeddings-flag.ts';
import { commandNamed, tokenAmountFlag } from '../flags.ts';
import { diffLines, noteLines, view } from '../init/changes.ts';
import { type PlanFlags, runPlanCommand, withPlanFlags } from '../init/plan-command.ts';
import { paint } from '../output.ts';
import { confirm } from '../prompt.ts';

interface Flags extends PlanFlags {
  role?: string;
  config?: string;
  force?: boolean;
  noneUnticked?: boolean;
  hooks?: boolean;
  embeddings?: string;
}

const HOOKS_DO = "hold flows and rules on the host's own tools, and bring a skill's step back after compaction";

const parser = () =>
  withPlanFlags(
    commandNamed('init')
      .option('--role <name>', "the host's role; one that tare.yaml has is used as it is (default: the host's id)")
      .option('--config <file>', "the config to write (default: ./tare.yaml for a project's servers)")
      .option(...EMBEDDINGS_FLAG)
      .option(
        '--window <tokens>',
        "the model's context window, such as 32k; a small one gets tools listed",
        tokenAmountFlag,
      )
      .option('--force', 'put the gateway in even where it saves nothing')
      .option('--none-unticked', 'say that you switched off no tool in Claude Desktop, where tare cannot see that')
      .option('--hooks', `install the host's hooks, which ${HOOKS_DO}`)
      .option('--no-hooks', 'install no hook or plugin, and offer none'),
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

function planLines(plan: HostInit): string[] {
  const moves = plan.gateways.flatMap(({ name, servers, expose }) =>
    wrap(printable(`${servers.join(', ')}: behind the gateway ${name}, in ${expose} mode.`), view, '  '),
  );
  const offer = plan.hooks === 'offered' ? wrap(`--hooks adds tare's hooks, which ${HOOKS_DO}.`, view, '  ') : [];
  return [
    ...diffLines(plan.files),
    ...noteLines(plan.findings),
    '',
    paint('dim', 'Tokens are o200k_base; `tare audit` shows the parts.'),
    ...wrap(verdict(plan), view).map((line) => paint('bold', line)),
    ...moves,
    ...offer,
  ];
}

function doneLine(names: string, outcomes: readonly Finding[], hosts: readonly HostInit[]): string {
  const ofHooks = hosts
    .flatMap(({ findings }) => findings)
    .filter(({ rule }) => ['hooks-untrusted', 'hooks-off'].includes(rule));
  const next = `Restart ${names} to use it. \`tare undo\` takes it back.`;
  if ([...ofHooks, ...outcomes].some(({ severity }) => severity === 'error'))
    return `Written, but not in force yet: see above. ${next}`;
  return outcomes.some(({ severity }) => severity === 'warn')
    ? `Written, but not proved: see above. ${next}`
    : `Done. ${next}`;
}

export async function run(argv: string[]): Promise<number> {
  const flags = parser().parse(argv, { from: 'user' }).opts<Flags>();
  const ask = async (question: string) =>
    !flags.dryRun && !flags.yes && !flags.json && (await confirm(question)) === true;
  const questions = {
    wantsHooks: (name: string) => ask(`Add tare's hooks to ${name}? They ${HOOKS_DO}.`),
    hasNoneUnticked: (name: string) =>
      ask(`Are all your servers' tools switched on in ${name}? A gateway would bring back any that is off.`),
    wantsShared: (path: string) =>
      ask(`git tracks ${shortPath(path, view)}. Write an entry that works for the whole team?`),
  };
  return runPlanCommand<HostInit>(flags, {
    work: (options) => init({ ...flags, ...options, ...questions }),
    planLines,
    noHost: 'Found no host with MCP servers here or in your home folder. `tare audit` shows what is there.',
    doneLine,
  });
}
