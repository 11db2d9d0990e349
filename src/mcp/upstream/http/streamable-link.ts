import { isObject, type JsonObject, stringifyJson } from '../../../core/json.ts';
import { HEADER, type HeaderParam, mirroredHeaders } from '../../wire/headers.ts';
import { RPC_ERROR } from '../../wire/messages.ts';
import { META, MODERN_VERSION } from '../../wire/protocol.ts';
import { deliverText, OVERSIZED } from '../incoming.ts';
import { type Failure, type Link, type LinkEvents, lost } from '../link.ts';
import { backoff, pause, within } from '../waiting.ts';
import { type HttpClient, type HttpOutcome, readBody } from './client.ts';
import { EVENT_STREAM, isEventStream, isMessageEvent, readEvents, type StreamPlace } from './event-stream.ts';
import { readRefusal } from './refusals.ts';
import { openSseSender } from './sse-link.ts';

type HttpResponse = Extract<HttpOutcome, { kind: 'response' }>;

const POST_HEADERS = { 'content-type': 'application/json', accept: `application/json, ${EVENT_STREAM}` };
/** How long we wait for what a server need not give: a stream of its own, a stream's end, a reply to DELETE. */
const COURTESY_MS = 1000;
/** Tries in a row to resume a stream that fail, before its request is lost. */
const RESUME_TRIES = 3;
const NO_ANSWER = lost('its reply ended without an answer');

/** The event stream that a reply has opened. Any other reply is discarded. */
function streamOf(outcome: HttpOutcome): HttpResponse['response'] | undefined {
  if (outcome.kind !== 'response') return undefined;
  if (outcome.status < 300 && isEventStream(outcome.response)) return outcome.response;
  outcome.response.resume();
  return undefined;
}

/** Streamable HTTP in both eras. Where the address turns out to be one of HTTP+SSE, it goes on with that. */
export function streamableLink(client: HttpClient, signIn: string | undefined, events: LinkEvents): Link {
  const closing = new AbortController();
  const exchanges = new Map<number, AbortController>();
  let version: string | undefined;
  let isListening = false;
  let sendOverSse: Link['send'] | undefined;

  const versionHeader = (): Record<string, string> => (version === undefined ? {} : { [HEADER.version]: version });

  function headersOf({ method, params }: JsonObject, marked?: readonly HeaderParam[]): Record<string, string> {
    const modern = isObject(params) && isObject(params._meta) && params._meta[META.protocolVersion];
    if (!modern) return { ...POST_HEADERS, ...versionHeader() };
    return { ...POST_HEADERS, [HEADER.version]: MODERN_VERSION, ...mirroredHeaders(String(method), params, marked) };
  }

  function getStream({ lastEventId }: StreamPlace, signal: AbortSignal): Promise<HttpOutcome> {
    const headers = { accept: EVENT_STREAM, ...versionHeader(), ...(lastEventId && { 'last-event-id': lastEventId }) };
    return client.send({ method: 'GET', headers, signal });
  }

  /** Reads a request's stream, and in the old era asks for its rest until the answer has come. */
  async function followStream(first: HttpResponse, id: number, heard: LinkEvents, signal: AbortSignal) {
    const place: StreamPlace = {};
    let outcome: HttpOutcome = first;
    for (let failures = 0; failures < RESUME_TRIES; outcome = await getStream(place, signal)) {
      const stream = streamOf(outcome);
      if (stream) {
        failures = 0;
        const end = await readEvents(stream, place, (event) => {
          if (isMessageEvent(event)) deliverText(event.data, heard, id);
        });
        if (end === 'oversized') return lost(OVERSIZED);
      } else failures++;
      if (!exchanges.has(id) || !place.lastEventId || version === MODERN_VERSION) break;
      await pause(Math.max(place.retryMs ?? backoff(1), backoff(failures)), signal);
    }
    return NO_ANSWER;
  }

  /** Gives the failure that stands unless an answer has been delivered. */
  async function readReply(reply: HttpResponse, id: number, exchange: AbortController): Promise<Failure | undefined> {
    const { response } = reply;
    if (isEventStream(response)) {
      const message: LinkEvents['message'] = (received, cause) => {
        events.message(received, cause);
        if (received.kind !== 'result' && received.kind !== 'error') return;
        exchanges.delete(id);
        setTimeout(() => response.readableEnded || response.destroy(), COURTESY_MS).unref();
      };
      return followStream(reply, id, { ...events, message }, exchange.signal);
    }
    const body = await readBody(response).catch(() => '');
    if (body === undefined) return lost(OVERSIZED);
    if (body.startsWith('<')) return lost('it answered with a web page, not with MCP');
    // Some servers only accept a request here, and answer it on the stream that they hold open.
    if (reply.status === 202 && isListening && !body.startsWith('{')) return undefined;
    if (body) deliverText(body, events, id);
    return NO_ANSWER;
  }

  async function refused({ status, response }: HttpResponse, message: JsonObject, id: number) {
    const { failure, error, aboutSession, aboutRequest } = await readRefusal(response, signIn);
    if (message.method === 'initialize' && (status === 404 || status === 405 || (status === 400 && !error))) {
      sendOverSse = await within(COURTESY_MS * 3, openSseSender(client, signIn, events)).catch(() => undefined);
      if (sendOverSse) return void (await sendOverSse(message));
    }
    // Without a session too, a server that has been replaced may want another handshake.
    const expired = client.inSession()
      ? status === 404 || status === 410 || (status === 400 && !aboutRequest)
      : status === 400 && !error;
    const outdated = (status === 400 && aboutSession) || error?.code === RPC_ERROR.unsupportedVersion;
    if (status === 401 || (version !== undefined && (expired || outdated))) events.stale(failure.reason);
    else if (error) events.message({ kind: 'error', id, error });
    return failure;
  }

  async function request(message: JsonObject, id: number, headers: Record<string, string>, body: string) {
    const exchange = new AbortController();
    exchanges.set(id, exchange);
    const outcome = await client.send({ method: 'POST', headers, body, signal: exchange.signal });
    let failure: Failure | undefined;
    if (outcome.kind !== 'response') {
      failure = outcome;
      if (outcome.kind === 'not-sent' && !client.inSession() && !exchange.signal.aborted) events.stale(outcome.reason);
    } else if (outcome.status >= 300) failure = await refused(outcome, message, id);
    else {
      const session = outcome.response.headers[HEADER.session];
      if (message.method === 'initialize' && typeof session === 'string') client.joinSession(session, outcome.url);
      failure = await readReply(outcome, id, exchange);
    }
    exchanges.delete(id);
    if (failure) events.failed(id, failure);
  }

  /** The old era's stream for what belongs to no request. `opened` is called once the server has said yes or no. */
  async function listen(opened: () => void): Promise<void> {
    const place: StreamPlace = {};
    for (let failures = 0, worked = false; !closing.signal.aborted; failures++) {
      const outcome = await getStream(place, closing.signal);
      const since = Date.now();
      opened();
      const stream = streamOf(outcome);
      if (stream) {
        worked = true;
        isListening = true;
        await readEvents(stream, place, (event) => isMessageEvent(event) && deliverText(event.data, events));
        isListening = false;
        if (Date.now() - since > COURTESY_MS) failures = 0;
      } else if (outcome.kind === 'response') {
        if (worked && [400, 404, 410].includes(outcome.status)) events.stale('its session has ended');
        if (outcome.status < 500 && !(worked && outcome.status === 409)) return;
      }
      await pause(Math.max(place.retryMs ?? 0, backoff(failures + 1)), closing.signal);
    }
  }

  async function tell(message: JsonObject, body: string): Promise<void> {
    const { method, params } = message;
    if (method === 'notifications/cancelled' && isObject(params)) {
      const id = Number(params.requestId);
      exchanges.get(id)?.abort();
      exchanges.delete(id);
      // In the new era, hanging up is the cancellation.
      if (version === undefined || version === MODERN_VERSION) return;
    }
    const outcome = await client.send({ method: 'POST', headers: headersOf(message), body });
    if (outcome.kind === 'response') outcome.response.resume();
    if (method === 'notifications/initialized') await within(COURTESY_MS, new Promise<void>(listen));
  }

  return {
    send(message, marked) {
      if (sendOverSse) return sendOverSse(message);
      const { id, method } = message;
      const body = stringifyJson(message);
      return method && typeof id === 'number'
        ? request(message, id, headersOf(message, marked), body)
        : tell(message, body);
    },
    agreed(agreed) {
      version = agreed;
    },
    async close() {
      closing.abort();
      for (const exchange of exchanges.values()) exchange.abort();
      exchanges.clear();
      const signal = AbortSignal.timeout(COURTESY_MS);
      if (client.inSession()) await client.send({ method: 'DELETE', headers: versionHeader(), signal });
      client.close();
    },
  };
}
