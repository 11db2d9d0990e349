import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { checkoutsOf } from '../../core/checkouts.ts';
import { systemCode, TareError } from '../../core/errors.ts';
import { readTextFile } from '../../core/files.ts';
import { foldersUpward, homeFolder } from '../../core/locations.ts';
import type { Site } from '../setup.ts';

export const inHome = ({ env }: Site, ...path: string[]): string => join(homeFolder(env), ...path);

/** A path from a host's file: `~` is the home folder, and a relative one starts at `base`. */
export const resolveFrom = (site: Site, base: string, path: string): string =>
  resolve(
    base,
    path.replace(/^~(?=$|[\\/])/, () => inHome(site)),
  );

/** An administrator's folder. `TARE_SYSTEM_ROOT` moves them all, to audit an image or to leave them out. */
export function systemFolder({ env, platform }: Site, folders: Record<'linux' | 'darwin' | 'win32', string>): string {
  const folder = platform === 'darwin' || platform === 'win32' ? folders[platform] : folders.linux;
  return env.TARE_SYSTEM_ROOT ? join(env.TARE_SYSTEM_ROOT, ...folder.replace(/^C:/, '').split(/[\\/]/)) : folder;
}

/** The nearest folder upward that holds one of the markers. */
export const projectRoot = ({ dir }: Site, markers: readonly string[] = ['.git']): string | undefined =>
  foldersUpward(dir).find((folder) => markers.some((marker) => existsSync(join(folder, marker))));

/** The repository's root; for a linked worktree, that of the checkout which it belongs to. */
export const mainCheckout = ({ dir }: Site): string | undefined => checkoutsOf(dir)?.main;

/**
 * The folder of git's own data, which all worktrees and submodules of a repository share. Any file can name another
 * repository, so with `needsProof` a worktree counts only if that one names it in turn.
 */
export function repositoryOf(folder: string, home: string, needsProof = false): string | undefined {
  for (const root of foldersUpward(pathIdentity(folder))) {
    // A repository of dotfiles does not make one project of all that lies in the home folder.
    if (root === home) return undefined;
    const git = join(root, '.git');
    try {
      if (statSync(git).isDirectory()) return git;
      const named = resolve(root, /^gitdir: (.+)$/m.exec(readTextFile(git).text)?.[1] ?? '.git');
      const back = join(named, 'gitdir');
      const isNamedBack = () =>
        existsSync(back) && pathIdentity(resolve(named, readTextFile(back).text.trim())) === pathIdentity(git);
      const isWorktree = basename(dirname(named)) === 'worktrees' && (!needsProof || isNamedBack());
      if (isWorktree) return pathIdentity(dirname(dirname(named)));
      // A submodule lies within its repository, which is found further up.
      if (!/[\\/]modules[\\/]/.test(named)) return git;
    } catch (error) {
      if (!systemCode(error) && !(error instanceof TareError)) throw error;
    }
  }
  return undefined;
}

/** The folders from `top` down to the site's own; from the file system's root where there is no `top`. */
export function foldersDown({ dir }: Site, top?: string): string[] {
  const upward = foldersUpward(dir);
  return (top === undefined ? upward : upward.slice(0, upward.indexOf(top) + 1)).reverse();
}

/** The folders from the repository's root down to the site's own, which stands alone outside a repository. */
export const projectFolders = (site: Site, markers?: readonly string[]): string[] =>
  foldersDown(site, projectRoot(site, markers) ?? site.dir);

/** One spelling for all the names of a file: links are followed, and on Windows case and slashes do not count. */
export function pathIdentity(path: string, platform: string = process.platform): string {
  const real = existsSync(path) ? realpathSync.native(path) : path;
  return (platform === 'win32' ? real.replaceAll('\\', '/').toLowerCase() : real).replace(/(?<=.)\/$/, '');
}

export function isInside(folder: string, path: string): boolean {
  const way = relative(pathIdentity(folder), pathIdentity(path));
  return way.split(sep)[0] !== '..' && !isAbsolute(way);
}

export const withSlashes = (path: string): string => path.replaceAll(sep, '/');
