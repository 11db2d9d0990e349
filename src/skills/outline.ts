import type { Block } from './block.ts';
import { type Markdown, plainTitle } from './markdown.ts';
import type { Span } from './spans.ts';
import { tagOf } from './tag-sections.ts';

/** A heading with all that stands under it. The root has depth 0 and no heading. */
export interface Section extends Span {
  depth: number;
  title: string;
  /** Its blocks before the first subsection, the heading among them. */
  own: Block[];
  children: Section[];
  parent?: Section;
}

export function outlineOf({ blocks, text }: Markdown): Section {
  const root: Section = { start: blocks[0]?.start ?? 0, end: text.length, depth: 0, title: '', own: [], children: [] };
  let current = root;
  for (const block of blocks) {
    if (block.level > 0) {
      for (; current.parent && current.depth >= block.level; current = current.parent) current.end = block.start;
      const { start, level: depth, title } = block;
      const parent = current;
      current = { start, end: text.length, depth, title: plainTitle(title), own: [], children: [], parent };
      parent.children.push(current);
    }
    current.own.push(block);
  }
  return root;
}

/** A section and all below it, in the order of the text. */
export const sectionsOf = (section: Section): Section[] => [section, ...section.children.flatMap(sectionsOf)];

export const blocksOf = (section: Section): Block[] => sectionsOf(section).flatMap(({ own }) => own);

/** Whether this is the root, or the one top heading that names the whole document. */
export const isTitle = ({ parent, depth }: Section): boolean =>
  !parent || (depth === 1 && parent.children.length === 1);

/** The blocks before the first tag that pairs with one outside them, as `</process>` does after the last step. */
export function beforeOuterTag(text: string, blocks: readonly Block[]): readonly Block[] {
  const open: { name: string; index: number }[] = [];
  const end = blocks.at(-1)?.end;
  let stop = blocks.length;
  for (const [index, block] of blocks.entries()) {
    if (block.kind !== 'tag') continue;
    const { name, closes } = tagOf(text, block);
    const opener = open.findLastIndex((tag) => tag.name === name);
    if (!closes) open.push({ name, index });
    else if (opener !== -1) open.length = opener;
    else if (text.slice(0, blocks[0]?.start).includes(`<${name}`)) {
      stop = index;
      break;
    }
  }
  return blocks.slice(0, open.find(({ name }) => text.includes(`</${name}>`, end))?.index ?? stop);
}

export const spanOf = (spans: readonly Span[]): Span => ({ start: spans[0]?.start ?? 0, end: spans.at(-1)?.end ?? 0 });
