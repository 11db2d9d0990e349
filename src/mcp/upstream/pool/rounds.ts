import { asObject, isObject, type Json, type JsonObject } from '../../../core/json.ts';
import type { Channel, InputRequired } from '../../../core/source.ts';
import { RPC_ERROR } from '../../wire/messages.ts';
import { CAPABILITY_OF_QUESTION } from '../../wire/protocol.ts';
import { hasRoots, refusalOf } from '../connection/questions.ts';
import { lost, type RpcAnswer } from '../link.ts';
import { pause, within } from '../waiting.ts';

const MOST_ROUNDS = 100;
/** A round that asks nothing only says "not yet". */
const EMPTY_ROUND_MS = 250;

async function respond(request: Json | undefined, channel: Channel): Promise<JsonObject> {
  const { method, params } = asObject(request);
  if (method === 'roots/list' && !hasRoots(channel)) return { roots: [] };
  if (typeof method === 'string' && CAPABILITY_OF_QUESTION.has(method) && channel.ask) {
    return channel.ask({ method, params: isObject(params) ? params : undefined });
  }
  throw Object.assign(new Error(`The server needs an answer to ${method}, which this caller cannot give`), {
    code: RPC_ERROR.methodNotFound,
  });
}

async function responsesTo({ inputRequests }: InputRequired, channel: Channel): Promise<JsonObject> {
  const responses: [string, JsonObject][] = [];
  for (const [key, request] of Object.entries(asObject(inputRequests))) {
    responses.push([key, await respond(request, channel)]);
  }
  if (responses.length === 0) await pause(EMPTY_ROUND_MS, channel.signal);
  return responses.length === 0 ? {} : { inputResponses: Object.fromEntries(responses) };
}

/** Answers a server's `input_required` for a caller that takes none, by asking the caller, until there is a result. */
export async function answerRounds(
  first: InputRequired,
  channel: Channel,
  again: (round: JsonObject) => Promise<RpcAnswer>,
): Promise<RpcAnswer> {
  let required = first;
  for (let round = 0; round < MOST_ROUNDS; round++) {
    let responses: JsonObject | undefined;
    try {
      responses = await within(Number.POSITIVE_INFINITY, responsesTo(required, channel), channel.signal);
    } catch (error) {
      return { kind: 'rejected', error: refusalOf(error) };
    }
    if (!responses) return lost('the call was cancelled');
    const answer = await again({ ...responses, requestState: required.requestState });
    // The first round did reach the server, and may have had an effect.
    if (answer.kind === 'not-sent') return lost(answer.reason);
    if (answer.kind !== 'input-required') return answer;
    required = answer.result;
  }
  return lost(`it still wanted input after ${MOST_ROUNDS} rounds`);
}
