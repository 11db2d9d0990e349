import { mkdirSync, rmSync, statSync, utimes, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { systemCode } from '../../../core/errors.ts';
import { pause } from '../waiting.ts';

const HEARTBEAT_MS = 1000;
/** A lock that nobody has touched for this long belongs to a process that was killed. */
const ABANDONED_MS = 10_000;
const POLL_MS = 25;

function create(path: string): boolean {
  try {
    writeFileSync(path, '', { flag: 'wx', mode: 0o600 });
    return true;
  } catch (error) {
    if (systemCode(error) === 'EEXIST') return false;
    throw error;
  }
}

function removeIfAbandoned(lock: string): void {
  const touched = statSync(lock, { throwIfNoEntry: false })?.mtimeMs;
  if (touched === undefined || Date.now() - touched < ABANDONED_MS) return;
  // Of all who find it abandoned only one may remove it, or a second would remove the first's new lock.
  if (create(`${lock}.${touched}`)) rmSync(lock, { force: true });
}

/** Runs `work` while no other process does so for the same file. Makes the file's folder, for the user alone. */
export async function withFileLock<T>(file: string, work: () => Promise<T> | T): Promise<T> {
  const lock = `${file}.lock`;
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  while (!create(lock)) {
    removeIfAbandoned(lock);
    await pause(POLL_MS);
  }
  const heartbeat = setInterval(() => utimes(lock, new Date(), new Date(), () => {}), HEARTBEAT_MS);
  try {
    return await work();
  } finally {
    clearInterval(heartbeat);
    rmSync(lock, { force: true });
  }
}
