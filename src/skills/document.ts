import { readFileSync, statSync } from 'node:fs';
import { encodeText, type TextFile } from '../core/encoding.ts';
import { TareError } from '../core/errors.ts';
import { readTextFile } from '../core/files.ts';
import { type FrontMatter, parseFrontMatter } from './front-matter.ts';
import { type Markdown, parseMarkdown } from './markdown.ts';
import { outlineOf, type Section } from './outline.ts';
import { lineFinder } from './spans.ts';

/** A SKILL.md or a memory file, parsed. */
export interface SkillDocument extends Markdown {
  frontMatter: FrontMatter;
  outline: Section;
  lineOf(offset: number): number;
}

export function parseDocument(text: string): SkillDocument {
  const frontMatter = parseFrontMatter(text);
  const markdown = parseMarkdown(text, frontMatter.bodyStart);
  return { ...markdown, frontMatter, outline: outlineOf(markdown), lineOf: lineFinder(text) };
}

/** The line of a file's first bytes that are no valid text, which writing it again would change. */
export function undecodableLine(path: string, file: TextFile): number | undefined {
  const first = file.text.indexOf('\uFFFD');
  return first === -1 || readFileSync(path).equals(encodeText(file)) ? undefined : lineFinder(file.text)(first);
}

/** Reads a file that will be written or printed again, so that its bytes must survive. */
export function readExactly(path: string): TextFile {
  if (statSync(path, { throwIfNoEntry: false })?.isFIFO()) throw new TareError('bad-input', 'is a pipe', { path });
  const file = readTextFile(path);
  const line = undecodableLine(path, file);
  if (line === undefined) return file;
  throw new TareError('bad-input', 'holds bytes that are neither UTF-8 nor UTF-16. Save it as UTF-8.', { path, line });
}
