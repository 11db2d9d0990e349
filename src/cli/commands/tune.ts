import { formatCount, sumBy } from '../../core/amounts.ts';
import { TareError } from '../../core/errors.ts';
import type { Price } from '../../features/tune/change.ts';
import {
  checklistLines,
  figuresOf,
  headingLines,
  howToChoose,
  reasonsOf,
  verdictLines,
} from '../../features/tune/terminal.ts';
import { type HostTune, tune } from '../../features/tune/tune.ts';
import { hostsWith } from '../../hosts/registry.ts';
import { priceText } from '../../render/savings.ts';
import { consentAtTerminal } from '../audit/consent.ts';
import { interruptible } from '../audit/interrupt.ts';
import { showMeasuring, showProgress } from '../audit/progress.ts';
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
import { print, printJson, warn } from '../output.ts';
import { atTerminal, pickSome } from '../prompt.ts';

interface Flags extends ChangeFlags {
  host?: string[];
  apply?: string[];
  skip?: string[];
  window?: number;
  probe?: boolean;
  trial?: string;
  shared?: boolean;
  trust?: boolean;
  timeout?: number;
  detail?: boolean;
}

const parser = () =>
  withChangeFlags(
    commandNamed('tune')
      .option('--host <id>', `only this host; may be repeated: ${hostsWith('loadInstaller').join(', ')}`, repeated)
      .option('--apply <id>', 'also make this trade-off; may be repeated, and may hold *', repeated)
      .option('--skip <id>', 'do not make this change; may be repeated, and may hold *', repeated)
      .option(
        '--window <tokens>',
        "say whether the load fits this context window (default: the model's)",
        tokenAmountFlag,
      )
      .option('--probe', 'prove each change on your own host, against a stand-in model, at no cost')
      .option('--trial <file>', 'change nothing, and write the arms "as it is" and "tuned" for `tare trial`')
      .option('--shared', "write a project's gateway with no path of this machine, for a team to commit")
      .option('--trust', "run what the project's own files name, without asking")
      .option('--timeout <duration>', 'how long each server has to list its tools (default: 15s)', durationFlag)
      .option('--detail', "list every change, however small, and all of tare's own code in a diff"),
  );

async function choose(plan: HostTune, totalOf: (ids: readonly string[]) => Price): Promise<string[]> {
  const { changes } = plan;
  print(headingLines(plan, view));
  const { figures, legend } = figuresOf(changes);
  const choices = changes.map((change, i) => ({
    value: change.id,
    figures: figures[i] ?? '',
    label: change.message,
    hint: reasonsOf(change) + (change.apart ? ' In no total.' : ''),
    chosen: change.chosen,
  }));
  const totalLine = (ids: readonly string[]) => {
    const tokens = sumBy(changes, ({ id, saves }) => (ids.includes(id) ? saves : 0));
    return `Together: ${[priceText(totalOf(ids)), tokens > 0 && `${formatCount(tokens)} tokens a turn`].filter(Boolean).join(', ') || 'no saving'}`;
  };
  const question = `What to change? Space ticks, Enter goes on.${legend && ` (${legend})`}`;
  const picked = await pickSome(question, choices, totalLine);
  if (!picked) throw new TareError('refused', 'cancelled.');
  return picked;
}

const AFTER_WRITING = ['gateway-failed', 'change-rejected', 'change-unchecked'];

function outcomeLines(hosts: readonly HostTune[], flags: Flags): string[] {
  if (hosts.length === 0) return ['Found no host here or in your home folder. --host ID names one.'];
  const applied = hosts.filter((host) => host.applied);
  const errors = hosts.flatMap(({ findings }) => findings.filter(({ rule }) => AFTER_WRITING.includes(rule)));
  if (applied.length === 0 && errors.length > 0) return noteLines(errors);
  if (applied.length === 0) return hosts.some(({ files }) => files.length > 0) ? [notChanged(flags)] : [];
  const names = new Intl.ListFormat('en-GB').format(applied.map(({ name }) => name));
  return [
    ...noteLines(errors),
    `Done. Restart ${names}. \`tare usage\` will show what it saved, and \`tare undo\` takes it back.`,
  ];
}

export async function run(argv: string[]): Promise<number> {
  const flags = parser().parse(argv, { from: 'user' }).opts<Flags>();
  const { host, timeout, dryRun, yes, json, detail = false, ...choices } = flags;
  const asks = atTerminal() && !dryRun && !yes && !json;
  return interruptible(async (stopping) => {
    const { hosts, findings } = await tune({
      ...choices,
      env: process.env,
      hosts: host,
      timeoutMs: timeout,
      ...stopping,
      consent: consentAtTerminal,
      onProgress: showProgress,
      onMeasure: showMeasuring,
      onProbe: (name) => warn(`running ${name} against a stand-in model, once for each change`),
      warn,
      onlyShows: dryRun || !(asks || yes),
      choose: asks ? choose : undefined,
      agree(plan) {
        const whole = { ...view, detail };
        const listed =
          asks && plan.changes.length > 0 ? [] : [...headingLines(plan, whole), ...checklistLines(plan, whole)];
        if (!json)
          print([
            ...listed,
            ...diffLines(plan.files, detail),
            ...noteLines(plan.findings),
            '',
            ...verdictLines(plan, view),
            ...(asks ? [] : howToChoose(plan)),
            '',
          ]);
        return plan.files.length > 0 && mayChange(flags, `Make these changes to ${plan.name}?`);
      },
    });
    const last = flags.trial
      ? noteLines([...findings, ...hosts.flatMap((each) => each.findings)])
      : [...noteLines(findings), ...outcomeLines(hosts, flags)];
    if (json) printJson({ tokenizer: 'o200k_base', hosts, findings });
    else if (last.length > 0) print(last);
    return exitCodeOf(hosts, findings, flags);
  });
}
