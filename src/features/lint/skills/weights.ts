import { sumBy } from '../../../core/amounts.ts';
import { lineAt } from '../../../core/files.ts';
import type { SkillDocument } from '../../../skills/document.ts';
import { plainTitle } from '../../../skills/markdown.ts';
import { findSteps } from '../../../skills/steps.ts';
import { type Counter, isEncoding } from '../../../tokens/counter.ts';
import { codePoints } from './rules.ts';

/** A heading with its text up to the next heading of any level. Depth 0 is the front matter or text before any. */
export interface SectionWeight {
  heading: string;
  depth: number;
  line: number;
  tokens: number;
  /** With those of the headings below it. */
  withSubsections: number;
}

export interface StepWeight {
  heading: string;
  line: number;
  characters: number;
  tokens: number;
  /** Its own file, in a split skill. */
  path?: string;
}

export interface DocumentWeight {
  path: string;
  characters: number;
  tokens: number;
  /** The tokens under each tokenizer, where more than one was asked for. */
  tokensBy?: Record<string, number>;
  /** They do not overlap, and add up to `tokens`. */
  sections: SectionWeight[];
}

export interface SkillWeight extends DocumentWeight {
  name: string;
  /** Its entry in the host's listing, which is paid on every turn. */
  summaryTokens: number;
  summaryCharacters: number;
  steps: StepWeight[];
  /** The tokens of the files under references/ and steps/ that nothing leads to. */
  deadTokens: number;
}

function sectionStarts({ text, blocks, frontMatter }: SkillDocument) {
  const [first] = blocks;
  const openers = [
    ...(frontMatter.bodyStart > 0 ? [{ heading: '(front matter)', depth: 0, start: 0 }] : []),
    ...(first?.level === 0 ? [{ heading: '(before the first heading)', depth: 0, start: first.start }] : []),
    ...blocks
      .filter(({ level }) => level > 0)
      .map(({ title, level: depth, start }) => ({ heading: plainTitle(title), depth, start })),
  ];
  return openers.length === 0 && text !== '' ? [{ heading: '(empty lines)', depth: 0, start: 0 }] : openers;
}

function withSubtotals(sections: readonly Omit<SectionWeight, 'withSubsections'>[]): SectionWeight[] {
  let open: SectionWeight[] = [];
  return sections.map((section) => {
    const weight = { ...section, withSubsections: 0 };
    open = [...open.filter(({ depth }) => depth > 0 && depth < section.depth), weight];
    for (const holder of open) holder.withSubsections += section.tokens;
    return weight;
  });
}

export function weighDocument(
  path: string,
  document: SkillDocument,
  counter: Counter,
  others: readonly Counter[] = [],
): DocumentWeight {
  const { text, lineOf } = document;
  const starts = sectionStarts(document);
  const sections = starts.map(({ heading, depth, start }, i) => ({
    heading,
    depth,
    line: lineOf(start),
    tokens: counter.count(text.slice(i === 0 ? 0 : start, starts[i + 1]?.start)),
  }));
  const sum = sumBy(sections, (section) => section.tokens);
  // In the two encodings no token runs from a line end into a word or a `#`, so the text need not be counted twice.
  const addsUp =
    isEncoding(counter.name) && starts.every(({ start }) => /[\p{L}#]|^$/u.test(start === 0 ? '' : text.charAt(start)));
  const tokens = addsUp ? sum : counter.count(text);
  const [largest] = sections.toSorted((a, b) => b.tokens - a.tokens);
  if (largest) largest.tokens += tokens - sum;
  const counts = others.map((other) => [other.name, other.count(text)]);
  return {
    path,
    characters: codePoints(text),
    tokens,
    ...(others.length > 0 && { tokensBy: Object.fromEntries([[counter.name, tokens], ...counts]) }),
    sections: withSubtotals(sections),
  };
}

/** A step's wording, in SKILL.md or in a file under steps/. */
export interface StepText {
  heading: string;
  line: number;
  text: string;
  path?: string;
}

/** The steps that stand in SKILL.md itself, and are not just pointers to their files. */
export const inlineSteps = (document: SkillDocument): StepText[] =>
  findSteps(document, document.outline)
    .map(({ title, start, end }) => ({
      heading: title,
      line: document.lineOf(start),
      text: document.text.slice(start, end),
    }))
    .filter(({ text }) => !/^.*\]\(steps\/.*<!--tare:/.test(text));

/** A step that is made of whole sections is their sum, and is not counted again. */
export function weighStep({ text, ...step }: StepText, { sections }: DocumentWeight, counter: Counter): StepWeight {
  const nextLine = step.line + lineAt(text, text.length) - 1;
  const [first = -1, next = -1] = [step.line, nextLine].map((at) => sections.findIndex(({ line }) => line === at));
  const whole = step.path === undefined && first !== -1 && next > first ? sections.slice(first, next) : undefined;
  const tokens = whole ? sumBy(whole, (section) => section.tokens) : counter.count(text);
  return { ...step, characters: codePoints(text), tokens };
}
