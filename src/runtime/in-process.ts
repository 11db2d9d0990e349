import { formatDuration } from '../core/amounts.ts';
import type { Call } from '../core/calls.ts';
import type { Signal } from '../core/cancellation.ts';
import { messageOf } from '../core/errors.ts';
import { LONGEST_TIMER_MS } from '../core/limits.ts';
import type { Delivery } from '../core/source.ts';
import { errorResult, type InProcessTool } from '../core/tools.ts';

/** The calls of a program's own tools that one gateway has under way. */
export interface InProcessCalls {
  /** Never rejects. A call that is cancelled or out of time is lost, as a server's is: its tool may still finish. */
  send(
    tool: InProcessTool,
    call: Pick<Call, 'args' | 'caller' | 'run'>,
    limits: { signal?: Signal; timeoutMs?: number },
  ): Promise<Delivery>;
  /** Stops waiting for them all, and sends no more. */
  close(): void;
}

export function openInProcessCalls(): InProcessCalls {
  const underWay = new Set<(reason: string) => void>();
  let isClosed = false;
  return {
    async send(tool, { args, caller, run }, { signal, timeoutMs }) {
      if (isClosed) return { kind: 'not-sent', reason: 'tare was closed' };
      if (signal?.aborted) return { kind: 'not-sent', reason: 'it was cancelled' };
      return new Promise((resolve) => {
        const controller = new AbortController();
        const cancel = () => giveUp('it was cancelled');
        const timer =
          timeoutMs &&
          setTimeout(giveUp, Math.min(timeoutMs, LONGEST_TIMER_MS), `it timed out after ${formatDuration(timeoutMs)}`);
        function finish(delivery: Delivery): void {
          clearTimeout(timer);
          signal?.removeEventListener('abort', cancel);
          underWay.delete(giveUp);
          resolve(delivery);
        }
        function giveUp(reason: string): void {
          finish({ kind: 'lost', reason });
          controller.abort(signal?.reason ?? new Error(reason));
        }
        underWay.add(giveUp);
        signal?.addEventListener('abort', cancel);
        void tool
          .run(args, { caller, run, signal: controller.signal })
          .catch((error) => errorResult(messageOf(error)))
          .then((result) => finish({ kind: 'answered', result }));
      });
    },
    close() {
      isClosed = true;
      for (const giveUp of underWay) giveUp('tare was closed');
    },
  };
}
