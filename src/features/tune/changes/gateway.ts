import type { Change } from '../change.ts';

export const GATEWAY_CHANGE: Change = {
  id: 'gateway',
  kind: 'safe',
  rule: 'defer-tools',
  message: "Put the servers behind tare's gateway",
  givesUp: 'one more turn to find a tool',
  scope: 'user',
  leastSaving: 1,
};
