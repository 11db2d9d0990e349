import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { sha256 } from './crypto.ts';

export type Env = Readonly<Record<string, string | undefined>>;

export const homeFolder = (env: Env): string =>
  (process.platform === 'win32' ? env.USERPROFILE : undefined) || env.HOME || homedir();

/** An absolute path, where a leading `~` is the home folder and any other start is relative to `folder`. */
export const resolveWithHome = (folder: string, path: string, env: Env): string =>
  resolve(
    folder,
    path.replace(/^~(?=$|[\\/])/, () => homeFolder(env)),
  );

/** The platform's folder for programs' settings. */
export function platformConfigFolder(env: Env, platform: string = process.platform): string {
  if (platform === 'win32') return env.APPDATA || join(homeFolder(env), 'AppData', 'Roaming');
  if (platform === 'darwin') return join(homeFolder(env), 'Library', 'Application Support');
  return env.XDG_CONFIG_HOME || join(homeFolder(env), '.config');
}

/** The root of all that tare stores. */
export function tareHome(env: Env): string {
  if (env.TARE_HOME) return resolve(env.TARE_HOME);
  if (process.platform === 'win32') return join(env.LOCALAPPDATA || join(homeFolder(env), 'AppData', 'Local'), 'tare');
  if (process.platform === 'darwin') return join(platformConfigFolder(env), 'tare', 'state');
  return join(env.XDG_STATE_HOME || join(homeFolder(env), '.local', 'state'), 'tare');
}

/** The state and caches of one config file, given by its real path. */
export const stateFolder = (configPath: string, env: Env): string =>
  join(tareHome(env), 'configs', sha256(configPath).slice(0, 16));

/** A folder and each one above it, nearest first. */
export function foldersUpward(start: string): string[] {
  const folder = resolve(start);
  return dirname(folder) === folder ? [folder] : [folder, ...foldersUpward(dirname(folder))];
}

/** A file of this install, by its path from the package's root. */
export function packageFile(...path: string[]): string {
  const here = dirname(fileURLToPath(import.meta.url));
  return join(foldersUpward(here).find((folder) => existsSync(join(folder, 'package.json'))) ?? here, ...path);
}

export const builtFile = (name: string): string => packageFile('dist', name);

/** The built form of `NAME.entry.ts`, to start as a worker or a child process; `tare` is the command itself. */
export const builtEntry = (name: string): string => builtFile(`${name}.js`);

export const tareVersion = (): string => JSON.parse(readFileSync(packageFile('package.json'), 'utf8')).version;
