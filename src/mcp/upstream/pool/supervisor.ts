import { formatDuration } from '../../../core/amounts.ts';
import type { Signal } from '../../../core/cancellation.ts';
import type { Connection } from '../connection/connection.ts';
import { backoff, pause, within } from '../waiting.ts';
import type { Lists } from './lists.ts';

/** A connection whose server has greeted us and listed its tools. */
export interface ServerInstance {
  connection: Connection;
  lists: Lists;
}

export interface SupervisorOptions {
  /** Makes a connection that has not been opened. */
  create(): Promise<ServerInstance>;
  startTimeoutMs(): number;
  /** Whether it must run although no call waits for it. */
  needed(): boolean;
  started(run: ServerInstance): void;
  /** It has not started within its limit, and goes on trying. */
  late(limitMs: number): void;
  warn(text: string): void;
}

/** A late server is left to go on this many times its limit: longer after each failure, in case it is only slow. */
const patience = (failures: number): number => 3 * Math.min(failures + 1, 4);
/** A call waits out a pause between starts that is no longer than this. */
const WORTH_WAITING_MS = 2000;
/** A run that lasts this long is not part of a loop of crashes. */
const STEADY_MS = 10_000;

/** Starts one server when it is wanted, and again after it has failed, with longer and longer pauses. */
export class Supervisor {
  /** Why it last failed to start; undefined once it has started. */
  failure: string | undefined;

  readonly #options: SupervisorOptions;
  readonly #stopping = new AbortController();
  readonly #connections = new Set<Connection>();
  #run: ServerInstance | undefined;
  #starting: Promise<void> | undefined;
  #failures = 0;
  #shortRuns = 0;
  #notBefore = 0;
  #comeback: NodeJS.Timeout | undefined;

  constructor(options: SupervisorOptions) {
    this.#options = options;
  }

  get current(): ServerInstance | undefined {
    return this.#run?.connection.usable ? this.#run : undefined;
  }

  /** The running server, started if need be, or the reason why it is not to be had within its limit. */
  async running(signal?: Signal): Promise<ServerInstance | string> {
    if (this.current) return this.current;
    const wait = this.#notBefore - Date.now();
    if (!this.#starting && wait > WORTH_WAITING_MS) {
      return `${this.failure}. It can be tried again in ${Math.ceil(wait / 1000)}s`;
    }
    const limit = this.#options.startTimeoutMs();
    const starting = this.#start().then(() => true);
    const finished = await within(limit + Math.max(0, wait), starting, signal);
    if (this.current) return this.current;
    if (signal?.aborted) return 'the call was cancelled';
    if (this.#stopping.signal.aborted) return 'the gateway has stopped it';
    if (finished) return this.failure ?? 'it ended as soon as it had started';
    this.#options.late(limit);
    return this.#fail(`it did not start and list its tools within ${formatDuration(limit)}`);
  }

  /** Starts nothing more. Calls under way are answered first with `drain`, and lost without. */
  async stop(drain: boolean): Promise<void> {
    this.#stopping.abort();
    clearTimeout(this.#comeback);
    for (const connection of this.#connections) drain ? connection.retire() : connection.close();
    await Promise.all([this.#starting, ...[...this.#connections].map(({ gone }) => gone)]);
  }

  #fail(reason: string): string {
    if (reason !== this.failure) this.#options.warn(reason);
    this.failure = reason;
    return reason;
  }

  #start(): Promise<void> {
    clearTimeout(this.#comeback);
    this.#starting ??= this.#attempt().finally(() => {
      this.#starting = undefined;
      if (!this.current) this.#comeBack();
    });
    return this.#starting;
  }

  async #attempt(): Promise<void> {
    const { signal } = this.#stopping;
    if (this.#notBefore > Date.now()) await pause(this.#notBefore - Date.now(), signal);
    const run = await this.#options.create();
    if (signal.aborted) return;
    const { connection, lists } = run;
    this.#connections.add(connection);
    connection.gone.then(() => this.#connections.delete(connection));
    const limit = this.#options.startTimeoutMs() * patience(this.#failures);
    try {
      const listed = connection.open().then(lists.begin);
      const inTime = await within(
        limit,
        listed.then(() => true),
        signal,
      );
      if (!inTime) throw new Error(`it did not start and list its tools within ${formatDuration(limit)}`);
      this.#began(run);
    } catch (error) {
      await connection.close();
      if (signal.aborted) return;
      this.#notBefore = Date.now() + backoff(this.#failures++);
      this.#fail(connection.explain(error));
    }
  }

  #began(run: ServerInstance): void {
    const since = Date.now();
    this.#run = run;
    this.#failures = 0;
    this.failure = undefined;
    run.connection.signal.addEventListener('abort', () => {
      this.#shortRuns = Date.now() - since < STEADY_MS ? this.#shortRuns + 1 : 0;
      this.#comeBack();
    });
    this.#options.started(run);
  }

  #comeBack(): void {
    clearTimeout(this.#comeback);
    if (this.#stopping.signal.aborted) return;
    const startIfNeeded = () => this.current || !this.#options.needed() || this.#start();
    const wait = backoff(this.#failures > 0 ? this.#failures + 2 : this.#shortRuns);
    this.#comeback = setTimeout(startIfNeeded, wait).unref();
  }
}
