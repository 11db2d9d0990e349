// The least of an MCP server: a fixed list of tools, for one client that tare itself has set up.
import { messageOf } from '../../core/errors.ts';
import { asObject, type Json, type JsonObject } from '../../core/json.ts';
import { tareVersion } from '../../core/locations.ts';
import { errorResult, type ToolResult } from '../../core/tools.ts';
import { errorMessage, isRequestId, RPC_ERROR, resultMessage } from '../../mcp/wire/messages.ts';
import { LEGACY_VERSION } from '../../mcp/wire/protocol.ts';

export interface ToolServer {
  name: string;
  tools: Json;
  call(params: JsonObject, signal: AbortSignal): Promise<ToolResult>;
}

/** Undefined for a notification. It never rejects. */
export async function answerAsToolServer(
  { name, tools, call }: ToolServer,
  { id, method, params }: JsonObject,
  signal: AbortSignal,
): Promise<JsonObject | undefined> {
  if (!isRequestId(id)) return undefined;
  switch (method) {
    case 'initialize': {
      const serverInfo = { name, version: tareVersion() };
      return resultMessage(id, { protocolVersion: LEGACY_VERSION, capabilities: { tools: {} }, serverInfo });
    }
    case 'ping':
      return resultMessage(id, {});
    case 'tools/list':
      return resultMessage(id, { tools });
    case 'tools/call': {
      const calling = call(asObject(params), signal);
      return resultMessage(id, await calling.catch((error) => errorResult(messageOf(error))));
    }
    default:
      return errorMessage(id, { code: RPC_ERROR.methodNotFound, message: `Method not found: ${method}` });
  }
}
