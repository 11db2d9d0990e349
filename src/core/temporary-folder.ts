// A folder for one piece of work. It may hold a sign-in or a key, so it goes however this process ends.
import { spawn } from 'node:child_process';
import { lstatSync, mkdtempSync, readdirSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DAY_MS } from './amounts.ts';
import { TareError } from './errors.ts';
import { describeFileFault } from './files.ts';
import { isRunning, pidNamespace } from './processes.ts';

// No handler runs when a process is killed outright, but its pipes close. What the process started is ended a second
// later, and may write until then, so the folder is removed twice.
const WATCHER = `
remove() { chmod -R u+w "$1"; rm -rf "$1"; }
read -r done && exit 0
remove "$1"; sleep 2; remove "$1"`;

const remove = (folder: string) => rmSync(folder, { recursive: true, force: true, maxRetries: 5 });

/** For when the watcher was killed too, and for Windows, which has none. */
function clearLeftOver(): void {
  for (const name of readdirSync(tmpdir())) {
    const [, namespace, pid] = /^tare-work-(\d+)-(\d+)-\w{6}$/.exec(name) ?? [];
    if (pid === undefined) continue;
    try {
      const folder = join(tmpdir(), name);
      const { uid, mtimeMs } = lstatSync(folder);
      const isLeft = namespace === pidNamespace() ? !isRunning(Number(pid)) : Date.now() - mtimeMs > DAY_MS;
      if (isLeft && uid === (process.getuid?.() ?? 0)) remove(folder);
    } catch {
      // Another process is removing it.
    }
  }
}

function newFolder(): string {
  try {
    clearLeftOver();
    return realpathSync(mkdtempSync(join(tmpdir(), `tare-work-${pidNamespace()}-${process.pid}-`)));
  } catch (cause) {
    const reason = `cannot hold temporary files: ${describeFileFault(cause)}. Set TMPDIR to a folder that can.`;
    throw new TareError('bad-input', reason, { path: tmpdir(), cause });
  }
}

/** Runs `work` with a new folder that only the user can enter. */
export async function withTemporaryFolder<Result>(work: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = newFolder();
  const watcher =
    process.platform === 'win32'
      ? undefined
      : spawn('/bin/sh', ['-c', WATCHER, 'tare-watcher', folder], {
          stdio: ['pipe', 'ignore', 'ignore'],
          env: { PATH: '/usr/bin:/bin' },
          cwd: '/',
          detached: true,
        });
  watcher?.on('error', () => {}).unref();
  watcher?.stdin.on('error', () => {});
  try {
    return await work(folder);
  } finally {
    try {
      remove(folder);
      watcher?.stdin.end('\n');
    } catch {
      // A build tool may have made its folders read-only, which the watcher gets past.
      watcher?.stdin.end();
    }
  }
}
