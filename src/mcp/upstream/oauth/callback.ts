import { once } from 'node:events';
import { createServer } from 'node:http';
import { messageOf, systemCode, TareError } from '../../../core/errors.ts';

export interface Callback {
  redirectUri: string;
  /** The query of the first visit that brings the right `state`. */
  arrived: Promise<URLSearchParams>;
  close(): void;
}

const LOOPBACK = new Map([
  ['127.0.0.1', '127.0.0.1'],
  ['localhost', '127.0.0.1'],
  ['[::1]', '::1'],
]);

/** Listens on loopback for the browser's return. Port 0 takes any that is free. */
export async function listenForCallback(state: string, wanted = 'http://127.0.0.1:0/callback'): Promise<Callback> {
  const url = URL.canParse(wanted) ? new URL(wanted) : undefined;
  const address = LOOPBACK.get(url?.hostname ?? '');
  if (url?.protocol !== 'http:' || address === undefined) {
    throw new TareError('usage', 'the redirect URI must begin with http://127.0.0.1 or http://localhost');
  }
  const server = createServer();
  const arrived = new Promise<URLSearchParams>((resolve) => {
    server.on('request', (request, response) => {
      const query = new URLSearchParams(request.url?.replace(/^[^?]*/, ''));
      const ours = query.get('state') === state;
      response.writeHead(ours ? 200 : 400, { 'content-type': 'text/plain; charset=utf-8', connection: 'close' });
      if (ours) response.end('You can close this page. The terminal shows the outcome.\n', () => resolve(query));
      else response.end('This is not the sign-in that tare is waiting for.\n');
    });
  });
  try {
    await once(server.listen(Number(url.port || 80), address), 'listening');
  } catch (error) {
    const cause = systemCode(error) === 'EADDRINUSE' ? 'the port is in use' : messageOf(error);
    throw new TareError('usage', `cannot listen at ${url.host}: ${cause}`);
  }
  const bound = server.address();
  const anyPort = url.port === '0';
  if (anyPort && typeof bound === 'object') url.port = String(bound?.port);
  return { redirectUri: anyPort ? url.href : wanted, arrived, close: () => server.close().closeAllConnections() };
}
