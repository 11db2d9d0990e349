import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Store } from '../../store/store.ts';
import { dispatch } from './dispatch.ts';
import { type ServedGateway, SHUTDOWN } from './exchange.ts';
import { openHandOver } from './hand-over.ts';
import { holdCalls } from './held-calls.ts';
import { openMailbox } from './mailbox.ts';
import { createAsker } from './questions.ts';
import { stateSeal } from './request-state.ts';
import type { ServerContext } from './server-context.ts';

/** With a store, other processes that use it may serve the same hosts. */
export function openServerContext(gateway: ServedGateway, store?: Store): ServerContext {
  const mailbox = openMailbox(store);
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const serverContext: ServerContext = {
    gateway,
    mailbox,
    asker: createAsker(mailbox),
    states: stateSeal(store),
    held: holdCalls(),
    handOver: openHandOver(mailbox, (line, request) => dispatch(serverContext, line, request)),
    running: new Set(),
    closing,
  };
  return serverContext;
}

const LOOK_MS = 10;
const CANCEL_WITHIN_MS = 2000;

export interface DrainOptions {
  withinMs: number;
  /** Cuts the wait short. */
  signal?: AbortSignal;
  /** Whether a host can still bring an answer, through another replica. */
  answerable?: boolean;
}

/** Lets the requests under way end, and cancels those that have not in time. */
export async function drain(
  serverContext: ServerContext,
  { withinMs, signal, answerable = false }: DrainOptions,
): Promise<void> {
  const abandonQuestions = () => {
    serverContext.asker.abandon();
    serverContext.held.abandon();
  };
  const busy = () => serverContext.running.size + serverContext.held.waiting() + serverContext.handOver.serving() > 0;
  serverContext.closing.abort();
  for (const end = Date.now() + withinMs; busy() && Date.now() < end && !signal?.aborted; await sleep(LOOK_MS)) {
    if (!answerable) abandonQuestions();
  }
  abandonQuestions();
  for (const controller of serverContext.running) controller.abort(SHUTDOWN);
  for (const end = Date.now() + CANCEL_WITHIN_MS; busy() && Date.now() < end; ) await sleep(LOOK_MS);
}
