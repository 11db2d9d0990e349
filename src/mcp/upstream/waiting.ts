import { setMaxListeners } from 'node:events';
import type { Signal } from '../../core/cancellation.ts';
import { LONGEST_TIMER_MS } from '../../core/limits.ts';

/** Many requests may share one signal, which Node would take for a leak and warn of. */
export function onAbort(signal: Signal, listener: () => void): void {
  if (signal instanceof EventTarget) setMaxListeners(0, signal);
  signal.addEventListener('abort', listener);
}

/** The promise's value, or undefined once the time is up or the signal aborts. It leaves no timer behind. */
export function within<T>(ms: number, promise: Promise<T>, signal?: Signal): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const giveUp = () => finish(() => resolve(undefined));
    const timer = setTimeout(giveUp, Math.min(ms, LONGEST_TIMER_MS));
    function finish(settle: () => void): void {
      clearTimeout(timer);
      signal?.removeEventListener('abort', giveUp);
      settle();
    }
    promise.then(
      (value) => finish(() => resolve(value)),
      (error: unknown) => finish(() => reject(error)),
    );
    if (signal?.aborted) giveUp();
    else if (signal) onAbort(signal, giveUp);
  });
}

/** Waits for the time, or until the signal aborts. */
export const pause = (ms: number, signal?: Signal): Promise<undefined> =>
  within(ms, new Promise<undefined>(() => {}), signal);

const LONGEST_BACKOFF_MS = 30_000;

/** How long to wait after this many failures in a row. */
export const backoff = (failures: number): number =>
  failures <= 0 ? 0 : Math.min(250 * 2 ** (failures - 1), LONGEST_BACKOFF_MS);
