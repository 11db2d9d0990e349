import { ExactNumber, isObject, type Json, type JsonObject } from '../../core/json.ts';
import type { RpcError } from '../../core/source.ts';

export type RequestId = string | number | ExactNumber;

/** A JSON-RPC message as it was read. Absent `params` are empty. */
export type RpcMessage =
  | { kind: 'request'; id: RequestId; method: string; params: JsonObject }
  | { kind: 'notification'; method: string; params: JsonObject }
  | { kind: 'result'; id: RequestId; result: JsonObject }
  | { kind: 'error'; id: RequestId | undefined; error: RpcError }
  /** With `id` where one could be read. `answer` tells a broken response from anything else. */
  | { kind: 'invalid'; id: RequestId | undefined; answer: boolean; problem: string };

export type RpcRequest = Extract<RpcMessage, { kind: 'request' }>;
export type RpcNotification = Extract<RpcMessage, { kind: 'notification' }>;

export const RPC_ERROR = {
  parse: -32700,
  invalidRequest: -32600,
  methodNotFound: -32601,
  invalidParams: -32602,
  internal: -32603,
  /** Until 2025-11-25; `invalidParams` since. */
  resourceNotFound: -32002,
  headerMismatch: -32020,
  missingCapability: -32021,
  unsupportedVersion: -32022,
} as const;

export const isRequestId = (value: Json | undefined): value is RequestId =>
  typeof value === 'string' || typeof value === 'number' || value instanceof ExactNumber;

function readError({ code, message, data }: JsonObject): RpcError {
  return {
    code: typeof code === 'number' ? code : RPC_ERROR.internal,
    message: typeof message === 'string' ? message : 'an error without a message',
    ...(data !== undefined && { data }),
  };
}

const invalid = (problem: string, id?: RequestId, answer = false): RpcMessage => ({
  kind: 'invalid',
  id,
  answer,
  problem,
});

/** Sorts one parsed JSON value. The items of a batch are read one by one. */
export function readMessage(value: Json | undefined): RpcMessage {
  if (!isObject(value)) return invalid('a message must be a JSON object');
  const id = isRequestId(value.id) ? value.id : undefined;
  if (value.jsonrpc !== '2.0') return invalid('`jsonrpc` must be "2.0"', id);
  const { method, result, error } = value;
  if (method !== undefined) {
    const params = value.params ?? {};
    if (typeof method !== 'string') return invalid('`method` must be a string', id);
    if (!isObject(params)) return invalid('`params` must be an object', id);
    if (id !== undefined) return { kind: 'request', id, method, params };
    if (value.id === undefined) return { kind: 'notification', method, params };
    return invalid('`id` must be a string or a number');
  }
  if (isObject(error)) return { kind: 'error', id, error: readError(error) };
  if (id !== undefined && isObject(result)) return { kind: 'result', id, result };
  return invalid('a message needs a `method`, a `result` object or an `error` object', id, true);
}

export const requestMessage = (id: RequestId, method: string, params?: JsonObject): JsonObject => ({
  jsonrpc: '2.0',
  id,
  method,
  params,
});

export const notificationMessage = (method: string, params?: JsonObject): JsonObject => ({
  jsonrpc: '2.0',
  method,
  params,
});

export const resultMessage = (id: RequestId, result: JsonObject): JsonObject => ({ jsonrpc: '2.0', id, result });

export const errorMessage = (id: RequestId | null | undefined, { code, message, data }: RpcError): JsonObject => ({
  jsonrpc: '2.0',
  id,
  error: { code, message, data },
});
