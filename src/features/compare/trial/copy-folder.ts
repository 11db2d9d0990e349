import * as fs from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { TareError } from '../../../core/errors.ts';
import { describeFileFault } from '../../../core/files.ts';
import { isInside } from '../../../hosts/reading/places.ts';

/** A worktree's `.git` is a file that names the real repository, where a commit in the copy would land. */
function pointsOutside(path: string, root: string): boolean {
  const [, target] = /^gitdir: (.*)/.exec(fs.readFileSync(path, 'utf8')) ?? [];
  return target !== undefined && !(target.startsWith('.') && isInside(root, join(dirname(path), target)));
}

/**
 * Copies a file or folder so that no write to the copy reaches the original: a link within it stays a link, and what
 * any other link leads to is copied. `leftOut` has real paths.
 */
export function copyApart(source: string, destination: string, leftOut: readonly string[] = []): void {
  const root = fs.realpathSync(source);

  function copy(from: string, to: string, above: readonly string[]): void {
    if (!fs.existsSync(from)) return;
    const real = fs.realpathSync(from);
    if (leftOut.includes(real)) return;
    if (real !== from && isInside(root, real)) {
      fs.symlinkSync(relative(dirname(to), join(destination, relative(root, real))) || '.', to);
      return;
    }
    const stats = fs.statSync(real);
    if (stats.isDirectory()) {
      if (above.some((folder) => isInside(real, folder))) return;
      fs.mkdirSync(to, { recursive: true });
      for (const name of fs.readdirSync(real)) copy(join(real, name), join(to, name), [...above, real]);
    } else if (stats.isFile() && !(/[\\/]\.git$/.test(from) && pointsOutside(real, root))) {
      fs.copyFileSync(real, to, fs.constants.COPYFILE_FICLONE);
      // Build tools go by these times.
      fs.utimesSync(to, stats.atime, stats.mtime);
    }
  }

  try {
    fs.mkdirSync(dirname(destination), { recursive: true });
    copy(root, destination, []);
  } catch (cause) {
    throw new TareError('bad-input', `cannot be copied: ${describeFileFault(cause)}`, { path: source, cause });
  }
}
