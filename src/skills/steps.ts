import type { Block } from './block.ts';
import { type Markdown, plainTitle } from './markdown.ts';
import { beforeOuterTag, blocksOf, isTitle, type Section, sectionsOf, spanOf } from './outline.ts';
import type { Span } from './spans.ts';

export interface SkillStep extends Span {
  /** `step-4-5`, `phase-2`. Two steps with the same number have the same one. */
  label: string;
  title: string;
  /** Its heading's level; 0 for a bold line or a tag. */
  depth: number;
}

const WORDS = 'zero one two three four five six seven eight nine ten eleven twelve'.split(' ');
const HAN_DIGITS = '零一二三四五六七八九';
const HAN = `[${HAN_DIGITS}〇两十百]+`;
const DIGITS = '\\d+[a-z]?(?:[.\\-–]\\d+[a-z]?)*(?![a-z\\d])';
const NUMBER = `${DIGITS}|(?:${WORDS.join('|')})\\b|(?:[ivx]{1,4}|[a-z]\\d*)(?=\\s*(?:[:.)—–-]|$))`;

const LABELS = [
  new RegExp(`^(?<kind>step|phase|stage)s?(?![a-z])[\\s#_-]*(?<number>${NUMBER})`, 'i'),
  new RegExp(`^第\\s*(?<number>${DIGITS}|${HAN})\\s*个?(?<kind>步|阶段|階段)`, 'i'),
  new RegExp(`^(?<kind>步骤|步驟|阶段|階段|ステップ)\\s*(?<number>${DIGITS}|${HAN})`, 'i'),
];
const BARE_NUMBER = new RegExp(`^(?:(?<number>\\d+(?:\\.\\d+)*[a-z]?)[.):、]?\\s|(?<han>${HAN}|\\d+)[、.])`, 'i');
const PROCEDURE =
  /\b(?:work ?flow|process|procedure|steps|instructions|pipeline|phases|loop|sop|playbook|runbook|walkthrough)\b|流程|步骤|步驟|工作流/i;
const ASIDE = /\b(?:examples?|troubleshoot\w*|faq|scenarios?|templates?)\b|示例|例子|常见问题|故障/i;

const ERROR_CASES =
  /\b(?:errors?|failures?|recovery|edge cases|exceptions?)\b|\b(?:fails|failed|goes wrong)\b|错误|錯誤|异常|異常|失败|失敗|出错|排错/i;

/** Below this many UTF-8 bytes on average, bold lines and bare numbers are the items of a list. */
const LEAST_UNMARKED_STEP = 300;

function arabic(number: string): string {
  if (WORDS.includes(number)) return String(WORDS.indexOf(number));
  if (!new RegExp(`^${HAN}$`).test(number)) return number.replace(/[.–]/g, '-');
  let [total, digit] = [0, 0];
  for (const character of number.replaceAll('〇', '零').replaceAll('两', '二')) {
    const unit = { 十: 10, 百: 100 }[character];
    if (unit) [total, digit] = [total + (digit || 1) * unit, 0];
    else digit = HAN_DIGITS.indexOf(character);
  }
  return String(total + digit);
}

/** Without the emoji or bracket before it, and with full-width digits as plain ones. */
const bare = (title: string) => title.normalize('NFKC').replace(/^[^\p{L}\p{N}]+/u, '');

function labelOf(title: string): string | undefined {
  const words = bare(title).replace(/^\d+[.)]\s+/, '');
  const { kind, number } = LABELS.map((label) => label.exec(words)?.groups).find(Boolean) ?? {};
  if (!kind || !number) return undefined;
  const name = /^[a-z]/i.test(kind) ? kind.toLowerCase() : /段/.test(kind) ? 'phase' : 'step';
  return `${name}-${arabic(number.toLowerCase())}`;
}

const MENTION = /\b(?:step|phase|stage)|第|步[骤驟]|[阶階]段|ステップ/gi;

/** The label of the first step that is named in the first `within` characters of some words. */
export const firstLabelIn = (words: string, within: number): string | undefined =>
  [...words.slice(0, within).matchAll(MENTION)]
    .map(({ index }) => labelOf(words.slice(index, index + 20)))
    .find(Boolean);

function numberedLabelOf(title: string): string | undefined {
  const groups = BARE_NUMBER.exec(bare(title))?.groups;
  const number = groups?.number ?? groups?.han;
  return number && `step-${arabic(number.toLowerCase())}`;
}

const isUnder = (words: RegExp, section: Section | undefined): boolean =>
  section !== undefined && !isTitle(section) && (words.test(section.title) || isUnder(words, section.parent));

function stepOf(text: string, label: string, blocks: readonly Block[]): SkillStep {
  const { title = '', depth = 0 } = blocks[0] ?? {};
  const bold = depth === 0 ? /^(\*\*|__)(.+?)\1[:：]?(.{0,60}$)?/.exec(title) : null;
  const words = bold ? `${bold[2]}${/\d[:：.]?$/.test(bold[2] ?? '') ? (bold[3] ?? '') : ''}` : title;
  return { ...spanOf(beforeOuterTag(text, blocks)), label, title: plainTitle(words), depth };
}

function labelledSections(section: Section): { label: string; section: Section }[] {
  const label = isTitle(section) ? undefined : labelOf(section.title);
  return label ? [{ label, section }] : section.children.flatMap(labelledSections);
}

export const numberOf = (label: string): number => Number.parseInt(label.replace(/^\D+-/, ''), 10);

/** A heading that goes back to an earlier step, in an example or to say what to do when it fails, is no step. */
function labelledSteps(text: string, root: Section): SkillStep[] {
  const seen = new Set<string>();
  let reached = 0;
  return labelledSections(root).flatMap(({ label, section }) => {
    const isAside = isUnder(ERROR_CASES, section) || isUnder(ASIDE, section.parent);
    const isErrorCase = isUnder(ERROR_CASES, section.parent) && numberOf(label) < reached;
    if (isErrorCase || (isAside && seen.has(label))) return [];
    reached = numberOf(label);
    seen.add(label);
    return stepOf(text, label, blocksOf(section));
  });
}

function numberedSteps(text: string, section: Section): SkillStep[] {
  if (isTitle(section) || !PROCEDURE.test(section.title)) return [];
  return section.children.flatMap((child) => {
    const label = numberedLabelOf(child.title);
    return label ? stepOf(text, label, blocksOf(child)) : [];
  });
}

function boldSteps(text: string, { own }: Section): SkillStep[] {
  const openers = own.flatMap(({ kind, title }, index) => {
    const label = kind === 'paragraph' && /^(?:\*\*|__)/.test(title) && labelOf(plainTitle(title));
    return label ? { label, index } : [];
  });
  return openers.map(({ label, index }, i) => stepOf(text, label, own.slice(index, openers[i + 1]?.index)));
}

/**
 * The outermost steps. Headings such as `Step 4.5`, `Phase 2` and `第三步` are steps wherever they stand. A skill with
 * none may have numbered headings under one such as "Workflow", or else bold lines.
 */
export function findSteps({ text }: Markdown, root: Section): SkillStep[] {
  const labelled = labelledSteps(text, root);
  if (labelled.length > 0) return labelled;
  const isSeries = (steps: SkillStep[]) => {
    const { start, end } = spanOf(steps);
    return steps.length > 1 && Buffer.byteLength(text.slice(start, end)) >= LEAST_UNMARKED_STEP * steps.length;
  };
  const sections = sectionsOf(root).filter((section) => !isUnder(ASIDE, section));
  const usual = sections.filter((section) => !isUnder(ERROR_CASES, section));
  // Error cases are the workflow only in a skill that has no other.
  const searches = [usual, sections].flatMap((among) => [numberedSteps, boldSteps].map((find) => ({ among, find })));
  for (const { among, find } of searches) {
    const series = among.map((section) => find(text, section)).filter(isSeries);
    const outermost: SkillStep[] = [];
    for (const step of series.flat().sort((a, b) => a.start - b.start)) {
      if (step.start >= (outermost.at(-1)?.end ?? 0)) outermost.push(step);
    }
    if (outermost.length > 0) return outermost;
  }
  return [];
}
