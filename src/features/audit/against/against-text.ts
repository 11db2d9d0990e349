// A comparison for a terminal, and as Markdown for a job's summary or a comment.
import { clipped } from '../../../catalog/prose.ts';
import { formatCount } from '../../../core/amounts.ts';
import { clip, note, paragraphs, type TerminalView, titled, wrap } from '../../../render/layout.ts';
import { formatShare, plural, printable } from '../../../render/terminal.ts';
import type { Against, ChangedItem } from './compare.ts';

const TERMINAL_ROWS = 10;
const MARKDOWN_ROWS = 50;
const NAME_LENGTH = 120;

const KIND_LABELS = {
  tool: 'Tools, on every turn',
  instructions: "Servers' instructions, on every turn",
  memory: 'Memory files, on every turn',
  skill: 'Skills, once loaded',
  part: 'Steps and references, once read (not in the total)',
};

const signed = (change: number) => `${change > 0 ? '+' : change < 0 ? '-' : ''}${formatCount(Math.abs(change))}`;

const figures = ({ before, after }: { before: number; after: number }) => [
  formatCount(before),
  formatCount(after),
  signed(after - before),
];

function headline({ before, after }: Against, base: string): string {
  const change = Math.abs(after - before);
  if (change === 0) return `${plural(after, 'token')}, as in ${base}`;
  const share = before > 0 ? ` (${formatShare(change, before)})` : '';
  return `${plural(after, 'token')}: ${formatCount(change)} ${after > before ? 'more' : 'fewer'}${share} than the ${formatCount(before)} of ${base}`;
}

export function verdictOf({ before, after, maxGrowth, exceeded }: Against): string {
  if (maxGrowth === undefined) return '';
  const limit = `the limit of ${plural(maxGrowth, 'token')}`;
  return exceeded
    ? `It grew by ${formatCount(after - before)}, which is over ${limit}.`
    : `That is within ${limit} of growth.`;
}

function footnote({ items, kinds }: Against, shown: number, tokenizer: string): string {
  const more = items.length > shown ? `${formatCount(items.length - shown)} more changed; --detail lists all. ` : '';
  const tools = kinds.some(({ kind }) => kind === 'tool')
    ? ''
    : ' No tools were compared; --from names a file of them.';
  return `${items.length === 0 ? 'Nothing changed. ' : more}Counted in ${tokenizer}.${tools}`;
}

const nameOf = ({ kind, server, name }: ChangedItem) => (kind === 'tool' ? `${server}.${name}` : name);
const stateOf = ({ kind, before, after }: ChangedItem) =>
  `${kind}${before === 0 ? ', new' : after === 0 ? ', gone' : ''}`;

export function againstLines(against: Against, tokenizer: string, view: TerminalView): string[] {
  const items = against.items.slice(0, view.detail ? undefined : TERMINAL_ROWS);
  const totals = against.kinds.map((own) => [KIND_LABELS[own.kind], ...figures(own)]);
  const rows = items.map((item) => [clip(nameOf(item), view.columns - 45), stateOf(item), ...figures(item)]);
  return paragraphs(
    [
      ...wrap(headline(against, against.base), view).map((line) => view.paint('bold', line)),
      ...wrap(verdictOf(against), view).map((line) => view.paint(against.exceeded ? 'red' : 'green', line)),
    ],
    totals.length > 1 ? titled(['Totals', 'before', 'after', 'change'], totals, view, [1, 2, 3]) : [],
    [
      ...(rows.length > 0 ? titled(['Changed', '', 'before', 'after', 'change'], rows, view, [2, 3, 4]) : []),
      ...note(footnote(against, items.length, tokenizer), view),
    ],
  );
}

/** Other people's text as a code span, in which nothing is a link, a mention or a tag, and which ends no cell. */
function codeSpan(given: string): string {
  const text = printable(clipped(given, NAME_LENGTH))
    .replace(/\\(?=\|)/g, '\\ ')
    .replaceAll('|', '\\|');
  const fence = '`'.repeat(Math.max(0, ...(text.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return `${fence} ${text} ${fence}`;
}

function markdownTable(labels: readonly string[], rows: readonly string[][]): string[] {
  const aligned = [...labels.map(() => '---'), '--:', '--:', '--:'];
  const all = [[...labels, 'Before', 'After', 'Change'], aligned, ...rows];
  return rows.length > 0 ? all.map((cells) => `| ${cells.join(' | ')} |`) : [];
}

/** `problems` are the audit's errors, which fail the run too. */
export function againstMarkdown(
  against: Against,
  tokenizer: string,
  { detail, problems }: { detail: boolean; problems: readonly string[] },
): string[] {
  const items = against.items.slice(0, detail ? undefined : MARKDOWN_ROWS);
  return paragraphs(
    [`### ${headline(against, codeSpan(against.base))}`],
    against.maxGrowth === undefined ? [] : [`**${verdictOf(against)}**`],
    problems.map((problem) => `- Error: ${codeSpan(problem)}`),
    markdownTable(
      ['Total'],
      against.kinds.map((own) => [KIND_LABELS[own.kind], ...figures(own)]),
    ),
    markdownTable(
      ['Changed', 'Kind'],
      items.map((item) => [codeSpan(nameOf(item)), stateOf(item), ...figures(item)]),
    ),
    [footnote(against, items.length, codeSpan(tokenizer))],
  );
}
