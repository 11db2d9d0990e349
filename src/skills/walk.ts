import { type Dirent, readdirSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describeFileFault } from '../core/files.ts';

/** A file or folder that could not be read, and why. */
export interface Unreadable {
  path: string;
  reason: string;
}

export interface Folder {
  path: string;
  /** The names of its files, sorted. A link to a file counts as one. */
  files: string[];
}

export interface WalkOptions {
  /** Levels to go down; 0 lists the folder alone. */
  depth?: number;
  /** Paths that it neither lists nor enters. */
  skip?: (path: string) => boolean;
  /** Folders, by their real paths, that no link leads it into. */
  outside?: readonly string[];
}

const NEVER_ENTERED = new Set(['.git', '.hg', '.svn', 'node_modules', '__pycache__', '.venv', '.tox', '__MACOSX']);

/** Each folder under `root`, once. Links are followed after all real folders, so that a folder keeps its own path. */
export function walkFolders(
  root: string,
  { depth = Number.POSITIVE_INFINITY, skip, outside = [] }: WalkOptions = {},
): { folders: Folder[]; unreadable: Unreadable[] } {
  const folders: Folder[] = [];
  const unreadable: Unreadable[] = [];
  const seen = new Set(outside);
  const linked: [path: string, level: number][] = [[root, 0]];

  function attempt<T>(path: string, action: () => T): T | undefined {
    try {
      return action();
    } catch (error) {
      unreadable.push({ path, reason: describeFileFault(error) });
      return undefined;
    }
  }

  function enter(path: string, real: string, level: number): void {
    if (seen.has(real)) return;
    seen.add(real);
    const entries: Dirent[] = attempt(path, () => readdirSync(path, { withFileTypes: true })) ?? [];
    const files: string[] = [];
    folders.push({ path, files });
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const child = join(path, entry.name);
      if (NEVER_ENTERED.has(entry.name) || skip?.(child)) continue;
      const kind = entry.isSymbolicLink() ? attempt(child, () => statSync(child)) : entry;
      if (kind?.isFile()) files.push(entry.name);
      else if (!kind?.isDirectory() || level >= depth) continue;
      else if (entry.isSymbolicLink()) linked.push([child, level + 1]);
      else enter(child, join(real, entry.name), level + 1);
    }
  }

  for (const [path, level] of linked) {
    const real = attempt(path, () => realpathSync(path));
    if (real !== undefined) enter(path, real, level);
  }
  return { folders, unreadable };
}
