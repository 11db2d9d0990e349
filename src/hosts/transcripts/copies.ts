// Hosts copy answers into resumed and forked conversations. This finds the copies, so that each answer counts once.
import type { OpenedThread, Turn } from './events.ts';
import { createSeen, emptyTable } from './seen.ts';

/** Who has had a fingerprint: the thread itself, or a fork that replayed it before that thread was seen. */
const OWN = 0;
const REPLAYED = 1;

/** What one host's threads have shown so far, as plain data. */
export const noCopiesSeen = () => ({ outputs: emptyTable(), fingerprints: emptyTable(), threads: new Set<string>() });
export type CopiesSeen = ReturnType<typeof noCopiesSeen>;

/**
 * Gives a function for each thread, in the order of replay, that sets `copy` on its turns. `reusedKeys` are ids that
 * some model gateway gave to several answers, which are then known by their time too.
 */
export function copyFinder(
  reusedKeys: ReadonlySet<string>,
  seen: CopiesSeen,
): (thread: OpenedThread) => (turn: Turn) => void {
  const outputs = createSeen(seen.outputs);
  const fingerprints = createSeen(seen.fingerprints);

  /** Claude Code blanks the usage of a message that it keeps across a compaction, and that copy may come first. */
  function markByKey(turn: Turn): void {
    const { input, cacheRead, cacheWrite, cacheWrite1h, output } = turn.tokens;
    const isBlank = input + cacheRead + cacheWrite + cacheWrite1h + output === 0;
    const key = reusedKeys.has(turn.key) ? `${turn.key} ${turn.at}` : turn.key;
    // Zero stands for a blank one; any other is its output and one.
    const before = outputs.raise(key, isBlank ? 0 : output + 1);
    if (before === 0 && !isBlank) turn.calls = [];
    else if (before !== undefined) turn.copy ??= { moreOutput: isBlank ? 0 : Math.max(0, output + 1 - before) };
  }

  return ({ id = '', forkOf = '' }) => {
    const isOrphan = !seen.threads.has(forkOf);
    if (id) seen.threads.add(id);

    function isCopy({ fingerprint, inherited }: Turn): boolean {
      const [own, parents] = [`${id} ${fingerprint}`, `${forkOf} ${fingerprint}`];
      const isKnown = inherited !== undefined && fingerprints.get(parents) !== undefined;
      const wasReplayed = fingerprints.raise(own, OWN) === REPLAYED;
      // The first fork that replays a lost parent counts its turns, and the others know them.
      if (!isKnown && isOrphan && inherited === 'surely') fingerprints.raise(parents, REPLAYED);
      return isKnown || wasReplayed;
    }

    return (turn) => {
      if (turn.fingerprint !== undefined && isCopy(turn)) turn.copy = { moreOutput: 0 };
      markByKey(turn);
    };
  };
}
