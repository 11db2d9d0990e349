import { type JsonObject, stringifyJson } from '../../../core/json.ts';
import { isRequestId } from '../../wire/messages.ts';
import { deliverText, OVERSIZED } from '../incoming.ts';
import type { Link, LinkEvents } from '../link.ts';
import type { HttpClient } from './client.ts';
import { EVENT_STREAM, isEventStream, isMessageEvent, readEvents } from './event-stream.ts';
import { readRefusal } from './refusals.ts';

/** Opens the stream, and gives the address that the server wants messages at. Throws where there is none. */
async function openStream(client: HttpClient, signIn: string | undefined, events: LinkEvents): Promise<URL> {
  const outcome = await client.send({ method: 'GET', headers: { accept: EVENT_STREAM } });
  if (outcome.kind !== 'response') throw new Error(outcome.reason);
  const { status, response, url } = outcome;
  if (status !== 200) throw new Error((await readRefusal(response, signIn)).failure.reason);
  if (!isEventStream(response)) throw new Error('it did not answer with an event stream');
  return new Promise((resolve, reject) => {
    let named = false;
    readEvents(response, {}, (event) => {
      if (isMessageEvent(event)) deliverText(event.data, events);
      if (event.event !== 'endpoint') return;
      const endpoint = URL.canParse(event.data, url.href) ? new URL(event.data, url) : undefined;
      named = endpoint?.origin === url.origin;
      if (endpoint && named) resolve(endpoint);
      else reject(new Error('it named an endpoint on another origin'));
    }).then((end) => {
      if (named) events.closed(end === 'oversized' ? OVERSIZED : 'its event stream ended');
      else reject(new Error('its event stream ended before it named an endpoint'));
    });
  });
}

/** The transport of 2024-11-05: one stream brings everything, and each message is posted. Throws as `openStream`. */
export async function openSseSender(client: HttpClient, signIn: string | undefined, events: LinkEvents) {
  const url = await openStream(client, signIn, events);
  async function post(message: JsonObject, body: string): Promise<void> {
    const outcome = await client.send({ method: 'POST', url, headers: { 'content-type': 'application/json' }, body });
    if (outcome.kind === 'response' && outcome.status < 300) return void outcome.response.resume();
    const failure = outcome.kind === 'response' ? (await readRefusal(outcome.response, signIn)).failure : outcome;
    if (outcome.kind === 'response' && outcome.status === 404) events.stale(failure.reason);
    if (message.method && isRequestId(message.id)) events.failed(message.id, failure);
  }
  return (message: JsonObject) => post(message, stringifyJson(message));
}

export function sseLink(client: HttpClient, signIn: string | undefined, events: LinkEvents): Link {
  const opening = openSseSender(client, signIn, events).catch((error: Error) => events.closed(error.message));
  let send: Link['send'] = async (message) => {
    send = (await opening) ?? (() => undefined);
    await send(message);
  };
  return { send: (message) => send(message), close: async () => client.close() };
}
