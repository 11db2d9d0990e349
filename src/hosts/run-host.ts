import { once } from 'node:events';
import { delimiter, join, resolve } from 'node:path';
import spawn from 'cross-spawn';
import { messageOf, systemCode, TareError } from '../core/errors.ts';
import { type Env, foldersUpward } from '../core/locations.ts';
import { guardGroup, prepareReaper, releaseGroup } from '../core/reaper.ts';
import { withTemporaryFolder } from '../core/temporary-folder.ts';
import type { Host } from './host.ts';
import type { Site } from './setup.ts';

/** How long a host has to end by itself, once it has its answer or has been asked to stop. */
export const GRACE_MS = 5000;
const VERSION_TIMEOUT_MS = 20_000;
const KEPT_CHARACTERS = 2 ** 22;

export interface HostRun {
  cwd: string;
  env: Env;
  /** Stops the host. The run then resolves with what it has printed. */
  signal: AbortSignal;
}

export interface HostOutput {
  /** Null where a signal ended it. */
  code: number | null;
  stdout: string;
  stderr: string;
}

/** Runs a host's program with no input, until it ends, is stopped, or tare is killed. */
export async function runHost(command: string, args: readonly string[], { cwd, env, signal }: HostRun) {
  const grouped = process.platform !== 'win32';
  prepareReaper();
  const child = spawn(command, args, { cwd, env, stdio: ['ignore', 'pipe', 'pipe'], detached: grouped });
  if (grouped && child.pid) guardGroup(child.pid);
  const output: HostOutput = { code: null, stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name]?.setEncoding('utf8').on('data', (text: string) => {
      output[name] = (output[name] + text).slice(-KEPT_CHARACTERS);
    });
  }
  let timer: NodeJS.Timeout | undefined;
  const stop = () => {
    child.kill();
    timer = setTimeout(() => child.kill('SIGKILL'), GRACE_MS);
  };
  if (signal.aborted) stop();
  signal.addEventListener('abort', stop);
  // A process that it left behind may hold its output open.
  const closeOutput = () => [child.stdout, child.stderr].map((stream) => stream?.destroy());
  child.on('exit', () => setTimeout(closeOutput, 200).unref());
  try {
    await once(child, 'close');
    return { ...output, code: child.exitCode };
  } catch (cause) {
    const why = systemCode(cause) === 'ENOENT' ? 'it is not on PATH' : messageOf(cause);
    throw new TareError('server-failed', `\`${command}\` did not start: ${why}`, { cause });
  } finally {
    signal.removeEventListener('abort', stop);
    clearTimeout(timer);
    if (child.pid) releaseGroup(child.pid);
  }
}

/** Variables by which a system or a version manager finds and starts a program. */
const STARTS_PROGRAMS = /^(?:SystemRoot|ComSpec|PATHEXT|TMPDIR|TE?MP|LANG|(?:VOLTA|ASDF|MISE|NVM|FNM|BUN|NIX)_\w+)$/i;

/**
 * An environment with `home` for the home folder, and none of the user's settings or credentials. `npx` puts a project's
 * own programs on the PATH, and those run only with consent, so they are left out.
 */
export function bareEnvironment({ env, dir }: Site, home: string): Env {
  const ofProject = new Set(foldersUpward(dir).map((folder) => join(folder, 'node_modules', '.bin')));
  const path = Object.entries(env).find(([name]) => name.toUpperCase() === 'PATH')?.[1] ?? '';
  const folders = path.split(delimiter).filter((folder) => !ofProject.has(resolve(folder)));
  return {
    ...Object.fromEntries(Object.entries(env).filter(([name]) => STARTS_PROGRAMS.test(name))),
    // An empty PATH would stand for the system's default.
    PATH: folders.join(delimiter) || home,
    HOME: home,
    USERPROFILE: home,
    APPDATA: join(home, 'AppData', 'Roaming'),
    LOCALAPPDATA: join(home, 'AppData', 'Local'),
    NO_COLOR: '1',
  };
}

/** The version that a host on the PATH gives for `--version`. Undefined where there is none, or it gives none. */
export async function installedVersion(host: Host, site: Site, signal?: AbortSignal): Promise<string | undefined> {
  const probing = await host.loadProbing?.();
  if (!probing) return undefined;
  const stopping = AbortSignal.any([AbortSignal.timeout(VERSION_TIMEOUT_MS), ...(signal ? [signal] : [])]);
  const output = await withTemporaryFolder((folder) =>
    runHost(probing.command, ['--version'], { cwd: folder, env: bareEnvironment(site, folder), signal: stopping }),
  ).catch(() => undefined);
  signal?.throwIfAborted();
  return output?.code === 0 ? /\d+\.\d+\.\d+(?:-[\w.]+)?/.exec(output.stdout || output.stderr)?.[0] : undefined;
}
