import { hashJson, type JsonObject } from '../../core/json.ts';
import type { Peer, ServedGateway } from './exchange.ts';
import { offersTo, ownersOf, serversWith } from './offers.ts';

export const LISTS = ['tools', 'prompts', 'resources'] as const;
export type List = (typeof LISTS)[number];

/** Tells one host of changes, for as long as it listens. */
export interface Watch {
  /** Resolves once later changes to the lists will be told. */
  started: Promise<void>;
  /** Makes these the resources whose updates are told. Gives those that a server accepted. */
  follow(uris: readonly string[]): Promise<string[]>;
  stop(): void;
}

async function hashOf(gateway: ServedGateway, { caller }: Peer, list: List): Promise<string> {
  if (list === 'tools') return (await gateway.list(caller)).hash;
  const kinds = list === 'prompts' ? (['prompts'] as const) : (['resources', 'resourceTemplates'] as const);
  const offers = await Promise.all(kinds.map((kind) => offersTo(gateway, caller, kind)));
  return hashJson(offers.flat().map(({ item }) => item));
}

/** The servers that may have a resource and that tell of updates. */
export async function publishersOf(gateway: ServedGateway, { caller }: Peer, uri: string) {
  const owners = await ownersOf(gateway, caller, uri);
  const able = serversWith(gateway, caller, 'resources', 'subscribe');
  return owners.filter(({ server }) => able.includes(server));
}

type Notify = (method: string, params?: JsonObject) => void;

function followResource(gateway: ServedGateway, peer: Peer, uri: string, notify: Notify) {
  const found = publishersOf(gateway, peer, uri).catch(() => []);
  const subscriptions = found.then((publishers) =>
    publishers.map(({ server, own }) =>
      gateway.servers.subscribe(server, own, (params) => {
        // An update may be of a part of the resource, so only the alias before the server's URI is put back.
        const shown = uri.slice(0, uri.length - own.length) + params.uri;
        if (gateway.reaches(peer.caller, server)) notify('notifications/resources/updated', { ...params, uri: shown });
      }),
    ),
  );
  return {
    accepted: subscriptions
      .then((all) => Promise.all(all.map(({ accepted }) => accepted)))
      .then((deliveries) => deliveries.some(({ kind }) => kind === 'answered')),
    async stop() {
      for (const subscription of await subscriptions) subscription.stop();
    },
  };
}

/** A `list_changed` voids the host's prompt cache, so it is sent only when this caller's list has other bytes. */
export function watchChanges(gateway: ServedGateway, peer: Peer, lists: readonly List[], notify: Notify): Watch {
  const hashes = new Map<List, string>();
  const followed = new Map<string, ReturnType<typeof followResource>>();
  let stopped = false;
  let queued = false;

  async function compare(): Promise<void> {
    queued = false;
    for (const list of lists) {
      const known = hashes.get(list);
      const hash = await hashOf(gateway, peer, list).catch(() => known ?? '');
      hashes.set(list, hash);
      if (known !== undefined && hash !== known && !stopped) notify(`notifications/${list}/list_changed`);
    }
  }

  const started = compare();
  let comparing = started;
  function check(): void {
    if (!queued) comparing = comparing.then(compare);
    queued = true;
  }
  const listeners = [gateway.onChange(check), gateway.servers.onNotification(check)];

  async function follow(uris: readonly string[]): Promise<string[]> {
    for (const [uri, following] of followed) {
      if (uris.includes(uri)) continue;
      followed.delete(uri);
      void following.stop();
    }
    for (const uri of stopped ? [] : uris) {
      if (!followed.has(uri)) followed.set(uri, followResource(gateway, peer, uri, notify));
    }
    const accepted = await Promise.all(uris.map((uri) => followed.get(uri)?.accepted));
    return uris.filter((_uri, i) => accepted[i]);
  }

  function stop(): void {
    stopped = true;
    for (const stopListening of listeners) stopListening();
    void follow([]);
  }

  return { started, follow, stop };
}
