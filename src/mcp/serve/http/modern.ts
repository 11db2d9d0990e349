// Streamable HTTP of 2026-07-28: each request stands alone.
import { isObject } from '../../../core/json.ts';
import type { ToolDefinition } from '../../../core/tools.ts';
import {
  decodeHeaderValue,
  HEADER,
  type HeaderParam,
  headerParams,
  headerParamValue,
  nameOfRequest,
} from '../../wire/headers.ts';
import { RPC_ERROR, type RpcRequest } from '../../wire/messages.ts';
import { dispatch, termsInMeta, versionInMeta } from '../dispatch.ts';
import { failure, type MethodResult, responseTo, statelessPeer } from '../exchange.ts';
import type { ServerContext } from '../server-context.ts';
import { type HttpRequestContext, headerOf } from './request-context.ts';

const STATUS_OF_ERROR: ReadonlyMap<unknown, number> = new Map([
  [RPC_ERROR.methodNotFound, 404],
  [RPC_ERROR.missingCapability, 400],
]);

const markedByList = new WeakMap<readonly ToolDefinition[], Map<unknown, HeaderParam[]>>();

/** The arguments that each listed tool has a host mirror in headers. */
function markedIn(tools: readonly ToolDefinition[]): Map<unknown, HeaderParam[]> {
  let marked = markedByList.get(tools);
  if (marked) return marked;
  marked = new Map();
  for (const { name, inputSchema } of tools) {
    const found = headerParams(inputSchema);
    if ('params' in found) marked.set(name, found.params);
  }
  markedByList.set(tools, marked);
  return marked;
}

const mismatch = (header: string) =>
  failure(RPC_ERROR.headerMismatch, `The header ${header} is missing, or does not match the body.`);

function agrees(header: string | undefined, value: string | undefined): boolean {
  if (header === undefined || value === undefined) return header === value;
  const decoded = decodeHeaderValue(header);
  return decoded === value || (/^-?\d+$/.test(value) && decoded?.replace(/\.0+$/, '') === value);
}

async function faultOf(
  { gateway }: ServerContext,
  requestContext: HttpRequestContext,
  request: RpcRequest,
): Promise<MethodResult | undefined> {
  const { method, params } = request;
  const version = versionInMeta(request);
  if (version !== undefined && version !== headerOf(requestContext, HEADER.version)) return mismatch(HEADER.version);
  const terms = termsInMeta(request);
  if (!('version' in terms)) return terms;
  if (headerOf(requestContext, HEADER.method) !== method) return mismatch(HEADER.method);
  const name = nameOfRequest(method, params);
  if (name !== undefined && !agrees(headerOf(requestContext, HEADER.name), name)) return mismatch(HEADER.name);
  if (method !== 'tools/call') return undefined;
  const marked = markedIn((await gateway.list(requestContext.pass.caller())).tools).get(name);
  const wrong = marked?.find(
    (param) => !agrees(headerOf(requestContext, param.header), headerParamValue(param, params.arguments)),
  );
  return wrong && mismatch(wrong.header);
}

export async function serveModern(
  serverContext: ServerContext,
  requestContext: HttpRequestContext,
  request: RpcRequest,
): Promise<void> {
  const { send, onClose: onHangUp, finish } = requestContext.responder;
  const fault = await faultOf(serverContext, requestContext, request);
  if (fault) return finish(responseTo(request.id, fault), 400);
  requestContext.mayStream = true;
  const response = await dispatch(
    serverContext,
    { peer: statelessPeer(requestContext.pass.caller), send, onHangUp },
    request,
  );
  finish(response, isObject(response?.error) ? STATUS_OF_ERROR.get(response.error.code) : undefined);
}
