import { randomInt, randomUUID } from 'node:crypto';
import type { Signal } from '../../core/cancellation.ts';
import { isObject, type JsonObject } from '../../core/json.ts';
import type { InputRequest } from '../../core/source.ts';
import { notificationMessage, type RequestId, RPC_ERROR, type RpcMessage, requestMessage } from '../wire/messages.ts';
import { CAPABILITY_OF_QUESTION } from '../wire/protocol.ts';
import type { Peer, Send } from './exchange.ts';
import type { Mailbox } from './mailbox.ts';

/** How long a host has to answer. The call that asked holds a place at its server meanwhile. */
export const ANSWER_WITHIN_MS = 5 * 60_000;

/** What `Channel.ask` rejects with. The server gets it as a protocol error. */
export const unanswered = (message: string, code: number = RPC_ERROR.internal): Error =>
  Object.assign(new Error(message), { code });

/** The client capabilities that a question needs and the host has not declared. */
export function lacking({ method, params = {} }: InputRequest, declared: JsonObject): JsonObject | undefined {
  const name = CAPABILITY_OF_QUESTION.get(method) ?? method;
  const offered = declared[name];
  if (!isObject(offered)) return { [name]: {} };
  if (name === 'sampling' && params.tools && !offered.tools) return { sampling: { tools: {} } };
  if (name !== 'elicitation') return undefined;
  // A bare `elicitation: {}` means forms.
  const [mode, has] = params.mode === 'url' ? ['url', offered.url] : ['form', offered.form || !offered.url];
  return has ? undefined : { elicitation: { [mode]: {} } };
}

export const notOffered = (capabilities: JsonObject): Error =>
  unanswered(`The host does not offer ${JSON.stringify(capabilities)}.`, RPC_ERROR.methodNotFound);

const answerAddress = (peer: Peer, id: RequestId) => `answer ${peer.id} ${id}`;

type Signals = readonly (Signal | undefined)[];

export interface Asker {
  /** Puts a question to a host that has a session, as a request of our own. Any of the signals takes it back. */
  ask(peer: Peer, question: InputRequest, send: Send, signals: Signals): Promise<JsonObject>;
  /** Takes the host's response to one. It can settle only a question that was put to this very peer. */
  take(peer: Peer, response: RpcMessage): Promise<void>;
  /** Fails the open questions of one peer, or of all. */
  abandon(peerId?: string): void;
}

export function createAsker(mailbox: Mailbox): Asker {
  const open = new Map<(reason: string) => void, string>();

  function ask(peer: Peer, question: InputRequest, send: Send, signals: Signals): Promise<JsonObject> {
    const missing = lacking(question, peer.session.capabilities);
    if (missing) return Promise.reject(notOffered(missing));
    const { method, params } = question;
    // Random, since other replicas put questions to the same session.
    const id = randomInt(2 ** 31);
    return new Promise((resolve, reject) => {
      const finish = () => {
        stopListening();
        clearTimeout(timer);
        open.delete(withdraw);
        for (const signal of signals) signal?.removeEventListener('abort', onAbort);
      };
      const withdraw = (reason: string) => {
        finish();
        send(notificationMessage('notifications/cancelled', { requestId: id, reason }));
        reject(unanswered(reason));
      };
      const settle = ({ result, code, message }: JsonObject) => {
        finish();
        if (isObject(result)) resolve(result);
        else reject(unanswered(String(message), Number(code)));
      };
      const onAbort = () => withdraw('The answer is no longer needed.');
      const stopListening = mailbox.listen(answerAddress(peer, id), settle, true);
      const timer = setTimeout(withdraw, ANSWER_WITHIN_MS, 'The host did not answer in time.').unref();
      open.set(withdraw, peer.id);
      for (const signal of signals) signal?.addEventListener('abort', onAbort);
      // 2025-11-25 requires an id of each URL elicitation; 2026-07-28 has none.
      const asked = params?.mode === 'url' ? { elicitationId: randomUUID(), ...params } : params;
      const isMoot = signals.some((signal) => signal?.aborted);
      if (isMoot || !send(requestMessage(id, method, asked))) withdraw('The host can no longer be asked.');
    });
  }

  async function take(peer: Peer, response: RpcMessage): Promise<void> {
    if (response.kind === 'request' || response.kind === 'notification' || response.id === undefined) return;
    const broken = { code: RPC_ERROR.internal, message: "The host's answer was malformed." };
    const error = response.kind === 'error' ? response.error : broken;
    const letter = response.kind === 'result' ? { result: response.result } : { ...error };
    await mailbox.post(answerAddress(peer, response.id), letter);
  }

  function abandon(peerId?: string): void {
    for (const [withdraw, id] of open) if (peerId === undefined || peerId === id) withdraw('The host has gone.');
  }

  return { ask, take, abandon };
}
