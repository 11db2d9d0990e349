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
import { priceText } from '../../render/savings.ts';
import { showMeasuring } from '../audit/progress.ts';
import { commandNamed, repeated, tokenAmountFlag } from '../flags.ts';
import { diffLines, noteLines, view } from '../init/changes.ts';
import { type PlanFlags, runPlanCommand, withPlanFlags } from '../init/plan-command.ts';
import { print, warn } from '../output.ts';
import { atTerminal, pickSome } from '../prompt.ts';

interface Flags extends PlanFlags {
  apply?: string[];
  skip?: string[];
  probe?: boolean;
  trial?: string;
  detail?: boolean;
}

const parser = () =>
  withPlanFlags(
    commandNamed('tune')
      .option('--apply <id>', 'also make this trade-off; may be repeated, and may hold *', repeated)
      .option('--skip <id>', 'do not make this change; may be repeated, and may hold *', repeated)
      .option(
        '--window <tokens>',
        "say whether the load fits this context window (default: the model's)",
        tokenAmountFlag,
      )
      .option('--probe', 'prove each change on your own host, against a stand-in model, at no cost')
      .option('--trial <file>', 'change nothing, and write the arms "as it is" and "tuned" for `tare trial`')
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

/** `wasAsked` is set where the person has just chosen from the checklist. */
function planLines(plan: HostTune, detail: boolean, wasAsked: boolean): string[] {
  const whole = { ...view, detail };
  return [
    ...(wasAsked && plan.changes.length > 0 ? [] : [...headingLines(plan, whole), ...checklistLines(plan, whole)]),
    ...diffLines(plan.files, detail),
    ...noteLines(plan.findings),
    '',
    ...verdictLines(plan, view),
    ...(wasAsked ? [] : howToChoose(plan)),
    '',
  ];
}

export async function run(argv: string[]): Promise<number> {
  const flags = parser().parse(argv, { from: 'user' }).opts<Flags>();
  const asks = atTerminal() && !flags.dryRun && !flags.yes && !flags.json;
  const onProbe = (name: string) => warn(`running ${name} against a stand-in model, once for each change`);
  const onlyShows = flags.dryRun || !(asks || flags.yes);
  const terminal = { onMeasure: showMeasuring, onProbe, warn, onlyShows, choose: asks ? choose : undefined };
  return runPlanCommand<HostTune>(flags, {
    work: (options) => tune({ ...flags, ...options, ...terminal }),
    planLines: (plan) => planLines(plan, flags.detail ?? false, asks),
    noHost: 'Found no host here or in your home folder. --host ID names one.',
    doneLine: (names) =>
      `Done. Restart ${names}. \`tare usage\` will show what it saved, and \`tare undo\` takes it back.`,
  });
}
