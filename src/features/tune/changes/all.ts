import type { Change, TuneFacts } from '../change.ts';
import { freshStartChanges } from './fresh-start.ts';
import { historyChanges, readBudgetChange } from './history.ts';
import { leverChanges } from './levers.ts';
import { memoryChanges } from './memory.ts';
import { statusLineChange } from './status-line.ts';
import { toolSearchChange } from './tool-search.ts';
import { unusedChanges } from './unused.ts';

/** In the order in which they are priced: the host's own switches, then the gateway for what they leave. */
export const changesFor = (facts: TuneFacts, ofGateway: readonly Change[]): Change[] => [
  ...toolSearchChange(facts),
  ...unusedChanges(facts),
  ...ofGateway,
  ...memoryChanges(facts),
  ...freshStartChanges(facts),
  ...historyChanges(facts),
  ...readBudgetChange(facts),
  ...statusLineChange(facts),
  ...leverChanges(facts),
];
