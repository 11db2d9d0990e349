import { asObject, isObject, type JsonObject } from '../../../core/json.ts';
import { maskKnownIn, maskText } from '../../../core/secrets.ts';
import { isInputRequired } from '../../../core/source.ts';
import type { RequestId, RpcMessage, RpcNotification } from '../../wire/messages.ts';
import { type Era, forwardedMeta, META, reachesLevel } from '../../wire/protocol.ts';
import { type LinkEvents, lost, type RpcAnswer } from '../link.ts';
import type { Callers } from './callers.ts';
import type { Questions } from './questions.ts';
import type { Requests } from './requests.ts';

export interface Recipients {
  requests: Requests;
  callers: Callers;
  questions: Questions;
  secrets(): readonly string[];
  /** Undefined during the handshake. */
  era(): Era | undefined;
  /** A notification that belongs to no call. */
  notified(notification: RpcNotification): void;
  notice(text: string): void;
}

/** A result in one form whatever the server's era. */
function answerOf(result: JsonObject): RpcAnswer {
  if (result._meta !== undefined) result._meta = forwardedMeta(result._meta);
  if (result.resultType === undefined) return { kind: 'answered', result };
  if (isInputRequired(result)) return { kind: 'input-required', result };
  const { resultType, ...rest } = result;
  return { kind: 'answered', result: resultType === 'complete' ? rest : result };
}

/** Takes each message of a server to the request, the caller or the list that it concerns. */
export function routeInbound(to: Recipients): LinkEvents['message'] {
  const { requests, callers, questions } = to;
  const optionsOf = (id: unknown) => requests.pending.get(Number(id))?.options;

  function answered(written: RequestId, answer: RpcAnswer): void {
    // Some servers turn every id into a string.
    const id = typeof written === 'string' ? Number(written) : written;
    callers.answered(id);
    requests.settle(id, answer);
  }

  /** An error may quote the key that failed. Any other result is data, which its caller needs whole. */
  const withoutSecrets = (result: JsonObject) =>
    result.isError ? asObject(maskKnownIn(result, to.secrets())) : result;

  function rejected(message: Extract<RpcMessage, { kind: 'error' }>, cause: number | undefined): void {
    const error = { ...message.error, message: maskText(message.error.message, to.secrets()) };
    if (error.data !== undefined) error.data = maskKnownIn(error.data, to.secrets());
    // An error without an id is about the only request under way. A subscription is always under way.
    const open = [...requests.pending.values()].filter(({ options }) => !options.acknowledged);
    const id = message.id ?? cause ?? (open.length === 1 || !to.era() ? open[0]?.id : undefined);
    if (id === undefined) to.notice(`reported an error: ${error.message}`);
    else answered(id, { kind: 'rejected', error });
  }

  function logged(params: JsonObject, cause: number | undefined): void {
    const found = callers.addressee(cause, ({ log }) => log !== undefined);
    if (found.kind === 'known' && reachesLevel(params.level, found.channel.logLevel))
      found.channel.log?.(asObject(maskKnownIn(params, to.secrets())));
  }

  function cancelled({ requestId }: JsonObject): void {
    if (to.era() === 'legacy') questions.withdraw(requestId);
    else if (optionsOf(requestId)?.acknowledged) requests.settle(Number(requestId), lost('it ended the subscription'));
  }

  function notified(notification: RpcNotification, cause: number | undefined): void {
    const { method, params } = notification;
    if (method === 'notifications/progress') {
      const { progressToken, ...progress } = params;
      requests.renew(Number(progressToken));
      optionsOf(progressToken)?.channel?.progress?.(progress);
    } else if (method === 'notifications/subscriptions/acknowledged') {
      const id = cause ?? (isObject(params._meta) ? params._meta[META.subscriptionId] : undefined);
      optionsOf(id)?.acknowledged?.(params);
    } else if (method === 'notifications/message') logged(params, cause);
    else if (method === 'notifications/cancelled') cancelled(params);
    else to.notified({ ...notification, params: { ...params, _meta: forwardedMeta(params._meta) } });
  }

  return (message, cause) => {
    if (message.kind === 'result') answered(message.id, answerOf(withoutSecrets(message.result)));
    else if (message.kind === 'error') rejected(message, cause);
    else if (message.kind === 'request') questions.answer(message, cause);
    else if (message.kind === 'notification') notified(message, cause);
  };
}
