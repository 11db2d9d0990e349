import { sumBy } from '../../core/amounts.ts';
import { countUpTo } from '../../core/lines.ts';
import type { Counter } from '../../tokens/counter.ts';
import type { Block } from '../block.ts';
import type { HostConventions } from '../conventions.ts';
import type { SkillDocument } from '../document.ts';
import { findHardRules, type HardRule, isRuleHeading } from '../hard-rules.ts';
import { withoutCodeSpans } from '../links.ts';
import { plainTitle } from '../markdown.ts';
import { beforeOuterTag, blocksOf, isTitle, type Section, sectionsOf, spanOf } from '../outline.ts';
import type { Span } from '../spans.ts';
import type { SkillStep } from '../steps.ts';
import { findPointers } from './format.ts';
import { findSubstitutions } from './substitutions.ts';
import { findWorkflows } from './workflows.ts';

/** Whole blocks that could move to one file, and what is known of them. */
export interface Piece extends Span {
  /** The heading that it opens with or stands under; several for a row of sections. */
  titles: string[];
  /** The level of the heading that it opens with; 0 where it opens with none. */
  depth: number;
  /** It is a stretch of a section whose heading stays. */
  isPassage: boolean;
  /** The headings above it, nearest first. */
  above: string[];
  /** Where it stands in a skill with steps. `on-the-way` is between two steps of one workflow. */
  place?: 'before-steps' | 'on-the-way' | 'among-steps';
  /** The other headings in it, else its bold leads, or a passage's first words. */
  topics: string[];
  /** A step's label. */
  step?: string;
  /** For a step of a skill with several workflows: which of them, from 1. */
  workflow?: number;
  tokens: number;
  /** How many of its lines are hard rules. */
  rules: number;
  /** It holds, or stands under, a heading of principles or rules. */
  underRuleHeading: boolean;
  substitutions: string[];
  /** It says what the skill is, or leads to the steps or to other files. */
  isPreamble: boolean;
  /** Steps or earlier pointers lie in it, so moving it takes their lines out of the skeleton. */
  holdsSteps: boolean;
}

/** A document with what a split must know of it. */
export interface SkillSurvey {
  document: SkillDocument;
  rules: HardRule[];
  steps: Piece[];
  /** The steps, and the pointers of an earlier split. */
  anchored: Span[];
  /** The sections that hold `<!-- tare:keep -->`. Nothing of them moves. */
  pinned: Span[];
  /** A piece for blocks of a section, or for sections that follow each other. */
  pieceOf(blocks: readonly Block[], sections: readonly Section[]): Piece;
}

const KEEP_MARK = /<!--\s*tare:keep\s*-->/g;

const OVERVIEW =
  /^\W*(?:overview|purpose|objective|goals?|introduction|role|routing|(?:core |the )?(?:work ?flow|process))\W*$|^(?:概述|简介|目标|角色|(?:核心)?工作流程?)$/i;
const FILE_PATH = /\b(?:references?|scripts|assets|templates|workflows|agents|prompts|rules)\/[\w-]/g;

/** A table of the skill's files is how a model finds them, and moving it would put them a further read away. */
const routes = (prose: string) => (prose.match(FILE_PATH)?.length ?? 0) > Math.max(1, prose.length / 400);

const titlesAbove = ({ parent }: Section): string[] =>
  parent && !isTitle(parent) ? [parent.title, ...titlesAbove(parent)] : [];

/** The items whose offsets lie in a span. */
function lookUp<Item>(items: readonly Item[], offsetOf: (item: Item) => number): (span: Span) => Item[] {
  const offsets = items.map(offsetOf);
  return ({ start, end }) => items.slice(countUpTo(offsets, start - 1), countUpTo(offsets, end - 1));
}

const underRules = (section: Section | undefined): boolean =>
  section !== undefined && !isTitle(section) && (isRuleHeading(section.title) || underRules(section.parent));

const boldLead = ({ kind, title }: Block) => (kind === 'paragraph' ? /^\*\*(.+?)\*\*/.exec(title)?.[1] : undefined);

/** Authors use bold words as small headings. One or two may be mere emphasis. */
function boldLeads(blocks: readonly Block[]): string[] {
  const leads = new Set(blocks.flatMap((block) => boldLead(block) ?? []));
  return leads.size > 2 ? [...leads].map((lead) => plainTitle(lead).replace(/[:：.。]$/, '')) : [];
}

/** The first words of some blocks, for a piece that has no heading of its own. */
function firstWords([first]: readonly Block[]): string[] {
  if (first?.kind !== 'paragraph') return [];
  return [plainTitle(boldLead(first) ?? first.title).replace(/(?:[:：。]|(?<!^\d+)\.(?: |$)).*/, '')].filter(Boolean);
}

export function survey(
  document: SkillDocument,
  path: string,
  { counter, conventions }: { counter: Counter; conventions: HostConventions },
): SkillSurvey {
  const { text, blocks, outline } = document;
  const rules = findHardRules(document.prose);
  const pointers = findPointers(document.unfenced, path);
  const workflows = findWorkflows(document);
  const workflowOf = new Map(workflows.flatMap((own, i) => own.map((step) => [step, i + 1] as const)));
  const ways = workflows.map(spanOf);
  const steps = workflows.flat().filter((step) => !pointers.some(({ start }) => start === step.start));
  const anchored = [...steps, ...pointers].sort((a, b) => a.start - b.start);
  const counted = blocks.map(({ start, end }) => ({ start, tokens: counter.count(text.slice(start, end)) }));
  const within = {
    rules: lookUp(rules, ({ offset }) => offset),
    substitutions: lookUp(findSubstitutions(document, conventions.variablePrefixes), ({ offset }) => offset),
    anchored: lookUp(anchored, ({ start }) => start),
    counted: lookUp(counted, ({ start }) => start),
    sections: lookUp(sectionsOf(outline).slice(1), ({ start }) => start),
  };

  const namesRules = (span: Span) => within.sections(span).some(({ title }) => isRuleHeading(title));

  function placeOf({ start }: Span): Piece['place'] {
    if (ways.some((way) => way.start < start && start < way.end)) return 'on-the-way';
    if (steps.length < 2 || start > (steps.at(-1)?.start ?? 0)) return undefined;
    return start < (steps[0]?.start ?? 0) ? 'before-steps' : 'among-steps';
  }

  function facts(span: Span) {
    return {
      start: span.start,
      end: span.end,
      tokens: sumBy(within.counted(span), ({ tokens }) => tokens),
      rules: within.rules(span).length,
      substitutions: [...new Set(within.substitutions(span).map(({ written }) => written))],
    };
  }

  function pieceOf(whole: readonly Block[], sections: readonly Section[]): Piece {
    const own = whole === blocks ? whole : beforeOuterTag(text, whole);
    const span = spanOf(own);
    const [first = outline] = sections;
    const depth = own[0]?.depth ?? 0;
    const isPassage = !own[0]?.level;
    const inner = within.sections(span);
    const others = sections.length > 1 ? [] : inner.filter((section) => section.start > span.start);
    const leadsIntoSteps = span.end < first.end && within.anchored(first).length > 0 && !isTitle(first);
    const opensDocument = isTitle(first) && isPassage && span.start <= (first.own[1]?.start ?? 0);
    const topDepth = others.reduce((least, section) => Math.min(least, section.depth), 6);
    const headings = others.filter((section) => section.depth === topDepth).map(({ title }) => title);
    const topics = inner.length > 1 ? headings : boldLeads(own);
    return {
      ...facts(span),
      titles: sections.map(({ title }) => title),
      depth,
      isPassage,
      above: titlesAbove(first),
      place: placeOf(span),
      topics: isPassage ? firstWords(own) : topics,
      underRuleHeading:
        underRules(first) || namesRules(span) || own.some((block) => isRuleHeading(boldLead(block) ?? '')),
      isPreamble:
        leadsIntoSteps ||
        opensDocument ||
        sections.some(({ title }) => OVERVIEW.test(title)) ||
        [span, ...(isPassage ? [] : [spanOf(first.own)])].some(({ start, end }) =>
          routes(document.prose.slice(start, end)),
        ),
      holdsSteps: within.anchored(span).length > 0,
    };
  }

  /** The innermost section around an offset, above a level if one is given. */
  const sectionAt = (offset: number, belowDepth = 0) => {
    let section: Section | undefined = within.sections({ start: 0, end: offset + 1 }).at(-1) ?? outline;
    while (section && belowDepth > 0 && section.depth >= belowDepth) section = section.parent;
    return section;
  };
  const pinned = [...withoutCodeSpans(document.unfenced).matchAll(KEEP_MARK)].map(({ index }) => {
    const section = sectionAt(index) ?? outline;
    return isTitle(section) ? spanOf(section.own) : section;
  });

  const stepPiece = (step: SkillStep): Piece => ({
    ...facts(step),
    titles: [step.title],
    depth: step.depth,
    isPassage: false,
    above: [sectionAt(step.start - (step.depth > 0 ? 1 : 0), step.depth)?.title ?? ''],
    topics: [],
    step: step.label,
    workflow: workflows.length > 1 ? workflowOf.get(step) : undefined,
    underRuleHeading: namesRules({ start: step.start + 1, end: step.end }),
    isPreamble: false,
    holdsSteps: false,
  });
  return { document, rules, steps: steps.map(stepPiece), anchored, pinned, pieceOf };
}

export const sectionPiece = ({ pieceOf }: SkillSurvey, section: Section): Piece =>
  pieceOf(blocksOf(section), [section]);
