/**
 * The stored form of a split document, version 1. It must open for ever.
 *
 * - A line outside code blocks that ends in `<!--tare:1-->` is a pointer. With one empty line after it, it stands for
 *   the file that its first link names. The rest of its wording is free. A part may hold pointers too.
 * - In a part, a link that climbs to the document's folder has that climb added: `../` for `steps/a.md`.
 * - `#anchor` became `PART#anchor` or `SKILL.md#anchor` where its heading lies in another file. So in a part, a link
 *   that was already spelled `SKILL.md#anchor` has a further `./` before it.
 * - Link definitions that a file borrows from another stand under `<!--tare:links-->`, up to an empty line.
 * - A part that is a skill of its own has front matter, which is not the document's, and may be split in turn.
 */
import { posix } from 'node:path';
import { TareError } from '../../core/errors.ts';
import { lineFinder } from '../../core/lines.ts';
import { decodeTarget } from '../links.ts';
import type { Span } from '../spans.ts';

const VERSION = 1;
export const POINTER_MARK = `<!--tare:${VERSION}-->`;
export const BORROWED_MARK = '<!--tare:links-->';

export interface Pointer extends Span {
  /** From the folder of the file that holds it. */
  target: string;
}

const POINTER = /^(.*)<!-- ?tare:(\d+) ?-->[ \t]*(?:(?:\r\n?|\n){1,2}|$)/gm;

/** The pointers of a text whose code blocks are blank. Throws for a newer version, or for one with no link. */
export function findPointers(unfenced: string, path: string): Pointer[] {
  return [...unfenced.matchAll(POINTER)]
    .filter(({ 0: whole, index }) => /[\r\n]$/.test(whole) || index + whole.length === unfenced.length)
    .map(({ 0: whole, 1: words = '', 2: version, index: start }) => {
      const refuse = (why: string) => new TareError('bad-input', why, { path, line: lineFinder(unfenced)(start) });
      if (Number(version) > VERSION) throw refuse(`was split in format ${version}, by a newer tare. Upgrade tare.`);
      const target = /\]\(([^\s()]+\.md)\)/.exec(words)?.[1];
      if (!target) throw refuse('this pointer has lost its link. Write it as [title](steps/NAME.md).');
      return { start, end: start + whole.length, target: decodeTarget(target) };
    });
}

/** The way from a part's folder up to the document's. */
export const climbFrom = (part: string): string => '../'.repeat(posix.normalize(part).split('/').length - 1);

/** Whether a link names an anchor by way of the document's own file name. These names are part of version 1, and never change. */
export const isOwnAnchor = (target: string): boolean => /^(?:\.\/)*(?:skill|claude|agents|gemini)\.md#/i.test(target);

export const isSkillPart = (part: string): boolean => part.endsWith('/SKILL.md');
