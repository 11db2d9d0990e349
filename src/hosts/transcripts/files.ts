import { type Dirent, readdirSync, realpathSync, statSync } from 'node:fs';
import { sep } from 'node:path';
import { systemCode } from '../../core/errors.ts';
import { describeFileFault } from '../../core/files.ts';

export interface TranscriptFile {
  path: string;
  /** Folders between it and the one that was searched. */
  depth: number;
  modifiedAt: number;
  bytes: number;
  /** When its content or its name last changed, which no program can set back. */
  changedAt?: number;
}

/** The files of a name under some folders: shallow ones first, then the oldest. A linked one is found once. */
export function filesUnder(
  roots: readonly string[],
  name: RegExp,
  warn: (message: string) => void,
  deepest = 8,
): TranscriptFile[] {
  const files: TranscriptFile[] = [];
  const visited = new Set<string>();

  function visit(path: string, entry: Dirent | undefined, depth: number): void {
    if (entry?.isFile() && !name.test(entry.name)) return;
    try {
      const real = entry && !entry.isSymbolicLink() ? path : realpathSync(path);
      if (visited.has(real)) return;
      visited.add(real);
      const stats = statSync(real);
      if (stats.isFile() && entry && name.test(entry.name))
        files.push({ path: real, depth, modifiedAt: stats.mtimeMs, bytes: stats.size, changedAt: stats.ctimeMs });
      if (!stats.isDirectory() || depth >= deepest) return;
      for (const child of readdirSync(real, { withFileTypes: true })) visit(real + sep + child.name, child, depth + 1);
    } catch (error) {
      if (!['ENOENT', 'ENOTDIR'].includes(systemCode(error) ?? '')) warn(`${path}: ${describeFileFault(error)}`);
    }
  }

  for (const root of roots) visit(root, undefined, -1);
  return files.sort((a, b) => a.depth - b.depth || a.modifiedAt - b.modifiedAt || (a.path < b.path ? -1 : 1));
}

/** The folders that a variable names, apart by commas as ccusage takes them, or else the usual ones. */
export const foldersIn = (variable: string | undefined, usual: readonly string[]): readonly string[] =>
  variable?.trim() ? variable.split(',').map((folder) => folder.trim()) : usual;
