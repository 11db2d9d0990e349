// What `--shared` changes: a project's files then hold no path of this machine.
import { spawnSync } from 'node:child_process';
import { basename, dirname, sep } from 'node:path';
import type { JsonObject } from '../../core/json.ts';
import { foldersUpward, homeFolder } from '../../core/locations.ts';
import { isInside } from '../../hosts/reading/places.ts';
import type { Site } from '../../hosts/setup.ts';

/** The folder of the project that a host's file belongs to, which may lie above the one that init runs in. */
export const projectFolderOf = ({ dir }: Site, path: string): string =>
  foldersUpward(dir).find((folder) => isInside(folder, path)) ?? dir;

/** Whether git tracks a file. A repository's own settings may name a program to watch it, which must not run. */
export const isTracked = (path: string, { env }: Site): boolean =>
  spawnSync('git', ['-c', 'core.fsmonitor=false', 'ls-files', '--error-unmatch', '--', basename(path)], {
    cwd: dirname(path),
    env,
    stdio: 'ignore',
  }).status === 0;

/** A server's entry for a tare.yaml in `folder`, with the paths of the project, the home folder and Node made portable. */
export function withPortablePaths(entry: JsonObject, folder: string, { env }: Site): JsonObject {
  const spelled = (path: string) => JSON.stringify(path).slice(1, -1);
  let text = JSON.stringify(entry).replaceAll(`"${spelled(process.execPath)}"`, '"node"');
  // Only a server that starts beside the config can name the project as `.`.
  const places = entry.cwd === undefined ? [[folder, '.']] : [];
  for (const [path = '', name = ''] of [...places, [homeFolder(env), '${HOME}']]) {
    text = text.replaceAll(spelled(path + sep), () => `${name}/`).replaceAll(`${spelled(path)}"`, () => `${name}"`);
  }
  return JSON.parse(text);
}
