import { setMaxListeners } from 'node:events';
import { Worker } from 'node:worker_threads';
import { formatDuration, sumBy } from '../core/amounts.ts';
import { messageOf } from '../core/errors.ts';
import { hashJson } from '../core/json.ts';
import { LONGEST_TIMER_MS } from '../core/limits.ts';
import { builtEntry } from '../core/locations.ts';
import { type Clock, startClock } from './clock.ts';
import { CONSOLE_LIMITS } from './crossing.ts';
import { explainThrown, megabytes } from './explain.ts';
import { fromGuest, toGuest } from './guest-json.ts';
import type { FromWorker, WorkerInput } from './messages.ts';
import { guestScripts } from './prelude.ts';
import {
  type GuestAnswer,
  type Program,
  type ProgramEnd,
  type ProgramOutcome,
  SANDBOX_LIMITS,
  type Suspension,
} from './program.ts';

type Request = Extract<FromWorker, { type: 'request' }>;

/** Far above the guest's own stack, so that deep recursion is an error that a program can catch. */
const WORKER_STACK_MB = 64;
const failure = (message: string): ProgramOutcome => ({ status: 'failed', error: { message } });

function textFor(given: Exclude<GuestAnswer, { suspend: true }>, target: string): { text: string; failed: boolean } {
  if ('error' in given) return { text: JSON.stringify(given.error), failed: true };
  const text = toGuest(given.value);
  if (Buffer.byteLength(text) <= SANDBOX_LIMITS.valueBytes) return { text, failed: false };
  return textFor(
    {
      error: `${target} ran, but its result is past the ${megabytes(SANDBOX_LIMITS.valueBytes)} that a program can take.`,
    },
    target,
  );
}

/** One run of a program on a worker of its own, which ends with it. */
export class Execution {
  readonly ended: Promise<ProgramEnd>;
  readonly #program: Program;
  readonly #script: string;
  readonly #worker: Worker;
  readonly #clock: Clock;
  readonly #stopped = new AbortController();
  readonly #console: string[] = [];
  /** The program's own timers that have yet to fire, by request. */
  readonly #timers = new Map<number, NodeJS.Timeout>();
  /** Every answer so far, unless they have outgrown what can be kept. */
  #record: Suspension | undefined;
  readonly #replayed: ReadonlyMap<number, string>;
  /** The requests that the replay has led to. None is made before the replay is known to be true. */
  #early: Request[] | undefined = [];
  #recordedBytes = 0;
  #argumentBytes = 0;
  #underWay = 0;
  #suspended = 0;
  /** Steps that the worker has yet to finish: its start, and each answer. */
  #steps = 1;
  #result: ProgramOutcome | undefined;
  #resolve: (end: ProgramEnd) => void = () => {};

  constructor(body: string, program: Program) {
    const { timeoutMs = SANDBOX_LIMITS.timeMs, resume = { startedAt: Date.now(), answers: [] }, signal } = program;
    this.#program = program;
    this.ended = new Promise((resolve) => {
      this.#resolve = resolve;
    });
    this.#record = { ...resume, answers: [] };
    this.#replayed = new Map(resume.answers.map(({ index, request }) => [index, request]));
    setMaxListeners(0, this.#stopped.signal);

    const workerData: WorkerInput = {
      ...guestScripts(body),
      startedAt: resume.startedAt,
      memoryBytes: SANDBOX_LIMITS.memoryBytes,
    };
    this.#script = workerData.program;
    const resourceLimits = { stackSizeMb: WORKER_STACK_MB };
    // Its stdout is kept apart, since the process's own belongs to the protocol.
    this.#worker = new Worker(builtEntry('sandbox'), {
      workerData,
      resourceLimits,
      execArgv: [],
      env: {},
      stdout: true,
      stderr: true,
    });
    this.#worker.on('message', (message: FromWorker) => this.#receive(message));
    this.#worker.on('error', (error) => this.#end(failure(`The sandbox failed: ${messageOf(error)}`)));
    this.#clock = startClock(timeoutMs, () =>
      this.#end(failure(`The program did not end within its ${formatDuration(timeoutMs)}`)),
    );
    const cancel = () => this.#end(failure('The program was cancelled'));
    signal?.addEventListener('abort', cancel);
    this.#stopped.signal.addEventListener('abort', () => signal?.removeEventListener('abort', cancel));
    for (const answer of resume.answers) this.#deliver(answer);
  }

  #end(ending: ProgramOutcome): void {
    if (this.#stopped.signal.aborted) return;
    this.#stopped.abort();
    this.#clock.stop();
    for (const timer of this.#timers.values()) clearTimeout(timer);
    void this.#worker.terminate().then(() => this.#resolve({ ...ending, console: this.#console }));
  }

  #receive(message: FromWorker): void {
    if (this.#stopped.signal.aborted) return;
    try {
      if (message.type === 'request') this.#request(message);
      else if (message.type === 'console') this.#keepLine(message.line);
      else if (message.type === 'cancel') this.#dropTimer(message.index);
      else if (message.type === 'threw') this.#fail(message.message, message.stack);
      else if (message.type === 'returned')
        this.#result ??= { status: 'done', value: message.json === undefined ? undefined : fromGuest(message.json) };
      else if (--this.#steps === 0) this.#goOn();
    } catch (error) {
      this.#end(failure(`The program gave a value that cannot be read: ${messageOf(error)}`));
    }
  }

  /** A timer may throw after the program has returned. */
  #fail(message: string, stack: string): void {
    if (this.#result?.status === 'failed') return;
    this.#result = { status: 'failed', error: explainThrown(message, stack, this.#script) };
  }

  #keepLine(line: string): void {
    const room = CONSOLE_LIMITS.characters - sumBy(this.#console, ({ length }) => length);
    if (room < 0) return;
    const isLast = line.length > room || this.#console.length === CONSOLE_LIMITS.lines;
    this.#console.push(isLast ? `${line.slice(0, room).toWellFormed()} … (no more console output is kept)` : line);
  }

  #request(asked: Request): void {
    const { index, kind, target, args } = asked;
    const replayed = this.#replayed.get(index);
    if (replayed !== undefined) {
      if (replayed !== hashJson([kind, target, args]))
        this.#end(failure('The program went another way when it was resumed'));
      return;
    }
    if (kind !== 'sleep') this.#argumentBytes += args.length;
    if (index >= SANDBOX_LIMITS.calls)
      this.#end(failure(`The program made more than its ${SANDBOX_LIMITS.calls} calls`));
    else if (this.#argumentBytes > SANDBOX_LIMITS.heldBytes)
      this.#end(failure(`The calls under way have over ${megabytes(SANDBOX_LIMITS.heldBytes)} of arguments`));
    else if (kind === 'sleep') this.#sleep(asked);
    else if (this.#early && this.#replayed.size > 0) this.#early.push(asked);
    else this.#ask(asked);
  }

  /** A timer's firing is an answer like any other, so a replay does not wait for it again. */
  #sleep({ index, kind, target, args }: Request): void {
    const fire = () => {
      this.#dropTimer(index);
      this.#deliver({ index, at: Date.now(), text: 'null', failed: false, request: hashJson([kind, target, args]) });
    };
    this.#timers.set(index, setTimeout(fire, Math.min(Number(args), LONGEST_TIMER_MS)));
  }

  #dropTimer(index: number): void {
    clearTimeout(this.#timers.get(index));
    this.#timers.delete(index);
  }

  #ask({ index, kind, target, args }: Request): void {
    const request = { kind: kind === 'read' || kind === 'raw' ? kind : 'call', target, args: fromGuest(args) } as const;
    this.#underWay++;
    this.#program
      .answer(request, { signal: this.#stopped.signal, pauseFor: this.#clock.pauseFor })
      .then((given) => {
        this.#underWay--;
        this.#argumentBytes -= args.length;
        if (!('suspend' in given))
          return this.#deliver({
            index,
            at: Date.now(),
            ...textFor(given, target),
            request: hashJson([kind, target, args]),
          });
        this.#suspended++;
        if (this.#steps === 0) this.#goOn();
      })
      .catch((error) =>
        this.#end(failure(`The answer of ${target} cannot be given to the program: ${messageOf(error)}`)),
      );
  }

  #deliver(answer: Suspension['answers'][number]): void {
    this.#recordedBytes += answer.text.length;
    if (this.#recordedBytes > SANDBOX_LIMITS.heldBytes) this.#record = undefined;
    this.#record?.answers.push(answer);
    this.#steps++;
    this.#worker.postMessage(answer);
  }

  /** With the guest at rest: ends the program once no call is under way, awaited or not. */
  #goOn(): void {
    for (const asked of this.#early ?? []) this.#ask(asked);
    this.#early = undefined;
    if (this.#underWay > 0) return;
    if (this.#timers.size > 0 && this.#suspended === 0 && this.#result?.status !== 'failed') {
      // Once there is an answer, a timer is mostly the loser of a race, and waiting for it would use up the time.
      if (this.#result?.status !== 'done' || this.#result.value === undefined) return;
      this.#keepLine('The program returned before a timer had fired, so that timer was dropped.');
    }
    if (this.#suspended === 0 || this.#result?.status === 'failed') {
      this.#end(this.#result ?? failure('The program waits for a promise that nothing can settle'));
    } else if (this.#record) this.#end({ status: 'suspended', suspension: this.#record });
    else
      this.#end(
        failure(
          `The program has read over ${megabytes(SANDBOX_LIMITS.heldBytes)}, too much to keep while it waits for a person`,
        ),
      );
  }
}
