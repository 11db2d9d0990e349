// The way through a skill: which steps follow each other, what lies between them, and where a person must agree.
import type { SkillDocument } from '../document.ts';
import { isRuleHeading } from '../hard-rules.ts';
import { beforeOuterTag, blocksOf, type Section, spanOf } from '../outline.ts';
import { holds, overlaps, type Span } from '../spans.ts';
import { findSteps, type SkillStep } from '../steps.ts';
import { slugOf } from './slug.ts';

const numberOf = ({ label }: SkillStep) => Number.parseInt(label.replace(/^\D+-/, ''), 10);

function beginsAnew(step: SkillStep, earlier: readonly SkillStep[]): boolean {
  const last = earlier.at(-1);
  if (!last) return true;
  const goesBack = numberOf(step) <= 1 && numberOf(step) < numberOf(last);
  // Two steps of one number, side by side, are two ways to take it.
  const repeats = last.label !== step.label && earlier.some(({ label }) => label === step.label);
  return goesBack || repeats;
}

const sectionsIn = (span: Span, section: Section): Section[] =>
  section.children.flatMap((child) =>
    holds(span, child) ? child : overlaps(span, child) ? sectionsIn(span, child) : [],
  );

/** A flow gives only steps and the skeleton, so a section between two steps is a step. One of rules stays in the skeleton. */
function stepsBetween({ text, outline }: SkillDocument, before: SkillStep, after: SkillStep): SkillStep[] {
  return sectionsIn({ start: before.end, end: after.start }, outline)
    .filter(({ title }) => !isRuleHeading(title))
    .map((section) => ({
      ...spanOf(beforeOuterTag(text, blocksOf(section))),
      label: slugOf(section.title),
      title: section.title,
      depth: section.depth,
    }))
    .filter(({ start, end }) => end > start);
}

/** The steps of each workflow, in order. A new workflow begins where the numbers do. */
export function findWorkflows(document: SkillDocument): SkillStep[][] {
  const workflows: SkillStep[][] = [];
  for (const step of findSteps(document, document.outline)) {
    if (beginsAnew(step, workflows.at(-1) ?? [])) workflows.push([]);
    workflows.at(-1)?.push(step);
  }
  return workflows.map((steps) =>
    steps.flatMap((step, i) => {
      const next = steps[i + 1];
      return next ? [step, ...stepsBetween(document, step, next)] : step;
    }),
  );
}

const PERSON = '(?:the |a |an )?(?:user|human|person|operator|owner|reviewer|maintainer|they)';
const AGREEMENT = '(?:approval|confirmation|sign-?off|go-?ahead|consent)';
const WAITS = new RegExp(
  [
    `\\b(?:wait(?:s|ing)? for|ask for|get|obtain|await) (?:${PERSON}(?:['’]s)? |their )?(?:explicit |final )?(?:user )?${AGREEMENT}\\b(?! (?:email|message|from the (?:server|API)))`,
    `\\b(?:until|wait for|ask) ${PERSON} (?:has |to |explicitly )*(?:agree|approve|confirm)`,
    `\\b(?:proceed|continue|go on) without (?:${PERSON}(?:['’]s)? |explicit )+${AGREEMENT}`,
    `\\bwait(?:s|ing)? for (?:(?:${PERSON}(?:['’]s)?|their) (?:response|reply|answer|choice|decision)|${PERSON} to (?:respond|reply|answer|choose|decide))\\b`,
    '\\bask (?:the user |them )?(?:if|whether) .{0,100}\\b(?:ready|time) to (?:move|proceed|continue|go on)\\b',
    '等待?用户的?(?:回应|回复|回答|选择)',
    '(?:等待?|请|给|征得|获得|得到)用户的?(?:明确)?(?:确认|同意|批准)',
    '用户(?:明确)?(?:确认|同意|批准)(?:后[，,]?\\s*[再才方]|.{0,15}→\\s*(?:进入|继续))',
    // A step's own heading.
    `^#+ [^:]{1,12}: (?:user |human )?(?:${AGREEMENT}(?! [a-z]*(?:mail|page|message))|confirm with)`,
  ].join('|'),
  'i',
);
/** Words before it in its sentence that make the wait a matter of the case, or deny it. */
const NOT_ALWAYS =
  /\b(?:if|when|unless|optionally|no need to|without)\b|\b(?:not|never|don['’]t) $|如果|若|时[，,]|无需|不必|不用|不需要|不要?$/i;

/** A line such as "If the user agrees:", with the list under it. */
const CASE_WITH_LIST = /^[ #-]*(?:if|when|如果|若).*[:：]\s*\n(?:[ \t]*(?:-|\d+\.) .*\n?)+/gim;

/** Whether a step says, in English or Chinese, that the work stops until a person agrees or answers. */
export const waitsForPerson = (prose: string): boolean =>
  prose
    .replace(/[*_\r]/g, '')
    .replace(CASE_WITH_LIST, '\n')
    .split(/[.!?](?=\s)|[。！？]|\n(?=\s*(?:\n|[-#|]|\d+\.))/)
    .some((sentence) => {
      const words = sentence.replace(/\s+/g, ' ');
      const found = WAITS.exec(words);
      return found !== null && !NOT_ALWAYS.test(words.slice(0, found.index));
    });
