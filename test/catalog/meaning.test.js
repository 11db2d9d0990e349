// Search by meaning, with a scripted model behind a real endpoint. test/suites/meaning has the real model.
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { project } from '../runtime/setup.js';
import { serveStdio, textOf } from '../support/client.js';
import { eventually } from '../support/servers/index.js';
import { definition } from './fixtures.js';

const tools = [definition('forecast', 'Weather for a town.'), definition('refund', 'Refund an order.')];
const TOPICS = [/weather|umbrella/i, /refund|money back/i];

async function withEndpoint(answer = () => undefined) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const { input } = await json(request);
    requests.push({ url: request.url, key: request.headers.authorization, input });
    const data = input.map((text) => ({ embedding: [...TOPICS.map((topic) => Number(topic.test(text))), 0.01] }));
    const [status, body] = (await answer()) ?? [200, JSON.stringify({ data })];
    response.writeHead(status).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/v1`;
  const embeddings = { url, model: 'm', headers: { authorization: `Bearer $\{KEY}` } };
  const world = project({ expose: 'search', embeddings }, { tools });
  world.env.KEY = 'a-private-key';
  return { ...world, requests };
}

const names = ({ results }) => results[0].tools.map(({ name }) => name);

test("a query with no word of a tool finds it, an exact name stays first, and only tools' vectors are kept", async () => {
  const world = await withEndpoint();
  expect(names(await world.json(['search', 'umbrella?']))[0]).toBe('forecast');
  expect(names(await world.json(['search', 'p.refund umbrella']))[0]).toBe('refund');
  expect(world.requests.map(({ input }) => input.length)).toEqual([4, 1, 1]);
  expect(world.requests[0]).toMatchObject({ url: '/v1/embeddings', key: 'Bearer a-private-key' });
});

test('keywords answer where the model fails, with the cause and without the key', async () => {
  const world = await withEndpoint(() => [401, 'a-private-key is not known']);
  const { code, stdout, stderr } = await world.tare(['search', 'refund']);
  expect([code, stdout]).toEqual([0, expect.stringContaining('p.refund(')]);
  expect(stderr).toMatch(/only keywords are used: .*answered 401/);
  expect(stderr).not.toContain('a-private-key');
});

test('neither the list nor a search waits for the vectors', async () => {
  let release;
  const held = new Promise((resume) => {
    release = resume;
  });
  const client = await serveStdio(await withEndpoint(() => held));
  const search = async (query) => textOf(await client.call('search_tools', { query }));
  expect(await client.list()).not.toEqual([]);
  expect(await search('refund')).toContain('p.refund(');
  await eventually(() => client.stderr.includes('keywords answer until'));
  release();
  await eventually(async () => (await search('umbrella')).startsWith('// Weather'));
});

test('a config that is not trusted reaches no endpoint', async () => {
  const world = await withEndpoint();
  world.write('p.json', tools);
  const { stdout } = await world.tare(['search', '--from', 'p.json', 'refund'], { env: { TARE_TRUST: '' } });
  expect(stdout).toContain('p.refund(');
  expect([world.requests, readdirSync(world.home)]).toEqual([[], []]);
});
