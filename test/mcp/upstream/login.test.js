import { readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { tareHome } from '../../../src/core/locations.ts';
import { finished, scratch } from '../../support/scratch.js';
import { eventually, fixtureServer } from '../../support/servers/index.js';
import { guarded, signInAt } from './authorization-server.js';
import { poolOf, said } from './pool.js';

async function setUp({ oauth, tools = ['echo'], ...options } = {}) {
  const place = scratch();
  const server = fixtureServer(place, { era: 'both', tools });
  const authority = await guarded((await server.listen()).url, options);
  const servers = { s: { url: authority.url, oauth } };
  const config = ['--config', place.write('tare.yaml', { servers })];

  /** Runs `tare login`. `tamper` may change the address that the browser returns to. */
  async function login({ args = [], where = config, tamper = () => {} } = {}) {
    const child = place.start(['login', 's', ...where, ...args]);
    const outcome = finished(child);
    let stderr = '';
    child.stderr.on('data', (text) => {
      stderr += text;
    });
    const [address] = await eventually(() => /http:\S+(?=\n)/.exec(stderr));
    const back = await signInAt(address);
    await tamper(back);
    await fetch(back);
    return { ...(await outcome), asked: new URL(address).searchParams };
  }

  const folder = join(tareHome(place.env), 'oauth');
  const file = () => join(folder, readdirSync(folder)[0]);
  return { place, servers, config, login, file, ...authority };
}

test('login registers, uses PKCE, stores tokens for the user alone, and a running gateway takes them up', async () => {
  const { place, servers, config, login, file, url, issuer } = await setUp();
  const { pool, use } = poolOf(place, servers);
  await pool.ready();
  expect(pool.failures().get('s')).toContain('`tare login s`');
  const refused = await place.tare(['call', 's.echo', ...config]);
  expect(refused.stdout + refused.stderr).toContain(`tare login s --config "${config[1]}"`);

  const stranger = async (back) => expect((await fetch(`${back.origin}/callback?state=x&code=y`)).status).toBe(400);
  const { code, stdout, stderr, asked } = await login({ tamper: stranger });
  expect([code, stdout]).toEqual([0, `Signed in to s through ${issuer}.\nIt lists 1 tool.\n`]);
  expect(Object.fromEntries(asked)).toMatchObject({
    code_challenge_method: 'S256',
    resource: url,
    scope: 'read offline_access',
  });
  expect([file(), dirname(file())].map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o700]);
  expect(stderr).not.toContain(JSON.parse(readFileSync(file(), 'utf8')).accessToken);
  await eventually(async () => said(await use('echo', { text: 'in' })) === 'in');

  expect((await place.tare(['login', 's', '--logout', ...config])).stdout).toBe('Signed out of s.\n');
  expect(readdirSync(join(tareHome(place.env), 'oauth'))).toEqual([]);
});

test('an error that quotes the access token does not show it', async () => {
  const { place, config, login, file } = await setUp({ tools: ['fail'] });
  await login();
  const { accessToken } = JSON.parse(readFileSync(file(), 'utf8'));
  const { stdout } = await place.tare(['call', 's.fail', JSON.stringify({ text: accessToken }), '--json', ...config]);
  expect(JSON.parse(stdout).content[0].text).toBe('***');
});

test('a logout ends the tokens at their issuer, and deletes them even where it cannot', async () => {
  const { place, config, login, file, provider } = await setUp();
  const logout = () => place.tare(['login', 's', '--logout', ...config]);
  await login();
  const [path, stored] = [file(), JSON.parse(readFileSync(file(), 'utf8'))];
  const alive = async () =>
    [await provider.AccessToken.find(stored.accessToken), await provider.RefreshToken.find(stored.refreshToken)].map(
      Boolean,
    );
  expect(await alive()).toEqual([true, true]);
  expect(await logout()).toMatchObject({ code: 0, stderr: '' });
  expect(await alive()).toEqual([false, false]);

  writeFileSync(path, JSON.stringify({ ...stored, client: { client_id: 'unknown' } }));
  expect((await logout()).stderr).toContain('did not end them: it answered 401');
  expect(readdirSync(join(tareHome(place.env), 'oauth'))).toEqual([]);
});

test('processes that meet an expired token refresh it once between them, past a dead lock', async () => {
  const { place, servers, config, login, file, state, expireTokens, provider } = await setUp();
  await login();
  const { pool, use } = poolOf(place, servers);
  await pool.ready();
  const path = file();
  writeFileSync(`${path}.lock`, '');
  utimesSync(`${path}.lock`, 0, 0);
  expireTokens();
  const calls = [1, 2, 3].map(() => place.tare(['call', 's.echo', '{"text":"renewed"}', ...config]));
  expect((await Promise.all(calls)).map(({ stdout }) => stdout.trim())).toEqual(['renewed', 'renewed', 'renewed']);
  expect(said(await use('echo', { text: 'mine too' }))).toBe('mine too');
  expect(state.grants).toEqual(['authorization_code', 'refresh_token']);

  await (await provider.RefreshToken.find(JSON.parse(readFileSync(path, 'utf8')).refreshToken)).destroy();
  expireTokens();
  expect(await use('echo', { text: 'out' })).toEqual({
    kind: 'not-sent',
    reason: expect.stringContaining('tare login s'),
  });
});

test.each([
  ['another issuer', (back) => back.searchParams.set('iss', 'http://127.0.0.1/other')],
  ['no issuer', (back) => back.searchParams.delete('iss')],
])('a code that comes back with %s is not redeemed', async (_, tamper) => {
  const { login, state } = await setUp();
  const { code, stderr } = await login({ tamper });
  expect([code, state.grants]).toEqual([1, []]);
  expect(stderr).toMatch(/cannot sign in to s: .*issuer/i);
});

test('a client from the config is used, its secret is not stored, and it is kept to its issuer', async () => {
  const client = {
    client_id: 'mine',
    client_secret: 'my-client-secret',
    application_type: 'native',
    redirect_uris: ['http://127.0.0.1/callback'],
    grant_types: ['authorization_code', 'refresh_token'],
  };
  const oauth = { clientId: 'mine', clientSecret: 'my-client-secret', scopes: ['write'] };
  const { place, servers, config, login, file, state } = await setUp({ clients: [client], registration: false, oauth });
  expect((await login({ args: ['--scope', 'read'] })).asked.get('scope')).toBe('write read offline_access');
  const stored = readFileSync(file(), 'utf8');
  expect(stored).not.toContain('my-client-secret');

  writeFileSync(file(), JSON.stringify({ ...JSON.parse(stored), renewAt: 1 }));
  expect(said(await poolOf(place, servers).use('echo', { text: 'early' }))).toBe('early');
  expect(state.grants).toEqual(['authorization_code', 'refresh_token']);

  writeFileSync(file(), JSON.stringify({ ...JSON.parse(stored), issuer: 'http://127.0.0.1/former' }));
  expect((await place.tare(['login', 's', ...config])).stderr).toContain('log out first');
});

test("a server in a host's own file is signed in to, a project's only with consent", async () => {
  const { place, servers, login, url } = await setUp();
  place.write('tare.yaml', {});
  place.write('.mcp.json', { mcpServers: { s: { type: 'http', url } } });
  const refusal = async (...args) => (await place.tare(['login', 's', ...args])).stderr;
  expect(await refusal()).toMatch(/\.mcp\.json.* is not trusted yet/);
  place.write('~/.cursor/mcp.json', { mcpServers: { s: { url: `${url}/other` } } });
  expect(await refusal('--trust')).toMatch(/claude-code and .*cursor.* have different addresses for s/);
  expect(await refusal('--host', 'codex')).toContain('codex has no remote server named s');
  expect((await login({ where: ['--host', 'claude-code', '--trust'] })).stdout).toContain('It lists 1 tool.');
  expect(said(await poolOf(place, servers).use('echo', { text: 'in' }))).toBe('in');
});

test('login says why it cannot begin', async () => {
  const { place, config, state, url } = await setUp({ registration: false });
  const refusal = async (...args) => {
    const { code, stderr } = await place.tare(['login', ...args, ...config]);
    return `${code} ${stderr}`;
  };
  expect(await refusal('t')).toMatch(/^2 .*no server is named t\. Remote servers: s\./);
  expect(await refusal('s')).toMatch(/^1 .*set `oauth.clientId`/);
  state.resource = new URL('/other', url).href;
  expect(await refusal('s')).toMatch(/^1 .*meant for another server/);
});

test("a Client ID Metadata Document's address is the client's id, where the authorization server reads such", async () => {
  const clientMetadataUrl = 'https://app.example/tare.json';
  const client = {
    application_type: 'native',
    token_endpoint_auth_method: 'none',
    redirect_uris: ['http://127.0.0.1/callback'],
  };
  for (const supported of [true, false]) {
    const discovery = { client_id_metadata_document_supported: supported };
    const { login } = await setUp({
      oauth: { clientMetadataUrl },
      discovery,
      clients: [{ ...client, client_id: clientMetadataUrl }],
    });
    const { code, asked } = await login();
    expect([code, asked.get('client_id') === clientMetadataUrl]).toEqual([0, supported]);
  }
});
