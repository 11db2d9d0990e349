import type { SearchKind } from '../catalog/search/finder.ts';
import type { Caller, ToolId } from '../core/tools.ts';

const MOST_CALLERS = 1000;

export interface RecentSearch {
  query: string;
  found: readonly ToolId[];
  kind: SearchKind;
  at: number;
}

/** What one process has learnt of one caller, to word its answers. It holds no value of any result. */
export interface CallerMemory {
  /** The keys and types of each tool's last result. */
  shapes: Map<ToolId, string>;
  /** The servers whose instructions it has been given. */
  told: Set<string>;
  /** Its last few searches that no call has followed yet. */
  searches: RecentSearch[];
}

/** Past the limit, the caller that has been quiet the longest is forgotten. */
export function callerMemories(): (caller: Caller) => CallerMemory {
  const memories = new Map<string, CallerMemory>();
  return ({ id }) => {
    const memory = memories.get(id) ?? { shapes: new Map(), told: new Set(), searches: [] };
    // A map keeps the order of insertion, so this puts the caller last.
    memories.delete(id);
    memories.set(id, memory);
    const [quietest = id] = memories.keys();
    if (memories.size > MOST_CALLERS) memories.delete(quietest);
    return memory;
  };
}
