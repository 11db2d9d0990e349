import { PassThrough, pipeline, type Readable } from 'node:stream';
import { createBrotliDecompress, createUnzip } from 'node:zlib';
import { CookieJar } from 'tough-cookie';
import type { Dispatcher } from 'undici';
import { messageOf, systemCode } from '../../../core/errors.ts';
import { LIMITS } from '../../../core/limits.ts';
import { type Env, tareVersion } from '../../../core/locations.ts';
import { openDispatcher } from '../../../core/network.ts';
import type { ServerLaunch } from '../../../core/source.ts';
import { HEADER } from '../../wire/headers.ts';
import { type Failure, lost, notSent } from '../link.ts';

export type RemoteLaunch = Exclude<ServerLaunch, { transport: 'stdio' }>;

export const hasAuthorizationHeader = ({ headers }: RemoteLaunch): boolean =>
  Object.keys(headers).some((name) => name.toLowerCase() === 'authorization');

/** Gives access tokens. Either may throw the reason why there is none. */
export interface Bearer {
  /** The one last given. */
  held(): string | undefined;
  current(): Promise<string | undefined>;
  /** Another token than the one that was refused, if one can be had. */
  replace(refused: string | undefined): Promise<string | undefined>;
}

export interface HttpRequest {
  method: 'GET' | 'POST' | 'DELETE';
  /** The default is the server's own. */
  url?: URL;
  headers: Record<string, string>;
  body?: string;
  signal?: AbortSignal;
}

/** An answer's body, uncompressed. */
export type HttpAnswer = Readable & { statusCode: number; headers: Record<string, string | undefined> };

export type HttpOutcome = { kind: 'response'; status: number; response: HttpAnswer; url: URL } | Failure;

export interface HttpClient {
  url: URL;
  /** Never rejects. */
  send(request: HttpRequest): Promise<HttpOutcome>;
  /** Sends this session id from now on, to the origin that gave it. */
  joinSession(id: string, from: URL): void;
  inSession(): boolean;
  close(): void;
}

const MOST_REDIRECTS = 5;
const NETWORK_FAULTS: Record<string, string> = {
  UND_ERR_SOCKET: 'the connection was dropped',
  UND_ERR_CONNECT_TIMEOUT: 'the connection timed out',
  ECONNREFUSED: 'the connection was refused',
  ECONNRESET: 'the connection was dropped',
  ENOTFOUND: 'its host name was not found',
  EAI_AGAIN: 'its host name could not be looked up',
  ETIMEDOUT: 'the connection timed out',
};
const describeFault = (error: unknown) => NETWORK_FAULTS[systemCode(error) ?? ''] ?? messageOf(error);

/** A whole body as text; undefined past the limit. Throws where the connection breaks. */
export async function readBody(response: HttpAnswer, limit: number = LIMITS.messageBytes): Promise<string | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response) {
    size += chunk.length;
    if (size > limit) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString().trim();
}

function parseServerUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url;
  throw new Error('its url is not an http:// or https:// address');
}

function redirectOf({ method }: HttpRequest, { status, response, url }: Extract<HttpOutcome, { kind: 'response' }>) {
  const { location } = response.headers;
  // After the other redirects, a server may have acted on a POST already.
  const follows = method === 'GET' ? [301, 302, 303, 307, 308] : [307, 308];
  if (!follows.includes(status) || location === undefined || !URL.canParse(location, url.href)) return undefined;
  const next = new URL(location, url);
  return next.protocol === 'https:' || next.protocol === url.protocol ? next : undefined;
}

function answerOf({ statusCode, headers, body }: Dispatcher.ResponseData): HttpAnswer {
  const joined = Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, [value].flat().join(', ')]));
  const coding = joined['content-encoding']?.toLowerCase() ?? '';
  const decoder =
    coding === 'br' ? createBrotliDecompress() : /gzip|deflate/.test(coding) ? createUnzip() : new PassThrough();
  return Object.assign(
    pipeline(body, decoder, () => {}),
    { statusCode, headers: joined },
  );
}

/** Calls `started` once a request goes onto a connection. Until then it cannot have run. */
const noticingStart =
  (started: () => void): Dispatcher.DispatcherComposeInterceptor =>
  (dispatch) =>
  (options, handler) => {
    const { onRequestStart } = handler;
    handler.onRequestStart = (...given) => {
      started();
      onRequestStart?.apply(handler, given);
    };
    return dispatch(options, handler);
  };

/** Requests to one server. Its headers, its token and its session id never go to another origin. */
export function httpClient(launch: RemoteLaunch, env: Env, bearer?: Bearer): HttpClient {
  const home = parseServerUrl(launch.url);
  const own = Object.fromEntries(
    Object.entries(launch.headers).map(([name, text]) => [name.toLowerCase(), text.trim()]),
  );
  const product = `tare/${tareVersion()}`;
  if (home.username || home.password)
    own.authorization ??= `Basic ${Buffer.from(decodeURIComponent(`${home.username}:${home.password}`)).toString('base64')}`;
  const cookies = new CookieJar();
  let opened: Promise<Dispatcher> | undefined;
  let session: { id: string; origin: string } | undefined;

  async function sendTo(url: URL, request: HttpRequest, token: string | undefined): Promise<HttpOutcome> {
    opened ??= openDispatcher(home, env);
    const dispatcher = await opened;
    const isHome = url.origin === home.origin;
    const cookie = [isHome && own.cookie, cookies.getCookieStringSync(url.href)].filter(Boolean).join('; ');
    const headers = {
      'user-agent': product,
      'accept-encoding': 'gzip, br',
      ...(isHome && { ...own, ...(token && { authorization: `Bearer ${token}` }) }),
      ...(cookie && { cookie }),
      ...(url.origin === session?.origin && { [HEADER.session]: session.id }),
      ...request.headers,
    };
    let connected = false;
    const watched = dispatcher.compose(
      noticingStart(() => {
        connected = true;
      }),
    );
    try {
      const { method, body, signal } = request;
      const answer = await watched.request({
        origin: url.origin,
        path: url.pathname + url.search,
        method,
        headers,
        body,
        signal,
      });
      for (const set of [answer.headers['set-cookie'] ?? []].flat())
        cookies.setCookieSync(set, url.href, { ignoreError: true });
      return { kind: 'response', status: answer.statusCode, response: answerOf(answer), url };
    } catch (error) {
      const fault = describeFault(error);
      return connected ? lost(fault) : notSent(`${url.host} cannot be reached: ${fault}`);
    }
  }

  async function follow(request: HttpRequest, token: string | undefined): Promise<HttpOutcome> {
    let url = request.url ?? home;
    for (let hops = 0; hops <= MOST_REDIRECTS; hops++) {
      const outcome = await sendTo(url, request, token);
      const next = outcome.kind === 'response' && redirectOf(request, outcome);
      if (!next) return outcome;
      outcome.response.resume();
      url = next;
    }
    return notSent('it redirects without end');
  }

  async function send(request: HttpRequest): Promise<HttpOutcome> {
    try {
      const token = await bearer?.current();
      const outcome = await follow(request, token);
      if (outcome.kind !== 'response' || outcome.status !== 401 || outcome.url.origin !== home.origin) return outcome;
      const replacement = await bearer?.replace(token);
      if (replacement === undefined) return outcome;
      outcome.response.resume();
      return await follow(request, replacement);
    } catch (error) {
      // A header that HTTP cannot carry, or a token that cannot be had.
      return notSent(messageOf(error));
    }
  }

  return {
    url: home,
    send,
    inSession: () => session !== undefined,
    joinSession(id, from) {
      session = { id, origin: from.origin };
    },
    close() {
      opened?.then((dispatcher) => dispatcher.destroy()).catch(() => {});
    },
  };
}
