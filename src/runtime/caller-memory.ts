import type { Caller, ToolId } from '../core/tools.ts';

const MOST_CALLERS = 1000;

/** What one process has learnt of one caller, to word its search answers. It holds no value of any result. */
export interface CallerMemory {
  /** The keys and types of each tool's last result. */
  shapes: Map<ToolId, string>;
  /** The servers whose instructions it has been given. */
  told: Set<string>;
}

export function callerMemories(): (caller: Caller) => CallerMemory {
  const memories = new Map<string, CallerMemory>();
  return ({ id }) => {
    const memory = memories.get(id) ?? { shapes: new Map(), told: new Set() };
    if (memories.size >= MOST_CALLERS) memories.clear();
    memories.set(id, memory);
    return memory;
  };
}
