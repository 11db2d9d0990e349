// The plan as lines of a terminal.
import { formatCount, sumBy } from '../../core/amounts.ts';
import { note, type TerminalView, wrap } from '../../render/layout.ts';
import { dollarsText, priceText, savingColumns } from '../../render/savings.ts';
import { sizeInWords } from '../usage/enough-history.ts';
import type { TuneChange } from './change.ts';
import type { PlanSummary } from './choose.ts';
import type { HostTune } from './tune.ts';

const KINDS = { safe: 'safe', unused: 'unused', tradeoff: 'trade-off' };
/** Past this many, the small changes share a line. */
const CHANGES_SHOWN = 14;
const ACTIVE_NAMED = 8;

export const figuresOf = (changes: readonly TuneChange[]) =>
  savingColumns(changes.map((change) => change.apart ?? change));

export const reasonsOf = ({ kind, evidence, givesUp, insteadOf }: TuneChange): string =>
  [
    `${KINDS[kind]}${insteadOf ? `, in place of ${insteadOf}` : ''}${evidence ? `: ${evidence}` : ''}.`,
    givesUp && `Gives up ${givesUp}.`,
  ]
    .filter(Boolean)
    .join(' ');

/** A simulation takes the model to act the same and the person to take each offer, so it is an upper bound. */
export function savingText(plan: PlanSummary): string {
  const isSimulated = plan.changes.some(({ chosen, apart, basis }) => chosen && !apart && basis === 'simulated');
  return `${isSimulated ? 'up to' : 'about'} ${priceText(plan)}`;
}

/** The whole bill, where history shows it. */
export function billHeadline(name: string, { bill }: PlanSummary, view: TerminalView): string[] {
  if (bill?.dollars === undefined) return [];
  return [
    ...wrap(`${name} costs about ${dollarsText(bill.dollars)} a month.`, view).map((line) => view.paint('bold', line)),
    ...note(`At API prices and today's settings, from ${sizeInWords(bill)} to ${bill.until}.`, view),
  ];
}

export function activeLines({ active }: PlanSummary, view: TerminalView): string[] {
  if (active.length === 0) return [];
  const ids = active.slice(0, view.detail ? undefined : ACTIVE_NAMED).map(({ id }) => id);
  const more = active.length > ids.length ? ` and ${active.length - ids.length} more` : '';
  return wrap(`In force: ${ids.join(', ')}${more}. \`tare undo ID\` takes one back.`, view);
}

export const headingLines = (plan: HostTune, view: TerminalView): string[] => [
  ...billHeadline(plan.name, plan, view),
  `${plan.bill?.dollars ? 'It' : plan.name} sends ${plan.probed ? '' : 'about '}${formatCount(plan.before)} tokens of fixed load on every turn.`,
  ...activeLines(plan, view),
];

export function checklistLines({ changes }: HostTune, view: TerminalView): string[] {
  if (changes.length === 0) return ['No change would save enough.'];
  const counted = changes.filter(({ apart }) => !apart);
  const small = view.detail ? [] : counted.filter(({ saves }, i) => saves > 0 && i >= CHANGES_SHOWN);
  const folded = new Set(small.length > 1 ? small : []);
  const shown = changes.filter((change) => !folded.has(change));
  const { figures, legend } = figuresOf(shown);
  const linesOf = (isApart: boolean) =>
    shown.flatMap((change, i) => {
      if (Boolean(change.apart) !== isApart) return [];
      const lead = `  [${change.chosen ? 'x' : ' '}] ${figures[i]}  `;
      const under = wrap(reasonsOf(change), view, ' '.repeat(lead.length));
      return [...wrap(`${change.message} (${change.id})`, view, lead), ...under.map((line) => view.paint('dim', line))];
    });
  const foldedLines = [true, false].flatMap((isChosen) => {
    const some = [...folded].filter(({ chosen }) => chosen === isChosen);
    const saved = formatCount(sumBy(some, ({ saves }) => saves));
    const text = `[${isChosen ? 'x' : ' '}] ${some.length} smaller, with ${saved} tokens a turn. --detail lists them.`;
    return some.length > 0 ? note(text, view) : [];
  });
  const apartHeading = 'In no total, since only a trial can say whether the work still gets done:';
  return [
    '',
    view.paint('bold', 'Changes') + view.paint('dim', legend && ` (${legend})`),
    ...linesOf(false),
    ...foldedLines,
    ...(counted.length < changes.length ? [apartHeading, ...linesOf(true)] : []),
  ];
}

/** The verdict comes last, where the question follows it. */
export function verdictLines(plan: HostTune, view: TerminalView): string[] {
  const { name, before, after, window } = plan;
  const money = plan.share ? `${name}: the chosen changes together save ${savingText(plan)}.` : '';
  const load = `${money ? 'The' : `${name}: the`} fixed load goes from ${formatCount(before)} to ${formatCount(after)} tokens a turn.`;
  const fit =
    window !== undefined &&
    before > window / 2 &&
    (after > window
      ? `It does not fit a window of ${formatCount(window)}.`
      : `That leaves ${formatCount(window - after)} of a window of ${formatCount(window)} for the task.`);
  return [
    ...wrap(money, view).map((line) => view.paint('bold', line)),
    ...(after === before ? [] : wrap(load, view)),
    ...(fit ? [fit] : []),
  ];
}

export function howToChoose({ name, changes, files }: HostTune): string[] {
  if (changes.every(({ chosen }) => chosen)) return [];
  const outcome = files.length === 0 ? [`${name} is left as it is.`] : [];
  return [...outcome, 'What is not ticked is made only with --apply ID.'];
}
