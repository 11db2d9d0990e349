import type { Channel } from '../../../core/source.ts';
import { pause, within } from '../waiting.ts';
import { hasRoots } from './questions.ts';

/** A server that has been told of new roots asks for them within this time, or does not care. */
const ASKS_WITHIN_MS = 500;
const ANSWER_WAIT_MS = 5000;
/** A server does not say when it has taken in its roots, and may look at the disk first. */
const TAKE_IN_MS = 75;

export interface Roots {
  asked(given: Promise<void> | undefined, duringCall: boolean): void;
  changed(): void;
  /** Resolves when the server has the roots of the only host. Undefined when there is nothing to wait for. */
  settled(channel: Channel): Promise<unknown> | undefined;
  /** The call that waits for the server to ask, for a host that can be asked only within a call. */
  waiting(): Channel | undefined;
}

/**
 * Started by a host, a server has its roots long before the first call. Here a call starts it, or it was started
 * before there was a host, so calls wait until it has caught up.
 */
export function trackRoots(announce: () => void, host: () => Channel | undefined): Roots {
  let wanted = false;
  let owed = false;
  let settling: Promise<unknown> | undefined;
  let waiting: Channel | undefined;
  let onAsked: ((taken: Promise<unknown>) => void) | undefined;

  function waitFor(work: Promise<unknown>): void {
    const mine = work.then(() => {
      if (settling === mine) settling = undefined;
    });
    settling = mine;
  }

  function asked(given: Promise<void> | undefined, duringCall: boolean): void {
    wanted = true;
    owed = !given;
    const taken = given ? within(ANSWER_WAIT_MS, given).then(() => pause(TAKE_IN_MS)) : Promise.resolve();
    if (onAsked) onAsked(taken);
    else if (host() && !duringCall) waitFor(taken);
  }

  async function offer(channel: Channel | undefined): Promise<void> {
    owed = false;
    waiting = channel;
    const question = new Promise<{ taken: Promise<unknown> }>((resolve) => {
      onAsked = (taken) => resolve({ taken });
    });
    announce();
    const { taken } = (await within(ASKS_WITHIN_MS, question)) ?? {};
    onAsked = undefined;
    waiting = undefined;
    await taken;
  }

  return {
    asked,
    waiting: () => waiting,
    changed: () => (wanted && !onAsked ? waitFor(offer(undefined)) : announce()),
    settled(channel) {
      const offerIfOwed = () => {
        if (owed && host() && hasRoots(channel)) waitFor(offer(channel));
        return settling;
      };
      return settling ? settling.then(offerIfOwed) : offerIfOwed();
    },
  };
}
