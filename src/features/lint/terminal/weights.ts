import { formatCount } from '../../../core/amounts.ts';
import { formatShare, type Paint, plural, printable, table } from '../../../render/terminal.ts';
import type { SkillLint } from '../skills/lint-skills.ts';
import type { DocumentWeight, SkillWeight } from '../skills/weights.ts';

export interface Weights extends Omit<SkillLint, 'findings'> {
  tokenizer: string;
  /** The name of the host whose listing was counted. */
  hostName: string;
}

const SKILLS_SHOWN = 3;
const HEADING_WIDTH = 70;

const indented = (lines: readonly string[]) => lines.map((line) => `  ${line}`);
const short = (heading: string) => [...heading].slice(0, HEADING_WIDTH).join('');

function tokensOf({ tokens, tokensBy }: DocumentWeight, tokenizer: string): string {
  const counts = Object.entries(tokensBy ?? { [tokenizer]: tokens });
  return counts.map(([name, count]) => `${plural(count, 'token')} (${printable(name)})`).join(', ');
}

function sectionTable({ sections, tokens: whole }: DocumentWeight): string[] {
  const rows = sections.map(({ heading, depth, line, tokens, withSubsections }) => [
    line,
    tokens,
    withSubsections,
    formatShare(withSubsections, whole),
    '  '.repeat(Math.max(0, depth - 1)) + short(heading),
  ]);
  return ['', ...indented(table([['line', 'own', 'in all', 'share', 'heading'], ...rows], [3]))];
}

function skillDetail(skill: SkillWeight, { tokenizer, hostName }: Weights, paint: Paint): string[] {
  const steps = skill.steps.map(({ tokens, characters, heading }) => [tokens, characters, short(heading)]);
  return [
    `${paint('bold', printable(skill.path))}: ${tokensOf(skill, tokenizer)} when loaded, ${plural(skill.characters, 'character')}`,
    `Its summary takes ${plural(skill.summaryTokens, 'token')} on every turn in ${hostName}.`,
    ...sectionTable(skill),
    ...(steps.length > 0 ? ['', ...indented(table([['tokens', 'characters', 'step'], ...steps]))] : []),
  ];
}

function skillSet({ skills, totals, tokenizer, hostName }: Weights, verbose: boolean, paint: Paint): string[] {
  const shown = skills.toSorted((a, b) => b.tokens - a.tokens).slice(0, verbose ? undefined : SKILLS_SHOWN);
  const names = Object.keys(shown[0]?.tokensBy ?? { tokens: 0 });
  const rows = shown.map(({ tokensBy, tokens, characters, summaryTokens, path }) => [
    ...(tokensBy ? Object.values(tokensBy) : [tokens]),
    characters,
    summaryTokens,
    path,
  ]);
  const limit = totals.listingLimit === undefined ? '' : ` of the ${formatCount(totals.listingLimit)} that it lists`;
  const rest = skills.length - shown.length;
  return [
    `${paint('bold', plural(skills.length, 'skill'))}: ${plural(totals.tokens, 'token')} (${printable(tokenizer)}) if all were loaded`,
    `Their summaries take ${plural(totals.summaryTokens, 'token')} on every turn in ${hostName}: ${plural(totals.summaryCharacters, 'character')}${limit}.`,
    '',
    ...indented(table([[...names, 'characters', 'summary', 'skill'], ...rows])),
    ...(rest > 0 ? [paint('dim', `  and ${formatCount(rest)} more; --verbose lists them`)] : []),
  ];
}

/** What the skills and memory files weigh. One file is shown by heading and step, and with `verbose` each is. */
export function weightLines(weights: Weights, verbose: boolean, paint: Paint): string[] {
  const { skills, memory, totals, tokenizer } = weights;
  const inDetail = verbose || skills.length + memory.length === 1;
  const paragraphs = [
    skills.length > 1 ? skillSet(weights, verbose, paint) : [],
    ...(verbose || skills.length === 1 ? skills.map((skill) => skillDetail(skill, weights, paint)) : []),
    totals.deadTokens > 0
      ? [`${plural(totals.deadTokens, 'token lies', 'tokens lie')} in files that nothing leads to.`]
      : [],
    memory.flatMap((file) => [
      `${paint('bold', printable(file.path))}: ${tokensOf(file, tokenizer)} on every turn once it is loaded`,
      ...(inDetail ? sectionTable(file) : []),
    ]),
  ];
  return paragraphs.filter((lines) => lines.length > 0).flatMap((lines, i) => (i === 0 ? lines : ['', ...lines]));
}
