import { formatCount, sumBy } from '../../../core/amounts.ts';
import { groupBy } from '../../../core/group-by.ts';
import { shellWord } from '../../../core/text.ts';
import { plural, printable } from '../../../render/terminal.ts';
import type { ServerQuestions, SuggestedChange, Usage } from '../usage.ts';
import { concentrationText, spanText } from './wording.ts';

const VERBS = { drop: 'Drop', brief: 'Brief wording for', full: 'Full wording for', role: 'Role' };

const LINE_WIDTH = 116;

function effectOf(changes: readonly SuggestedChange[]): string {
  if (changes.every(({ saves }) => saves === undefined)) return 'saving not known';
  const saved = sumBy(changes, ({ saves = 0 }) => saves);
  return `${saved < 0 ? 'adds' : 'saves'} ${plural(Math.abs(saved), 'token')} a turn`;
}

const changeText = (change: SuggestedChange) =>
  `${VERBS[change.kind]} ${change.subject} (${effectOf([change])}): ${change.reason}.`;

function packed(items: readonly string[]): string[] {
  const lines: string[] = [];
  for (const item of items) {
    const fits = lines.length > 0 && `${lines.at(-1)}, ${item}`.length <= LINE_WIDTH;
    lines.push(fits ? `${lines.pop()}, ${item}` : `  ${item}`);
  }
  return lines;
}

/** Most tools are dropped for one reason, which is said once. */
function dropLines(drops: readonly SuggestedChange[]): string[] {
  const lines = [...new Set(drops.map(({ reason }) => reason))].flatMap((reason) => {
    const alike = drops.filter((drop) => drop.reason === reason);
    if (alike.length === 1) return alike.map(changeText);
    const names = alike.map(({ subject, saves }) => (saves ? `${subject} (${formatCount(saves)})` : subject));
    return [`Drop ${plural(alike.length, 'tool')} (${effectOf(alike)}): ${reason}.`, ...packed(names)];
  });
  return drops.length > 0
    ? [...lines, '`manual: true` drops a tool: no model sees it, and `tare call` still reaches it.']
    : [];
}

const byHandLines = ({ sets }: SuggestedChange) =>
  sets.map(
    ({ keys, value }) =>
      `Not in the diff, as the file shares that value with another key: set ${keys.join(' > ')} to ${JSON.stringify(value)}.`,
  );

const questionLines = ({ server, tokens, questions }: ServerQuestions) => [
  '',
  `The server ${server} seems only to wrap local commands, at ${formatCount(tokens)} tokens. If each answer is no, a skill would do:`,
  ...questions.map((question) => `  ${question}`),
];

/** The reasons as comments, then the diff, so that the whole can be piped to `patch`. */
export function suggestionLines({ suggestion, span, concentration, verdicts = [] }: Usage): string[] {
  if (!suggestion || !span) return ['# No usage was found, so there is nothing to suggest.'];
  const { changes, servers, diff, path } = suggestion;
  const spared = groupBy(
    verdicts.filter(({ calls, verdict }) => calls === 0 && verdict !== 'drop'),
    ({ reason }) => reason,
  );
  const notes = [
    `From ${spanText(span)}. Nothing was applied.${concentration ? ` ${concentrationText(concentration)}` : ''}`,
    ...(suggestion.unread
      ? [
          "No gateway reads this file yet, so the diff alone saves nothing. `tare tune` makes such changes in the host's own settings.",
        ]
      : []),
    '',
    ...(changes.length > 0 ? [] : ['There is nothing to change.']),
    ...dropLines(changes.filter(({ kind }) => kind === 'drop')),
    ...changes.filter(({ kind }) => kind !== 'drop').map(changeText),
    ...[...spared].map(
      ([reason, [first, ...more]]) =>
        `Not dropped: ${first?.id}${more.length > 0 ? ` and ${formatCount(more.length)} more` : ''}: ${reason}.`,
    ),
    ...changes.filter(({ byHand }) => byHand).flatMap(byHandLines),
    ...servers.flatMap(questionLines),
    ...(diff ? ['', `To apply the diff, pipe all this to: patch ${shellWord(path)}`] : []),
  ];
  return [...notes.map((note) => `# ${printable(note)}`.trimEnd()), ...(diff ? [diff.replace(/\n$/, '')] : [])];
}
