import { constants } from 'node:os';
import { setImmediate } from 'node:timers/promises';
import type { Stopping } from '../../features/audit/listing.ts';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Runs work that starts servers. A signal aborts it, so that it can end them, and gives the shell's exit code. */
export async function interruptible(work: (stopping: Required<Stopping>) => Promise<number>): Promise<number> {
  const controller = new AbortController();
  let code: number | undefined;
  const stop = (name: (typeof SIGNALS)[number]) => {
    code = 128 + constants.signals[name];
    controller.abort();
  };
  let isListening = false;
  function listen(on: boolean): void {
    if (on !== isListening) for (const name of SIGNALS) process[on ? 'once' : 'off'](name, stop);
    isListening = on;
  }
  /** No listener runs during synchronous work. With none, a signal ends the process at once. */
  const listening =
    (on: boolean) =>
    async <Result>(run: () => Promise<Result>): Promise<Result> => {
      const was = isListening;
      const turn = async (to: boolean) => {
        await setImmediate();
        controller.signal.throwIfAborted();
        listen(to);
      };
      await turn(on);
      try {
        return await run();
      } finally {
        await turn(was);
      }
    };
  listen(true);
  try {
    const finished = await work({ signal: controller.signal, killable: listening(false), guarded: listening(true) });
    return code ?? finished;
  } catch (error) {
    if (code === undefined) throw error;
    return code;
  } finally {
    listen(false);
  }
}
