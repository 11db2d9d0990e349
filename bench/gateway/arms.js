// The things compared. `open(place, servers)` starts one on its usual transport and gives its clients; `http` likewise.
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { connect, sse, stdio, streamableHttp } from './client.js';
import { listening, until } from './place.js';

export const here = (file) => fileURLToPath(new URL(file, import.meta.url));
const NODE = process.execPath;
let lastPort = 20_000;

/** Each server on a connection of its own, as a host without a gateway has them. The first is the one that echoes. */
const unbundled = (name, wrap) => ({
  name,
  transport: 'stdio',
  open: (place, servers) =>
    Promise.all(Object.values(servers).map(({ args }) => connect(stdio(place.start(NODE, wrap(args)))))),
  echo: (client, args) => client.call('echo', args),
});

export const direct = unbundled('direct', (args) => args);
export const relay = {
  ...unbundled('bare relay', (args) => [here('relay.js'), NODE, ...args]),
  // It bundles nothing, so it stands before the echoing server alone.
  callsOnly: true,
};

/** For a program that speaks stdio, or Streamable HTTP where it is given a port. */
const bothWays = (start) => ({
  transport: 'stdio',
  open: async (place, servers) => [await connect(stdio(start(place, servers)))],
  async http(place, servers) {
    const port = ++lastPort;
    start(place, servers, String(port)).stdout.resume();
    await listening(port);
    return connect(streamableHttp(`http://127.0.0.1:${port}/mcp`));
  },
});

const searchTools = (client, { query }) => client.call('search_tools', { query });

/** Validation and the log are always on. The role and the rule put policy on the path too. */
const POLICY = {
  roles: { agent: { tools: [], onDemand: ['*'] } },
  tools: { 'p.echo': { require: 'size(args.text) <= 100' } },
};

export const tare = (settings = {}) => ({
  name: 'tare',
  ...bothWays((place, servers, port) => {
    const config = place.write('tare.yaml', { servers, expose: 'search', ...POLICY, ...settings });
    const flags = ['--config', config, '--role', 'agent', ...(port ? ['--http', port] : [])];
    return place.start(NODE, [here('../../dist/tare.js'), 'serve', ...flags]);
  }),
  echo: (client, args) => client.call('call_tool', { name: 'p.echo', arguments: args }),
  search: searchTools,
});

export function peers(folder) {
  const [bin, python, modules] = ['conda/bin', 'python/bin', 'npm/node_modules'].map((path) => join(folder, path));

  async function hub(place, mcpServers) {
    const url = `http://127.0.0.1:${++lastPort}`;
    const flags = ['--port', String(lastPort), '--config', place.write('mcp.json', { mcpServers })];
    place.start(NODE, [join(modules, '.bin/mcp-hub'), ...flags], 'ignore');
    await until('mcp-hub', async () => (await (await fetch(`${url}/api/health`)).json()).state === 'ready');
    return connect(sse(`${url}/mcp`));
  }

  function mcporter(place, servers, port) {
    const kept = Object.entries(servers).map(([name, entry]) => [name, { ...entry, lifecycle: 'keep-alive' }]);
    const config = place.write('mcp.json', { mcpServers: Object.fromEntries(kept), imports: [] });
    const flags = ['--config', config, 'serve', ...(port ? ['--http', port] : ['--stdio'])];
    return place.start(join(bin, 'node'), [join(modules, '.bin/mcporter'), ...flags]);
  }

  function fastmcp(place, mcpServers, port) {
    const config = place.write('mcp.json', { mcpServers });
    return place.start(join(python, 'python'), [here('fastmcp-gateway.py'), config, ...(port ? [port] : [])]);
  }

  function compressor(place, mcpServers, port) {
    const http = port ? ['--transport', 'streamable-http', '--port', port] : [];
    return place.start(join(python, 'mcp-compressor'), ['--config', place.write('mcp.json', { mcpServers }), ...http]);
  }

  const prefixed = (client, args) => client.call('p__echo', args);
  return [
    { name: 'mcp-hub', transport: 'SSE', open: async (...given) => [await hub(...given)], http: hub, echo: prefixed },
    { name: 'mcporter', ...bothWays(mcporter), echo: prefixed },
    {
      name: 'FastMCP',
      ...bothWays(fastmcp),
      echo: (client, args) => client.call('call_tool', { name: 'p_echo', arguments: args }),
      search: searchTools,
    },
    {
      name: 'mcp-compressor',
      ...bothWays(compressor),
      echo: (client, args) => client.call('p_invoke_tool', { tool_name: 'echo', tool_input: args }),
      // It has no search: it lists every name, and gives one schema on request.
      search: (client, { server, name }) => client.call(`${server}_get_tool_schema`, { tool_name: name }),
    },
  ];
}
