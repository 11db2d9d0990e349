import { systemCode } from './errors.ts';

/** Whether a process with this id exists. Another user's counts too. */
export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return systemCode(error) !== 'ESRCH';
  }
}
