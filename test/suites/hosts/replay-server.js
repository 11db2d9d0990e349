// An MCP server on stdio that lists the tools saved in a file, and answers any call with the tool's name.
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const { tools, instructions, resources, prompts } = JSON.parse(readFileSync(process.argv[2], 'utf8'));

const answers = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {}, resources: resources && {}, prompts: prompts && {} },
    serverInfo: { name: 'replay', version: '1.0.0' },
    instructions: instructions ?? undefined,
  }),
  ping: () => ({}),
  'tools/list': () => ({ tools }),
  'resources/list': () => ({ resources }),
  'prompts/list': () => ({ prompts }),
  'tools/call': ({ name }) => ({ content: [{ type: 'text', text: `ran ${name}` }] }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const result = answers[method]?.(params);
  const answer = result ? { result } : { error: { code: -32601, message: 'Method not found' } };
  process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', id, ...answer })}\n`);
}
