// The way through a skill: which steps follow each other, and what lies between and after them.
import type { SkillDocument } from '../document.ts';
import { isRuleHeading } from '../hard-rules.ts';
import { beforeOuterTag, blocksOf, type Section, spanOf } from '../outline.ts';
import { holds, overlaps, type Span } from '../spans.ts';
import { findSteps, numberOf, type SkillStep } from '../steps.ts';
import { slugOf } from './slug.ts';

function beginsAnew(step: SkillStep, earlier: readonly SkillStep[]): boolean {
  const last = earlier.at(-1);
  if (!last) return true;
  const goesBack = numberOf(step.label) <= 1 && numberOf(step.label) < numberOf(last.label);
  // Two steps of one number, side by side, are two ways to take it.
  const repeats = last.label !== step.label && earlier.some(({ label }) => label === step.label);
  return goesBack || repeats;
}

const sectionsIn = (span: Span, section: Section): Section[] =>
  section.children.flatMap((child) =>
    holds(span, child) ? child : overlaps(span, child) ? sectionsIn(span, child) : [],
  );

/** A heading such as "Mode B", "Path 2" or "模式一": one of several ways to go on. */
export const isBranch = (title: string): boolean =>
  /^[^\p{L}\p{N}]*(?:(?:mode|path|route|branch|track|option|case) (?:[a-z]|\d+)\b|(?:模式|路径|路徑|分支|方案|情况) ?[a-z\d一二三四五六七八九十])/iu.test(
    title,
  );
const isGate = (title: string) =>
  /^[^\p{L}\p{N}]*(?:final )?(?:gate|checkpoint|approval)\b|检查点|檢查點/iu.test(title);

/** The sections of a span as steps. One of rules stays in the skeleton. */
function stepsIn({ text, outline }: SkillDocument, span: Span): SkillStep[] {
  return sectionsIn(span, outline)
    .filter(({ title }) => !isRuleHeading(title))
    .map((section) => ({
      ...spanOf(beforeOuterTag(text, blocksOf(section))),
      label: slugOf(section.title),
      title: section.title,
      depth: section.depth,
    }))
    .filter(({ start, end }) => end > start);
}

/** What still belongs to a workflow after its last step: a gate, or two or more branches. */
function closingSteps(sections: readonly SkillStep[]): SkillStep[] {
  const hasBranches = sections.filter(({ title }) => isBranch(title)).length > 1;
  return sections.filter(({ title }) => isGate(title) || (hasBranches && isBranch(title)));
}

/** The steps of each workflow, in order. A new workflow begins where the numbers do. */
export function findWorkflows(document: SkillDocument): SkillStep[][] {
  const workflows: SkillStep[][] = [];
  for (const step of findSteps(document, document.outline)) {
    if (beginsAnew(step, workflows.at(-1) ?? [])) workflows.push([]);
    workflows.at(-1)?.push(step);
  }
  // A flow gives only steps and the skeleton, so a section between two steps is a step.
  return workflows.map((steps, w) =>
    steps.flatMap((step, i) => {
      const next = steps[i + 1];
      const end = (next ?? workflows[w + 1]?.[0])?.start ?? document.text.length;
      const sections = stepsIn(document, { start: step.end, end });
      return [step, ...(next ? sections : steps.length > 1 ? closingSteps(sections) : [])];
    }),
  );
}
