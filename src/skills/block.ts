import type { Span } from './spans.ts';

/** A top-level block, with the blank lines after it. Text is only ever cut between two of these. */
export interface Block extends Span {
  kind: 'heading' | 'paragraph' | 'code' | 'tag' | 'comment' | 'definition' | 'other';
  /** A heading's level; 0 for any other block. */
  depth: number;
  /** The level of the section that it opens. This is `depth`, except in a skill that is laid out with tags. */
  level: number;
  /** A heading's text, a paragraph's first line, or a definition's label. */
  title: string;
}
