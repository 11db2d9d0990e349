// The addresses here are in .invalid, and only the proxy that the test starts answers for them.
import { once } from 'node:events';
import { mkdirSync, readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { expect, onTestFinished, test } from 'vitest';
import { fetchPatiently, fetchThrough } from '../../src/core/network.ts';
import { openEmbeddings } from '../../src/embeddings/embeddings.ts';
import { downloadModel } from '../../src/embeddings/local/download.ts';
import { habitsOf } from '../../src/embeddings/local/model-files.ts';
import { openConversation } from '../../src/index.ts';
import { verifierFor } from '../../src/mcp/serve/http/jwt.ts';
import { serverEnvironment } from '../../src/mcp/upstream/stdio/environment.ts';
import { countOfficially } from '../../src/tokens/estimates/official.ts';
import { open, ownTool } from '../api/open.js';
import { scratch } from '../support/scratch.js';

/** `answer` gives the status, the body and the headers for an address and a body. */
async function behindProxy(answer) {
  const asked = [];
  const server = createServer(async (request, response) => {
    asked.push(request.url);
    const [status, body = '', headers] = answer(request.url, await text(request));
    if (status === 'dropped') return response.destroy();
    response.writeHead(status, headers).end(typeof body === 'string' ? body : JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const world = scratch();
  const address = `http://127.0.0.1:${server.address().port}`;
  const env = {
    ...world.env,
    TARE_HOME: world.path('~/state'),
    HTTP_PROXY: address,
    HF_ENDPOINT: 'http://hub.invalid',
  };
  return { world, asked, address, env, options: { env, progress() {}, signal: new AbortController().signal } };
}

const NOW = { 'retry-after': '0' };

test('the official count goes through the proxy', async () => {
  const { env } = await behindProxy(() => [200, { input_tokens: 7 }]);
  const own = { ...env, ANTHROPIC_API_KEY: 'k', ANTHROPIC_BASE_URL: 'http://api.invalid' };
  expect(await countOfficially({ model: 'm', tools: [], texts: [] }, own)).toBe(7);
});

test("an issuer's metadata and keys come through the proxy", async () => {
  const { publicKey, privateKey } = await generateKeyPair('ES256');
  const keys = [await exportJWK(publicKey)];
  const issuer = 'http://issuer.invalid';
  const { env } = await behindProxy((url) => [
    200,
    url.endsWith('/keys') ? { keys } : { issuer, jwks_uri: `${issuer}/keys` },
  ]);
  const token = await new SignJWT({ iss: issuer, aud: 'tare', sub: 'ann' })
    .setProtectedHeader({ alg: 'ES256' })
    .setExpirationTime('1m')
    .sign(privateKey);
  expect(await verifierFor({ issuer, audience: 'tare' }, env)(token)).toMatchObject({ claims: { sub: 'ann' } });
});

test('a proxy on another machine is not asked for this one', async () => {
  const { address } = await behindProxy(() => [200, 'direct']);
  expect(await (await fetchThrough({ HTTP_PROXY: 'http://proxy.invalid' }, address)).text()).toBe('direct');
});

test("a stdio server gets the proxy, but not the proxy's password", () => {
  const env = { https_proxy: 'http://proxy.invalid:3128', NO_PROXY: 'a', HTTP_PROXY: 'http://ann:plum@proxy.invalid' };
  expect(Object.keys(serverEnvironment(env, {}))).toEqual(['https_proxy', 'NO_PROXY', 'PATH']);
});

test.for([
  ['0', 5],
  ['3600', 1],
])('a busy service that asks for %s s is tried %i times', async ([wait, tries]) => {
  const { env, asked } = await behindProxy(() => [429, '', { 'retry-after': wait }]);
  expect([(await fetchPatiently(env, 'http://busy.invalid/')).status, asked.length]).toEqual([429, tries]);
});

test.for([408, 500, 'dropped'])('a request that is answered with %s is sent again', async (fault) => {
  const { env, asked } = await behindProxy(() => (asked.length === 1 ? [fault, '', NOW] : [200, 'done']));
  expect(await (await fetchPatiently(env, 'http://busy.invalid/')).text()).toBe('done');
});

test('an endpoint is sent no secret of a prompt or a search', async () => {
  const sent = [];
  const { world, env } = await behindProxy((_url, body) => {
    const { input } = JSON.parse(body);
    sent.push(...input);
    return [200, { data: input.map(() => ({ embedding: [1, 0] })) }];
  });
  const embeddings = { url: 'http://model.invalid/v1', model: 'm' };
  const config = { expose: 'search', preselect: 1, embeddings, callers: { a: { token: 'zebra-plum-quartz' } } };
  const tools = { shop: { count: ownTool(() => '7') } };
  const conversation = await openConversation(await open({ config, env, tools }, world));
  await conversation.preselect('Count them with DB_PASSWORD=hunter22');
  await conversation.call('search_tools', { query: 'count zebra-plum-quartz' });
  expect(sent.slice(-2)).toEqual(['Count them with DB_PASSWORD=***', 'count ***']);
});

test('an endpoint that is busy at first and takes 10 texts embeds them all, with the prefixes of its model', async () => {
  const sent = [];
  const { options, asked } = await behindProxy((_url, body) => {
    const { input } = JSON.parse(body);
    if (asked.length === 1) return [429, '', NOW];
    if (input.length > 10) return [400, 'batch size is invalid'];
    sent.push(...input);
    return [200, { data: input.map((each) => ({ embedding: [1, Number(each.split(' ')[1])] })) }];
  });
  const embeddings = await openEmbeddings(
    { url: 'http://model.invalid/v1', model: 'nomic-embed-text:latest' },
    options,
  );
  const numbers = Array.from({ length: 45 }, (_, n) => n);
  const vectors = await embeddings.ofTools(numbers.map(String));
  expect(vectors.map(([x, y]) => Math.round(y / x))).toEqual(numbers);
  await embeddings.ofQuery('3');
  expect([sent.length, sent[0], sent.at(-1)]).toEqual([46, 'search_document: 0', 'search_query: 3']);
});

test('a download waits out a 429, fetches weights in a second file, and clears what a killed one left', async () => {
  const files = {
    'tokenizer.json': {},
    'onnx/model.onnx': '\n\x08location\x12\x0fmodel.onnx_data',
    'onnx/model.onnx_data': 'weights',
    '1_Pooling/config.json': { pooling_mode_lasttoken: true },
    'config_sentence_transformers.json': { prompts: { query: 'Find: ', document: '' } },
  };
  const { world, options, asked } = await behindProxy((url) => {
    const file = files[url.split('/main/')[1]];
    return asked.length === 1 ? [429, '', NOW] : [file ? 200 : 404, file];
  });
  const underWay = `c--d@main.${process.pid}-0a1b2c3d.part`;
  for (const name of ['a--b@main.99999999-0a1b2c3d.part', underWay])
    mkdirSync(world.path(`~/state/models/${name}`), { recursive: true });
  const folder = await downloadModel('a/b', 'main', options);
  expect(world.read(`${folder}/onnx/model.onnx_data`)).toBe('weights');
  expect(readdirSync(world.path('~/state/models'))).toEqual(['a--b@main', underWay]);
  expect(habitsOf(folder, 'a/b')).toEqual({ queryPrefix: 'Find: ', pooling: 'last' });
});

test('a hub that stays busy is not taken for a wrong name', async () => {
  const { options } = await behindProxy(() => [429, '', NOW]);
  await expect(downloadModel('a/b', 'main', options)).rejects.toThrow(/429\. It is busy/);
});
