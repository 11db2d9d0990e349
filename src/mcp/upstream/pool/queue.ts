import type { Signal } from '../../../core/cancellation.ts';
import { within } from '../waiting.ts';

/** One request's claim on a server. */
export interface QueueSlot {
  /** Callers without an origin share the empty one. */
  origin: string;
  host: string | undefined;
  /** It may make the server ask a question, which could not be delivered if another origin had a call under way. */
  alone: boolean;
}

export interface Queue {
  /** Takes a place at once, if there is one and nobody waits. */
  enter(turn: QueueSlot): boolean;
  /** Waits for a place. False once the time is up or the signal aborts. */
  wait(turn: QueueSlot, timeoutMs: number, signal: Signal | undefined): Promise<boolean>;
  /** Lets others in, but for another origin's that must be alone, while a person thinks about this turn's question. */
  relax(turn: QueueSlot, afterMs: number): () => void;
  leave(turn: QueueSlot): void;
}

/** Limits the calls under way. Origins take turns, so one busy caller cannot starve the rest; each keeps its order. */
export function fairQueue(limit: () => number): Queue {
  const running = new Set<QueueSlot>();
  const loners = new Set<QueueSlot>();
  const relaxed = new Set<QueueSlot>();
  const lines = new Map<string, Map<QueueSlot, () => void>>();

  function fits(turn: QueueSlot): boolean {
    if (running.size >= limit()) return false;
    for (const other of turn.alone ? running : loners) {
      const sameOrigin = other.origin === turn.origin;
      const tolerated = relaxed.has(other) ? sameOrigin || !turn.alone : sameOrigin && other.host === turn.host;
      if (!tolerated) return false;
    }
    return true;
  }

  function start(turn: QueueSlot): void {
    running.add(turn);
    if (turn.alone) loners.add(turn);
  }

  function advance(): void {
    // An origin that is served goes to the back of the map, where this loop meets it again.
    for (const [origin, line] of lines) {
      const [turn, admit] = line.entries().next().value ?? [];
      if (turn && !fits(turn)) {
        // The rest wait behind it, or it might never be alone; but not for as long as a person takes.
        if (relaxed.size > 0) continue;
        return;
      }
      lines.delete(origin);
      if (!turn) continue;
      line.delete(turn);
      if (line.size > 0) lines.set(origin, line);
      start(turn);
      admit?.();
    }
  }

  return {
    enter(turn) {
      if (lines.size > 0 || !fits(turn)) return false;
      start(turn);
      return true;
    },
    async wait(turn, timeoutMs, signal) {
      const line = lines.get(turn.origin) ?? new Map<QueueSlot, () => void>();
      lines.set(turn.origin, line);
      const admitted = new Promise<void>((admit) => line.set(turn, admit));
      advance();
      await within(timeoutMs, admitted, signal);
      if (!line.delete(turn)) return true;
      advance();
      return false;
    },
    relax(turn, afterMs) {
      const timer = setTimeout(() => {
        if (running.has(turn)) relaxed.add(turn);
        advance();
      }, afterMs);
      return () => {
        clearTimeout(timer);
        relaxed.delete(turn);
      };
    },
    leave(turn) {
      running.delete(turn);
      if (turn.alone) loners.delete(turn);
      if (relaxed.size > 0) relaxed.delete(turn);
      if (lines.size > 0) advance();
    },
  };
}
