// What a program asks of the outside: tool calls, stored results and timers.
import { write } from './console.ts';
import { decode, encode } from './values.ts';

type OnAnswer = (text: string, failed: boolean) => void;

const waiting = new Map<number, OnAnswer>();
let nextIndex = 0;

function send(kind: string, target: string, json: string, onAnswer: OnAnswer): number {
  waiting.set(nextIndex, onAnswer);
  host.request(nextIndex, kind, target, json);
  return nextIndex++;
}

export function answer(index: number, text: string, failed: boolean): void {
  const onAnswer = waiting.get(index);
  waiting.delete(index);
  onAnswer?.(text, failed);
}

const awaited = new WeakSet<Promise<unknown>>();

/** A call's promise. It records whether anything waited for it. */
class Call extends Promise<unknown> {
  static override [Symbol.species] = Promise;
  // biome-ignore lint/suspicious/noThenProperty: it is a promise
  override then<Value = unknown, Caught = never>(
    onValue?: ((value: unknown) => Value | PromiseLike<Value>) | null,
    onError?: ((reason: unknown) => Caught | PromiseLike<Caught>) | null,
  ): Promise<Value | Caught> {
    awaited.add(this);
    return super.then(onValue, onError);
  }
}

/** Reading a field of a call that was not awaited is a mistake, and would give undefined in silence. */
const refusesFields = new Proxy(Object.create(Promise.prototype), {
  get(promise, name, call) {
    if (typeof name === 'symbol' || name in promise || name === 'toJSON') return Reflect.get(promise, name, call);
    throw new TypeError(`a call gives a promise. Await it first: (await call).${name}`);
  },
});
Object.setPrototypeOf(Call.prototype, refusesFields);

interface Failure {
  call: Call;
  target: string;
  error: Error;
}

/** The calls that failed while the program ran. Undefined once it has returned. */
let failures: Failure[] | undefined = [];

const report = ({ target, error }: Failure) =>
  write(`${target} failed, and the program did not wait for it: ${error.message}`);

/** Reports each failed call that nothing waited for, and from now on each call as it fails. */
export function reportUnseenFailures(): void {
  for (const failure of failures ?? []) if (!awaited.has(failure.call)) report(failure);
  failures = undefined;
}

export function request(kind: string, target: string, args?: unknown): Promise<unknown> {
  // Made now, so that its stack has the line of the call.
  const error = new Error();
  const call: Call = new Call((resolve, reject) => {
    const json = encode(args ?? {}, () => {
      throw new TypeError(`the arguments of ${target} hold a promise. Await it first`);
    });
    send(kind, target, json ?? 'null', (text, failed) => {
      if (!failed) return resolve(decode(text));
      error.message = String(decode(text));
      if (failures) failures.push({ call, target, error });
      else report({ call, target, error });
      reject(error);
    });
  });
  return call;
}

/** A timer's id is one more than its request's index, since programs take 0 for no timer. */
export const timers = {
  setTimeout: (work: (...args: unknown[]) => void, ms: unknown, ...args: unknown[]) =>
    1 + send('sleep', '', String(Math.max(0, Number(ms) || 0)), () => work(...args)),
  clearTimeout(id: number) {
    if (waiting.delete(id - 1)) host.cancel(id - 1);
  },
};
