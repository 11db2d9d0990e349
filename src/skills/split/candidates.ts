import { groupBy } from '../../core/group-by.ts';
import { countUpTo } from '../../core/lines.ts';
import type { Block } from '../block.ts';
import { blocksOf, isTitle, type Section, sectionsOf, spanOf } from '../outline.ts';
import { overlaps, type Span } from '../spans.ts';
import { isReadFirst } from './occasions.ts';
import { type Piece, type SkillSurvey, sectionPiece } from './pieces.ts';
import { TITLE_LENGTH } from './pointer-words.ts';

/** A file of one topic holds about this many tokens at most. A larger section moves by its subsections. */
export const TOPIC_TOKENS = 1500;
/** Sections below this size share a file with their neighbours. */
const SMALL_TOKENS = 160;
const MOST_IN_A_ROW = 5;

export interface Candidates {
  /** Whole sections, rows of small ones, and what a heading holds before its subsections. */
  topics: Piece[];
  /** Stretches within a section. */
  passages: Piece[];
  /** Pieces too wide to make a good file. */
  wide: Piece[];
  /** Steps that follow each other, whose pointers could move to an index. */
  series: Piece[];
}

export const isPlain = (piece: Piece): boolean =>
  piece.rules === 0 &&
  !piece.underRuleHeading &&
  piece.substitutions.length === 0 &&
  !piece.holdsSteps &&
  piece.place !== 'on-the-way';

/** The longest rows of neighbours that all pass. */
function rowsOf<Item>(items: readonly Item[], passes: (item: Item) => boolean): Item[][] {
  const rows: Item[][] = [[]];
  for (const item of items) {
    if (passes(item)) rows.at(-1)?.push(item);
    else rows.push([]);
  }
  return rows.filter((row) => row.length > 0);
}

/** Cuts a row into shorter ones whose weights add up to `most` at most, but for a single heavier item. */
function chunksOf<Item>(row: readonly Item[], most: number, weightOf: (item: Item) => number): Item[][] {
  const chunks: Item[][] = [];
  let weight = Number.POSITIVE_INFINITY;
  for (const item of row) {
    weight += weightOf(item);
    if (weight > most) {
      chunks.push([]);
      weight = weightOf(item);
    }
    chunks.at(-1)?.push(item);
  }
  return chunks;
}

/** Each paragraph with the fences, lists and tables that it leads into, and all within a pair of tags. */
function thoughtsOf(text: string, blocks: readonly Block[]): Block[][] {
  const thoughts: Block[][] = [];
  let leadsOn = false;
  for (const block of blocks) {
    const last = thoughts.at(-1);
    if (last && (leadsOn || (block.kind !== 'paragraph' && last.at(-1)?.kind !== block.kind))) last.push(block);
    else thoughts.push([block]);
    leadsOn = block.kind === 'tag' || /[:：]\**$/.test(text.slice(block.start, block.end).trimEnd());
  }
  return thoughts;
}

const SERIES_NUMBER = /^\P{L}*?(\p{L}*) ?(?:\d+|[一二三四五六七八九十]+[、.：:])/u;

/** Sections under one heading whose titles count on: "1. Cold", "2. Warm", or "Pattern 1", "Pattern 2". */
export function numberedSeries(survey: SkillSurvey): Piece[][] {
  return sectionsOf(survey.document.outline).flatMap(({ children }) => {
    const numbered = children.filter(({ title }) => SERIES_NUMBER.test(title));
    const series = groupBy(numbered, ({ title }) => SERIES_NUMBER.exec(title)?.[1] ?? '');
    return [...series.values()]
      .filter(({ length }) => length > 1)
      .map((row) => row.map((each) => sectionPiece(survey, each)));
  });
}

export function candidatesOf(survey: SkillSurvey): Candidates {
  const { document, anchored, pieceOf } = survey;
  const found: Candidates = { topics: [], passages: [], wide: [], series: [] };
  const starts = anchored.map(({ start }) => start);
  const isAnchored = (span: Span) => {
    const nearest = anchored[countUpTo(starts, span.end - 1) - 1];
    return nearest !== undefined && overlaps(nearest, span);
  };

  function addOwnText(section: Section): void {
    const piece = (blocks: readonly Block[]) => pieceOf(blocks, [section]);
    const free = rowsOf(section.own, (block) => !isAnchored(block));
    if (!isTitle(section) && free[0]?.length === section.own.length && section.children.length > 0) {
      found.topics.push(piece(section.own));
    }
    for (const row of free) {
      const thoughts = thoughtsOf(
        document.text,
        row.filter(({ level }) => level === 0),
      );
      const sized = (some: Block[][]) => chunksOf(some, TOPIC_TOKENS / 2, (thought) => piece(thought).tokens);
      const plain = rowsOf(thoughts, (thought) => isPlain(piece(thought)));
      const chunks = [...plain, ...(plain[0]?.length === thoughts.length ? [] : [thoughts])].flatMap(sized);
      found.passages = found.passages.concat(chunks.map((chunk) => piece(chunk.flat())));
      found.wide.push(...[...plain, thoughts].map((some) => piece(some.flat())));
    }
  }

  function addRows({ children }: Section): void {
    const pieces = new Map(children.map((child) => [child, sectionPiece(survey, child)]));
    const rowsWhere = (passes: (piece: Piece) => boolean) =>
      rowsOf(children, (child) => {
        const piece = pieces.get(child);
        return piece !== undefined && passes(piece);
      });
    const piecesOf = (rows: Section[][]) =>
      rows.filter((row) => row.length > 1).map((row) => pieceOf(row.flatMap(blocksOf), row));
    const small = rowsWhere(
      (piece) => isPlain(piece) && !piece.isPreamble && !isReadFirst(piece) && piece.tokens < SMALL_TOKENS,
    );
    // A model never looks for a section whose heading was cut from the pointer.
    const room = ({ title }: Section) => Math.max(title.length + 2, TITLE_LENGTH / MOST_IN_A_ROW);
    found.topics.push(...piecesOf(small.flatMap((row) => chunksOf(row, TITLE_LENGTH, room))));
    found.wide.push(...piecesOf(rowsWhere(isPlain)));
  }

  function visit(section: Section): void {
    const [heading] = section.own;
    if (!isTitle(section) && heading && survey.steps.some(({ start }) => start === heading.start)) return;
    if (!isTitle(section)) {
      const piece = sectionPiece(survey, section);
      (piece.tokens <= TOPIC_TOKENS || section.children.length === 0 ? found.topics : found.wide).push(piece);
    }
    addOwnText(section);
    addRows(section);
    const series = rowsOf(blocksOf(section), isAnchored).filter((row) => spanOf(row).start > section.start);
    found.series.push(...series.map((row) => pieceOf(row, [section])));
    for (const child of section.children) visit(child);
  }

  visit(document.outline);
  return found;
}
