import type { Gateway } from '../../../runtime/contract.ts';
import type { Rejection } from './responder.ts';

/** Counts one request of a caller. Rejects when a shared store is down, since a count of its own would be too low. */
export type RateLimit = (caller: string) => Promise<Rejection | undefined>;

/** Periods follow the clock, so that every replica counts in the same one. */
export function rateLimitOf(gateway: Gateway): RateLimit {
  const local = { endsAt: 0, counts: new Map<string, number>() };

  function countHere(caller: string, endsAt: number): number {
    if (local.endsAt !== endsAt) local.counts.clear();
    local.endsAt = endsAt;
    const count = (local.counts.get(caller) ?? 0) + 1;
    local.counts.set(caller, count);
    return count;
  }

  return async (caller) => {
    const { config, store } = gateway;
    if (!config.rateLimit) return undefined;
    const { calls, per } = config.rateLimit;
    const now = Date.now();
    const endsAt = (Math.floor(now / per) + 1) * per;
    const count = store.shared ? await store.increment(`rate ${endsAt} ${caller}`, endsAt) : countHere(caller, endsAt);
    if (count <= calls) return undefined;
    const seconds = Math.ceil((endsAt - now) / 1000);
    const message = `A caller may send ${calls} requests in ${per / 1000} s. Try again in ${seconds} s.`;
    return { status: 429, message, headers: { 'retry-after': String(seconds) } };
  };
}
