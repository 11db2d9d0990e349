import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { scratch } from '../../support/scratch.js';
import { eventually, fixtureServer } from '../../support/servers/index.js';
import { onePool, poolOf, said, toolNames } from './pool.js';

/** A loopback server that answers every request in one way. Gives its address. */
async function answering(handler) {
  const server = createServer(handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/mcp`;
}

async function failureOf(entry) {
  const { pool } = poolOf(scratch(), { s: entry });
  await pool.ready();
  return pool.failures().get('s');
}

test('a session is carried, made again once when it is forgotten, and ended', async () => {
  const { use, server, remote, pool } = await onePool({ version: '2025-06-18' }, { over: 'http' });
  await use('echo', { text: 'a' });
  expect(server.received('tools/call')[0].headers).toMatchObject({
    'mcp-protocol-version': '2025-06-18',
    'mcp-session-id': expect.any(String),
  });
  await remote.forgetSessions();
  const answers = await Promise.all(['b', 'c'].map((text) => use('echo', { text })));
  expect(answers.map(said)).toEqual(['b', 'c']);
  expect(server.received('initialize')).toHaveLength(2);
  await pool.close();
  expect(server.journal().at(-1).http).toBe('DELETE');
});

test('a stream that ends early is resumed, and the call is not sent again', async () => {
  const { use, server } = await onePool({ resumable: true }, { over: 'http' });
  expect(said(await use('refund', { order: 'A', amount: 1 }))).toBe('refunded');
  expect(server.calls('refund')).toHaveLength(1);
});

test('the new era mirrors the method, the name and marked arguments, and drops a tool with a bad mark', async () => {
  const bad = { name: 'bad', inputSchema: { properties: { a: { type: 'object', 'x-mcp-header': 'A' } } } };
  const { use, server, pool } = await onePool({ era: 'both', tools: ['region', bad] }, { over: 'http' });
  expect(toolNames(pool)).toEqual(['region']);
  await use('region', { region: 'Zürich\r\nx-evil: 1' });
  expect(server.received('tools/call')[0].headers).toMatchObject({
    'mcp-protocol-version': '2026-07-28',
    'mcp-method': 'tools/call',
    'mcp-name': 'region',
    'mcp-param-region': `=?base64?${Buffer.from('Zürich\r\nx-evil: 1').toString('base64')}?=`,
  });
});

test.each([
  ['http', 'legacy'],
  ['http', 'modern'],
  ['sse', 'legacy'],
])('over %s a %s server that dies loses its call, is then not reached, and comes back', async (over, era) => {
  const { use, server, remote } = await onePool({ era }, { over });
  const exited = once(remote.child, 'exit');
  expect((await use('crash')).kind).toBe('lost');
  await exited;
  await eventually(async () => (await use('echo', { text: '' })).reason.includes('the connection was refused'));
  expect((await use('refund', { order: 'A', amount: 1 })).kind).toBe('not-sent');
  await server.listen(remote.port);
  await eventually(async () => said(await use('echo', { text: 'back' })) === 'back');
  expect([server.calls('crash').length, server.calls('refund').length]).toEqual([1, 0]);
});

test('an address of the old SSE transport is recognised without being told', async () => {
  const place = scratch();
  const { sseUrl } = await fixtureServer(place).listen();
  expect(said(await poolOf(place, { s: { url: sseUrl } }).use('echo', { text: 'old' }))).toBe('old');
});

test('headers go to their own origin only', async () => {
  const place = scratch();
  const elsewhere = fixtureServer(place, { tools: ['echo'] });
  const { url: location } = await elsewhere.listen();
  const keys = [];
  const url = await answering((request, response) => {
    keys.push(request.headers['x-api-key']);
    response.writeHead(307, { location: request.url === '/mcp' ? '/mcp/' : location }).end();
  });
  const headers = { Authorization: 'Bearer first-secret', 'X-Api-Key': 'second-secret' };
  expect(said(await poolOf(place, { s: { url, headers } }).use('echo', { text: 'moved' }))).toBe('moved');
  expect(new Set(keys)).toEqual(new Set(['second-secret']));
  expect(JSON.stringify(elsewhere.journal())).not.toContain('secret');
});

test('an SSE endpoint on another origin is refused', async () => {
  const other = await answering((_, response) => response.end());
  const url = await answering((_, response) =>
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write(`event: endpoint\ndata: ${other}\n\n`),
  );
  expect(await failureOf({ url, transport: 'sse' })).toBe('it named an endpoint on another origin');
});

test('what is wrong with an address is said, without its secrets', async () => {
  const status = (code, body) => answering((_, response) => response.writeHead(code).end(body));
  expect(await failureOf({ url: await status(401) })).toBe(
    'it answered HTTP 401 Unauthorized. Sign in with `tare login s`',
  );
  expect(await failureOf({ url: await status(401), headers: { authorization: 'x' } })).toContain(
    'Authorization header',
  );
  expect(await failureOf({ url: await status(404, '<html>') })).toBe('it answered HTTP 404 Not Found');
  expect(await failureOf({ url: await status(200, '<html>') })).toBe('it answered with a web page, not with MCP');
  expect(await failureOf({ url: `${await status(500, 'bad key swordfish')}?api_key=swordfish` })).toBe(
    'it answered HTTP 500 Internal Server Error: bad key ***',
  );
  expect(await failureOf({ url: 'localhost/mcp' })).toBe('its url is not an http:// or https:// address');
  expect(await failureOf({ url: await status(200), headers: { 'x-a': 'b\nc' } })).toContain('x-a');
});

/** A server of the old era with the one tool `count`. `answer` may take a request over. */
const plainServer = (answer = () => false) =>
  answering(async (request, response) => {
    const { id, method } = JSON.parse((await text(request)) || '{}');
    const result = {
      initialize: { protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo: { name: 's' } },
      'tools/list': { tools: [{ name: 'count', inputSchema: { type: 'object' } }] },
      'tools/call': { content: [{ type: 'text', text: 'seven' }] },
    }[method];
    const body = JSON.stringify({
      jsonrpc: '2.0',
      id,
      ...(result ? { result } : { error: { code: -32601, message: 'no' } }),
    });
    if (request.method !== 'POST' || id === undefined) response.writeHead(method ? 202 : 405).end();
    else if (!answer({ request, response, method, body }))
      response.writeHead(200, { 'mcp-session-id': 'one' }).end(body);
  });

async function counted(entry, env) {
  const { pool, use } = poolOf(scratch(), { s: entry }, { env });
  await pool.ready();
  return said(await use('count'));
}

test('HTTP_PROXY is used, except for what NO_PROXY names', async () => {
  const asked = [];
  const proxy = new URL(await plainServer(({ request }) => void asked.push(request.url))).origin;
  const url = await plainServer();
  expect(await counted({ url }, { HTTP_PROXY: proxy, NO_PROXY: '127.0.0.1' })).toBe('seven');
  expect(asked).toEqual([]);
  expect(await counted({ url }, { http_proxy: proxy })).toBe('seven');
  expect(new Set(asked)).toEqual(new Set([url]));
});

test('gzip is unpacked, a cookie is sent back, and a session that is gone is made again', async () => {
  let handshakes = 0;
  const url = await plainServer(({ request, response, method, body }) => {
    if (method === 'initialize') response.setHeader('set-cookie', `node=${++handshakes}`);
    if (method !== 'tools/call') return false;
    if (request.headers.cookie !== 'node=2') return response.writeHead(410).end();
    return response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync(body));
  });
  expect(await counted({ url })).toBe('seven');
});

test('a name and password in the address are sent as Basic', async () => {
  const seen = new Set();
  const url = await plainServer(({ request }) => void seen.add(request.headers.authorization));
  expect(await counted({ url: url.replace('//', '//ann:a%40b@') })).toBe('seven');
  expect(seen).toEqual(new Set([`Basic ${btoa('ann:a@b')}`]));
});
