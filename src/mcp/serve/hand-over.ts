import { randomUUID } from 'node:crypto';
import { messageOf } from '../../core/errors.ts';
import { asObject, isObject, type Json, type JsonObject } from '../../core/json.ts';
import type { Caller } from '../../core/tools.ts';
import { RPC_ERROR, type RpcMessage, readMessage, requestMessage } from '../wire/messages.ts';
import { type ClientLink, type Exchange, failure, type MethodResult, statelessPeer } from './exchange.ts';
import type { Mailbox } from './mailbox.ts';
import { ANSWER_WITHIN_MS } from './questions.ts';

const HEARTBEAT_MS = 1000;
/** A replica that has not taken a retry after this long is taken to have gone. */
const TAKE_WITHIN_MS = 4000;
/** The same, for one that has taken it and then says nothing. */
const SILENCE_MS = 15_000;

/** Carries a host's retry to the replica that asked for it, and all that it sends back. */
export interface HandOver {
  /** Makes this replica look out for retries for a while, and gives its id. */
  expectRetry(): string;
  /** Undefined where the retry is to be served here: this is that replica, or that one certainly did not take it. */
  forward(replica: string, exchange: Exchange): Promise<MethodResult | undefined>;
  /** How many retries it is serving for other replicas. */
  serving(): number;
}

const callerJson = ({ id, role, scopes }: Caller): Json => ({
  id,
  role,
  scopes: scopes === 'all' ? scopes : [...scopes],
});

function callerIn(json: Json | undefined): Caller {
  const { id, role, scopes } = asObject(json);
  return {
    id: String(id),
    role: typeof role === 'string' ? role : undefined,
    scopes: scopes === 'all' ? scopes : new Set([scopes ?? []].flat().map(String)),
  };
}

const outcomeUnknown = (cause: string): MethodResult =>
  failure(RPC_ERROR.internal, `${cause}. The call may have had an effect: check before you repeat it.`);

function forward(mailbox: Mailbox, replica: string, exchange: Exchange): Promise<MethodResult | undefined> {
  const { id, method, params, peer, controller, send } = exchange;
  const replyTo = randomUUID();
  return new Promise((resolve) => {
    const finish = (answer: MethodResult | undefined) => {
      stopListening();
      for (const timer of [untaken, silence]) clearTimeout(timer);
      resolve(answer);
    };
    const fail = (error: unknown) => finish(outcomeUnknown(messageOf(error)));
    const receive = ({ message }: JsonObject) => {
      silence.refresh();
      const read = readMessage(message);
      if (read.kind === 'result') finish({ result: read.result });
      else if (read.kind === 'error') finish({ error: read.error });
      else if (isObject(message)) send(message);
    };
    const recall = async () => (await (await posted).recall()) && finish(undefined);
    const hangUp = () => mailbox.post(`hang-up ${replyTo}`, {}).then(() => fail('It was cancelled'));

    const stopListening = mailbox.listen(`reply ${replyTo}`, receive, true);
    const untaken = setTimeout(() => recall().catch(fail), TAKE_WITHIN_MS);
    const silence = setTimeout(fail, SILENCE_MS, 'The replica that holds this call no longer answers');
    const letter = { replyTo, caller: callerJson(peer.caller), request: requestMessage(id, method, params) };
    const posted = mailbox.post(`retry ${replica}`, letter);
    posted.catch(fail);
    controller.signal.addEventListener('abort', () => hangUp().catch(fail));
  });
}

type Dispatch = (line: ClientLink, request: RpcMessage) => Promise<JsonObject | undefined>;

export function openHandOver(mailbox: Mailbox, dispatch: Dispatch): HandOver {
  const own = randomUUID();
  let lookOut: NodeJS.Timeout | undefined;
  let serving = 0;

  async function serve({ replyTo, caller, request }: JsonObject): Promise<void> {
    let posted: Promise<unknown> = Promise.resolve();
    // A letter that is lost shows at the other end as silence.
    const send = (message?: JsonObject) => {
      posted = posted.then(() => mailbox.post(`reply ${replyTo}`, { message })).catch(() => {});
      return true;
    };
    const onHangUp = (listener: () => void) => mailbox.listen(`hang-up ${replyTo}`, listener);
    const from = callerIn(caller);
    const heartbeat = setInterval(send, HEARTBEAT_MS).unref();
    serving++;
    const response = await dispatch({ peer: statelessPeer(() => from), send, onHangUp }, readMessage(request));
    clearInterval(heartbeat);
    if (response) send(response);
    await posted;
    serving--;
  }

  function expectRetry(): string {
    if (lookOut) lookOut.refresh();
    else {
      const stopListening = mailbox.listen(`retry ${own}`, serve, true);
      const stop = () => {
        stopListening();
        lookOut = undefined;
      };
      lookOut = setTimeout(stop, ANSWER_WITHIN_MS).unref();
    }
    return own;
  }

  return {
    expectRetry,
    forward: async (replica, exchange) => (replica === own ? undefined : forward(mailbox, replica, exchange)),
    serving: () => serving,
  };
}
