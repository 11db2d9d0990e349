import { constants } from 'node:os';
import { setImmediate } from 'node:timers/promises';
import type { Stopping } from '../../features/tune/plan.ts';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Runs work that starts servers. A signal aborts it, so that it can end them, and gives the shell's exit code. */
export async function interruptible(work: (stopping: Required<Stopping>) => Promise<number>): Promise<number> {
  const controller = new AbortController();
  let code: number | undefined;
  const stop = (name: (typeof SIGNALS)[number]) => {
    code = 128 + constants.signals[name];
    controller.abort();
  };
  const listen = () => {
    for (const name of SIGNALS) process.once(name, stop);
  };
  const stopListening = () => {
    for (const name of SIGNALS) process.off(name, stop);
  };
  /** No listener runs during synchronous work. With none, a signal ends the process at once. */
  async function killable<Result>(read: () => Promise<Result>): Promise<Result> {
    await setImmediate();
    controller.signal.throwIfAborted();
    stopListening();
    return read().finally(listen);
  }
  listen();
  try {
    const finished = await work({ signal: controller.signal, killable });
    return code ?? finished;
  } catch (error) {
    if (code === undefined) throw error;
    return code;
  } finally {
    stopListening();
  }
}
