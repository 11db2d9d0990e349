import { isObject, type JsonObject } from '../../core/json.ts';
import { type AskHost, type Channel, isInputRequired } from '../../core/source.ts';
import { audienceOf, channelOf } from './channel.ts';
import { badParams, type Exchange, type MethodResult } from './exchange.ts';
import type { Round } from './held-calls.ts';
import type { ServerContext } from './server-context.ts';

/** The `requestState` in its channel is only ever one that it gave out itself, for this caller and this request. */
type RoundWork = (channel: Channel) => Promise<MethodResult>;

const foreignState = (): MethodResult =>
  badParams('This requestState was not given for this request, or has expired. Send the request again without it.');

const spentState = (): MethodResult =>
  badParams(
    'This requestState has been used, or its call is no longer held. The call may have had an effect: check before you repeat it.',
  );

async function withState(
  serverContext: ServerContext,
  exchange: Exchange,
  result: JsonObject,
  content: JsonObject,
): Promise<MethodResult> {
  const requestState = await serverContext.states.seal(exchange, {
    ...content,
    replica: serverContext.handOver.expectRetry(),
  });
  return { result: { ...result, requestState } };
}

/** A server sees all callers as one, so its state reaches a host only inside one of ours. */
function answerOf(
  serverContext: ServerContext,
  exchange: Exchange,
  round: Round,
): Promise<MethodResult> | MethodResult {
  if ('held' in round) {
    const { held, inputRequests } = round;
    return withState(serverContext, exchange, { resultType: 'input_required', inputRequests }, { held });
  }
  if ('error' in round || !isInputRequired(round.result)) return round;
  return withState(serverContext, exchange, round.result, { state: round.result.requestState });
}

function runRound(
  serverContext: ServerContext,
  exchange: Exchange,
  work: RoundWork,
  rounds: Channel['rounds'],
): Promise<MethodResult> {
  return serverContext.held
    .run(exchange, (channel) => work(Object.assign(channel, { rounds })))
    .then((round) => answerOf(serverContext, exchange, round));
}

async function retry(
  serverContext: ServerContext,
  exchange: Exchange,
  work: RoundWork,
  sealed: string,
  responses?: JsonObject,
) {
  const content = await serverContext.states.open(exchange, sealed);
  if (!content) return foreignState();
  const { replica, held, state } = content;
  // A stdio server's state may hold only in the process that made it, so any retry goes back where it began.
  const elsewhere = await serverContext.handOver.forward(String(replica), exchange);
  if (elsewhere) return elsewhere;
  if (typeof held !== 'string') {
    const requestState = typeof state === 'string' ? state : undefined;
    return runRound(serverContext, exchange, work, { inputResponses: responses, requestState });
  }
  const round = await serverContext.held.resume(exchange, held, responses ?? {});
  return round ? answerOf(serverContext, exchange, round) : spentState();
}

/** Runs a request that may have to ask the host, in the way that the host's era has for that. */
export function withQuestions(
  serverContext: ServerContext,
  exchange: Exchange,
  work: RoundWork,
): Promise<MethodResult> | MethodResult {
  const { peer, params, send, controller } = exchange;
  if (!exchange.modern) {
    const route = { audience: audienceOf(exchange) };
    const ask: AskHost = (question, withdrawn) =>
      serverContext.asker.ask(peer, question, send, [controller.signal, withdrawn]);
    return work(channelOf(exchange, route, ask));
  }
  const { inputResponses, requestState } = params;
  if (inputResponses !== undefined && !(isObject(inputResponses) && Object.values(inputResponses).every(isObject))) {
    return badParams('`inputResponses` must be an object with an object for each question.');
  }
  if (requestState === undefined) return runRound(serverContext, exchange, work, { inputResponses });
  return typeof requestState === 'string'
    ? retry(serverContext, exchange, work, requestState, inputResponses)
    : foreignState();
}
