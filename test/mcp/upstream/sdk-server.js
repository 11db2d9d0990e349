// A server of the official SDK, as an independent peer: node sdk-server.js stdio|http serve|reject
import { createServer } from 'node:http';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, inputRequired, McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import * as z from 'zod';

const [over, legacy] = process.argv.slice(2);
const say = (text) => ({ content: [{ type: 'text', text }] });

function create() {
  const server = new McpServer({ name: 'sdk', version: '1.0.0' });
  const inputSchema = z.object({ city: z.string().meta({ 'x-mcp-header': 'City' }) });
  server.registerTool('weather', { inputSchema }, ({ city }) => say(`sun in ${city}`));
  server.registerTool('greet', { inputSchema: z.object({}) }, (_args, { mcpReq }) => {
    const name = mcpReq.inputResponses?.who?.content?.name;
    const requestedSchema = { type: 'object', properties: { name: { type: 'string' } } };
    const who = inputRequired.elicit({ message: 'Who?', requestedSchema });
    return name ? say(`hello ${name}`) : inputRequired({ inputRequests: { who } });
  });
  return server;
}

if (over === 'stdio') serveStdio(create, { legacy });
else {
  const server = createServer(toNodeHandler(createMcpHandler(create, legacy === 'reject' ? { legacy } : {})));
  server.listen(0, '127.0.0.1', () => console.log(server.address().port));
}
