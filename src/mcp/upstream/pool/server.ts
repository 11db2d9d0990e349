import type { ServerEntry } from '../../../config/sections/servers.ts';
import { formatDuration } from '../../../core/amounts.ts';
import { randomHex } from '../../../core/crypto.ts';
import type { JsonObject } from '../../../core/json.ts';
import { type Env, stateFolder } from '../../../core/locations.ts';
import type { Channel, ServerLaunch } from '../../../core/source.ts';
import type { ServerCatalog } from '../../../core/tools.ts';
import { type HeaderParam, headerParams } from '../../wire/headers.ts';
import { RPC_ERROR, type RpcNotification } from '../../wire/messages.ts';
import { TOOLS_CHANGED } from '../../wire/protocol.ts';
import { BURST_MS } from '../connection/callers.ts';
import type { OfferKind, ServerPool } from '../contract.ts';
import { notSent, type RpcAnswer } from '../link.ts';
import { within } from '../waiting.ts';
import { catalogCache } from './cache.ts';
import { fairQueue, type QueueSlot } from './queue.ts';
import { type KnownCatalog, openKnownCatalog } from './server-catalog.ts';
import { type Subscriptions, trackSubscriptions } from './subscriptions.ts';
import { type ServerInstance, Supervisor } from './supervisor.ts';

export interface ServerOptions {
  name: string;
  entry: ServerEntry;
  launch: ServerLaunch;
  secrets: readonly string[];
  env: Env;
  configPath: string;
  /** Those of the server that this one replaces. */
  subscriptions?: Subscriptions;
  host(): Channel | undefined;
  toolsChanged(): void;
  notify(method: string, params: JsonObject): void;
  warn(text: string): void;
}

/** One request of a caller. */
export interface UpstreamRequest {
  method: string;
  params: JsonObject;
  channel: Channel;
  tool?: string;
  timeoutMs?: number;
}

/** How long an answer is held back for a list that the server has announced, or that is only wanted fresh. */
const LIST_WAIT_MS = 2000;

const toolNamed = (catalog: ServerCatalog | undefined, tool: string | undefined) =>
  catalog?.tools.find(({ name }) => name === tool);

/** What the cached lists depend on: not what the server inherits, nor the folder that the host happens to be in. */
function identityOf(launch: ServerLaunch, entry: ServerEntry): unknown {
  if (launch.transport !== 'stdio') return launch;
  const own = Object.keys(entry.env ?? {}).map((name) => [name, launch.env[name]]);
  // A module is the user's own code, and what it imports may have changed too. So its list is never taken from the cache.
  const started = entry.module && randomHex(8);
  return { ...launch, env: Object.fromEntries(own), cwd: entry.cwd, inheritEnv: entry.inheritEnv, started };
}

/** One configured server: its lists, its queue and its subscriptions, through any number of starts. */
export class Server {
  /** Its limits may change while it runs. */
  entry: ServerEntry;
  readonly launch: ServerLaunch;
  readonly knownCatalog: KnownCatalog;
  readonly supervisor: Supervisor;
  readonly subscriptions: Subscriptions;

  readonly #options: ServerOptions;
  readonly #queue = fairQueue(() => this.entry.concurrency);
  /** Tools that ask questions without saying which call they belong to; false for those only suspected of it. */
  readonly #askers = new Map<string | undefined, boolean>();
  readonly #marks = new WeakMap<JsonObject, readonly HeaderParam[]>();

  constructor(options: ServerOptions) {
    const { name, entry, launch, secrets, warn } = options;
    this.#options = options;
    this.entry = entry;
    this.launch = launch;
    const folder = stateFolder(options.configPath, options.env);
    this.knownCatalog = openKnownCatalog(name, catalogCache(folder, name, identityOf(launch, entry), secrets), warn);
    this.subscriptions = options.subscriptions ?? trackSubscriptions(() => this.entry.timeout);
    this.supervisor = new Supervisor({
      create: () => this.#createRun(),
      startTimeoutMs: () => this.entry.startTimeout,
      needed: () => !this.knownCatalog.catalog() || this.subscriptions.any(),
      started: ({ connection }) => this.subscriptions.makeAll(connection),
      late: this.knownCatalog.putMissed,
      warn,
    });
  }

  /** Resolves once its lists are known, or it has had its time. */
  async learn(refresh: boolean): Promise<void> {
    if (!refresh && this.knownCatalog.catalog() && !this.subscriptions.any()) return;
    const run = await this.supervisor.running();
    if (typeof run !== 'string') await within(LIST_WAIT_MS, run.lists.offersPending());
  }

  async offers(kind: OfferKind, fresh: boolean): Promise<readonly JsonObject[]> {
    const run = this.supervisor.current;
    if (run) await within(LIST_WAIT_MS, fresh ? run.lists.refreshOffers(kind) : run.lists.offersPending());
    return this.knownCatalog.offers(kind);
  }

  subscribe(uri: string, listener: (params: JsonObject) => void): ReturnType<ServerPool['subscribe']> {
    const stop = this.subscriptions.add(uri, listener);
    const accepted = this.supervisor
      .running()
      .then((run) => (typeof run === 'string' ? notSent(run) : this.subscriptions.make(run.connection, uri)));
    return { accepted, stop };
  }

  /** Sends one request when its turn comes. Never rejects. */
  async send(upstreamRequest: UpstreamRequest): Promise<RpcAnswer> {
    const { channel, tool, timeoutMs = this.entry.timeout } = upstreamRequest;
    const turn = { origin: channel.origin ?? '', host: channel.host, alone: this.#askers.has(tool) };
    const admittedUnder = this.knownCatalog.catalog();
    if (!this.#queue.enter(turn) && !(await this.#queue.wait(turn, timeoutMs, channel.signal))) {
      if (channel.signal?.aborted) return notSent('the call was cancelled');
      return notSent(`it was busy with other calls for ${formatDuration(timeoutMs)}`);
    }
    try {
      const own = this.#options.host()
        ? upstreamRequest
        : { ...upstreamRequest, channel: this.#relaxing(channel, turn) };
      const answer = await this.#deliver(own, turn, admittedUnder);
      if (turn.alone && answer.kind === 'answered' && !this.#askers.get(tool)) this.#askers.delete(tool);
      return answer;
    } finally {
      this.#queue.leave(turn);
    }
  }

  async #deliver(
    upstreamRequest: UpstreamRequest,
    turn: QueueSlot,
    admittedUnder: ServerCatalog | undefined,
  ): Promise<RpcAnswer> {
    const { method, params, channel, tool, timeoutMs = this.entry.timeout } = upstreamRequest;
    // A connection may turn out to have ended before the request left. Only then is there a second try.
    for (let tries = 1; ; tries++) {
      const run = this.supervisor.current ?? (await this.supervisor.running(channel.signal));
      if (typeof run === 'string') return notSent(run);
      const { connection, lists } = run;
      if (turn.alone) await connection.freeOfOthers(channel);
      const preparing = connection.prepare(channel);
      if (preparing) await preparing;
      if (this.#becameWrite(tool, admittedUnder)) {
        return notSent('the tool was listed as read-only, and the server no longer says so');
      }
      const marked = connection.mirrorsHeaders ? this.#marked(tool) : undefined;
      const answer = await connection.request(method, params, {
        channel,
        signal: channel.signal,
        timeoutMs,
        tool,
        marked,
      });
      if (answer.kind === 'not-sent' && !connection.usable && tries === 1) continue;
      // The tool's marked arguments have changed unannounced. The next call should know them.
      if (answer.kind === 'rejected' && answer.error.code === RPC_ERROR.headerMismatch) lists.announced(TOOLS_CHANGED);
      // Tools that this call added can then be found as soon as it is answered.
      const listing = lists.toolsPending();
      if (listing) await within(LIST_WAIT_MS, listing);
      return answer;
    }
  }

  #relaxing(channel: Channel, turn: QueueSlot): Channel {
    const { ask } = channel;
    return ask
      ? { ...channel, ask: (...asked) => ask(...asked).finally(this.#queue.relax(turn, 2 * BURST_MS)) }
      : channel;
  }

  /** A call is let through by the catalog of its time, which may be a cache that the server's start has replaced. */
  #becameWrite(tool: string | undefined, admittedUnder: ServerCatalog | undefined): boolean {
    const now = this.knownCatalog.catalog();
    if (now === admittedUnder) return false;
    const [was, is] = [admittedUnder, now].map((catalog) => toolNamed(catalog, tool));
    return was?.annotations?.readOnlyHint === true && is !== undefined && is.annotations?.readOnlyHint !== true;
  }

  #marked(tool: string | undefined): readonly HeaderParam[] | undefined {
    const schema = toolNamed(this.knownCatalog.catalog(), tool)?.inputSchema;
    if (!schema) return undefined;
    if (!this.#marks.has(schema)) {
      const marked = headerParams(schema);
      this.#marks.set(schema, 'params' in marked ? marked.params : []);
    }
    return this.#marks.get(schema);
  }

  #noteAskers(tools: ReadonlySet<string>): void {
    if (this.#options.host()) return;
    for (const tool of tools) this.#askers.set(tool, tools.size === 1 || Boolean(this.#askers.get(tool)));
  }

  async #createRun(): Promise<ServerInstance> {
    const [{ Connection }, { followLists }] = await Promise.all([
      import('../connection/connection.ts'),
      import('./lists.ts'),
    ]);
    const { name, configPath, launch, env, secrets, host, notify, toolsChanged, warn } = this.#options;
    const notified = ({ method, params }: RpcNotification) => {
      if (method === 'notifications/resources/updated') this.subscriptions.updated(params);
      else if (method === 'notifications/elicitation/complete' && host()) notify(method, params);
      else lists.announced(method);
    };
    const connection = new Connection({
      name,
      configPath,
      launch,
      env,
      secrets,
      era: this.entry.protocol ?? this.knownCatalog.era(),
      host,
      notified,
      notice: warn,
      asked: (tools) => this.#noteAskers(tools),
    });
    const offersChanged = (method: string) => notify(method, {});
    const lists = followLists(connection, this.knownCatalog, this.entry.timeout, { toolsChanged, offersChanged, warn });
    return { connection, lists };
  }
}
