import { formatCount } from '../../core/amounts.ts';
import type { Finding } from '../../core/findings.ts';
import { isSkillFile } from '../find.ts';
import { findImports } from '../imports.ts';
import { holds } from '../spans.ts';
import type { SkillSource } from './folder.ts';
import type { Piece, SkillSurvey } from './pieces.ts';
import type { Move } from './render.ts';

const QUOTE_LENGTH = 100;

/** The start of a line, for a message. */
export function quote(line: string): string {
  const characters = [...line.replace(/^[\s>*+|-]+|\*\*/g, '').trim()];
  return `"${characters.slice(0, QUOTE_LENGTH).join('')}${characters.length > QUOTE_LENGTH ? '…' : ''}"`;
}

/** What every task must read is paid as before, and in more turns. */
export function noteOnCost(
  { path }: SkillSource,
  { before, withFirstReads }: { before: number; withFirstReads: number },
  budget: number,
): Finding[] {
  if (withFirstReads <= budget) return [];
  const pays = withFirstReads < before * 0.75;
  return [
    {
      rule: 'split-does-not-pay',
      severity: 'warn',
      path,
      message: `With the files that every task must read first it takes ${formatCount(withFirstReads)} of its ${formatCount(before)} tokens, so ${pays ? 'it meets the budget in name only' : 'this split does not pay'}.`,
      fix: 'Shorten what must be read first, or leave the skill whole.',
    },
  ];
}

const NAMES_ANOTHER_STEP =
  /\b(?:same as|identical to|as in|see|repeat|follow|refer to)\b.{0,60}\b(?:steps?|phases?|workflow|above)\b|[同见見照].{0,20}(?:步|阶段|階段|流程|上)/i;
const SHORT_STEP_TOKENS = 60;

/** What the owner of a skill should know of a split before taking it. */
export function notesOn(
  { path, name }: SkillSource,
  { document, rules, steps }: SkillSurvey,
  moves: readonly Move[],
): Finding[] {
  const at = (offset: number) => ({ path, line: document.lineOf(offset) });
  const moveAt = (offset: number) => moves.findLast(({ piece }) => holds(piece, { start: offset, end: offset + 1 }));
  const uses = ({ substitutions }: Piece) => substitutions.join(', ');

  const movedRules = rules.flatMap(({ offset, text }): Finding | [] => {
    const move = moveAt(offset);
    if (!move) return [];
    return {
      rule: 'rule-moved',
      severity: move.piece.step ? 'info' : 'warn',
      ...at(offset),
      message: `A hard rule moves to ${move.path}: ${quote(text)}`,
      fix: `If it must hold at all times, state it in ${name} too.`,
    };
  });
  const movedPrinciples = moves
    .filter(({ piece }) => piece.underRuleHeading && piece.rules === 0)
    .map(
      ({ piece, path: part }): Finding => ({
        rule: 'rule-moved',
        severity: piece.step ? 'info' : 'warn',
        ...at(piece.start),
        message: `Principles or rules under ${quote(piece.titles.join('; '))} move to ${part}.`,
        fix: `If they must hold at all times, state them briefly in ${name} too.`,
      }),
    );
  const offTheWay = moves
    .filter(({ piece }) => isSkillFile(name) && piece.place === 'on-the-way' && !piece.holdsSteps)
    .map(
      ({ piece, path: part }): Finding => ({
        rule: 'off-the-way',
        severity: 'warn',
        ...at(piece.start),
        message: `${part} stood between two steps, and a flow does not give it.`,
        fix: 'Move its text into the step that needs it.',
      }),
    );
  const movedValues = moves
    .filter(({ piece }) => isSkillFile(name) && uses(piece))
    .map(
      ({ piece, path: part }): Finding => ({
        rule: 'substitution-moved',
        severity: 'warn',
        ...at(piece.start),
        message: `${part} uses ${uses(piece)}, which a host fills in only in ${name}. Its pointer passes the value on.`,
        fix: 'Try the skill once, to see that the model takes the value.',
      }),
    );
  const keptSteps = steps
    .filter((step) => uses(step) && !moveAt(step.start))
    .map(
      (step): Finding => ({
        rule: 'step-kept',
        severity: 'info',
        ...at(step.start),
        message: `${quote(step.titles.join())} stays, since it uses ${uses(step)}, which a host fills in only in ${name}.`,
      }),
    );
  const pointingSteps = steps
    .filter(
      ({ start, end, tokens }) =>
        tokens < SHORT_STEP_TOKENS && NAMES_ANOTHER_STEP.test(document.prose.slice(start, end).replace(/^.*/, '')),
    )
    .map(
      (step): Finding => ({
        rule: 'step-points-elsewhere',
        severity: 'warn',
        ...at(step.start),
        message: `${quote(step.titles.join())} only points at another step, which a flow does not give with it.`,
        fix: 'Write its instructions out.',
      }),
    );
  const imports = isSkillFile(name) ? [] : findImports(document.text).filter((found) => /\.\w/.test(found.path));
  const movedImports = imports
    .filter(({ offset }) => moveAt(offset))
    .map(
      ({ path: imported, offset }): Finding => ({
        rule: 'import-moved',
        severity: 'warn',
        ...at(offset),
        message: `@${imported} is an import in ${name}, but a host may not follow it in a skill.`,
        fix: 'In the skill, tell the model to read that file.',
      }),
    );
  return [
    ...movedRules,
    ...movedPrinciples,
    ...offTheWay,
    ...movedValues,
    ...keptSteps,
    ...pointingSteps,
    ...movedImports,
  ].sort((a, b) => (a.line ?? 0) - (b.line ?? 0));
}
