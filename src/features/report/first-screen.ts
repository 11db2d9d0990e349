// Bare `tare`: one host's bill by part, its three best changes, and the next command.
import { formatCount } from '../../core/amounts.ts';
import { note, paragraphs, type TerminalView, wrap } from '../../render/layout.ts';
import { formatShare, plural } from '../../render/terminal.ts';
import type { HostBill } from '../audit/bill.ts';
import { billLines, problemLines } from '../audit/terminal/bill-lines.ts';
import { shortAnswerLines } from '../audit/terminal/summary.ts';
import { figuresOf } from '../tune/terminal.ts';
import type { AdvisedBill, HostAdvice } from './advised-bill.ts';

const CHANGES_SHOWN = 3;
const PROBLEMS_SHOWN = 2;

function changeLines({ everyTurn }: HostBill, plan: NonNullable<HostAdvice['plan']>, view: TerminalView): string[] {
  const changes = plan.changes.filter(({ saves, dollars }) => saves > 0 || dollars);
  if (changes.length === 0) return ['No change would save enough.'];
  const best = changes.slice(0, CHANGES_SHOWN);
  const figures = figuresOf(best);
  const lines = best.flatMap(({ message, kind }, i) =>
    wrap(`${message} (${kind === 'tradeoff' ? 'a trade-off' : kind})`, view, `  ${figures[i]}  `),
  );
  const sure = changes.reduce((sum, { chosen, saves }) => (chosen ? sum + saves : sum), 0);
  const takes =
    sure > 0 ? ` Without trade-offs it takes ${formatCount(sure)} (${formatShare(sure, everyTurn)}) off.` : '';
  const isShort = plan.notes.some(({ rule }) => rule === 'too-little-history');
  return [
    view.paint('bold', 'The best changes') + view.paint('dim', ' (tokens a turn)'),
    ...lines,
    ...(isShort ? note('There is too little history yet to say what you do not use.', view) : []),
    '',
    ...wrap(`Run \`tare tune\` to choose from ${plural(changes.length, 'change')}.${takes}`, view),
  ];
}

export function firstScreen({ bill, advice }: AdvisedBill, view: TerminalView): string[] {
  const tunable = bill.hosts.filter(({ id }) => advice.get(id)?.plan);
  const installed = tunable.filter((host) => host.installed);
  const lastUsed = ({ id }: HostBill) => advice.get(id)?.plan?.history.lastUsed ?? 0;
  const [host, ...others] = (installed.length > 0 ? installed : tunable).sort(
    (a, b) => lastUsed(b) - lastUsed(a) || b.everyTurn - a.everyTurn,
  );
  const plan = host && advice.get(host.id)?.plan;
  if (!host || !plan) return billLines(bill, view);
  const problems = bill.findings.filter(
    (finding) => finding.saves === undefined && (finding.severity === 'error' || (finding.host ?? host.id) === host.id),
  );
  const more = problems.length > PROBLEMS_SHOWN ? `, and ${plural(problems.length - PROBLEMS_SHOWN, 'more note')}` : '';
  const also = others.map(({ name, everyTurn }) => `${name} ${formatCount(everyTurn)}`).join(', ');
  return paragraphs(
    [...shortAnswerLines(host, bill, view), ...problemLines(problems.slice(0, PROBLEMS_SHOWN), view)],
    [
      ...changeLines(host, plan, view),
      ...wrap(`${also && `Also here: ${also}. `}\`tare audit\` has the detail${more}.`, view).map((line) =>
        view.paint('dim', line),
      ),
    ],
  );
}
