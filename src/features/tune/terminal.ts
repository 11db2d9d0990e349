import { formatCount } from '../../core/amounts.ts';
import { note, type TerminalView, wrap } from '../../render/layout.ts';
import { formatDollars, formatShare } from '../../render/terminal.ts';
import type { TuneChange } from './change.ts';
import type { HostTune } from './tune.ts';

const KINDS = { safe: 'safe', unused: 'unused', tradeoff: 'trade-off' };
/** Past this many, the small changes that were chosen share a line. */
const CHANGES_SHOWN = 20;

/** Tokens a turn and dollars a month, each in a column that all the changes share. */
export function figuresOf(changes: readonly TuneChange[]): string[] {
  const columns = [
    changes.map(({ saves }) => (saves > 0 ? `-${formatCount(saves)}` : '')),
    changes.map(({ dollars }) => (dollars ? `${dollars < 0.01 ? '<$0.01' : formatDollars(dollars, 2)}/mo` : '')),
  ].filter((column) => column.some(Boolean));
  const widths = columns.map((column) => Math.max(...column.map(({ length }) => length)));
  return changes.map((_, i) => columns.map((column, c) => (column[i] ?? '').padStart(widths[c] ?? 0)).join('  '));
}

export const reasonsOf = ({ kind, evidence, givesUp }: TuneChange): string =>
  [`${KINDS[kind]}${evidence ? `: ${evidence}` : ''}.`, givesUp && `Gives up ${givesUp}.`].filter(Boolean).join(' ');

export function checklistLines({ name, before, probed, changes }: HostTune, view: TerminalView): string[] {
  const heading = `${name} sends ${probed ? '' : 'about '}${formatCount(before)} tokens on every turn.`;
  if (changes.length === 0) return [view.paint('bold', heading), 'No change would save enough.'];
  const shown = changes.filter(({ chosen }, i) => view.detail || !chosen || i < CHANGES_SHOWN);
  const figures = figuresOf(shown);
  const lines = shown.flatMap((change, i) => {
    const lead = `  [${change.chosen ? 'x' : ' '}] ${figures[i]}  `;
    const under = wrap(reasonsOf(change), view, ' '.repeat(lead.length));
    return [...wrap(`${change.message} (${change.id})`, view, lead), ...under.map((line) => view.paint('dim', line))];
  });
  const rest = changes.filter((change) => !shown.includes(change));
  const saved = formatCount(rest.reduce((sum, { saves }) => sum + saves, 0));
  const more =
    rest.length > 0 ? note(`[x] ${rest.length} smaller ones save ${saved} more. --detail lists them.`, view) : [];
  return [view.paint('bold', heading), ...lines, ...more];
}

/** The verdict comes last, where the question follows it. */
export function verdictLines({ name, before, after, window, changes }: HostTune, view: TerminalView): string[] {
  const chosen = changes.filter((change) => change.chosen);
  const dollars = chosen.reduce((sum, change) => sum + (change.dollars ?? 0), 0);
  const money = dollars >= 0.01 ? `, about ${formatDollars(dollars, 2)} a month` : '';
  const verdict = `${name}: ${formatCount(before)} tokens a turn before, ${formatCount(after)} after: ${formatShare(before - after, before)} less${money}.`;
  const fit =
    window !== undefined &&
    before > window / 2 &&
    (after > window
      ? `It does not fit a window of ${formatCount(window)}.`
      : `That leaves ${formatCount(window - after)} of a window of ${formatCount(window)} for the task.`);
  const open = changes.some((change) => !change.chosen && change.kind === 'tradeoff');
  return [
    ...(chosen.length > 0 ? wrap(verdict, view).map((line) => view.paint('bold', line)) : []),
    ...(fit ? [fit] : []),
    ...(open ? ['A trade-off changes how the agent behaves, so it is made only with --apply ID.'] : []),
  ];
}
