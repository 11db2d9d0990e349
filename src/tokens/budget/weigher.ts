import { type ChildProcess, fork } from 'node:child_process';
import { builtEntry } from '../../core/locations.ts';
import { loadCounter } from '../counter.ts';
import { type Question, weigh } from './weighing.ts';

interface Session {
  child: ChildProcess;
  /** In the order asked. Each is called with undefined if the child ends first. */
  waiting: ((answer: number | undefined) => void)[];
}

/**
 * Exact o200k_base counts from a child process: a worker's memory would count as ours, and may never be given back.
 * The child starts on the first question, ends when idle, and holds this process open only while it owes an answer.
 */
export class Weigher {
  readonly #idleMs: number;
  #session: Session | undefined;
  #idle: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(idleMs: number) {
    this.#idleMs = idleMs;
  }

  /** Tries a second child if one is killed, and counts in this process where none can run. */
  async ask(question: Question): Promise<number> {
    const answer = (await this.#askChild(question)) ?? (await this.#askChild(question));
    return answer ?? weigh(await loadCounter('o200k_base'), question);
  }

  /** Questions under way are still answered. */
  close(): void {
    this.#closed = true;
    if (this.#session?.waiting.length === 0) this.#end(this.#session);
  }

  async #askChild(question: Question): Promise<number | undefined> {
    clearTimeout(this.#idle);
    try {
      this.#session ??= this.#start();
    } catch {
      return undefined;
    }
    const session = this.#session;
    return new Promise((resolve) => {
      session.waiting.push(resolve);
      session.child.ref();
      session.child.channel?.ref();
      if (session.child.connected) session.child.send(question);
    });
  }

  #start(): Session {
    const child = fork(builtEntry('scale'), {
      execArgv: [],
      env: {},
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    const session: Session = { child, waiting: [] };
    child.on('message', (answer) => {
      session.waiting.shift()?.(Number(answer));
      if (session.waiting.length === 0) this.#rest(session);
    });
    for (const event of ['error', 'exit']) child.on(event, () => this.#end(session));
    return session;
  }

  #rest(session: Session): void {
    session.child.unref();
    session.child.channel?.unref();
    if (this.#closed) this.#end(session);
    else this.#idle = setTimeout(() => this.#end(session), this.#idleMs).unref();
  }

  #end(session: Session): void {
    if (this.#session === session) {
      this.#session = undefined;
      clearTimeout(this.#idle);
    }
    session.child.kill();
    for (const resolve of session.waiting.splice(0)) resolve(undefined);
  }
}
