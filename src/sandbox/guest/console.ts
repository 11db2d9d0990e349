import { CONSOLE_LIMITS, withoutMarks } from '../crossing.ts';
import { describeError, encode } from './values.ts';

export function show(value: unknown): string {
  try {
    if (typeof value !== 'object' || value instanceof Error) return describeError(value);
    return withoutMarks(encode(value, () => '[a promise that was not awaited]') ?? '');
  } catch {
    return String(value);
  }
}

let linesWritten = 0;

/** It sends one line and one character past the limits, so that the other side can tell that it must cut. */
export function write(...values: unknown[]): void {
  if (linesWritten++ > CONSOLE_LIMITS.lines) return;
  const [first = '', ...rest] = values.map(show);
  const filled = typeof values[0] === 'string' ? first.replace(/%[sdifjoO]/g, (slot) => rest.shift() ?? slot) : first;
  host.write([filled, ...rest].join(' ').slice(0, CONSOLE_LIMITS.characters + 1));
}

function assert(holds: unknown, ...values: unknown[]): void {
  if (!holds) write('Assertion failed:', ...values);
}

/** Every method but `assert` writes a line. */
export const guestConsole = new Proxy({}, { get: (_target, name) => (name === 'assert' ? assert : write) });
