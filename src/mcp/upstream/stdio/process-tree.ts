import { execFile } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { guardGroup, releaseGroup } from '../../../core/reaper.ts';
import { pause } from '../waiting.ts';

/** A server's process with all that it starts. */
export interface ProcessTree {
  /** Notes descendants that have left its process group, while they can still be traced to it. Linux only. */
  survey(): void;
  end(): Promise<void>;
}

const TERM_GRACE_MS = 1000;
const POLL_MS = 10;

function signalGroup(group: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-group, signal);
  } catch {
    return false;
  }
}

function childrenOf(pid: number): number[] {
  try {
    const lists = readdirSync(`/proc/${pid}/task`).map((task) =>
      readFileSync(`/proc/${pid}/task/${task}/children`, 'latin1'),
    );
    return lists.join(' ').split(' ').filter(Boolean).map(Number);
  } catch {
    return [];
  }
}

const descendantsOf = (pid: number): number[] => childrenOf(pid).flatMap((child) => [child, ...descendantsOf(child)]);

const windowsTree = (pid: number, running: () => boolean): ProcessTree => ({
  survey() {},
  async end() {
    if (!running()) return;
    await new Promise((done) => execFile('taskkill', ['/pid', String(pid), '/T', '/F'], { windowsHide: true }, done));
  },
});

/** `pid` must lead a process group of its own. `running` says whether that id is still the server's. */
export function processTree(pid: number, running: () => boolean): ProcessTree {
  if (process.platform === 'win32') return windowsTree(pid, running);
  const groups = new Set([pid]);
  guardGroup(pid);

  function forget(group: number): void {
    groups.delete(group);
    releaseGroup(group);
  }

  function signalAll(signal: NodeJS.Signals | 0): void {
    for (const group of groups) if (!signalGroup(group, signal)) forget(group);
  }

  function survey(): void {
    if (process.platform !== 'linux' || !running()) return;
    signalAll(0);
    for (const descendant of descendantsOf(pid)) {
      if (groups.has(descendant) || !signalGroup(descendant, 0)) continue;
      groups.add(descendant);
      guardGroup(descendant);
    }
  }

  async function end(): Promise<void> {
    signalAll('SIGTERM');
    for (let waited = 0; groups.size > 0 && waited < TERM_GRACE_MS; waited += POLL_MS) {
      await pause(POLL_MS);
      signalAll(0);
    }
    signalAll('SIGKILL');
    for (const group of groups) forget(group);
  }

  return { survey, end };
}
