import { asObject, isObject } from '../../core/json.ts';
import type { Reply } from '../../runtime/contract.ts';
import { RPC_ERROR } from '../wire/messages.ts';
import { badParams, type Exchange, type MethodResult } from './exchange.ts';
import { isLink, linksOf } from './offers.ts';
import { toolResultFor, toolsFor, withoutMisreading } from './old-hosts.ts';
import { withQuestions } from './rounds.ts';
import type { ServerContext } from './server-context.ts';

/** From a server, these are about our link to it. A host would take them for faults of its own request. */
export const ERRORS_OF_ONE_HOP: ReadonlySet<number> = new Set([
  RPC_ERROR.parse,
  RPC_ERROR.invalidRequest,
  RPC_ERROR.methodNotFound,
  RPC_ERROR.headerMismatch,
  RPC_ERROR.unsupportedVersion,
]);

/** A client that gives its prompt gets that prompt's tools too. It hands their names back, so no replica has to keep them. */
export async function listTools({ gateway }: ServerContext, { peer, terms, params }: Exchange): Promise<MethodResult> {
  const { tools } = await gateway.list(peer.caller);
  const { 'tare/prompt': prompt, 'tare/preselected': given } = asObject(params._meta);
  if (prompt === undefined && given === undefined) return { result: { tools: toolsFor(terms.version, tools) } };
  const earlier = given ?? [];
  if (typeof (prompt ?? '') !== 'string' || !Array.isArray(earlier))
    return badParams('`tare/prompt` is a text, and `tare/preselected` the list of names that the last answer gave.');
  const { definitions, instructions } = await gateway.preselect(peer.caller, String(prompt ?? ''), earlier.map(String));
  const _meta = { 'tare/preselected': definitions.map(({ name }) => name), 'tare/instructions': instructions };
  return { result: { tools: toolsFor(terms.version, [...tools, ...definitions]), _meta } };
}

function answerOf(reply: Reply, { modern, terms }: Exchange): MethodResult {
  if (reply.kind === 'rejected') {
    const { code } = reply.error;
    const meaningful = !ERRORS_OF_ONE_HOP.has(code) && (modern || code !== RPC_ERROR.missingCapability);
    if (meaningful) return { error: reply.error };
  }
  return {
    result: withoutMisreading(terms.client, modern ? reply.result : toolResultFor(terms.version, reply.result)),
  };
}

function answerWithLinks(
  { gateway }: ServerContext,
  exchange: Exchange,
  reply: Reply,
): MethodResult | Promise<MethodResult> {
  if (reply.kind !== 'result' || !reply.server || !reply.result.content.some(isLink)) return answerOf(reply, exchange);
  const { result } = reply;
  return linksOf(gateway, exchange.peer.caller, reply.server).then((fit) =>
    answerOf({ ...reply, result: { ...result, content: result.content.map(fit).filter(isObject) } }, exchange),
  );
}

export function callTool(serverContext: ServerContext, exchange: Exchange): Promise<MethodResult> | MethodResult {
  const { name, arguments: args } = exchange.params;
  if (typeof name !== 'string') return badParams('tools/call needs the `name` of a tool.');
  return withQuestions(serverContext, exchange, (channel) =>
    serverContext.gateway
      .invoke({ caller: exchange.peer.caller, name, args, via: 'mcp' }, channel)
      .then((reply) => answerWithLinks(serverContext, exchange, reply)),
  );
}
