import type { Signal } from '../../core/cancellation.ts';
import { isObject, type JsonObject } from '../../core/json.ts';
import { notificationMessage } from '../wire/messages.ts';
import { META } from '../wire/protocol.ts';
import { LISTS, publishersOf, watchChanges } from './changes.ts';
import { badParams, type Exchange, type MethodResult } from './exchange.ts';
import { ownersOf } from './offers.ts';
import { noSuchResource } from './relay.ts';
import type { ServerContext } from './server-context.ts';

/** Of one session or one `subscriptions/listen`. */
const MOST_SUBSCRIPTIONS = 1000;
const tooMany = () => badParams(`A host may follow at most ${MOST_SUBSCRIPTIONS} resources.`);

export async function subscribe({ gateway }: ServerContext, exchange: Exchange): Promise<MethodResult> {
  const { peer, params } = exchange;
  const { uri } = params;
  if (typeof uri !== 'string') return badParams('resources/subscribe needs a `uri`.');
  if (peer.session.subscriptions.length >= MOST_SUBSCRIPTIONS) return tooMany();
  if ((await ownersOf(gateway, peer.caller, uri)).length === 0) return noSuchResource(exchange, uri);
  if ((await publishersOf(gateway, peer, uri)).length === 0) return badParams(`No server tells of updates to ${uri}.`);
  await peer.update(({ subscriptions }) => ({ subscriptions: [...new Set([...subscriptions, uri])] }));
  return { result: {} };
}

export async function unsubscribe(_front: ServerContext, { peer, params }: Exchange): Promise<MethodResult> {
  await peer.update(({ subscriptions }) => ({ subscriptions: subscriptions.filter((uri) => uri !== params.uri) }));
  return { result: {} };
}

function firstAbort(signals: readonly Signal[]): Promise<void> {
  return new Promise((resolve) => {
    const end = () => {
      for (const signal of signals) signal.removeEventListener('abort', end);
      resolve();
    };
    for (const signal of signals) signal.addEventListener('abort', end);
    if (signals.some(({ aborted }) => aborted)) end();
  });
}

/** `subscriptions/listen`. It is answered only when the gateway ends it. */
export async function listen({ gateway, closing }: ServerContext, exchange: Exchange): Promise<MethodResult> {
  const { notifications: filter } = exchange.params;
  if (!isObject(filter)) return badParams('subscriptions/listen needs a `notifications` filter.');
  const uris = [filter.resourceSubscriptions].flat().filter((uri) => typeof uri === 'string');
  if (uris.length > MOST_SUBSCRIPTIONS) return tooMany();
  const lists = LISTS.filter((list) => filter[`${list}ListChanged`] === true);
  const _meta = { [META.subscriptionId]: exchange.id };
  const tell = (method: string, params?: JsonObject) =>
    exchange.send(notificationMessage(method, { ...params, _meta }));

  // Nothing may come before the acknowledgement.
  let early: Parameters<typeof tell>[] | undefined = [];
  const watch = watchChanges(gateway, exchange.peer, lists, (...told) => (early ? early.push(told) : tell(...told)));
  const [accepted] = await Promise.all([watch.follow(uris), watch.started]);
  const notifications = {
    ...Object.fromEntries(lists.map((list) => [`${list}ListChanged`, true])),
    ...(accepted.length > 0 && { resourceSubscriptions: accepted }),
  };
  tell('notifications/subscriptions/acknowledged', { notifications });
  for (const told of early) tell(...told);
  early = undefined;

  await firstAbort([exchange.controller.signal, closing.signal]);
  watch.stop();
  return { result: { _meta } };
}
