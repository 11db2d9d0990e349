// Prompts, resources and completion: requests that go to a server as they are, under the server's own names.

import { isObject, type Json, type JsonObject, stringifyJson, tryParseJson } from '../../core/json.ts';
import type { Channel, Delivery } from '../../core/source.ts';
import { RPC_ERROR } from '../wire/messages.ts';
import { audienceOf, channelOf } from './channel.ts';
import { badParams, type Exchange, failure, type MethodResult } from './exchange.ts';
import { linksOf, offerShownAs, offersTo, ownersOf, serversWith } from './offers.ts';
import { promptFor } from './old-hosts.ts';
import { withQuestions } from './rounds.ts';
import type { ServerContext } from './server-context.ts';
import { ERRORS_OF_ONE_HOP } from './tools.ts';

function answerOfDelivery(server: string, delivery: Delivery<JsonObject>): MethodResult {
  if ('result' in delivery) return { result: delivery.result };
  if ('reason' in delivery) return failure(RPC_ERROR.internal, `${server}: ${delivery.reason}`);
  const { error } = delivery;
  return ERRORS_OF_ONE_HOP.has(error.code) ? failure(RPC_ERROR.internal, `${server}: ${error.message}`) : { error };
}

interface RelayTarget {
  server: string;
  params: JsonObject;
}

/** Asks each target in turn until one has a result, or a question. Gives the errors of them all otherwise. */
async function firstResult({ gateway }: ServerContext, method: string, targets: RelayTarget[], channel: Channel) {
  // A retry goes to the server that asked, whose name our state holds beside its own.
  const earlier = tryParseJson(channel.rounds?.requestState ?? '');
  const asker = isObject(earlier) ? earlier : undefined;
  if (channel.rounds) channel.rounds.requestState = typeof asker?.state === 'string' ? asker.state : undefined;
  const errors: MethodResult[] = [];
  for (const { server, params } of targets.filter((target) => !asker || target.server === asker.server)) {
    const delivery = await gateway.servers.request(server, method, params, channel);
    if (delivery.kind === 'answered') return { result: delivery.result };
    if (delivery.kind === 'input-required') {
      const requestState = stringifyJson({ server, state: delivery.result.requestState });
      return { result: { ...delivery.result, requestState } };
    }
    errors.push(answerOfDelivery(server, delivery));
  }
  return errors;
}

const promptNamed = ({ gateway }: ServerContext, { peer }: Exchange, name: Json | undefined) =>
  offerShownAs(gateway, peer.caller, 'prompts', name);

const noSuchPrompt = (name: Json | undefined) =>
  badParams(`There is no prompt ${JSON.stringify(name ?? '')}. prompts/list names them.`);

export function getPrompt(serverContext: ServerContext, exchange: Exchange): Promise<MethodResult> | MethodResult {
  const { name, arguments: args } = exchange.params;
  return withQuestions(serverContext, exchange, async (channel) => {
    const prompt = await promptNamed(serverContext, exchange, name);
    if (!prompt) return noSuchPrompt(name);
    const target = { server: prompt.server, params: { name: prompt.own, arguments: args } };
    const outcome = await firstResult(serverContext, exchange.method, [target], channel);
    if (Array.isArray(outcome)) return outcome[0] ?? noSuchPrompt(name);
    const fitLinks = await linksOf(serverContext.gateway, exchange.peer.caller, prompt.server);
    return { result: promptFor(exchange.terms.version, outcome.result, fitLinks) };
  });
}

export const noSuchResource = (
  { modern }: Exchange,
  uri: string,
  message = `Resource not found: ${uri}`,
): MethodResult => failure(modern ? RPC_ERROR.invalidParams : RPC_ERROR.resourceNotFound, message, { uri });

const NOT_FOUND: ReadonlySet<number> = new Set([RPC_ERROR.resourceNotFound, RPC_ERROR.invalidParams]);

export function readResource(serverContext: ServerContext, exchange: Exchange): Promise<MethodResult> | MethodResult {
  const { uri } = exchange.params;
  if (typeof uri !== 'string') return badParams('resources/read needs a `uri`.');
  return withQuestions(serverContext, exchange, async (channel) => {
    const owners = await ownersOf(serverContext.gateway, exchange.peer.caller, uri);
    const targets = owners.map(({ server, own }) => ({ server, params: { uri: own } }));
    const outcome = await firstResult(serverContext, exchange.method, targets, channel);
    if (Array.isArray(outcome)) {
      const errors = outcome.flatMap((answer) => ('error' in answer ? answer.error : []));
      const error = errors.find(({ code }) => !NOT_FOUND.has(code));
      // The only server that was asked may have said what is wrong with the URI.
      return error ? { error } : noSuchResource(exchange, uri, errors.length === 1 ? errors[0]?.message : undefined);
    }
    const { contents } = outcome.result;
    if (!Array.isArray(contents)) return outcome;
    const asShown = (item: Json) => (isObject(item) && item.uri === owners[0]?.own ? { ...item, uri } : item);
    return { result: { ...outcome.result, contents: contents.map(asShown) } };
  });
}

async function completionTarget(serverContext: ServerContext, exchange: Exchange, ref: JsonObject) {
  if (ref.type === 'ref/prompt') {
    const prompt = await promptNamed(serverContext, exchange, ref.name);
    return prompt && { server: prompt.server, ref: { ...ref, name: prompt.own } };
  }
  const lists = (['resourceTemplates', 'resources'] as const).map((kind) =>
    offersTo(serverContext.gateway, exchange.peer.caller, kind),
  );
  const resource = (await Promise.all(lists)).flat().find(({ shown }) => shown === ref.uri);
  return resource && { server: resource.server, ref: { ...ref, uri: resource.own } };
}

export async function complete(serverContext: ServerContext, exchange: Exchange): Promise<MethodResult> {
  const { ref, argument, context } = exchange.params;
  const target = isObject(ref) ? await completionTarget(serverContext, exchange, ref) : undefined;
  if (!target) return badParams('`ref` must name a listed prompt or resource template.');
  const channel = channelOf(exchange, { audience: audienceOf(exchange) }, undefined);
  const params = { ref: target.ref, argument, context };
  const delivery = await serverContext.gateway.servers.request(target.server, exchange.method, params, channel);
  const unsupported = delivery.kind === 'rejected' && delivery.error.code === RPC_ERROR.methodNotFound;
  return unsupported ? { result: { completion: { values: [] } } } : answerOfDelivery(target.server, delivery);
}

/** What the gateway declares to one caller. A host adds tools of its own for resources, so they are not declared idly. */
export function capabilitiesFor({ gateway }: ServerContext, { peer }: Exchange): JsonObject {
  const has = (capability: string, feature?: string) =>
    serversWith(gateway, peer.caller, capability, feature).length > 0;
  return {
    tools: { listChanged: true },
    logging: {},
    ...(has('prompts') && { prompts: { listChanged: true } }),
    ...(has('resources') && { resources: { listChanged: true, subscribe: has('resources', 'subscribe') } }),
    ...((has('prompts') || has('resources') || has('completions')) && { completions: {} }),
  };
}
