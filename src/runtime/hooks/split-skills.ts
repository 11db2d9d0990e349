import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { readTextFile } from '../../core/files.ts';
import type { Fits } from './events.ts';

/** The folder of the skill whose step file this is, if it is one. */
export function skillOfStepFile(path: string): string | undefined {
  const folder = dirname(dirname(path));
  const isStep = path.endsWith('.md') && basename(dirname(path)) === 'steps' && existsSync(path);
  return isStep && ['SKILL.md', 'skill.md'].some((name) => existsSync(join(folder, name))) ? folder : undefined;
}

/** What stands in for a text that a host would cut. */
export const pointerTo = (path: string, what: string): string =>
  `${what} is too long to be given here. Read all of ${path} before you do anything else, unless notes beside this one give it.`;

/** A step's file, or a SKILL.md without its front matter. */
export interface SkillText {
  path: string;
  text: string;
}

export interface Replay {
  text: string;
  /** What it only points at, for want of room. */
  leftOut: SkillText[];
}

/** Brings back the step file that the model last read. Nothing says whether that step is done, so the text leaves it open. */
export function stepFileReplay(path: string | undefined, fits: Fits): Replay | undefined {
  if (!path || !existsSync(path)) return undefined;
  const { text } = readTextFile(path);
  const lead = `The step of a skill that you last read is ${path}.`;
  const whole = `${lead}\n\n${text}\nIf that work is unfinished, this step still holds.`;
  if (fits(whole)) return { text: whole, leftOut: [] };
  return { text: `${lead} If that work is unfinished: ${pointerTo(path, 'the step')}`, leftOut: [{ path, text }] };
}

/** A text as pages that each fit one hook, cut between lines. Undefined where a single line does not fit. */
export function pagesOf({ path, text }: SkillText, fits: Fits): string[] | undefined {
  const page = (body: string, number: number, count: number) =>
    `The rules of ${path}, part ${number} of ${count}. They still hold.\n\n${body}`;
  const fitsPage = (body: string) => fits(page(body, 99, 99));
  const bodies: string[] = [];
  for (const line of text.split(/(?<=\n)/)) {
    const last = bodies.at(-1);
    if (last !== undefined && fitsPage(last + line)) bodies[bodies.length - 1] = last + line;
    else if (fitsPage(line)) bodies.push(line);
    else return undefined;
  }
  return bodies.map((body, i) => page(body, i + 1, bodies.length));
}

/** The pages of those texts that go whole into `most` hooks. Part of one would pass for all of it. */
export function pagesWithin(texts: readonly SkillText[], most: number, fits: Fits): string[] {
  const pages: string[] = [];
  for (const text of texts) {
    const own = pagesOf(text, fits) ?? [];
    if (pages.length + own.length <= most) pages.push(...own);
  }
  return pages;
}
