import { sumBy } from '../../core/amounts.ts';
import { countUpTo } from '../../core/lines.ts';
import { holds, overlaps } from '../spans.ts';
import { candidatesOf, isPlain, numberedSeries } from './candidates.ts';
import { isReadFirst } from './occasions.ts';
import type { Piece, SkillSurvey } from './pieces.ts';

export interface Goal {
  /** The document's tokens as it stands. */
  tokens: number;
  budget: number;
  /** The tokens of a piece's pointer. */
  costOf(piece: Piece): number;
}

/** Pieces that move, best first, until the skeleton is down to `until`. */
interface Round {
  pieces: Piece[];
  until: number;
  /** A piece that saves less is not worth a file. */
  leastSaving: number;
}

/** A skeleton aims at this share of the budget, which leaves room to edit it. */
const TARGET_SHARE = 2 / 3;
/** This is near enough not to move a short section that every task would read anyway. */
const NEAR_TARGET_SHARE = 3 / 4;

const LOOKED_UP =
  /example|troubleshoot|reference|resource|appendix|faq|template|advanced|示例|例子|故障|参考|附录|模板/i;

/** A move is worth more the more rarely a task needs the piece, and less where it tears a section apart. */
function meritOf(piece: Piece): number {
  const rarity = isReadFirst(piece) ? 1 / 3 : LOOKED_UP.test(piece.titles.join()) ? 3 : 1;
  return piece.isPassage ? rarity / 2 : rarity;
}

/** The pieces that lie in no other, in the order of the text. */
export function outermost(pieces: readonly Piece[]): Piece[] {
  const found: Piece[] = [];
  for (const piece of pieces.toSorted(
    (a, b) => a.start - b.start || b.end - a.end || Number(b.holdsSteps) - Number(a.holdsSteps),
  )) {
    if (piece.start >= (found.at(-1)?.end ?? 0)) found.push(piece);
  }
  return found;
}

function roundsOf(survey: SkillSurvey, { budget, costOf }: Goal): Round[] {
  const { topics, passages, wide, series } = candidatesOf(survey);
  const all = [...topics, ...passages, ...wide].filter(({ holdsSteps }) => !holdsSteps);
  const inBody = (piece: Piece) => isPlain(piece) && !piece.isPreamble;
  const spare = (piece: Piece) => inBody(piece) && !isReadFirst(piece);
  const ruleFree = (piece: Piece) => piece.rules === 0 && !piece.underRuleHeading && piece.place !== 'on-the-way';
  const pointersCrowd = sumBy(survey.steps, (step) => costOf(step)) > budget / 2;
  const { blocks, outline } = survey.document;
  const forced = (pieces: Piece[], leastSaving = 10): Round => ({ pieces, until: budget, leastSaving });
  return [
    { pieces: topics.filter(spare), until: budget * TARGET_SHARE, leastSaving: 80 },
    { pieces: passages.filter(spare), until: budget * TARGET_SHARE, leastSaving: 300 },
    { pieces: topics.filter(isPlain), until: budget * TARGET_SHARE, leastSaving: 500 },
    { pieces: topics.filter(inBody), until: budget * NEAR_TARGET_SHARE, leastSaving: 150 },
    forced([...topics, ...passages].filter(isPlain), 120),
    forced(all.filter(isPlain), 120),
    forced(survey.steps),
    forced(all.filter(ruleFree), 80),
    forced(pointersCrowd ? series : []),
    forced(
      [...topics, ...passages].filter((piece) => !piece.underRuleHeading && !piece.holdsSteps),
      80,
    ),
    forced(all.filter(({ underRuleHeading }) => !underRuleHeading)),
    forced([...topics, ...passages].filter(({ holdsSteps }) => !holdsSteps)),
    forced(all),
    forced(series),
    forced([survey.pieceOf(blocks, [outline])], 1),
  ];
}

export const mayMove = ({ pinned }: SkillSurvey, piece: Piece): boolean =>
  !pinned.some((span) => overlaps(span, piece));

/** The steps that move whatever the budget. A host fills values in only in SKILL.md. */
export const movableSteps = (survey: SkillSurvey): Piece[] =>
  survey.steps.filter((step) => step.substitutions.length === 0 && mayMove(survey, step));

/** A model takes the part of a series that it sees for all of it. So where one section has moved, the others follow. */
function restOfSeries(survey: SkillSurvey, chosen: readonly Piece[]): Piece[] {
  const moved = outermost(chosen);
  const starts = moved.map(({ start }) => start);
  const lastUpTo = (offset: number) => moved[countUpTo(starts, offset) - 1];
  const hasMoved = (piece: Piece) => (lastUpTo(piece.start)?.end ?? 0) >= piece.end;
  return numberedSeries(survey)
    .filter((series) => series.some(hasMoved))
    .flat()
    .filter((piece) => !hasMoved(piece) && isPlain(piece) && mayMove(survey, piece));
}

/**
 * What to move. Steps go first, then what the skeleton can spare. What it should keep goes only while it is over the
 * budget: the overview, then host substitutions, then sections with a hard rule in them, and last those of rules.
 * A chosen piece may hold chosen steps, but no other piece.
 */
export function choosePieces(survey: SkillSurvey, goal: Goal): Piece[] {
  const savingOf = (pieces: readonly Piece[]) => sumBy(outermost(pieces), (piece) => piece.tokens - goal.costOf(piece));
  let chosen = movableSteps(survey);
  const reasons = new Map<Piece, Round>();

  function gainOf(piece: Piece): number {
    const touched = chosen.filter((other) => overlaps(piece, other));
    return touched.every((other) => holds(piece, other)) ? savingOf([piece]) - savingOf(touched) : 0;
  }

  let size = goal.tokens - savingOf(chosen);
  for (const round of roundsOf(survey, goal)) {
    if (size <= round.until) continue;
    const worth = (piece: Piece) => (gainOf(piece) * meritOf(piece)) / (1 + piece.rules);
    const ranked = round.pieces
      .filter((piece) => mayMove(survey, piece))
      .map((piece) => ({ piece, worth: worth(piece) }))
      .sort((a, b) => b.worth - a.worth);
    for (const { piece } of ranked) {
      const gain = size > round.until ? gainOf(piece) : 0;
      if (gain < round.leastSaving) continue;
      chosen = [...chosen, piece];
      reasons.set(piece, round);
      size -= gain;
    }
  }

  // A late, large move may have made room for earlier ones to come back.
  for (const [piece, { until }] of [...reasons].reverse()) {
    const others = chosen.filter((other) => other !== piece);
    if (goal.tokens - savingOf(others) <= until) chosen = others;
  }
  const following = restOfSeries(survey, chosen);
  const fits = goal.tokens - savingOf([...chosen, ...following]) <= goal.budget;
  const topics = outermost([...chosen.filter(({ step }) => !step), ...(fits ? following : [])]);
  const inTopic = (step: Piece) => topics.some((topic) => holds(topic, step));
  return [...topics, ...survey.steps.filter((step) => chosen.includes(step) || inTopic(step))].sort(
    (a, b) => a.start - b.start || b.end - a.end,
  );
}
