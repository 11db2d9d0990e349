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
  `${what} is too long to be given here, and none of it is. Read all of ${path} before you do anything else.`;

/** Brings back the step file that the model last read. Nothing says whether that step is done, so the text leaves it open. */
export function stepFileText(path: string, fits: Fits): string | undefined {
  if (!existsSync(path)) return undefined;
  const lead = `The step of a skill that you last read is ${path}.`;
  const whole = `${lead}\n\n${readTextFile(path).text}\nIf that work is unfinished, this step still holds.`;
  return fits(whole) ? whole : `${lead} If that work is unfinished: ${pointerTo(path, 'the step')}`;
}
