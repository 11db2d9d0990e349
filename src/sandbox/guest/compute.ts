// Taken before the program runs, since it may replace them.
const { parse, stringify } = JSON;

/** Calls one of the worker's functions in ../platform.ts. */
export function compute<Value = string>(name: string, ...args: unknown[]): Value {
  const { value, error } = parse(host.compute(stringify([name, ...args])));
  if (error === undefined) return value;
  throw new TypeError(error);
}
