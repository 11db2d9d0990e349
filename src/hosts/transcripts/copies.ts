// Hosts copy answers into resumed and forked conversations. This finds the copies, so that each answer counts once.
import type { OpenedThread, Turn } from './events.ts';
import type { Seen } from './seen.ts';

/** Who has had a fingerprint: the thread itself, or a fork that replayed it before that thread was seen. */
const OWN = 0;
const REPLAYED = 1;

/**
 * Gives a function for each thread, in the order of replay, that sets `copy` on its turns. `reusedKeys` are ids that
 * some model gateway gave to several answers, which are then known by their time too.
 */
export function copyFinder(
  host: string,
  reusedKeys: ReadonlySet<string>,
  seen: Seen,
): (thread: OpenedThread) => (turn: Turn) => void {
  /** Claude Code blanks the usage of a message that it keeps across a compaction, and that copy may come first. */
  function markByKey(turn: Turn): void {
    const { input, cacheRead, cacheWrite, cacheWrite1h, output } = turn.tokens;
    const isBlank = input + cacheRead + cacheWrite + cacheWrite1h + output === 0;
    const key = reusedKeys.has(turn.key) ? `${turn.key} ${turn.at}` : turn.key;
    // Zero stands for a blank one; any other is its output and one.
    const before = seen.raise(`${host} ${key}`, isBlank ? 0 : output + 1);
    if (before === 0 && !isBlank) turn.calls = [];
    else if (before !== undefined) turn.copy ??= { moreOutput: isBlank ? 0 : Math.max(0, output + 1 - before) };
  }

  return ({ id = '', forkOf = '' }) => {
    const isOrphan = forkOf === '' || seen.get(`thread ${host} ${forkOf}`) === undefined;
    if (id) seen.raise(`thread ${host} ${id}`, OWN);

    function isCopy({ fingerprint, inherited }: Turn): boolean {
      const own = `fingerprint ${host} ${id} ${fingerprint}`;
      const parents = `fingerprint ${host} ${forkOf} ${fingerprint}`;
      const isKnown = inherited !== undefined && seen.get(parents) !== undefined;
      const wasReplayed = seen.raise(own, OWN) === REPLAYED;
      // The first fork that replays a lost parent counts its turns, and the others know them.
      if (!isKnown && isOrphan && inherited === 'surely') seen.raise(parents, REPLAYED);
      return isKnown || wasReplayed;
    }

    return (turn) => {
      if (turn.fingerprint !== undefined && isCopy(turn)) turn.copy = { moreOutput: 0 };
      markByKey(turn);
    };
  };
}
