import type { Block } from './block.ts';
import { plainTitle } from './markdown.ts';
import { blankOut, type Span } from './spans.ts';

/** The span of a link's target, as it is written. */
export interface Link extends Span {
  target: string;
}

/** The code spans of a text that has no code blocks, with their backticks. */
export function codeSpans(text: string): Span[] {
  const spans: Span[] = [];
  for (const paragraph of text.matchAll(/(?:^.*\S.*$(?:\r\n?|\n)?){1,200}/gm)) {
    const runs = [...paragraph[0].matchAll(/`+/g)];
    const nextOfLength = new Map<number, number>();
    const closers: (number | undefined)[] = [];
    for (let i = runs.length - 1; i >= 0; i--) {
      const length = runs[i]?.[0].length ?? 0;
      closers[i] = nextOfLength.get(length);
      nextOfLength.set(length, i);
    }
    for (let i = 0; i < runs.length; i++) {
      const [open, closer] = [runs[i], closers[i]];
      const close = closer === undefined ? undefined : runs[closer];
      if (!open || !close || closer === undefined || paragraph[0][open.index - 1] === '\\') continue;
      spans.push({ start: paragraph.index + open.index, end: paragraph.index + close.index + close[0].length });
      i = closer;
    }
  }
  return spans;
}

export const withoutCodeSpans = (text: string): string => blankOut(text, codeSpans(text));

const TITLE = /(?:[ \t]+(?:"[^"\r\n]*"|'[^'\r\n]*'))?[ \t]*/.source;
const LINK_FORMS = new RegExp(
  [
    `(?<!\\\\)\\]\\([ \\t]*(?:<([^<>\\r\\n]+)>|((?:[^\\s()<]|\\([^\\s()]*\\))+))${TITLE}\\)`,
    `^ {0,3}\\[[^\\]^\\r\\n][^\\]\\r\\n]*\\]:[ \\t]*(?:<([^<>\\r\\n]+)>|([^\\s<]+))${TITLE}$`,
    `<(?:a|img)\\s[^<>]*?\\b(?:href|src)=(?:"([^"\\r\\n]+)"|'([^'\\r\\n]+)')`,
  ].join('|'),
  'dgm',
);

/** All that has the form of a link, an image or a link definition, in code too. */
export const linkForms = (text: string): Link[] =>
  [...text.matchAll(LINK_FORMS)].map((match) => {
    const [start = 0, end = 0] = match.indices?.slice(1).find(Boolean) ?? [];
    return { start, end, target: text.slice(start, end) };
  });

/** The links of a text whose code blocks are blank. */
export const findLinks = (unfenced: string): Link[] =>
  linkForms(withoutCodeSpans(unfenced)).map((link) => ({ ...link, target: unfenced.slice(link.start, link.end) }));

export function decodeTarget(target: string): string {
  try {
    return decodeURIComponent(target);
  } catch {
    return target;
  }
}

/** The path that a relative link names. Undefined for a URL, an absolute path or an anchor in the same file. */
export function linkedPath(target: string): string | undefined {
  if (/^(?:[a-z][a-z\d+.-]*:|[/\\#?~])/i.test(target)) return undefined;
  return decodeTarget(target.replace(/[#?].*/, '').replace(/\\(?=[_()])/g, '')).replaceAll('\\', '/');
}

/** Each heading's anchor, as GitHub makes it. */
export function headingAnchors(blocks: readonly Block[]): Map<string, Block> {
  const anchors = new Map<string, Block>();
  const uses = new Map<string, number>();
  for (const block of blocks.filter(({ kind }) => kind === 'heading')) {
    const words = plainTitle(block.title).toLowerCase();
    const slug = words.replace(/[^\p{L}\p{M}\p{N}_ -]/gu, '').replaceAll(' ', '-');
    const earlier = uses.get(slug) ?? 0;
    uses.set(slug, earlier + 1);
    anchors.set(earlier === 0 ? slug : `${slug}-${earlier}`, block);
  }
  return anchors;
}
