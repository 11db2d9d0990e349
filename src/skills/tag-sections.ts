import type { Block } from './block.ts';

export function tagOf(text: string, { start, end }: Block): { name: string; closes: boolean; label?: string } {
  const [, slash, name = '', rest = ''] = /<(\/?)([\w:-]+)(.*)/.exec(text.slice(start, end)) ?? [];
  return { name, closes: slash === '/', label: /\b(?:name|title)="([^"]+)"/.exec(rest)?.[1] };
}

/** Each opening tag that is closed later, with its closing tag. */
function pairsOf(text: string, blocks: readonly Block[]): Map<Block, Block> {
  const pairs = new Map<Block, Block>();
  const open: { name: string; block: Block }[] = [];
  for (const block of blocks.filter(({ kind }) => kind === 'tag')) {
    const { name, closes } = tagOf(text, block);
    if (!closes) open.push({ name, block });
    const at = closes ? open.findLastIndex((tag) => tag.name === name) : -1;
    const [opener] = at === -1 ? [] : open.splice(at);
    if (opener) pairs.set(opener.block, block);
  }
  return pairs;
}

const DEEPEST = 6;

/** Some skills are laid out with tags such as <objective> and <step_1>. There, an opening tag opens a section. */
export function withTagSections(text: string, blocks: Block[]): Block[] {
  const pairs = pairsOf(text, blocks);
  if (pairs.size <= Math.max(2, blocks.filter(({ depth }) => depth > 0).length)) return blocks;
  const closers = new Set(pairs.values());
  let nesting = 0;
  return blocks.map((block) => {
    if (closers.has(block)) nesting--;
    if (!pairs.has(block))
      return block.depth > 0 ? { ...block, level: Math.min(nesting, DEEPEST) + block.depth } : block;
    const { name, label } = tagOf(text, block);
    nesting++;
    const title = `${name}${label ? `: ${label}` : ''}`.replaceAll('_', ' ');
    return nesting > DEEPEST ? block : { ...block, title, level: nesting + 1 };
  });
}
