import { statSync } from 'node:fs';
import type { TextFile } from '../core/encoding.ts';
import { TareError } from '../core/errors.ts';
import { readTextFile, wholeText } from '../core/files.ts';
import { lineFinder } from '../core/lines.ts';
import { type FrontMatter, parseFrontMatter } from './front-matter.ts';
import { type Markdown, parseMarkdown } from './markdown.ts';
import { outlineOf, type Section } from './outline.ts';

/** A SKILL.md or a memory file, parsed. */
export interface SkillDocument extends Markdown {
  frontMatter: FrontMatter;
  outline: Section;
  lineOf(offset: number): number;
}

/** Throws `bad-input` for a text past the limits on Markdown, with `path` as its place. */
export function parseDocument(text: string, path?: string): SkillDocument {
  const frontMatter = parseFrontMatter(text);
  const markdown = parseMarkdown(text, frontMatter.bodyStart, path);
  return { ...markdown, frontMatter, outline: outlineOf(markdown), lineOf: lineFinder(text) };
}

/** Undefined for a text past the limits on Markdown. */
export function tryParseDocument(text: string): SkillDocument | undefined {
  try {
    return parseDocument(text);
  } catch (error) {
    if (error instanceof TareError) return undefined;
    throw error;
  }
}

/** A text with its code and comments blank; the text as it is where it is too large to parse. */
export const proseOf = (text: string): string => tryParseDocument(text)?.prose ?? text;

/** Reads a file that will be written or printed again, so that its bytes must survive. */
export function readExactly(path: string): TextFile {
  if (statSync(path, { throwIfNoEntry: false })?.isFIFO()) throw new TareError('bad-input', 'is a pipe', { path });
  const file = readTextFile(path);
  return { ...file, text: wholeText(file, path) };
}
