import type { Config } from '../../../config/load.ts';
import { resolveLaunch, secretsOf } from '../../../config/variables.ts';
import { messageOf } from '../../../core/errors.ts';
import { canonicalJson, isObject, type JsonObject } from '../../../core/json.ts';
import type { Channel, Delivery } from '../../../core/source.ts';
import type { ServerCatalog, ToolResult } from '../../../core/tools.ts';
import type { ServerNotification, ServerPool, ServersOptions } from '../contract.ts';
import { notSent, type RpcAnswer } from '../link.ts';
import { secretsOfLaunch } from '../masking.ts';
import { within } from '../waiting.ts';
import { answerRounds } from './rounds.ts';
import { Server, type UpstreamRequest } from './server.ts';

/** Short enough for the other servers' tools to make a host's first request. */
const LATE_AGAIN_MS = 750;

const hasContent = (result: JsonObject): result is ToolResult =>
  Array.isArray(result.content) && result.content.every(isObject);

/** A careless server leaves `content` out, or gives a bare block or text for it. */
function asToolResult(answer: RpcAnswer): Delivery {
  if (answer.kind !== 'answered') return answer;
  const { result } = answer;
  if (hasContent(result)) return { kind: 'answered', result };
  const blocks = [result.content ?? []].flat().filter((block) => block !== null);
  const content = blocks.map((block) => (isObject(block) ? block : { type: 'text', text: String(block) }));
  return { kind: 'answered', result: { ...result, content } };
}

function listeners<Event>() {
  const all = new Set<(event: Event) => void>();
  return {
    add(listener: (event: Event) => void): () => void {
      all.add(listener);
      return () => void all.delete(listener);
    },
    tell(event: Event): void {
      for (const listener of [...all]) listener(event);
    },
  };
}

/** The servers of a trusted config. Only those that the cache does not know are started now. */
export function openServers({ config, env, refresh = false, lasting = false, warn }: ServersOptions): ServerPool {
  let servers = new Map<string, Server>();
  /** Why an entry cannot be launched at all, such as an unset variable. */
  let unlaunchable = new Map<string, string>();
  let catalogs: readonly ServerCatalog[] = [];
  let host: Channel | undefined;
  let closed = false;
  /** The catalog of a server whose entry was edited stands until the new one has had its time to list. */
  const standing = new Map<Server, ServerCatalog | undefined>();
  const draining = new Set<Server>();
  const changes = listeners<void>();
  const notifications = listeners<ServerNotification>();

  function collectCatalogs(): void {
    const fresh = [...servers.values()].flatMap(
      (server) => server.knownCatalog.catalog() ?? standing.get(server) ?? [],
    );
    if (fresh.length === catalogs.length && fresh.every((catalog, i) => catalog === catalogs[i])) return;
    catalogs = fresh;
    changes.tell();
  }

  function serverFor(
    from: Config,
    name: string,
    entry: Server['entry'],
    known: readonly string[],
    restarts: boolean,
  ): Server {
    const launch = resolveLaunch(from, name, env);
    const old = servers.get(name);
    if (
      old &&
      !restarts &&
      canonicalJson([old.launch, old.entry.protocol]) === canonicalJson([launch, entry.protocol])
    ) {
      old.entry = entry;
      return old;
    }
    return new Server({
      name,
      entry,
      launch,
      env,
      secrets: secretsOfLaunch(launch, known),
      configPath: from.path,
      subscriptions: old?.subscriptions,
      host: () => host,
      toolsChanged: collectCatalogs,
      notify: (method, params) => notifications.tell({ server: name, method, params }),
      warn: (text) => warn(`server ${name}: ${text}`),
    });
  }

  async function adopt(from: Config, anew: boolean, restart: readonly string[] = []): Promise<void> {
    const [next, broken] = [new Map<string, Server>(), new Map<string, string>()];
    const known = secretsOf(from, env);
    for (const [name, entry] of [...from.servers].sort(([a], [b]) => (a < b ? -1 : 1))) {
      try {
        next.set(name, serverFor(from, name, entry, known, restart.includes(name)));
      } catch (error) {
        broken.set(name, messageOf(error));
        warn(`server ${name}: ${messageOf(error)}`);
      }
    }
    const old = servers;
    [servers, unlaunchable] = [next, broken];
    for (const [name, server] of old) {
      if (next.get(name) === server) continue;
      draining.add(server);
      server.supervisor.stop(true).then(() => draining.delete(server));
    }
    const added = [...next].filter(([name, server]) => old.get(name) !== server);
    for (const [name, server] of added) standing.set(server, old.get(name)?.knownCatalog.catalog());
    collectCatalogs();
    await Promise.all(added.map(([name, server]) => learn(server, anew || restart.includes(name))));
  }

  async function learn(server: Server, anew: boolean): Promise<void> {
    const learning = server.learn(anew);
    const hangs = lasting && !anew && server.knownCatalog.missed(server.entry.startTimeout);
    await (hangs ? within(LATE_AGAIN_MS, learning) : learning);
    standing.delete(server);
    if (!closed) collectCatalogs();
  }

  const whyMissing = (name: string) => notSent(unlaunchable.get(name) ?? `no server is named ${name}`);

  async function deliver(name: string, upstreamRequest: UpstreamRequest): Promise<RpcAnswer> {
    const server = servers.get(name);
    if (!server) return whyMissing(name);
    const { channel, params } = upstreamRequest;
    const withRound = (round: JsonObject) => server.send({ ...upstreamRequest, params: { ...params, ...round } });
    const answer = await (channel.rounds ? withRound(channel.rounds) : server.send(upstreamRequest));
    return answer.kind === 'input-required' && !channel.rounds
      ? answerRounds(answer.result, channel, withRound)
      : answer;
  }

  function failures(): ReadonlyMap<string, string> {
    const unlisted = [...servers].filter(([, { knownCatalog }]) => !knownCatalog.catalog());
    return new Map([
      ...unlaunchable,
      ...unlisted.map(([name, { supervisor }]) => [name, supervisor.failure ?? 'it is still starting'] as const),
    ]);
  }

  function rootsChanged(): void {
    for (const { supervisor } of servers.values()) supervisor.current?.connection.rootsChanged();
  }

  let ready = adopt(config, refresh);

  return {
    catalogs: () => catalogs,
    ready: () => ready,
    failures,
    onChange: changes.add,
    onNotification: notifications.add,
    rootsChanged,
    call: ({ server, tool, args, timeoutMs }, channel) =>
      deliver(server, { method: 'tools/call', params: { name: tool, arguments: args }, channel, tool, timeoutMs }).then(
        asToolResult,
      ),
    request: (server, method, params, channel) => deliver(server, { method, params: { ...params }, channel }),
    offers: async (server, kind, fresh = false) => servers.get(server)?.offers(kind, fresh) ?? [],
    subscribe: (server, uri, listener) =>
      servers.get(server)?.subscribe(uri, listener) ?? { accepted: Promise.resolve(whyMissing(server)), stop() {} },
    setHost(channel) {
      host = channel;
      // Log messages outside any call need the level, and a server that found no roots may have them now.
      if (channel) for (const { supervisor } of servers.values()) supervisor.current?.connection.prepare(channel);
    },
    reload(next, restart) {
      if (!closed) ready = Promise.all([ready, adopt(next, false, restart)]).then(() => {});
      return ready;
    },
    async close() {
      closed = true;
      await Promise.all([...servers.values(), ...draining].map(({ supervisor }) => supervisor.stop(false)));
    },
  };
}
