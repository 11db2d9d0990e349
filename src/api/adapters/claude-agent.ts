// The Claude Agent SDK runs its loop in another process, and takes no `fetch`. So the fetch adapter is served on loopback:
// as the address of Anthropic's API, and as an MCP server for its tools.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { randomHex } from '../../core/crypto.ts';
import { messageOf, TareError } from '../../core/errors.ts';
import { isObject, type JsonObject, stringifyJson, tryParseJson } from '../../core/json.ts';
import { fetchThrough } from '../../core/network.ts';
import { errorResult } from '../../core/tools.ts';
import { option, optionsCheck } from '../options.ts';
import { answerAsToolServer, type ToolServer } from '../own-tools/tool-server.ts';
import type { Conversation } from './conversation.ts';
import { FETCH_OPTIONS, type FetchOptions, wrapFetch } from './fetch.ts';

export interface ClaudeAgentOptions extends FetchOptions {
  /** The environment of the SDK's process. Requests go on to its `ANTHROPIC_BASE_URL`. The default is this process's. */
  env?: Record<string, string | undefined>;
}

export interface ClaudeAgentAdapter {
  /** Spread these into the options of `query`. */
  options: {
    env: Record<string, string | undefined>;
    mcpServers: { tare: { type: 'http'; url: string } };
    /** tare's own roles, rules and approvals decide on these calls. */
    allowedTools: string[];
  };
  close(): Promise<void>;
}

/** These describe one connection or one encoding of a body, and would be wrong on the next. */
const OF_ONE_HOP = /^(?:host|connection|keep-alive|transfer-encoding|content-length|(?:accept|content)-encoding)$/;

const OTHER_PROVIDER = /^CLAUDE_CODE_USE_(?:BEDROCK|VERTEX|FOUNDRY)$/;

function sendJson(response: ServerResponse, status: number, body: JsonObject): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(stringifyJson(body));
}

const checkOptions = optionsCheck<ClaudeAgentOptions>({ ...FETCH_OPTIONS, env: option.object });

/** For the Claude Agent SDK on Anthropic's Messages API. Close it when the query has ended. */
export async function claudeAgentAdapter(
  conversation: Conversation,
  options: ClaudeAgentOptions = {},
): Promise<ClaudeAgentAdapter> {
  checkOptions(options);
  const { env = process.env } = options;
  const upstream = (env.ANTHROPIC_BASE_URL || 'https://api.anthropic.com').replace(/\/+$/, '');
  const [provider] =
    Object.entries(env).find(([name, value]) => OTHER_PROVIDER.test(name) && /^(?:1|true)$/i.test(value ?? '')) ?? [];
  if (provider) throw new TareError('usage', `with ${provider}, the SDK's requests would not pass through tare`);
  const send: FetchOptions['fetch'] = options.fetch ?? ((url, init) => fetchThrough(env, String(url), init));
  const adapter = wrapFetch(conversation, { trim: options.trim, fetch: send }, 'mcp__tare__');
  const direct = env.no_proxy || env.NO_PROXY;
  // A star stands for all hosts only where it stands alone.
  const noProxy = direct === '*' ? direct : [direct || [], '127.0.0.1'].flat().join(',');
  const byName = new Map(adapter.tools.map((tool) => [tool.name, tool]));
  const toolServer: ToolServer = {
    name: 'tare',
    tools: adapter.tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema })),
    call: async ({ name, arguments: args }, signal) =>
      byName.get(String(name))?.call(args, signal) ?? errorResult(`There is no tool named ${name}.`),
  };
  // Any program on this machine can reach the port, but only the SDK is told the path.
  const base = `/${randomHex(16)}`;

  async function answerMcp(incoming: IncomingMessage, response: ServerResponse, signal: AbortSignal): Promise<void> {
    const message = tryParseJson(await text(incoming));
    const answer = isObject(message) ? await answerAsToolServer(toolServer, message, signal) : undefined;
    if (answer) sendJson(response, 200, answer);
    else response.writeHead(incoming.method === 'POST' ? 202 : 405).end();
  }

  async function relay(incoming: IncomingMessage, response: ServerResponse, signal: AbortSignal): Promise<void> {
    const headers = Object.entries(incoming.headers).flatMap(([name, value]): [string, string][] =>
      OF_ONE_HOP.test(name) ? [] : [[name, String(value)]],
    );
    const init = { method: incoming.method, headers, signal, body: (await text(incoming)) || undefined };
    const answer = await adapter.fetch(upstream + incoming.url?.slice(base.length), init);
    response.writeHead(
      answer.status,
      Object.fromEntries([...answer.headers].filter(([name]) => !OF_ONE_HOP.test(name))),
    );
    await pipeline(answer.body ?? [], response);
  }

  const server = createServer((incoming, response) => {
    if (!incoming.url?.startsWith(`${base}/`)) return void response.writeHead(404).end();
    const hungUp = new AbortController();
    response.on('close', () => response.writableFinished || hungUp.abort());
    (incoming.url === `${base}/mcp` ? answerMcp : relay)(incoming, response, hungUp.signal).catch((error) => {
      if (response.headersSent) return response.destroy();
      // The SDK tries again after a 502, and gives up after a 400.
      const status = error instanceof TareError ? 400 : 502;
      return sendJson(response, status, { type: 'error', error: { type: 'api_error', message: messageOf(error) } });
    });
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const address = server.address();
  const url = `http://127.0.0.1:${typeof address === 'object' ? address?.port : ''}${base}`;
  return {
    options: {
      // The SDK's own tool search would hide the tools that tare lists.
      env: { ...env, ANTHROPIC_BASE_URL: url, ENABLE_TOOL_SEARCH: 'false', NO_PROXY: noProxy, no_proxy: noProxy },
      mcpServers: { tare: { type: 'http', url: `${url}/mcp` } },
      allowedTools: ['mcp__tare'],
    },
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
