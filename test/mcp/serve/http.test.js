import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from 'jose';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { httpClient, NEW, OLD, serveHttp, textOf } from '../../support/client.js';
import { callersNamed, eventually, isAlive, project } from './set-up.js';

const PING = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'ping' });

function send(url, { method = 'POST', token, headers, body = method === 'POST' ? PING : undefined } = {}) {
  const all = { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }), ...headers };
  return new Promise((resolve, reject) => {
    request(url, { method, headers: all, agent: false }, async (response) => {
      const text = Buffer.concat(await response.toArray()).toString();
      resolve({ status: response.statusCode, headers: response.headers, body: text && JSON.parse(text) });
    })
      .on('error', reject)
      .end(body);
  });
}
const statusOf = async (url, options) => (await send(url, options)).status;
const names = async (host) => (await host.list()).map(({ name }) => name);

describe('with tokens and an issuer', () => {
  const world = project({}, afterAll);
  const issuing = createServer();
  let gateway;
  let issuer;
  let keys;
  const jwt = (claims, key = keys.privateKey) =>
    new SignJWT({ iss: issuer, aud: 'tools', sub: 'ann', exp: Date.now() / 1000 + 600, ...claims })
      .setProtectedHeader({ alg: key instanceof Uint8Array ? 'HS256' : 'ES256' })
      .sign(key);

  beforeAll(async () => {
    keys = await generateKeyPair('ES256');
    await once(issuing.listen(0, '127.0.0.1'), 'listening');
    issuer = `http://127.0.0.1:${issuing.address().port}/realm`;
    const pages = {
      '/realm/.well-known/openid-configuration': { issuer, jwks_uri: `${issuer}/keys` },
      '/realm/keys': { keys: [await exportJWK(keys.publicKey)] },
    };
    issuing.on('request', ({ url }, response) =>
      response.writeHead(pages[url] ? 200 : 404).end(JSON.stringify(pages[url])),
    );
    world.configure({
      expose: 'static',
      resultBudget: 200,
      tools: { 'new.touch': { scope: 'notes:touch' } },
      roles: { small: ['old.echo', 'old.write'] },
      callers: { ...callersNamed('ann'), idle: { token: '${IDLE}' } },
      auth: { issuer, audience: 'tools' },
      http: { maxBody: '64KB', hosts: ['*.tools.example'], origins: ['https://app.example'] },
    });
    gateway = await serveHttp(world, { env: { IDLE: 'token-of-idle' } });
    return () => issuing.close();
  });
  const token = 'token-of-ann';

  test('a stranger gets 401 and the way to the metadata', async () => {
    for (const given of [undefined, 'token-of-an', 'token-of-ann2']) {
      expect(await statusOf(gateway.url, { token: given })).toBe(401);
    }
    const [, place] = /resource_metadata="(.+)"/.exec((await send(gateway.url)).headers['www-authenticate']);
    const { body } = await send(place, { method: 'GET' });
    expect(body).toMatchObject({ resource: gateway.url, authorization_servers: [issuer] });
    expect(body.scopes_supported).toEqual(['read', 'write', 'notes:touch']);
  });

  test('a named caller without scopes has no tools, prompts or resources', async () => {
    const idle = await httpClient(gateway.url, { token: 'token-of-idle' });
    expect((await names(idle)).filter((name) => name.includes('__'))).toEqual([]);
    expect(await idle.request('prompts/list')).toEqual({ prompts: [] });
    await expect(idle.request('resources/read', { uri: 'note://old' })).rejects.toMatchObject({ code: -32002 });
  });

  test('a JWT brings its role and scopes', async () => {
    const listed = async (claims) => names(await httpClient(gateway.url, { version: NEW, token: await jwt(claims) }));
    expect(await listed({ role: 'small', scope: 'read' })).toEqual(['read_result', 'old__echo']);
    expect(await listed({ role: ['other', 'small'], scp: ['read', 'write'] })).toContain('old__write');
    expect(await statusOf(gateway.url, { token: await jwt({ role: 'other', scope: 'read' }) })).toBe(403);
  });

  test('a JWT of another issuer, audience or key, or without a live expiry or a subject, gets 401', async () => {
    const tokens = [
      await jwt({ iss: `${issuer}/other` }),
      await jwt({ aud: 'other' }),
      await jwt({ exp: Date.now() / 1000 - 600 }),
      await jwt({ exp: undefined }),
      await jwt({ sub: undefined }),
      await jwt({}, (await generateKeyPair('ES256')).privateKey),
      await jwt({}, new Uint8Array(32)),
      new UnsecuredJWT({ iss: issuer, aud: 'tools', sub: 'ann' }).setExpirationTime('1h').encode(),
    ];
    for (const bad of tokens) expect(await statusOf(gateway.url, { token: bad })).toBe(401);
  });

  test('a JWT whose subject is the name of a caller is another caller', async () => {
    const named = await httpClient(gateway.url, { token });
    const claimed = await httpClient(gateway.url, { token: await jwt({ scope: 'read' }) });
    const { _meta } = await named.call('old__echo', { text: 'many words '.repeat(500) });
    const read = (host) => host.call('read_result', { handle: _meta['tare/handle'] });
    expect([(await read(named)).isError, (await read(claimed)).isError]).toEqual([undefined, true]);
    await eventually(() => world.log().map(({ caller }) => caller)).toEqual(expect.arrayContaining(['ann', 'jwt:ann']));
    expect(world.read('calls.jsonl') + gateway.stderr()).not.toContain(token);
  });

  test.each([
    [{ host: 'elsewhere.example' }, 403],
    [{ host: 'localhost.elsewhere.example' }, 403],
    [{ host: 'localhost:1' }, 200],
    [{ host: 'EU.tools.example:443' }, 200],
    [{ origin: 'http://elsewhere.example' }, 403],
    [{ origin: 'null' }, 403],
    [{ origin: 'https://app.example' }, 200],
    [{ 'content-type': 'text/plain' }, 415],
    [{ 'mcp-protocol-version': '1999-01-01' }, 400],
    [{ 'mcp-session-id': 'unknown' }, 404],
  ])('%j gets %i', async (headers, status) => {
    expect(await statusOf(gateway.url, { token, headers })).toBe(status);
  });

  test('only a listed origin may read answers', async () => {
    const allowed = async (origin) =>
      (await send(gateway.url, { method: 'OPTIONS', headers: { origin } })).headers['access-control-allow-origin'];
    expect([await allowed('https://app.example'), await allowed('http://localhost:3000')]).toEqual([
      'https://app.example',
      undefined,
    ]);
  });

  test('a body that is too large or no message is refused', async () => {
    const body = JSON.stringify({ padding: 'x'.repeat(70_000) });
    expect(await statusOf(gateway.url, { token, body })).toBe(413);
    expect(await statusOf(gateway.url, { token, body, headers: { 'transfer-encoding': 'chunked' } })).toBe(413);
    for (const bad of ['{', '', '[]', '7']) expect(await statusOf(gateway.url, { token, body: bad })).toBe(400);
  });

  test("a request's mirrored headers must match its body", async () => {
    const call = async (headers) => {
      const host = await httpClient(gateway.url, { token, version: NEW });
      Object.assign(host.headers, headers);
      return host.call('new__regional', { region: 'eu' }).then(textOf, ({ status, code }) => [status, code]);
    };
    expect(await call({ 'mcp-param-region': 'eu' })).toBe('{"region":"eu"}');
    for (const wrong of [{}, { 'mcp-param-region': 'us' }, { 'mcp-param-region': 'eu', 'mcp-name': 'new__echo' }]) {
      expect(await call(wrong)).toEqual([400, -32020]);
    }
  });

  test('the health route needs no token', async () => {
    const { status, body } = await send(new URL('/health', gateway.url), { method: 'GET' });
    expect({ status, body }).toEqual({ status: 200, body: { status: 'ok', store: 'ok' } });
  });

  test('a port that is in use is named', async () => {
    const { code, stderr } = await project({ servers: {} }).tare([
      'serve',
      '--trust',
      '--http',
      new URL(gateway.url).port,
    ]);
    expect([code, stderr]).toEqual([2, expect.stringContaining('the port is in use')]);
  });
});

test.each([
  [{}, '0.0.0.0:0', 'will not serve on 0.0.0.0 without auth'],
  [{ callers: { local: { token: 'a' } } }, '0', 'is reserved'],
  [{ callers: { 'jwt:ann': { token: 'a' } } }, '0', 'is reserved'],
  [{ callers: { a: { token: 'same' }, b: { token: 'same' } } }, '0', 'callers.b.token: is the token of a too'],
  [{ callers: { a: { token: '${UNSET:-}' } } }, '0', 'callers.a.token: is empty'],
  [{ auth: { issuer: 'me', audience: 'tools', jwks: 'tare.yaml' } }, '0', 'is not a JSON Web Key Set'],
])('%j at %s is refused', async (settings, address, cause) => {
  const { code, stderr } = await project({ servers: {}, ...settings }).tare(['serve', '--trust', '--http', address]);
  expect([code, stderr]).toEqual([2, expect.stringContaining(cause)]);
});

test.each([
  [{ scopes: ['api://tools/read'] }, ['api://tools/read']],
  [{ claims: { scopes: 'permissions' } }, undefined],
])('with auth %j the metadata asks for the scopes %j', async (more, scopes) => {
  const world = project({ servers: {}, auth: { issuer: 'me', audience: 'tools', jwks: 'keys.json', ...more } });
  world.write('keys.json', '\ufeff{"keys":[]}\r\n');
  const { url } = await serveHttp(world);
  const { body } = await send(new URL('/.well-known/oauth-protected-resource/mcp', url), { method: 'GET' });
  expect(body.scopes_supported).toEqual(scopes);
});

test('each caller has a rate of its own', async () => {
  const { url } = await serveHttp(
    project({ servers: {}, callers: callersNamed('ann', 'bob'), rateLimit: { calls: 2, per: '999d' } }),
  );
  const answers = [];
  for (const name of ['ann', 'ann', 'ann', 'bob']) answers.push(await send(url, { token: `token-of-${name}` }));
  expect(answers.map(({ status }) => status)).toEqual([200, 200, 429, 200]);
  expect(Number(answers[2].headers['retry-after'])).toBeGreaterThan(0);
});

test('health says when the store is down, and an issuer that is down gives 503', async () => {
  const broken = createServer().on('connection', (socket) => socket.destroy());
  await once(broken.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => broken.close());
  const address = `127.0.0.1:${broken.address().port}`;
  const auth = { issuer: `http://${address}`, audience: 'tools' };
  const { url } = await serveHttp(project({ servers: {}, store: `postgres://tare@${address}/tare`, auth }));
  expect(await send(new URL('/health', url), { method: 'GET' })).toMatchObject({
    status: 503,
    body: { store: 'down' },
  });
  const { privateKey } = await generateKeyPair('ES256');
  expect(
    await statusOf(url, { token: await new SignJWT({}).setProtectedHeader({ alg: 'ES256' }).sign(privateKey) }),
  ).toBe(503);
});

test('a reload changes roles and revokes tokens at once, and never drops auth', async () => {
  const settings = (role, ...others) => ({
    expose: 'static',
    roles: { one: ['old.echo'], two: ['old.fail'] },
    callers: { ...callersNamed(...others), ann: { token: 'token-of-ann', role, scopes: ['read'] } },
  });
  const world = project(settings('one', 'bob'));
  const gateway = await serveHttp(world);
  const ann = await httpClient(gateway.url, { token: 'token-of-ann' });
  const bob = await httpClient(gateway.url, { token: 'token-of-bob', version: NEW });
  await Promise.all([ann.listen(), bob.listen()]);
  world.configure(settings('two'));
  gateway.child.kill('SIGHUP');
  await eventually(() => ann.heard('tools/list_changed')).toHaveLength(1);
  expect(await names(ann)).toContain('old__fail');
  await eventually(() => bob.waiting.size).toBe(0);
  await expect(bob.list()).rejects.toMatchObject({ status: 401 });

  world.configure({});
  gateway.child.kill('SIGHUP');
  await eventually(gateway.stderr).toContain('Serving without auth takes a restart');
  expect(await statusOf(gateway.url)).toBe(401);
});

test('SIGTERM lets the calls under way end, cuts those that outlast the drain, and leaves no server', async () => {
  const world = project({ expose: 'static', http: { drain: '1500ms' } });
  const gateway = await serveHttp(world);
  const [old, current] = await Promise.all([OLD, NEW].map((version) => httpClient(gateway.url, { version })));
  await Promise.all([old.listen(), current.listen()]);
  const calls = [old.call('old__wait', { ms: 60_000, tag: 'long' })];
  await eventually(() => world.recorded('waits')).toEqual(['long']);
  calls.push(current.call('old__wait', { ms: 300, tag: 'short' }));
  await eventually(() => world.recorded('waits')).toContain('short');
  gateway.child.kill('SIGTERM');
  expect((await Promise.all(calls)).map(({ isError }) => isError)).toEqual([true, undefined]);
  expect(await gateway.exited).toBe(0);
  expect(world.log()).toHaveLength(2);
  await eventually(() => world.recorded('pid').filter(isAlive)).toEqual([]);
});
