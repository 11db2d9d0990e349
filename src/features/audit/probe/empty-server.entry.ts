// An MCP server with no tools, which shows what a host adds for having a server at all. With the argument `resources` it offers one.
import { createInterface } from 'node:readline';
import { isObject, type JsonObject, stringifyJson, tryParseJson, valueAt } from '../../../core/json.ts';

const resources = process.argv[2] === 'resources' ? {} : undefined;
const LISTS: Record<string, JsonObject> = {
  'tools/list': { tools: [] },
  'resources/list': { resources: [{ uri: 'note://one', name: 'one' }] },
};

for await (const line of createInterface({ input: process.stdin })) {
  const message = tryParseJson(line);
  if (!isObject(message) || message.id === undefined) continue;
  const greeting = {
    protocolVersion: valueAt(message, ['params', 'protocolVersion']),
    capabilities: { tools: {}, resources },
    serverInfo: { name: 'none', version: '1' },
  };
  const result = message.method === 'initialize' ? greeting : LISTS[String(message.method)];
  const answer = result ? { result } : { error: { code: -32601, message: 'Method not found' } };
  process.stdout.write(`${stringifyJson({ jsonrpc: '2.0', id: message.id, ...answer })}\n`);
}
