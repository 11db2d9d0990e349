import { Cancellation } from '../../core/cancellation.ts';
import { messageOf } from '../../core/errors.ts';
import { asObject, isObject, type Json, type JsonObject } from '../../core/json.ts';
import { errorMessage, RPC_ERROR, type RpcMessage, type RpcRequest, readMessage } from '../wire/messages.ts';
import { LOG_LEVELS, META, MODERN_VERSION, SUPPORTED_VERSIONS } from '../wire/protocol.ts';
import {
  badParams,
  type ClientLink,
  clientName,
  failure,
  type MethodResult,
  type NegotiatedTerms,
  type Peer,
  responseTo,
  SHUTDOWN,
} from './exchange.ts';
import { badLogLevel, methodOf, modernAnswer } from './methods.ts';
import type { ServerContext } from './server-context.ts';

export const versionInMeta = ({ params: { _meta } }: RpcRequest): Json | undefined =>
  isObject(_meta) ? _meta[META.protocolVersion] : undefined;

export const unsupportedVersion = (requested: string): MethodResult =>
  failure(RPC_ERROR.unsupportedVersion, `Unsupported protocol version: ${requested}`, {
    supported: [...SUPPORTED_VERSIONS],
    requested,
  });

/** What a request of 2026-07-28 says of its host, or why it is malformed. */
export function termsInMeta({ params: { _meta } }: RpcRequest): NegotiatedTerms | MethodResult {
  const meta = asObject(_meta);
  const { [META.protocolVersion]: version, [META.clientCapabilities]: capabilities, [META.logLevel]: level } = meta;
  if (typeof version !== 'string') return badParams(`\`_meta\` needs ${META.protocolVersion}.`);
  if (version !== MODERN_VERSION) return unsupportedVersion(version);
  if (!isObject(capabilities)) return badParams(`\`_meta\` needs ${META.clientCapabilities}.`);
  const logLevel = LOG_LEVELS.find((known) => known === level);
  return level === logLevel
    ? { version, capabilities, logLevel, client: clientName(meta[META.clientInfo]) }
    : badLogLevel();
}

const cancelAddress = (peer: Peer, id: Json | undefined) => `cancel ${peer.id} ${typeof id} ${id}`;

async function answerRequest(
  serverContext: ServerContext,
  line: ClientLink,
  request: RpcRequest,
): Promise<JsonObject | undefined> {
  const { peer, send } = line;
  const { id, method, params } = request;
  const modern = versionInMeta(request) !== undefined || method === 'server/discover';
  const terms = modern ? termsInMeta(request) : peer.session;
  if (!('version' in terms)) return responseTo(id, terms);

  const controller = new Cancellation();
  const cancel = () => controller.abort();
  const stopListening = line.onHangUp?.(cancel) ?? serverContext.mailbox.listen(cancelAddress(peer, id), cancel);
  const exchange = { peer, id, method, params, modern, terms, controller, send };
  serverContext.running.add(controller);
  let answer: MethodResult;
  try {
    answer = await methodOf(exchange)(serverContext, exchange);
  } catch (error) {
    answer = failure(RPC_ERROR.internal, messageOf(error));
  }
  serverContext.running.delete(controller);
  stopListening();
  if (controller.signal.aborted && controller.signal.reason !== SHUTDOWN) return undefined;
  return responseTo(id, modern ? modernAnswer(answer) : answer);
}

async function takeNotice(
  serverContext: ServerContext,
  peer: Peer,
  message: RpcMessage,
): Promise<JsonObject | undefined> {
  if (message.kind === 'invalid' && !(message.answer && message.id !== undefined)) {
    return errorMessage(message.id ?? null, { code: RPC_ERROR.invalidRequest, message: message.problem });
  }
  if (message.kind !== 'notification') await serverContext.asker.take(peer, message);
  else if (message.method === 'notifications/cancelled') {
    await serverContext.mailbox.post(cancelAddress(peer, message.params.requestId), {});
  }
  return undefined;
}

/** Gives the response that a message is owed, if any. It rejects only where a shared store is down. */
export const dispatch = (
  serverContext: ServerContext,
  line: ClientLink,
  message: RpcMessage,
): Promise<JsonObject | undefined> =>
  message.kind === 'request'
    ? answerRequest(serverContext, line, message)
    : takeNotice(serverContext, line.peer, message);

/** The same for a parsed body, which under 2025-03-26 may be a batch. */
export function dispatchBody(serverContext: ServerContext, line: ClientLink, body: Json): Promise<Json | undefined> {
  if (!Array.isArray(body) || body.length === 0) return dispatch(serverContext, line, readMessage(body));
  return Promise.all(body.map((item) => dispatch(serverContext, line, readMessage(item)))).then((responses) => {
    const owed = responses.filter((response) => response !== undefined);
    return owed.length > 0 ? owed : undefined;
  });
}

export const parseFailure = (): JsonObject =>
  errorMessage(null, { code: RPC_ERROR.parse, message: 'The message is not JSON.' });
