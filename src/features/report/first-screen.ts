// Bare `tare`: one host's whole bill, its fixed load by part, its three best changes, and the next command.
import { DAY_MS, formatCount } from '../../core/amounts.ts';
import { isTunable } from '../../hosts/registry.ts';
import { note, paragraphs, type TerminalView, wrap } from '../../render/layout.ts';
import { dollarsText } from '../../render/savings.ts';
import { plural } from '../../render/terminal.ts';
import type { HostBill } from '../audit/bill.ts';
import { billLines, problemLines } from '../audit/terminal/bill-lines.ts';
import { shortAnswerLines } from '../audit/terminal/summary.ts';
import { activeLines, billHeadline, figuresOf, savingText } from '../tune/terminal.ts';
import { RECENT_DAYS } from '../usage/enough-history.ts';
import type { AdvisedBill, HostAdvice } from './advised-bill.ts';

const CHANGES_SHOWN = 3;
const PROBLEMS_SHOWN = 2;

type AdvisedPlan = NonNullable<HostAdvice['plan']>;

/** The answer: the whole bill, and what the changes that give nothing up take off it. */
function answerLines({ name }: HostBill, plan: AdvisedPlan, view: TerminalView): string[] {
  const saving = plan.share ? `\`tare tune\` takes off ${savingText(plan)}, with no trade-off.` : '';
  return [...billHeadline(name, plan, view), ...wrap(saving, view)];
}

function changeLines(plan: AdvisedPlan, view: TerminalView): string[] {
  const best = plan.changes
    .filter(({ saves, share = 0, insteadOf }) => !insteadOf && (saves > 0 || share > 0))
    .slice(0, CHANGES_SHOWN);
  if (best.length === 0) return ['No change would save enough.'];
  const { figures, legend } = figuresOf(best);
  const lines = best.flatMap(({ message, kind }, i) =>
    wrap(`${message} (${kind === 'tradeoff' ? 'a trade-off' : kind})`, view, `  ${figures[i]}  `),
  );
  const isShort = plan.findings.some(({ rule }) => rule === 'too-little-history');
  return [
    view.paint('bold', 'The best changes') + view.paint('dim', ` (${legend})`),
    ...lines,
    ...(isShort ? note('There is too little recent history to say what you do not use.', view) : []),
    '',
    `Run \`tare tune\` to choose from ${plural(plan.changes.length, 'change')}.`,
  ];
}

export function firstScreen({ bill, advice }: AdvisedBill, view: TerminalView): string[] {
  const tunable = bill.hosts.filter(({ id }) => isTunable(id) && advice.get(id)?.plan);
  const installed = tunable.filter((host) => host.installed);
  const lastUsed = ({ id }: HostBill) => advice.get(id)?.plan?.lastUsed ?? 0;
  const monthly = ({ id }: HostBill) => advice.get(id)?.plan?.bill?.dollars ?? 0;
  const latest = Math.max(...tunable.map(lastUsed));
  const isInUse = (each: HostBill) => Number(latest - lastUsed(each) < RECENT_DAYS * DAY_MS);
  const [host, ...others] = (installed.length > 0 ? installed : tunable).sort(
    (a, b) =>
      isInUse(b) - isInUse(a) || monthly(b) - monthly(a) || lastUsed(b) - lastUsed(a) || b.everyTurn - a.everyTurn,
  );
  const plan = host && advice.get(host.id)?.plan;
  if (!host || !plan) return billLines(bill, view);
  const problems = bill.findings.filter(
    (finding) => finding.saves === undefined && (finding.severity === 'error' || (finding.host ?? host.id) === host.id),
  );
  const more = problems.length > PROBLEMS_SHOWN ? `, and ${plural(problems.length - PROBLEMS_SHOWN, 'more note')}` : '';
  const sizeOf = ({ id, everyTurn }: HostBill) => {
    const dollars = advice.get(id)?.plan?.bill?.dollars;
    return dollars === undefined ? `${formatCount(everyTurn)} tokens a turn` : `${dollarsText(dollars)} a month`;
  };
  const also = others.map((other) => `${other.name}, ${sizeOf(other)}`).join('; ');
  return paragraphs(
    answerLines(host, plan, view),
    [...shortAnswerLines(host, bill, view), ...problemLines(problems.slice(0, PROBLEMS_SHOWN), view)],
    [
      ...changeLines(plan, view),
      ...activeLines(plan, view),
      ...wrap(`${also && `Also here: ${also}. `}\`tare audit\` has the detail${more}.`, view).map((line) =>
        view.paint('dim', line),
      ),
    ],
  );
}
