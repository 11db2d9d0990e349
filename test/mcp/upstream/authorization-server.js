import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import Provider from 'oidc-provider';
import { onTestFinished, vi } from 'vitest';

async function listening() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return [server, `http://127.0.0.1:${server.address().port}`];
}

/** oidc-provider on loopback, with refresh tokens that are good for one use, and a guard before an MCP server. */
export async function guarded(serverUrl, { clients = [], registration = true, discovery } = {}) {
  const [[authority, issuer], [guard, origin]] = await Promise.all([listening(), listening()]);
  const url = `${origin}/mcp`;
  // It warns at length of each default that is not fit for production.
  vi.spyOn(console, 'warn').mockImplementation(() => {});
  const provider = new Provider(issuer, {
    clients,
    discovery,
    cookies: { keys: ['a key for tests'] },
    rotateRefreshToken: true,
    ttl: { AccessToken: 600, Grant: 600, Interaction: 600, RefreshToken: 600, Session: 600 },
    findAccount: (_context, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    features: {
      registration: { enabled: registration },
      revocation: { enabled: true },
      resourceIndicators: { getResourceServerInfo: (_context, audience) => ({ scope: 'read write', audience }) },
    },
  });
  const state = { grants: [], spent: new Set(), tokens: [], resource: url };
  provider.on('grant.success', ({ oidc }) => state.grants.push(oidc.params.grant_type));
  authority.on('request', provider.callback());

  guard.on('request', async (request, response) => {
    if (request.url === '/metadata') {
      return response.end(JSON.stringify({ resource: state.resource, authorization_servers: [issuer] }));
    }
    const token = request.headers.authorization?.replace('Bearer ', '');
    if (!token || state.spent.has(token) || (await provider.AccessToken.find(token))?.aud !== url) {
      return response
        .writeHead(401, { 'www-authenticate': `Bearer resource_metadata="${origin}/metadata", scope="read"` })
        .end();
    }
    state.tokens.push(token);
    const { method, headers } = request;
    const onward = forward(serverUrl, { method, headers }, (answer) => {
      response.writeHead(answer.statusCode, answer.headers).flushHeaders();
      answer.on('error', () => response.destroy()).pipe(response);
    });
    request.pipe(onward.on('error', () => response.destroy()));
  });

  /** Makes the guard refuse each access token that it has seen. */
  function expireTokens() {
    for (const token of state.tokens) state.spent.add(token);
  }
  return { url, issuer, provider, state, expireTokens };
}

/** Plays the person at the browser, up to the redirect back to tare. Gives that address, not yet visited. */
export async function signInAt(address) {
  const cookies = new Map();
  let [url, body] = [new URL(address), undefined];
  for (const { origin } = url; url.origin === origin; ) {
    const headers = { cookie: [...cookies.values()].join('; ') };
    const response = await fetch(url, { method: body ? 'POST' : 'GET', body, headers, redirect: 'manual' });
    for (const cookie of response.headers.getSetCookie()) cookies.set(cookie.split('=')[0], cookie.split(';')[0]);
    const [location, page] = [response.headers.get('location'), await response.text()];
    const prompt = /name="prompt" value="(\w+)"/.exec(page)?.[1];
    if (!location && !prompt) throw new Error(page);
    body = location ? undefined : new URLSearchParams({ prompt, login: 'ada', password: 'any' });
    url = new URL(location ?? url, url);
  }
  return url;
}
