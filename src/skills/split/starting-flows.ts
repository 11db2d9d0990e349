// The order of a split skill's steps, as flows: every step, where it waits for a person, and where it may lead.
import { posix } from 'node:path';
import { groupBy } from '../../core/group-by.ts';
import { firstLabelIn } from '../steps.ts';
import type { Piece, SkillSurvey } from './pieces.ts';
import type { Move } from './render.ts';
import { sentencesOf, waitAmong } from './waits.ts';
import { isBranch } from './workflows.ts';

export interface PlannedStep {
  id: string;
  /** Its heading, where it stays in SKILL.md. */
  section?: string;
  /** A sentence that may wait for a person. */
  wait?: string;
  /** The ids of the steps that may come next, or `end`. The usual one is first. */
  next: string[];
}

interface Stop extends Omit<PlannedStep, 'next'> {
  piece: Piece;
  sentences: string[];
}

/** Words that send the reader somewhere. The step's name follows closely. */
const GOES =
  /\b(?:(?:go(?:es)?|skip|jump|proceed|continue|return|back|move|loop|restart|resume)\b(?: \w+){0,2} (?:to|with|at|from)|repeat|re-?run|redo)\b|→|->|跳[到至转轉]|进入|進入|回到|返回|[转轉][到至入]|继续|繼續|重新/gi;
const NAME_WITHIN = 24;
const EACH_STEP = /\b(?:each|every|between|all) (?:\w+ )?(?:step|phase|stage)|每.{0,3}(?:步|[阶階]段)/i;

function stopsOf({ document: { text, frontMatter }, steps }: SkillSurvey, moves: readonly Move[]): Stop[] {
  const files = new Map(moves.map(({ piece, path }) => [piece, posix.basename(path, '.md')]));
  const taken = new Set(files.values());
  const around = `${text.slice(frontMatter.bodyStart, steps[0]?.start)}\n\n${text.slice(steps.at(-1)?.end)}`;
  const waitAtEach = waitAmong(sentencesOf(around).filter((sentence) => EACH_STEP.test(sentence)));
  return steps.map((piece, i) => {
    const file = files.get(piece);
    let id = file ?? piece.step ?? '';
    for (let n = 2; !file && taken.has(id); n++) id = `${piece.step}_${n}`;
    taken.add(id);
    // What stays in SKILL.md between two steps, such as a gate under a heading of rules, holds up the earlier one.
    const following = steps[i + 1];
    const end = following && following.workflow === piece.workflow ? following.start : piece.end;
    const sentences = sentencesOf(text.slice(piece.start, end));
    const wait = waitAmong(sentences) ?? waitAtEach;
    return { id, section: file ? undefined : piece.titles.join(), wait, piece, sentences };
  });
}

const isBranchStop = (stop: Stop | undefined) => stop !== undefined && isBranch(stop.piece.titles.join());

/** `phase-0` for both `phase-0a` and `phase-0b`. */
const unlettered = ({ piece }: Stop) => piece.step?.replace(/(?<=\d)[a-z]$/, '');
const isLettered = (stop: Stop) => unlettered(stop) !== stop.piece.step;

/** The steps that a step's sentences send the reader to. A label means the step of its own workflow first. */
function namedBy(stop: Stop, byLabel: ReadonlyMap<string, Stop[]>): Stop[] {
  const labels = stop.sentences.flatMap((sentence) =>
    [...sentence.matchAll(GOES)].flatMap(
      ({ 0: words, index }) => firstLabelIn(sentence.slice(index + words.length), NAME_WITHIN) ?? [],
    ),
  );
  return labels.flatMap((label) => {
    const named = byLabel.get(label) ?? [];
    return named.find(({ piece }) => piece.workflow === stop.piece.workflow) ?? named[0] ?? [];
  });
}

/** Where a step may lead, with undefined for the end. No way leads past a wait, but to another way of taking the same step. */
function exitsOf(stop: Stop, workflow: readonly Stop[], named: readonly Stop[]): (Stop | undefined)[] {
  const later = workflow.slice(workflow.indexOf(stop) + 1);
  const rowEnd = later.findIndex((other) => !isBranchStop(other));
  const branches = rowEnd === -1 ? later : later.slice(0, rowEnd);
  // One task may need several branches, so each also leads to those after it.
  const usual = isBranchStop(stop)
    ? [later[branches.length], ...branches]
    : branches.length > 0
      ? branches
      : [later[0]];
  const jumps = named.filter((target) => {
    if (target.piece.workflow !== stop.piece.workflow) return false;
    const passed = later.slice(0, Math.max(0, later.indexOf(target)));
    const isOtherWay = (other: Stop) => [stop, target].map(unlettered).includes(unlettered(other)) && isLettered(other);
    return target !== stop && passed.every((other) => !other.wait || isOtherWay(other));
  });
  return [...usual, ...jumps];
}

/** A flow for each workflow of two steps or more. One whose first step another names is part of that one's flow. */
export function startingFlows(survey: SkillSurvey, moves: readonly Move[]): PlannedStep[][] {
  // The steps of an earlier split are pointers now, and a flow of the others would go past them.
  if (/\]\(steps\/.*<!--tare:/.test(survey.document.text)) return [];
  const stops = stopsOf(survey, moves);
  const byLabel = groupBy(stops, ({ piece }) => piece.step ?? '');
  const workflows = [...groupBy(stops, ({ piece }) => String(piece.workflow)).values()];
  const flows: PlannedStep[][] = [];
  const flowOf = new Map<Stop | undefined, PlannedStep[]>();
  for (const [w, workflow] of workflows.entries()) {
    const flow = flowOf.get(workflow[0]) ?? [];
    if (flow.length === 0) flows.push(flow);
    for (const stop of workflow) {
      const named = namedBy(stop, byLabel);
      const entered = workflows
        .slice(w + 1)
        .flatMap(([first]) => (first && named.includes(first) && (flowOf.get(first) ?? flow) === flow ? first : []));
      for (const first of entered) flowOf.set(first, flow);
      const next = [...exitsOf(stop, workflow, named), ...entered].map((target) => target?.id ?? 'end');
      flow.push({ id: stop.id, section: stop.section, wait: stop.wait, next: [...new Set(next)] });
    }
  }
  return flows.filter(({ length }) => length > 1);
}
