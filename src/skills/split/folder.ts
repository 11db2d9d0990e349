import * as fs from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { TextFile } from '../../core/encoding.ts';
import { TareError } from '../../core/errors.ts';
import { describeFileFault, namesIn, readTextFile } from '../../core/files.ts';
import { readExactly } from '../document.ts';
import { isSkillFile, skillFileAmong } from '../find.ts';
import { decodeTarget } from '../links.ts';
import { walkFolders } from '../walk.ts';

/** The file to split or join, and the folder that its parts lie in. */
export interface SkillSource {
  path: string;
  dir: string;
  name: string;
  file: TextFile;
}

function mainFileOf(path: string): string {
  try {
    if (!fs.statSync(path).isDirectory()) return path;
    const name = skillFileAmong(fs.readdirSync(path));
    if (name) return join(path, name);
    throw new Error('holds no SKILL.md. Name the folder of one skill; `tare lint` finds the large ones.');
  } catch (cause) {
    throw new TareError('bad-input', describeFileFault(cause), { path, cause });
  }
}

/** Takes a skill's folder or a file. */
export function openSource(given: string): SkillSource {
  const path = mainFileOf(given);
  return { path, dir: dirname(path), name: basename(path), file: readExactly(path) };
}

/** Parts would lie beside the link, where a host that loads the file by its real path cannot find them. */
export function refuseForeignLink({ path, dir }: SkillSource): void {
  const real = fs.realpathSync(path);
  if (dirname(real) === fs.realpathSync(dir)) return;
  throw new TareError('bad-input', `is a link to ${real}. Split that file, and link its folder.`, { path });
}

export const readPart = ({ dir }: SkillSource, part: string): string => readExactly(join(dir, part)).text;

/** Whether something stands at a path, in any letter case, since the skill may be copied to macOS or Windows. */
export function occupancy({ dir }: SkillSource): (part: string) => boolean {
  const listings = new Map<string, Set<string>>();
  return (part) => {
    const folder = join(dir, dirname(part));
    if (!listings.has(folder)) {
      const names = namesIn(folder);
      listings.set(folder, new Set(names.map((name) => name.normalize().toLowerCase())));
    }
    return listings.get(folder)?.has(basename(part).toLowerCase()) ?? false;
  };
}

/** The text of a plain file; undefined for a link, and for whatever cannot be read. */
export function textAt(path: string): string | undefined {
  try {
    return fs.lstatSync(path).isFile() ? readTextFile(path).text : undefined;
  } catch {
    return undefined;
  }
}

/** The anchors of SKILL.md that the skill's documents link to by its name. */
export function linkedAnchors({ dir, name }: SkillSource): Set<string> {
  if (!isSkillFile(name)) return new Set();
  const documents = walkFolders(dir, { depth: 3 }).folders.flatMap(({ path, files }) =>
    files.filter((file) => /\.md$/i.test(file)).map((file) => resolve(path, file)),
  );
  const anchorsIn = (path: string) => [...(textAt(path) ?? '').matchAll(/\bskill\.md#([^\s)>"']+)/gi)];
  return new Set(documents.flatMap(anchorsIn).map(([, anchor = '']) => decodeTarget(anchor).toLowerCase()));
}
