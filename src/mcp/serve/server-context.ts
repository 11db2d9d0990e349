import type { Cancellation } from '../../core/cancellation.ts';
import type { ServedGateway } from './exchange.ts';
import type { HandOver } from './hand-over.ts';
import type { HeldCalls } from './held-calls.ts';
import type { Mailbox } from './mailbox.ts';
import type { Asker } from './questions.ts';
import type { StateSeal } from './request-state.ts';

/** What all the hosts of one process share, whatever their transport. */
export interface ServerContext {
  gateway: ServedGateway;
  mailbox: Mailbox;
  asker: Asker;
  states: StateSeal;
  held: HeldCalls;
  handOver: HandOver;
  /** The requests under way. */
  running: Set<Cancellation>;
  /** Aborted when serving ends, which closes the streams that only listen. */
  closing: AbortController;
}
