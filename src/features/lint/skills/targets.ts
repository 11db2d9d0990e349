import { realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { TareError } from '../../../core/errors.ts';
import { describeFileFault, namesIn } from '../../../core/files.ts';
import { foldersUpward } from '../../../core/locations.ts';
import { hostsReading } from '../../../hosts/skill-conventions.ts';
import { isSkillFile, type SkillLocation, skillFileAmong } from '../../../skills/find.ts';
import { isMarkdown } from '../../../skills/references/file-index.ts';
import { type Unreadable, walkFolders } from '../../../skills/walk.ts';

export interface Targets {
  skills: SkillLocation[];
  memory: string[];
  unreadable: Unreadable[];
}

const isMemory = (path: string) => hostsReading(path).length > 0;

/** The skill that a file belongs to, by a path that is relative where the file's is. */
function skillAround(path: string): SkillLocation | undefined {
  for (const folder of foldersUpward(dirname(path))) {
    const dir = join(dirname(path), relative(dirname(path), folder));
    const name = skillFileAmong(namesIn(dir));
    if (name) return { dir, path: join(dir, name) };
  }
  return undefined;
}

function targetsOfFile(path: string): Partial<Targets> {
  if (isSkillFile(basename(path))) return { skills: [{ dir: dirname(path), path: join(path) }] };
  const skill = isMemory(path) ? undefined : skillAround(path);
  if (skill) return { skills: [skill] };
  if (isMarkdown(path)) return { memory: [path] };
  if (/\.ya?ml$/.test(path)) return {};
  throw new TareError('usage', 'is no skill, memory file or config. Saved tools go after --from.', { path });
}

function targetsOfFolder(root: string, skip: (path: string) => boolean): Targets {
  const { folders, unreadable } = walkFolders(root, { skip });
  const skills = folders.flatMap(({ path: dir, files }) => {
    const name = skillFileAmong(files);
    return name ? { dir, path: join(dir, name) } : [];
  });
  const memory = folders
    .flatMap(({ path, files }) => files.filter(isMarkdown).map((name) => join(path, name)))
    .filter(isMemory);
  // A dead link elsewhere in a project is none of this command's business.
  const matters = ({ path, reason }: Unreadable) =>
    isSkillFile(basename(path)) ||
    isMemory(path) ||
    basename(dirname(resolve(path))) === 'skills' ||
    reason === 'permission denied';
  const misplaced = folders
    .filter(({ path }) => basename(path) === 'SKILL.md')
    .map(({ path }) => ({ path, reason: 'is a folder, not a file' }));
  return { skills, memory, unreadable: [...unreadable.filter(matters), ...misplaced] };
}

function once<Item>(items: readonly Item[], pathOf: (item: Item) => string): Item[] {
  const seen = new Set<string>();
  return items.filter((item) => {
    const real = realpathSync(pathOf(item));
    const isNew = !seen.has(real);
    seen.add(real);
    return isNew;
  });
}

/** What there is to check at these paths, each thing once however it is linked. Throws for a path that is not there. */
export function findTargets(paths: readonly string[], skip: (path: string) => boolean): Targets {
  const found = paths.map((path) => {
    try {
      return statSync(path).isDirectory() ? targetsOfFolder(path, skip) : targetsOfFile(path);
    } catch (cause) {
      throw cause instanceof TareError ? cause : new TareError('bad-input', describeFileFault(cause), { path, cause });
    }
  });
  return {
    skills: once(
      found.flatMap(({ skills = [] }) => skills),
      ({ dir }) => dir,
    ).filter(({ path }) => !skip(path)),
    memory: once(
      found.flatMap(({ memory = [] }) => memory),
      (path) => path,
    ).filter((path) => !skip(path)),
    unreadable: found.flatMap(({ unreadable = [] }) => unreadable),
  };
}
