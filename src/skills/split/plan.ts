import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { sumBy } from '../../core/amounts.ts';
import type { TextFile } from '../../core/encoding.ts';
import { TareError } from '../../core/errors.ts';
import type { Finding } from '../../core/findings.ts';
import type { Counter } from '../../tokens/counter.ts';
import type { HostConventions } from '../conventions.ts';
import { parseDocument } from '../document.ts';
import { isSkillFile } from '../find.ts';
import { choosePieces, movableSteps } from './choose.ts';
import {
  linkedAnchors,
  occupancy,
  openSource,
  readPart,
  refuseForeignLink,
  type SkillSource,
  textAt,
} from './folder.ts';
import { joinText } from './join.ts';
import { firstPathFor, namePieces } from './names.ts';
import { noteOnCost, notesOn } from './notes.ts';
import { firstReadsOf } from './occasions.ts';
import { type Piece, type SkillSurvey, survey } from './pieces.ts';
import { languageOf, pointerLine } from './pointer-words.ts';
import { renderSplit, type Setting } from './render.ts';
import { asSkill, pieceUnder, type SkillWording } from './section.ts';
import { type PlannedStep, startingFlows } from './starting-flows.ts';

/** Gate 1: the most tokens that a SKILL.md may hold. */
export const SKILL_BUDGET = 3000;

export interface SplitOptions extends SkillWording {
  counter: Counter;
  conventions: HostConventions;
  /** The most tokens that the skeleton may hold. The default is 3,000. */
  budget?: number;
  /** Moves only the section with this heading: from a memory file to a new skill, from a skill to references/. */
  section?: string;
}

export interface SplitPart {
  kind: 'step' | 'reference' | 'skill';
  /** From the folder of the file that is split. */
  path: string;
  title: string;
  /** Where its text began. */
  line: number;
  tokens: number;
  /** A model must read it before the work, so every task pays for it. */
  readFirst: boolean;
  /** For a step of a skill that numbers its steps anew in each of several workflows: the heading of its own. */
  workflow?: string;
  text: string;
}

/** What a split would write. Nothing has changed until `writeSplit` is given it. */
export interface SplitPlan {
  path: string;
  /** The file as it was read. */
  original: TextFile;
  skeleton: string;
  /** None where the file is within the budget. */
  parts: SplitPart[];
  budget: number;
  /** The tokens of the file before and after, and after with the largest step or with all that is read first. */
  tokens: { before: number; after: number; withLargestStep: number; withFirstReads: number };
  findings: Finding[];
  /** The steps of each flow that would run the split skill. */
  flows: PlannedStep[][];
}

type Rendering = ReturnType<typeof renderSplit>;

const withoutPartNames = (text: string) => text.replace(/(?:steps|references)\/[^\s()#/]+\.md/g, '');

/**
 * Renders pieces under paths that overwrite nothing, and that the text does not already use for something else.
 * A file that an interrupted split left is taken up again.
 */
function renderer(source: SkillSource, { document }: SkillSurvey): (pieces: readonly Piece[]) => Rendering {
  const language = languageOf(document.prose);
  const isOccupied = occupancy(source);
  const lowered = document.text.toLowerCase();
  const setting: Setting = {
    name: source.name,
    exists: (path) => existsSync(join(source.dir, path)),
    linkedAnchors: linkedAnchors(source),
    pointer: ({ piece, path }, style) => pointerLine(piece, path, { ...style, language }),
  };
  return (pieces) => {
    const refused = new Set<string>();
    const keyOf = (path: string, { start, end }: Piece) => `${start} ${end} ${path}`;
    for (;;) {
      const moves = namePieces(pieces, (path, piece) => refused.has(keyOf(path, piece)) || lowered.includes(path));
      const rendering = renderSplit(document, moves, setting);
      const clashing = rendering.parts
        .filter(({ path }) => isOccupied(path))
        .map((part) => ({ ...part, there: textAt(join(source.dir, part.path)) }))
        .filter(({ text, there }) => text !== there);
      if (clashing.length === 0) return rendering;
      // A part that differs only in its links to other parts may match once those have their last names.
      const foreign = clashing.filter(({ text, there = '' }) => withoutPartNames(text) !== withoutPartNames(there));
      for (const { path, piece } of foreign.length > 0 ? foreign : clashing) refused.add(keyOf(path, piece));
    }
  };
}

function withinBudget(source: SkillSource, surveyed: SkillSurvey, counter: Counter, budget: number): Rendering {
  const { text, prose, frontMatter } = surveyed.document;
  const tokens = counter.count(text);
  if (tokens <= budget) {
    // A step that was added to a split skill joins the others.
    const added = /\]\(steps\/.*<!--tare:/.test(text) ? movableSteps(surveyed) : [];
    return added.length > 0 ? renderer(source, surveyed)(added) : { skeleton: text, parts: [] };
  }
  const language = languageOf(prose);
  const costs = new Map<Piece, number>();
  const costOf = (piece: Piece) => {
    const brief = Boolean(piece.step);
    const cost = costs.get(piece) ?? counter.count(`${pointerLine(piece, firstPathFor(piece), { language, brief })}\n`);
    costs.set(piece, cost);
    return cost;
  };
  const render = renderer(source, surveyed);
  // The choice rests on sums, which miss what rewritten links add. The count of the real text decides.
  for (let slack = 0; slack < 2 * tokens; ) {
    const rendering = render(choosePieces(surveyed, { tokens: tokens + slack, budget, costOf }));
    const excess = counter.count(rendering.skeleton) - budget;
    if (excess <= 0) return rendering;
    slack += Math.max(excess, slack, 20);
  }
  const kept = counter.count(text.slice(0, frontMatter.bodyStart));
  const marked = sumBy(surveyed.pinned, ({ start, end }) => counter.count(text.slice(start, end)));
  const why =
    marked > 0
      ? `its front matter and the sections marked tare:keep take ${kept + marked}. Mark less, or raise --budget.`
      : `its front matter takes ${kept}, and must stay with one pointer. Shorten it, or raise --budget.`;
  throw new TareError('bad-input', `cannot be cut to ${budget} tokens: ${why}`, source);
}

function render(source: SkillSource, surveyed: SkillSurvey, options: SplitOptions & { budget: number }): Rendering {
  const isSkill = isSkillFile(source.name);
  if (isSkill && (options.name ?? options.description) !== undefined) {
    throw new TareError('usage', "is a skill. --name and --description are for a memory file's section.", source);
  }
  if (options.section !== undefined) {
    const piece = pieceUnder(surveyed, options.section, source.path);
    return isSkill ? renderer(source, surveyed)([piece]) : asSkill(source, surveyed, piece, options);
  }
  if (isSkill) return withinBudget(source, surveyed, options.counter, options.budget);
  throw new TareError('usage', 'is no SKILL.md. To move a section of it into a skill, pass --section HEADING.', source);
}

/** Each workflow by the heading above its first step, or by that step's where they share one. */
function nameWorkflows(steps: readonly Piece[]): Map<number | undefined, string> {
  const names = new Map<number | undefined, string>();
  for (const {
    workflow,
    above: [heading = ''],
    titles,
  } of steps) {
    if (workflow === undefined || names.has(workflow)) continue;
    const isTaken = (name: string) => [...names.values()].includes(name);
    names.set(workflow, [heading, titles.join()].find((name) => !isTaken(name)) ?? `${heading} ${workflow}`);
  }
  return names;
}

/** Plans the split of a skill, given by its folder or its SKILL.md, or of a memory file. It writes nothing. */
export function planSplit(path: string, options: SplitOptions): SplitPlan {
  const { counter, budget = SKILL_BUDGET } = options;
  const source = openSource(path);
  const document = parseDocument(source.file.text, source.path);
  const whole = joinText(document.text, source.path, (part) => readPart(source, part)).text;
  const surveyed = survey(document, source.path, options);
  const { skeleton, parts } = render(source, surveyed, { ...options, budget });
  if (parts.length > 0 && isSkillFile(source.name)) refuseForeignLink(source);
  const planned = new Map(parts.map((part) => [part.path, part.text]));
  if (joinText(skeleton, source.path, (part) => planned.get(part) ?? readPart(source, part)).text !== whole) {
    throw new TareError('conflict', 'would not join back to the same text, so it is left as it is', source);
  }
  const readFirst = firstReadsOf(skeleton);
  const workflowNames = nameWorkflows(surveyed.steps);
  const described = parts.map(
    ({ piece, path: part, text }): SplitPart => ({
      kind: piece.step ? 'step' : isSkillFile(source.name) ? 'reference' : 'skill',
      path: part,
      title: piece.titles.join('; '),
      line: document.lineOf(piece.start),
      tokens: counter.count(text),
      readFirst: readFirst.includes(part),
      workflow: workflowNames.get(piece.workflow),
      text,
    }),
  );
  const after = counter.count(skeleton);
  const largestStep = described.reduce((most, { kind, tokens }) => Math.max(most, kind === 'step' ? tokens : 0), 0);
  const firstReads = sumBy(readFirst, (part) => counter.count(planned.get(part) ?? readPart(source, part)));
  const before = counter.count(document.text);
  const cost = { before, after, withLargestStep: after + largestStep, withFirstReads: after + firstReads };
  const isWhole = isSkillFile(source.name) && options.section === undefined;
  return {
    path: source.path,
    original: source.file,
    skeleton,
    parts: described,
    budget,
    tokens: cost,
    findings:
      parts.length > 0
        ? [...(isWhole ? noteOnCost(source, cost, budget) : []), ...notesOn(source, surveyed, parts)]
        : [],
    flows: isWhole && parts.length > 0 ? startingFlows(surveyed, parts) : [],
  };
}
