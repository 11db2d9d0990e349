import { existsSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { readTextFile } from './files.ts';
import { foldersUpward } from './locations.ts';

/** The root of the git checkout that holds a folder, and that of the main one, which is another for a linked worktree. */
export function checkoutsOf(folder: string): { root: string; main: string } | undefined {
  const root = foldersUpward(folder).find((each) => existsSync(join(each, '.git')));
  if (root === undefined) return undefined;
  const link = statSync(join(root, '.git')).isFile() ? readTextFile(join(root, '.git')).text : '';
  const [, gitFolder] = /^gitdir: (.+)[\\/]worktrees[\\/][^\\/]+$/m.exec(link) ?? [];
  return { root, main: gitFolder === undefined ? root : dirname(resolve(root, gitFolder)) };
}
