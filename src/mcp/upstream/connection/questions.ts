import { messageOf } from '../../../core/errors.ts';
import { isObject } from '../../../core/json.ts';
import type { AskHost, Channel, RpcError } from '../../../core/source.ts';
import { errorMessage, RPC_ERROR, type RpcRequest, resultMessage } from '../../wire/messages.ts';
import { CAPABILITY_OF_QUESTION } from '../../wire/protocol.ts';
import type { Link } from '../link.ts';
import { within } from '../waiting.ts';
import type { Callers } from './callers.ts';
import type { Pending, Requests } from './requests.ts';

export const hasRoots = ({ ask, capabilities }: Channel): boolean => Boolean(ask && capabilities?.roots);

/** A host's refusal, as the error to pass on. */
export function refusalOf(error: unknown): RpcError {
  const code = isObject(error) && typeof error.code === 'number' ? error.code : RPC_ERROR.internal;
  return { code, message: isObject(error) && typeof error.message === 'string' ? error.message : messageOf(error) };
}

export interface QuestionEvents {
  /** One of these calls made the server turn to a person or a model, on a stream that calls share. */
  asked(suspects: readonly Pending[]): void;
  /** The server wants the roots; `given` is absent where nobody was there to give them. */
  askedForRoots(given: Promise<void> | undefined, duringCall: boolean): void;
  notice(text: string): void;
}

export interface Questions {
  answer(question: RpcRequest, cause: number | undefined): void;
  /** The server no longer waits for this answer. */
  withdraw(id: unknown): void;
  withdrawAll(): void;
}

const AMBIGUOUS = 'Several callers have calls under way, and this request does not say which one it belongs to';

/** Carries the requests of a server from before 2026-07-28 to the caller that they are meant for. */
export function bridgeQuestions(
  send: Link['send'],
  requests: Requests,
  callers: Callers,
  events: QuestionEvents,
): Questions {
  const open = new Map<string, AbortController>();

  async function relay({ id, method, params }: RpcRequest, ask: AskHost | undefined, suspects: readonly Pending[]) {
    const resumes = suspects.map(requests.hold);
    const wanted = new AbortController();
    open.get(String(id))?.abort();
    open.set(String(id), wanted);
    try {
      const asking = Promise.resolve(ask?.({ method, params }, wanted.signal));
      const result = await within(Number.POSITIVE_INFINITY, asking, wanted.signal);
      if (!wanted.signal.aborted) send(resultMessage(id, result ?? {}));
    } catch (error) {
      if (!wanted.signal.aborted) send(errorMessage(id, refusalOf(error)));
    }
    if (open.get(String(id)) === wanted) open.delete(String(id));
    for (const resume of resumes) resume();
  }

  function answer(request: RpcRequest, cause: number | undefined): void {
    const { id, method } = request;
    const refuse = (code: number, message: string) => send(errorMessage(id, { code, message }));
    if (method === 'ping') return void send(resultMessage(id, {}));
    if (!CAPABILITY_OF_QUESTION.has(method)) return void refuse(RPC_ERROR.methodNotFound, 'Method not found');
    const to = callers.addressee(cause, method === 'roots/list' ? hasRoots : ({ ask }) => ask !== undefined);
    const relayed = to.kind === 'known' ? relay(request, to.channel.ask, to.suspects) : undefined;
    if (method === 'roots/list') {
      if (!relayed) send(resultMessage(id, { roots: [] }));
      return void events.askedForRoots(relayed, requests.hasCallers());
    }
    if (to.kind === 'nobody') return void refuse(RPC_ERROR.methodNotFound, `The client does not support ${method}`);
    if (cause === undefined) events.asked(to.suspects);
    if (relayed) return;
    events.notice(`refused its ${method}, which may have been meant for any of several callers`);
    refuse(RPC_ERROR.internal, `${AMBIGUOUS}. Try again.`);
  }

  return {
    answer,
    withdraw: (id) => open.get(String(id))?.abort(),
    withdrawAll() {
      for (const wanted of open.values()) wanted.abort();
    },
  };
}
