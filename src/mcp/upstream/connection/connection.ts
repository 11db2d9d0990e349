import { existsSync } from 'node:fs';
import { messageOf } from '../../../core/errors.ts';
import type { JsonObject } from '../../../core/json.ts';
import type { Env } from '../../../core/locations.ts';
import type { Channel, ServerLaunch } from '../../../core/source.ts';
import { notificationMessage, type RpcNotification } from '../../wire/messages.ts';
import { type Era, LOG_LEVELS } from '../../wire/protocol.ts';
import { type Link, type LinkEvents, lost, notSent, type RpcAnswer } from '../link.ts';
import { safeLine } from '../masking.ts';
import { pause, within } from '../waiting.ts';
import { trackCallers } from './callers.ts';
import { type HandshakeResult, modernMeta, shakeHands } from './handshake.ts';
import { routeInbound } from './inbound.ts';
import { bridgeQuestions } from './questions.ts';
import { type Pending, type RequestOptions, trackRequests } from './requests.ts';
import { trackRoots } from './roots.ts';

export interface ConnectionOptions {
  name: string;
  /** Of the config that has it. One made in code has no file there. */
  configPath?: string;
  launch: ServerLaunch;
  env: Env;
  secrets: readonly string[];
  /** The era to try first. */
  era?: Era;
  host?(): Channel | undefined;
  /** A notification that belongs to no call. */
  notified?(notification: RpcNotification): void;
  notice(text: string): void;
  /** One of these tools has made the server ask a question that did not say which call it belongs to. */
  asked?(tools: ReadonlySet<string>): void;
}

const NOTICES_SHOWN = 3;
/** How long a server that has let a call time out may stay silent before it counts as hung. */
const PULSE_MS = 3000;
const LOG_LEVEL_WAIT_MS = 2000;
const CLOSED = 'the gateway closed its connection';

async function openLink({ name, configPath, launch, env }: ConnectionOptions, events: LinkEvents): Promise<Link> {
  if (launch.transport === 'stdio') return (await import('../stdio/stdio-link.ts')).openStdioLink(launch, env, events);
  // A host starts the gateway with a config that a shell may not find by itself.
  const config = configPath && existsSync(configPath) ? ` --config "${configPath}"` : '';
  return (await import('../http/open-link.ts')).openHttpLink(`tare login ${name}${config}`, launch, env, events);
}

/** One run of a server's process, or one session with a remote server. Every text that leaves it is safe to print. */
export class Connection {
  /** Whether it takes requests. */
  usable = true;
  greeting: HandshakeResult | undefined;
  /** Resolves when nothing of it is left. */
  readonly gone: Promise<void>;

  readonly #options: ConnectionOptions;
  readonly #ending = new AbortController();
  #link: Link | undefined;
  #opening: Promise<Link> | undefined;
  #markGone: (closed: Promise<void>) => void = () => {};
  /** Set where it was not we who ended it. */
  #endReason: string | undefined;
  #heard = 0;
  #notices = 0;
  #logLevel = LOG_LEVELS.length;
  #probe: Promise<void> | undefined;

  readonly #send: Link['send'] = (message, marked) => this.#link?.send(message, marked);
  readonly #requests = trackRequests(this.#send, {
    abandoned: (request, timedOut) => this.#abandoned(request, timedOut),
    idle: () => this.usable || this.close(),
  });
  readonly #roots = trackRoots(
    () => this.#send(notificationMessage('notifications/roots/list_changed')),
    () => this.#options.host?.(),
  );
  readonly #callers = trackCallers(this.#requests.pending, () => this.#roots.waiting() ?? this.#options.host?.());
  readonly #questions = bridgeQuestions(this.#send, this.#requests, this.#callers, {
    asked: (suspects) => this.#options.asked?.(new Set(suspects.flatMap(({ options }) => options.tool ?? []))),
    askedForRoots: this.#roots.asked,
    notice: (text) => this.#notice(text),
  });

  constructor(options: ConnectionOptions) {
    this.#options = options;
    this.gone = new Promise((resolve) => {
      this.#markGone = resolve;
    });
  }

  /** Aborts when it stops taking requests. */
  get signal(): AbortSignal {
    return this.#ending.signal;
  }

  /** Whether its requests repeat their marked arguments in headers. */
  get mirrorsHeaders(): boolean {
    return this.#options.launch.transport === 'http' && this.greeting?.era === 'modern';
  }

  /** Starts or reaches the server and greets it. Throws the reason where that fails; `close` cuts it short. */
  async open(): Promise<HandshakeResult> {
    const { launch, era = launch.transport === 'http' ? 'modern' : 'legacy' } = this.#options;
    const route = routeInbound({
      requests: this.#requests,
      callers: this.#callers,
      questions: this.#questions,
      secrets: () => this.#secrets(),
      era: () => this.greeting?.era,
      notified: (notification) => this.#options.notified?.(notification),
      notice: (text) => this.#notice(text),
    });
    this.#opening = openLink(this.#options, {
      message: (message, cause) => {
        this.#heard++;
        route(message, cause);
      },
      failed: (id, { kind, reason }) => this.#requests.settle(id, { kind, reason: this.safe(reason) }),
      stale: (reason) => this.#stale(reason),
      closed: (reason) => this.#closed(reason),
      notice: (text) => this.#notice(text),
    });
    this.#link = await this.#opening;
    const greeting = await shakeHands(
      async (method, params, meta, timeoutMs) =>
        this.usable ? this.#requests.send(method, params, meta, { timeoutMs }) : notSent(CLOSED),
      era,
      () => this.usable,
    );
    this.greeting = greeting;
    this.#link.agreed?.(greeting.version);
    if (greeting.era === 'legacy') await this.#send(notificationMessage('notifications/initialized'));
    return greeting;
  }

  /** Takes over `params`. Never rejects. */
  request(method: string, params: JsonObject, options: RequestOptions = {}): Promise<RpcAnswer> {
    if (!this.usable) return Promise.resolve(notSent(this.explain(CLOSED)));
    const meta = this.greeting?.era === 'modern' ? modernMeta(options.channel) : undefined;
    return this.#requests.send(method, params, meta, options);
  }

  /** What must happen before this caller's request goes out; undefined where nothing must. */
  prepare(channel: Channel): Promise<unknown> | undefined {
    const [level, roots] = [this.#lowerLogLevel(channel), this.#roots.settled(channel)];
    return (this.#probe ?? level ?? roots) && Promise.all([this.#probe, level, roots]);
  }

  /** Resolves when no call that another origin gave up can be mistaken for this caller's. */
  async freeOfOthers(channel: Channel): Promise<void> {
    const ms = this.#callers.lingersFor(channel);
    if (ms > 0) await pause(ms, channel.signal);
  }

  rootsChanged(): void {
    if (this.usable && this.greeting?.era === 'legacy') this.#roots.changed();
  }

  /** A reason, with the server's last words. */
  explain(error: unknown): string {
    const words = this.#link?.lastWords?.();
    return this.safe(`${this.#endReason ?? messageOf(error)}${words ? `. Its stderr ends: ${words}` : ''}`);
  }

  safe(text: string): string {
    return safeLine(text, this.#secrets());
  }

  #secrets(): readonly string[] {
    const token = this.#link?.accessToken?.();
    return token ? [token, ...this.#options.secrets] : this.#options.secrets;
  }

  /** Takes no more requests, and closes once the callers under way have their answers. */
  retire(): void {
    this.usable = false;
    this.#ending.abort();
    if (!this.#requests.hasCallers()) this.close();
  }

  close(): Promise<void> {
    this.usable = false;
    this.#ending.abort();
    this.#questions.withdrawAll();
    this.#requests.failAll(lost(this.#endReason ? this.explain(CLOSED) : CLOSED));
    const gently = this.greeting !== undefined;
    this.#markGone(Promise.resolve(this.#opening?.then((link) => link.close(gently))).catch(() => {}));
    return this.gone;
  }

  #stale(reason: string): void {
    if (!this.usable) return;
    this.#endReason = reason;
    this.retire();
  }

  #closed(reason: string): void {
    if (this.usable || this.#endReason || this.#requests.hasCallers()) {
      this.#endReason = reason;
      if (this.greeting) this.#options.notice(this.explain(reason));
    }
    this.close();
  }

  #notice(text: string): void {
    if (this.#notices++ < NOTICES_SHOWN || this.#options.env.TARE_DEBUG) this.#options.notice(this.safe(text));
  }

  /** An old server has one level for all callers, so it gets the lowest that anyone has wanted. */
  #lowerLogLevel({ logLevel }: Channel): Promise<unknown> | undefined {
    if (logLevel === undefined || this.greeting?.era !== 'legacy' || !this.greeting.capabilities.logging) return;
    const rank = LOG_LEVELS.indexOf(logLevel);
    if (rank === -1 || rank >= this.#logLevel) return;
    this.#logLevel = rank;
    return within(LOG_LEVEL_WAIT_MS, this.request('logging/setLevel', { level: logLevel }));
  }

  #abandoned(request: Pending, timedOut: boolean): void {
    this.#callers.abandoned(request);
    if (timedOut && request.options.channel && this.usable) this.#probe ??= this.#checkPulse();
  }

  /** Tells a slow tool from a server that has hung. Calls wait for the verdict, so that none is lost to it. */
  async #checkPulse(): Promise<void> {
    const heard = this.#heard;
    const method = this.greeting?.era === 'modern' ? 'server/discover' : 'ping';
    await this.request(method, {}, { timeoutMs: PULSE_MS });
    this.#probe = undefined;
    if (this.#heard > heard || !this.usable) return;
    this.#options.notice('it has stopped answering, and is started anew for the next call');
    this.retire();
  }
}
