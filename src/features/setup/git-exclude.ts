// A personal file that tare creates in a project stays out of git, through the list that git itself never commits.
import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import type { FileEdits } from '../../config/edit/edit.ts';
import { writeFileAtomic } from '../../core/files.ts';
import { foldersUpward } from '../../core/locations.ts';
import { withSlashes } from '../../hosts/reading/places.ts';
import { readBytes } from './changes.ts';

/** Some lines in a repository's `info/exclude`. */
export interface Exclusion {
  path: string;
  text: string;
}

/** Git reads these files as bytes, in whatever encoding. */
const bytesOf = (path: string) => Buffer.from(readBytes(path) ?? []);
const textOf = (path: string) => bytesOf(path).toString();

/** In a worktree or a submodule, `.git` is a file that names the folder. Worktrees share one list. */
function gitFolder(root: string): string | undefined {
  const marker = join(root, '.git');
  if (statSync(marker).isDirectory()) return marker;
  const [, named] = /^gitdir: (.+)$/m.exec(textOf(marker)) ?? [];
  if (named === undefined || !existsSync(resolve(root, named, 'HEAD'))) return undefined;
  const own = resolve(root, named);
  return resolve(own, textOf(join(own, 'commondir')).trim());
}

/** What keeps a new file out of its repository. Undefined for a file that is to be shared, or that is in none. */
export function exclusionOf(file: Pick<FileEdits, 'path' | 'private' | 'personal'>): Exclusion | undefined {
  if (!file.private && !file.personal && !basename(file.path).includes('.local.')) return undefined;
  const root = foldersUpward(dirname(file.path)).find((folder) => existsSync(join(folder, '.git')));
  const folder = root && gitFolder(root);
  if (!root || !folder) return undefined;
  const pattern = withSlashes(relative(root, file.path))
    .replace(/[\\*?[]/g, '\\$&')
    .replace(/[\r\n]/g, '?');
  return { path: join(folder, 'info', 'exclude'), text: `\n# A personal file that tare made\n/${pattern}\n` };
}

export function addExclusion({ path, text }: Exclusion): void {
  const list = bytesOf(path);
  if (!list.includes(text)) writeFileAtomic(path, Buffer.concat([list, Buffer.from(text)]));
}

export function removeExclusion({ path, text }: Exclusion): void {
  const list = bytesOf(path);
  const at = list.indexOf(text);
  if (at === -1) return;
  const before = list.subarray(0, at);
  const after = list.subarray(at + Buffer.byteLength(text));
  const wouldJoinLines = [before.at(-1), after.at(0)].every((byte) => byte !== undefined && byte !== 0x0a);
  writeFileAtomic(path, Buffer.concat([before, Buffer.from(wouldJoinLines ? '\n' : ''), after]));
}
