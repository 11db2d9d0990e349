import { formatCount } from '../../core/amounts.ts';
import { findingLines } from '../../render/findings/text.ts';
import { plural, printable, table } from '../../render/terminal.ts';
import type { SplitPlan } from '../../skills/split/plan.ts';
import { paint } from '../output.ts';

/** What moving a memory file's section changes on each turn. */
export interface Saving {
  hostName: string;
  summaryTokens: number;
  /** Net of the new skill's summary and of the pointer, so it may be negative. */
  everyTurn: number;
}

export interface PlanView {
  tokenizer: string;
  written: boolean;
  verbose: boolean;
  saving?: Saving;
  flow?: string;
}

const TITLE_WIDTH = 60;
const RULES_SHOWN = 12;

function tokenLines({ tokens, budget }: SplitPlan, saving?: Saving): string[] {
  const { before, after, withLargestStep, withFirstReads } = tokens;
  if (saving) {
    const verdict = saving.everyTurn > 0 ? 'Saves' : 'This section is too small to pay: it costs a further';
    return [
      ...table([
        ['Before, on every turn', before],
        ['After, on every turn', after],
        [`The skill's summary in ${saving.hostName}`, saving.summaryTokens],
      ]),
      `${verdict} ${plural(Math.abs(saving.everyTurn), 'token')} on every turn.`,
    ];
  }
  return table([
    ['Before, on activation', before],
    ['After, on activation', after, `the budget is ${formatCount(budget)}`],
    ...(withFirstReads > after ? [['After, with the files to read first', withFirstReads]] : []),
    ...(withLargestStep > after ? [['After, with the largest step', withLargestStep]] : []),
  ]);
}

/** Warnings come before the rules that only move with their step, where not all can be shown. */
function noteLines({ findings }: SplitPlan, verbose: boolean): string[] {
  const rules = findings.filter(({ rule }) => rule === 'rule-moved');
  const ranked = rules.toSorted((a, b) => Number(b.severity === 'warn') - Number(a.severity === 'warn'));
  const hidden = new Set(verbose ? [] : ranked.slice(RULES_SHOWN));
  const more =
    hidden.size > 0
      ? [`${plural(hidden.size, 'more hard rule moves', 'more hard rules move')}; --verbose lists them.`]
      : [];
  return [
    ...findingLines(
      findings.filter((finding) => !hidden.has(finding)),
      paint,
    ),
    ...more,
  ];
}

const flowLines = (flow: string) => [
  '',
  'To hold the order of these steps in code, start from this in tare.yaml, and give each step its `tools` and `until`:',
  '',
  ...flow.trimEnd().split('\n').map(printable),
];

export function planLines(plan: SplitPlan, { tokenizer, written, verbose, saving, flow }: PlanView): string[] {
  const { parts, tokens, budget } = plan;
  const path = printable(plan.path);
  if (parts.length === 0) {
    return [
      `${path} has ${plural(tokens.before, 'token')} (${printable(tokenizer)}), within the budget of ${formatCount(budget)}. Nothing to split.`,
    ];
  }
  const rows = parts.map((part) => [part.line, part.tokens, part.path, [...part.title].slice(0, TITLE_WIDTH).join('')]);
  return [
    `${paint('bold', path)}, in tokens (${printable(tokenizer)})`,
    ...tokenLines(plan, saving).map((line) => `  ${line}`),
    '',
    ...table([['line', 'tokens', 'moves to', 'heading'], ...rows]).map((line) => `  ${line}`),
    ...noteLines(plan, verbose),
    ...(flow && written ? flowLines(flow) : []),
    '',
    written
      ? `Wrote ${plural(parts.length, 'file')} and ${path}. \`tare join\` gives the original back.`
      : `Nothing was written. Add --write to split it${flow ? ', and to get a starting flow for its steps' : ''}.`,
  ];
}
