import type { MarkdownIt, default as markdownIt, StateBlock, Token } from 'markdown-it/browser';
import { formatCount } from '../core/amounts.ts';
import { TareError } from '../core/errors.ts';
import { lineStarts } from '../core/lines.ts';
import { loadNow } from '../core/load-now.ts';
import type { Block } from './block.ts';
import { blankOut, type Span } from './spans.ts';
import { withTagSections } from './tag-sections.ts';

export interface Markdown {
  text: string;
  blocks: Block[];
  /** `text` with spaces in place of front matter and of what CommonMark reads as a code block. */
  unfenced: string;
  /** `unfenced`, less comments and the examples that nest one fence in another of the same length. */
  prose: string;
}

const LONE_TAG = /^<\/?[A-Za-z][\w:-]*(?:\s[^<>]*)?>\s*$/;

/**
 * Stands in for CommonMark's HTML blocks. Skills wrap Markdown in tags such as <process> or <Good>, and an HTML block
 * would swallow the heading or the opening fence on the next line.
 */
function tagOrComment(state: StateBlock, line: number, endLine: number, silent: boolean): boolean {
  const start = (state.bMarks[line] ?? 0) + (state.tShift[line] ?? 0);
  if (state.src[start] !== '<' || (state.sCount[line] ?? 0) - state.blkIndent >= 4) return false;
  const isComment = state.src.startsWith('<!--', start);
  const close = isComment ? state.src.indexOf('-->', start) : start;
  if (close === -1 || !(isComment || LONE_TAG.test(state.src.slice(start, state.eMarks[line])))) return false;
  if (silent) return true;
  let last = line;
  while (last + 1 < endLine && (state.eMarks[last] ?? 0) < close) last++;
  state.line = last + 1;
  state.push(isComment ? 'comment' : 'tag', '', 0).map = [line, state.line];
  return true;
}

/** About ten times the largest public skills. A parsed block takes a kilobyte of memory. */
const MARKDOWN_LIMITS = { characters: 2_000_000, blocks: 100_000 } as const;

/** A block takes at most five of the parser's tokens. */
const MOST_TOKENS = 5 * MARKDOWN_LIMITS.blocks;

/** Takes all the remaining lines once there are too many tokens, which ends the parse. */
function stopAtLimit(state: StateBlock, _line: number, endLine: number): boolean {
  if (state.tokens.length <= MOST_TOKENS) return false;
  state.line = endLine;
  return true;
}

let parser: MarkdownIt | undefined;

function blockTokens(source: string, path?: string): Token[] {
  const refuse = (most: number, what: string) =>
    new TareError('bad-input', `has more than ${formatCount(most)} ${what}. Cut it into several files`, { path });
  if (source.length > MARKDOWN_LIMITS.characters) throw refuse(MARKDOWN_LIMITS.characters, 'characters');
  if (!parser) {
    // The same parser as one file, which loads much sooner than the main entry with its dependencies.
    parser = loadNow<typeof markdownIt>('markdown-it/browser')('default', { html: false });
    parser.core.ruler.enableOnly(['normalize', 'block']);
    parser.block.ruler.before('heading', 'tag', tagOrComment, { alt: ['paragraph', 'reference', 'blockquote'] });
    parser.block.ruler.before('table', 'limit', stopAtLimit);
  }
  const tokens = parser.parse(source, {});
  if (tokens.length > MOST_TOKENS)
    throw refuse(MARKDOWN_LIMITS.blocks, 'paragraphs, headings, list items and table cells');
  return tokens;
}

const KINDS: Record<string, Block['kind']> = {
  heading_open: 'heading',
  paragraph_open: 'paragraph',
  fence: 'code',
  code_block: 'code',
  tag: 'tag',
  comment: 'comment',
  reference_definition: 'definition',
};

function blockOf(token: Token, next: Token | undefined, span: Span): Block {
  const [title = '', ...more] = next?.type === 'inline' ? next.content.split('\n') : [String(token.meta?.label ?? '')];
  // Several lines with a rule right under them are a heading only by accident.
  const kind = token.type === 'heading_open' && more.length > 0 ? 'paragraph' : (KINDS[token.type] ?? 'other');
  const depth = kind === 'heading' ? Number(token.tag.slice(1)) : 0;
  return { start: span.start, end: span.end, kind, title, depth, level: depth };
}

/** Where a fence ends for an author who nests ```sh in ```md. CommonMark ends it early, at the inner closing line. */
function nestedEnd(text: string, start: number, marker: string): number | undefined {
  const fenceLine = new RegExp(`^[ \\t]*${marker[0]}{${marker.length},}([^\`\\r\\n]*)$`, 'gm');
  fenceLine.lastIndex = start;
  let depth = 0;
  for (let match = fenceLine.exec(text); match; match = fenceLine.exec(text)) {
    depth += depth === 0 || match[1]?.trim() ? 1 : -1;
    if (depth === 0) return fenceLine.lastIndex;
    if (depth > 2) break;
  }
  return undefined;
}

/** Finds the blocks of `text` from `bodyStart` on. Nothing is printed again: every position is an offset in `text`. */
export function parseMarkdown(text: string, bodyStart = 0, path?: string): Markdown {
  const body = text.slice(bodyStart);
  const tokens = blockTokens(body, path);
  const starts = lineStarts(body);
  const offsetOf = (line: number) => bodyStart + (starts[line] ?? body.length);
  const blocks: Block[] = [];
  const code: Span[] = [{ start: 0, end: bodyStart }];
  const asides: Span[] = [];
  let exampleEnd = 0;
  for (const [i, token] of tokens.entries()) {
    if (!token.map) continue;
    const span = { start: offsetOf(token.map[0]), end: offsetOf(token.map[1]) };
    if (KINDS[token.type] === 'code') code.push(span);
    if (span.start < exampleEnd) continue;
    if (token.type === 'comment') asides.push(span);
    if (token.level > 0) continue;
    blocks.push(blockOf(token, tokens[i + 1], span));
    if (token.type === 'fence' && token.content.includes(token.markup)) {
      exampleEnd = nestedEnd(text, span.start, token.markup) ?? 0;
      if (exampleEnd > span.end) asides.push({ start: span.end, end: exampleEnd });
    }
  }
  for (const [i, block] of blocks.entries()) block.end = blocks[i + 1]?.start ?? text.length;
  const unfenced = blankOut(text, code);
  return { text, blocks: withTagSections(text, blocks), unfenced, prose: blankOut(unfenced, asides) };
}

/** A heading or line as it reads, without its links, tags and emphasis. A pointer reads as its link's label. */
export const plainTitle = (title: string): string =>
  title
    .replace(/^(\[[^[\]]*\]\([^()]*\)).*<!-- ?tare:.*/, '$1')
    .replace(/<!--.*|<\/?(?:a|b|i|em|strong|span|code|img|br)\b[^<>]*>/g, '')
    .replace(/!?\[([^[\]]*)\]\([^()]*\)/g, '$1')
    .replace(/[*`]|(?<![\p{L}\p{N}_])_+|(?<!_)_+(?![\p{L}\p{N}_])/gu, '')
    .replace(/\s+/g, ' ')
    .trim();
