import { setFlagsFromString } from 'node:v8';

/** Node 20 optimises code so soon that a later report ends before it pays. Newer ones have no such flag. */
function optimiseAfter(budget: number): void {
  if (process.versions.node.startsWith('20.')) setFlagsFromString(`--interrupt-budget=${budget}`);
}

/** With no ledger yet, all transcripts are read, which takes long enough for earlier optimising to pay. */
export const setEngineForFirstReading = (): void => optimiseAfter(180_000);

/** Sets V8 for reading and replaying a history, in which much code runs for a short time. */
export function setEngineForReplay(): void {
  // Once a flag has changed, V8 refuses the compiled form of Node's own modules, and a report needs these.
  for (const name of ['crypto', 'zlib', 'child_process', 'module']) process.getBuiltinModule(name);
  // Inlining takes the compiler longer than it saves: a third of a report's processor time.
  setFlagsFromString('--no-turbo-inlining');
  optimiseAfter(500_000);
  // A thread's events outlive a collection or two, for which V8 would make all later ones in the old heap.
  setFlagsFromString('--no-allocation-site-pretenuring');
  // So little survives each collection that waking other threads for it costs more than they do.
  setFlagsFromString('--no-parallel-scavenge');
  // A later report ends before the heap is full, so a collection that is begun ahead of time is wasted.
  setFlagsFromString('--incremental-marking-hard-trigger=100');
  // A replay leaves only garbage, and the heap would otherwise grow to four times what it holds.
  setFlagsFromString('--heap-growing-percent=30');
  // All is written by then, and the heap need not be taken apart.
  process.once('beforeExit', () => process.exit());
}
