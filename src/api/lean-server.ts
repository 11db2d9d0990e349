import { parseToolDefinition } from '../catalog/definitions.ts';
import { leanTool } from '../catalog/schema/lean.ts';
import { isObject, type Json } from '../core/json.ts';

/** What tare needs of a `Server` of the official MCP SDK, in version 1 or 2. */
export interface SdkServer {
  connect(transport: { send(message: object, options?: object): Promise<void> }): Promise<void>;
}

function leanEntry(entry: Json): Json {
  const parsed = parseToolDefinition(entry);
  return 'tool' in parsed ? leanTool(parsed.tool) : entry;
}

/** A tool's own result has `content`, and may hold anything beside it. */
function withLeanList(message: object): object {
  const result = 'result' in message ? message.result : undefined;
  if (!isObject(result) || !Array.isArray(result.tools) || 'content' in result) return message;
  // A schema that was built in code may hold `undefined`, which the wire drops.
  const tools: Json[] = JSON.parse(JSON.stringify(result.tools));
  return { ...message, result: { ...result, tools: tools.map(leanEntry) } };
}

/**
 * Makes an `McpServer` or `Server` of the official SDK list its tools as `tare export --tools` writes them. Its own
 * checks of arguments stay as they are. Call it before the server connects.
 */
export function withLeanTools<Server extends SdkServer | { server: SdkServer }>(server: Server): Server {
  const given: SdkServer | { server: SdkServer } = server;
  const inner = 'server' in given ? given.server : given;
  const connect = inner.connect.bind(inner);
  inner.connect = (transport) => {
    const send = transport.send.bind(transport);
    transport.send = (message, options) => send(withLeanList(message), options);
    return connect(transport);
  };
  return server;
}
