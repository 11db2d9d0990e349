import { statSync } from 'node:fs';
import { systemCode } from './errors.ts';

/** Whether a process with this id exists. Another user's counts too. */
export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return systemCode(error) !== 'ESRCH';
  }
}

/** Where this process's ids hold. A sandbox or a container may share a folder, and cannot see the processes outside it. */
export const pidNamespace = (): string => String(statSync('/proc/self/ns/pid', { throwIfNoEntry: false })?.ino ?? 0);
