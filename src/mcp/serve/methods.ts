import { asObject, isObject, type JsonObject } from '../../core/json.ts';
import { tareVersion } from '../../core/locations.ts';
import type { OfferKind } from '../upstream/contract.ts';
import { RPC_ERROR } from '../wire/messages.ts';
import { LEGACY_VERSION, LEGACY_VERSIONS, LOG_LEVELS, META, SUPPORTED_VERSIONS } from '../wire/protocol.ts';
import { badParams, clientName, type Exchange, failure, type MethodResult } from './exchange.ts';
import { offersTo } from './offers.ts';
import { capabilitiesFor, complete, getPrompt, readResource } from './relay.ts';
import type { ServerContext } from './server-context.ts';
import { listen, subscribe, unsubscribe } from './subscriptions.ts';
import { callTool, listTools } from './tools.ts';

type Method = (serverContext: ServerContext, exchange: Exchange) => Promise<MethodResult> | MethodResult;

let identity: JsonObject | undefined;
const serverInfo = () => {
  identity ??= { name: 'tare', version: tareVersion() };
  return identity;
};

const noSuchMethod: Method = (_front, { method }) => failure(RPC_ERROR.methodNotFound, `Method not found: ${method}`);

async function introduction(serverContext: ServerContext, exchange: Exchange): Promise<JsonObject> {
  const { instructions } = await serverContext.gateway.list(exchange.peer.caller);
  return { capabilities: capabilitiesFor(serverContext, exchange), instructions };
}

const discover: Method = async (serverContext, exchange) => ({
  result: { supportedVersions: [...SUPPORTED_VERSIONS], ...(await introduction(serverContext, exchange)) },
});

const initialize: Method = async (serverContext, exchange) => {
  const { protocolVersion, capabilities, clientInfo } = exchange.params;
  const version = LEGACY_VERSIONS.find((known) => known === protocolVersion) ?? LEGACY_VERSION;
  const terms = { version, capabilities: asObject(capabilities), client: clientName(clientInfo) };
  await exchange.peer.update(() => terms);
  return {
    result: { protocolVersion: version, serverInfo: serverInfo(), ...(await introduction(serverContext, exchange)) },
  };
};

export const badLogLevel = (): MethodResult => badParams(`A log level is one of ${LOG_LEVELS.join(', ')}.`);

const setLogLevel: Method = async (_front, { peer, params }) => {
  const logLevel = LOG_LEVELS.find((level) => level === params.level);
  if (!logLevel) return badLogLevel();
  await peer.update(() => ({ logLevel }));
  return { result: {} };
};

const listOffers =
  (kind: OfferKind): Method =>
  async (serverContext, exchange) => {
    const offers = await offersTo(serverContext.gateway, exchange.peer.caller, kind, true);
    const declared = capabilitiesFor(serverContext, exchange)[kind === 'prompts' ? 'prompts' : 'resources'];
    if (exchange.modern && !declared) return noSuchMethod(serverContext, exchange);
    return { result: { [kind]: offers.map(({ item }) => item) } };
  };

/** Every list depends on the caller, and is cheap to ask for again. A resource keeps its server's own lifetime. */
const cacheable =
  (method: Method): Method =>
  async (serverContext, exchange) => {
    const answer = await method(serverContext, exchange);
    if (!exchange.modern || 'error' in answer || answer.result.resultType === 'input_required') return answer;
    return { result: { ttlMs: 0, ...answer.result, cacheScope: 'private' } };
  };

const OF_BOTH_ERAS: [string, Method][] = [
  ['tools/list', cacheable(listTools)],
  ['tools/call', callTool],
  ['prompts/list', cacheable(listOffers('prompts'))],
  ['prompts/get', getPrompt],
  ['resources/list', cacheable(listOffers('resources'))],
  ['resources/templates/list', cacheable(listOffers('resourceTemplates'))],
  ['resources/read', cacheable(readResource)],
  ['completion/complete', complete],
];

const MODERN = new Map([...OF_BOTH_ERAS, ['server/discover', cacheable(discover)], ['subscriptions/listen', listen]]);

const LEGACY = new Map<string, Method>([
  ...OF_BOTH_ERAS,
  ['initialize', initialize],
  ['ping', () => ({ result: {} })],
  ['logging/setLevel', setLogLevel],
  ['resources/subscribe', subscribe],
  ['resources/unsubscribe', unsubscribe],
]);

export const methodOf = ({ modern, method }: Exchange): Method =>
  (modern ? MODERN : LEGACY).get(method) ?? noSuchMethod;

/** Adds what 2026-07-28 asks of every result. */
export function modernAnswer(answer: MethodResult): MethodResult {
  if ('error' in answer) return answer;
  const { _meta } = answer.result;
  const meta = { ...(isObject(_meta) && _meta), [META.serverInfo]: serverInfo() };
  return { result: { resultType: 'complete', ...answer.result, _meta: meta } };
}
